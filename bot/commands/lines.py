"""Serves the lines of a `--file` concurrently, and prints the answers in order."""

import asyncio
import json
import re
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from core.errors import UsageError
from core.files import named_columns, naming, read_text, unquoted

if TYPE_CHECKING:
    from core.inference.holder import Holder

Line = TypeVar("Line")
Answer = TypeVar("Answer")

_COLUMNS = (("original", "edited"), ("headline",), ("title",), ("topic",))
_COLUMN_TITLE = re.compile(r"\W*(?:headline|title|topic)s?\W*", re.IGNORECASE)


def read_rows(path: Path) -> list[list[str]]:
    """Each line's tab-separated cells, or else the columns that a header names."""
    text = read_text(path)
    with naming(path):
        rows = _rows(text)
    if not any(map(any, rows)):
        raise UsageError(f"{path} is empty; give it one input a line.")
    return rows


def _rows(text: str) -> list[list[str]]:
    for names in _COLUMNS:
        if (rows := named_columns(text, names)) is not None:
            return rows
    rows = [_cells(line) for line in text.split("\n") if line.strip(" \t,;\xa0")]
    titles = [n for n, row in enumerate(rows[:-1][:3]) if _COLUMN_TITLE.fullmatch(" ".join(row))]
    return rows[titles[0] + 1 :] if titles else rows


def _cells(line: str) -> list[str]:
    return [unquoted(cell) for cell in line.strip().rstrip(",;").split("\t")]


async def in_order(
    holder: "Holder", lines: Iterable[Line], serve: Callable[[Line], Awaitable[Answer]], width: int
) -> AsyncIterator[tuple[Line, Answer, float]]:
    """Each line with its answer and its seconds, model loading left out."""

    async def timed(line: Line) -> tuple[Line, Answer, float]:
        started = time.monotonic() - holder.loading_seconds
        answer = await serve(line)
        return line, answer, max(0.0, time.monotonic() - holder.loading_seconds - started)

    running: deque[asyncio.Task[tuple[Line, Answer, float]]] = deque()
    try:
        for line in lines:
            running.append(asyncio.create_task(timed(line)))
            if len(running) >= width:
                yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def print_json(fields: Mapping[str, object]) -> None:
    click.echo(json.dumps(fields))
