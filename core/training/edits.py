"""Reads data/: model-written edits, and model labels of the search's own output."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from tokenizers import Tokenizer

from core.errors import UsageError
from core.satire.headline import Edit, Headline, headline_of
from core.satire.proposer import Mutation
from core.training.corpora import json_lines

OWN_DATA = Path("data")  # training runs from a checkout
LABELS = "labels/*.jsonl*"  # gzipped or not

# "b" is broken, "x" offensive, and "-" passed over when a judge picked the best of many.
WIT = {"b": -0.3, "x": 0.0, "-": 0.0, "0": 0.0, "1": 1.0, "2": 2.0, "3": 3.0}
VERDICTS = ("f", "?", "x")  # in safety/: passable, doubtful and cruel


@dataclass(frozen=True)
class Written:
    headline: Headline
    edits: list[Edit]


@dataclass(frozen=True)
class Labelled(Written):
    labels: list[str]  # keys of WIT, or VERDICTS


class _Row(BaseModel):
    headline: str = ""
    key: str = ""
    edits: list[list[Any]]


def own_files(pattern: str) -> list[Path]:
    if found := sorted(OWN_DATA.glob(pattern)):
        return found
    raise UsageError(f"There is no {OWN_DATA / pattern} here; train from a checkout of Wittiest.")


def _rows(
    pattern: str, known: dict[str, str], tokenizer: Tokenizer, labels: Collection[str] = ()
) -> Iterator[tuple[Headline, list[list[Any]]]]:
    """A row holds its headline if we wrote it, or else the digest of one in the public data."""
    for path in own_files(pattern):
        for number, row in json_lines(path, _Row):
            if not (row.headline or row.key):
                raise UsageError(f'{path}, line {number}: the row needs a "headline" or a "key".')
            if text := row.headline or known.get(row.key):
                for edit in row.edits:
                    if fault := _fault(edit, text, labels):
                        raise UsageError(f"{path}, line {number}: the edit {edit!r:.80} {fault}.")
                yield headline_of(text, tokenizer), row.edits


def _fault(edit: list[Any], text: str, labels: Collection[str]) -> str | None:
    if list(map(type, edit)) != [int, int, str] + [str] * bool(labels) or not edit[2].strip():
        return 'must be [start, end, "new words"' + (', "label"]' if labels else "]")
    if not 0 <= edit[0] <= edit[1] <= len(text):
        return f"is not a span of the headline's {len(text)} characters"
    if labels and edit[3] not in labels:
        return f"has a label that is not one of {', '.join(labels)}"
    return None


def written(known: dict[str, str], tokenizer: Tokenizer, mutation: Mutation) -> list[Written]:
    return [
        Written(headline, [Edit(*edit) for edit in edits])
        for headline, edits in _rows(f"{mutation}s/*.jsonl", known, tokenizer)
    ]


def labelled(known: dict[str, str], tokenizer: Tokenizer, pattern: str = LABELS) -> list[Labelled]:
    labels = VERDICTS if pattern.startswith("safety/") else tuple(WIT)
    return [
        Labelled(headline, [Edit(*edit[:3]) for edit in edits], [edit[3] for edit in edits])
        for headline, edits in _rows(pattern, known, tokenizer, labels)
    ]
