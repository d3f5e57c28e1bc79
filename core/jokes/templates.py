"""Reads the jokes whose templates the infill method reuses."""

import re
from pathlib import Path

from core.errors import UsageError
from core.files import read_text
from core.jokes.tables import SEPARATORS, cells_of
from core.text import MAX_CHARACTERS, tidy

MIN_WORDS = 4  # a shorter line is a heading

_COLUMNS = ("joke", "jokes", "text", "setup", "question", "punchline", "answer")


def read_jokes(path: Path) -> list[str]:
    """One joke a line, or a table whose header names a joke column, or setup and punchline."""
    lines = read_text(path).split("\n")
    texts = _from_table(lines) or [_from_line(line) for line in lines if not line.startswith("#")]
    jokes = [
        joke
        for joke in map(tidy, texts)
        if len(joke.split()) >= MIN_WORDS and len(joke) <= MAX_CHARACTERS
    ]
    if not jokes:
        raise UsageError(
            f"{path} holds no jokes. Write one a line, of at least {MIN_WORDS} words and at most "
            f"{MAX_CHARACTERS} characters."
        )
    return jokes


def _from_table(lines: list[str]) -> list[str]:
    for number, line in enumerate(lines[:10]):
        for separator in SEPARATORS:
            header = [cell.strip(' "').lower() for cell in line.split(separator)]
            wanted = [header.index(name) for name in _COLUMNS if name in header]
            if wanted and len(header) > 1 and all(len(c.split()) < MIN_WORDS for c in header):
                table = (cells_of(row, separator) for row in lines[number + 1 :])
                return [" ".join(row[at] for at in wanted if at < len(row)) for row in table]
    return []


def _from_line(line: str) -> str:
    line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip().rstrip(",;")
    if re.fullmatch(r'"(?:[^"]|"")*"', line):  # as a spreadsheet quotes a cell
        line = line[1:-1].replace('""', '"')
    return re.sub(r"<>|[|\t]", " ", line)
