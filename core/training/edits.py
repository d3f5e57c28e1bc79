"""Reads data/: model-written edits, and model labels of the search's own output."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from core.errors import UsageError
from core.files import read_text
from core.satire.headline import Edit, Headline, headline_of

OWN_DATA = Path("data")  # training runs from a checkout

# "b" is broken, "x" offensive, and "-" passed over when a judge picked the best of many.
WIT = {"b": -0.3, "x": 0.0, "-": 0.0, "0": 0.0, "1": 1.0, "2": 2.0, "3": 3.0}


@dataclass(frozen=True)
class Written:
    headline: Headline
    edits: list[Edit]


@dataclass(frozen=True)
class Labelled(Written):
    labels: list[str]  # keys of WIT


def own_files(pattern: str) -> list[Path]:
    if found := sorted(OWN_DATA.glob(pattern)):
        return found
    raise UsageError(f"There is no {OWN_DATA / pattern} here; train from a checkout of Wittiest.")


def _rows(
    pattern: str, known: dict[str, str], tokenizer: Tokenizer
) -> Iterator[tuple[Headline, list[list[Any]]]]:
    """A row holds its headline if we wrote it, or else the digest of one in the public data."""
    for path in own_files(pattern):
        for row in map(json.loads, read_text(path).splitlines()):
            if text := row.get("headline") or known.get(row["key"]):
                yield headline_of(text, tokenizer), row["edits"]


def written(known: dict[str, str], tokenizer: Tokenizer) -> list[Written]:
    return [
        Written(headline, [Edit(*edit) for edit in edits])
        for headline, edits in _rows("edits/*.jsonl", known, tokenizer)
    ]


def labelled(known: dict[str, str], tokenizer: Tokenizer, pattern: str = "*") -> list[Labelled]:
    return [
        Labelled(headline, [Edit(*edit[:3]) for edit in edits], [edit[3] for edit in edits])
        for headline, edits in _rows(f"labels/{pattern}.jsonl", known, tokenizer)
    ]
