"""Reads the text files that people bring."""

import sys
from pathlib import Path

import charset_normalizer

from core.errors import UsageError

MAX_FILE_BYTES = 64 * 2**20


def read_text(path: Path) -> str:
    """The file's text with plain line ends. `-` is standard input."""
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it.")
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0, language_threshold=1.0
    ).best()
    if text is None or "\0" in str(text):
        raise UsageError(f"{path} is not a text file; save it as UTF-8 text.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")
