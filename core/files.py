"""Reads the text files that people bring."""

import csv
import gzip
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import ftfy

from core.errors import UsageError

MAX_FILE_BYTES = 64 * 2**20
HEADER_ROWS = 10  # a header may follow title rows
SEPARATORS = "|\t;,"


def read_text(path: Path) -> str:
    """The file's text with plain line ends. `-` is standard input, and `.gz` is unpacked."""
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with sys.stdin.buffer if str(path) == "-" else opener(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UsageError(f"{path} is damaged: {error}.") from error
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it.")
    try:
        text, _ = ftfy.guess_bytes(data)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path} is not a text file; save it as UTF-8 text.")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before an error that names only a line."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{path}, {error}") from None


def numbered_rows(
    lines: Sequence[str], separator: str, quoted: bool = True
) -> list[tuple[int, list[str]]]:
    """Filled rows by their last line's number. Quotes that do not pair up are only text."""
    if quoted:
        ended = (line + "\n" for line in lines)
        reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return [(reader.line_num, row) for row in reader if "".join(row).strip()]
    rows = enumerate((line.split(separator) for line in lines), 1)
    return [(number, row) for number, row in rows if "".join(row).strip()]


def unquoted(cell: str) -> str:
    """Without the quotes that a spreadsheet puts on a whole cell."""
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', cell) else cell


def named_columns(text: str, names: Sequence[str], quoted: bool = True) -> list[list[str]] | None:
    """Those columns of a table, if a header near the top names them, in any case or separator."""
    top = text.split("\n", HEADER_ROWS)[:HEADER_ROWS]
    for (skipped, line), separator in product(enumerate(top, 1), SEPARATORS):
        header = [
            cell.strip(' "').lower() for _, row in numbered_rows([line], separator) for cell in row
        ]
        if len(header) > 1 and {name.lower() for name in names} <= set(header):
            places = [header.index(name.lower()) for name in names]
            rows = numbered_rows(text.split("\n")[skipped:], separator, quoted or '"' in line)
            if skipped > 1 and 2 * sum(len(row) > 1 for _, row in rows) <= len(rows):
                continue  # only a line of text, such as "City win league, title, and cup"
            for number, row in rows:
                if "".join(row[len(header) :]).strip():
                    raise UsageError(
                        f"line {skipped + number}: more cells than the header has; put quotes "
                        f"around a cell that holds {separator!r}, and pair up every quote."
                    )
            return [[row[p].strip() if p < len(row) else "" for p in places] for _, row in rows]
    return None
