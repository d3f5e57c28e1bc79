"""Handicaps the search's favourite words, so that none becomes a stock joke."""

import json
from functools import cache
from pathlib import Path

from core.inference.files import reading
from core.satire.grammar import stems

FILE = "favourites.json"


@cache
def _handicaps(path: Path) -> dict[str, float]:
    with reading(path):
        return {stem: float(grades) for stem, grades in json.loads(path.read_bytes()).items()}


@cache  # bounded by the phrase tables
def handicap(path: Path, phrase: str) -> float:
    return sum(_handicaps(path).get(stem, 0.0) for stem in stems(phrase))
