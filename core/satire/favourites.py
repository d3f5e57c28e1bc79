"""Handicaps the search's favourite words, so that none becomes a stock joke."""

from functools import cache
from importlib import resources
from math import log

from core.satire.grammar import stems

FAIR_SHARE = 0.005
GRADES_A_FOLD = 0.16  # the handicap for being e times too common


@cache
def _shares() -> dict[str, float]:
    lines = (resources.files("core.satire") / "favourites.txt").read_text("utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {stem: float(share) for stem, share in rows}


@cache  # bounded by the phrase table
def handicap(phrase: str) -> float:
    share = max([FAIR_SHARE, *(_shares().get(stem, 0) for stem in stems(phrase))])
    return GRADES_A_FOLD * log(share / FAIR_SHARE)
