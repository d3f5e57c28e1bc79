"""Reads the jokes whose templates the infill method reuses."""

import re
from pathlib import Path

from core.errors import UsageError
from core.files import named_columns, naming, read_text, unquoted
from core.text import MAX_CHARACTERS, tidy

MIN_WORDS = 4  # a shorter line is a heading

_HEADERS = (("setup", "punchline"), ("question", "answer"), ("joke",), ("text",))


def read_jokes(path: Path) -> list[str]:
    """One joke a line, or a table whose header names a joke column, or setup and punchline."""
    text = read_text(path)
    with naming(path):
        table = next(filter(None, (named_columns(text, names) for names in _HEADERS)), None)
    lines = (_from_line(line) for line in text.split("\n") if not line.startswith("#"))
    texts = map(" ".join, table) if table else lines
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


def _from_line(line: str) -> str:
    line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+", "", line).strip().rstrip(",;")
    return re.sub(r"<>|[|\t]", " ", unquoted(line))
