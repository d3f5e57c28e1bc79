"""Reads the text files that people bring."""

import csv
import sys
from collections.abc import Sequence
from io import StringIO
from itertools import product
from pathlib import Path

import ftfy

from core.errors import UsageError

MAX_FILE_BYTES = 64 * 2**20
HEADER_ROWS = 10  # a header may follow title rows


def read_text(path: Path) -> str:
    """The file's text with plain line ends. `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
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


def named_columns(text: str, names: Sequence[str], quoted: bool = True) -> list[list[str]] | None:
    """Those columns of a table, if a header near the top names them, in any case or separator."""
    lines = text.split("\n", HEADER_ROWS)
    for (number, line), separator in product(enumerate(lines[:HEADER_ROWS]), ",\t;|"):
        header = [cell.strip(' "\r').lower() for cell in line.split(separator)]
        if len(header) > 1 and {name.lower() for name in names} <= set(header):
            places = [header.index(name.lower()) for name in names]
            body = StringIO("\n".join(lines[number + 1 :]))
            rows = csv.reader(body, delimiter=separator, quotechar='"' if quoted else None)
            filled = (row + [""] * len(header) for row in rows if "".join(row).strip())
            try:
                return [[row[place] for place in places] for row in filled]
            except csv.Error as error:
                raise UsageError(
                    f"The table has an unclosed quote or a huge cell: {error}."
                ) from error
    return None
