"""What every search gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from core.requests import Generation


@dataclass(frozen=True)
class Candidate:
    text: str
    own_words: str
    distance: int
    score: float


@dataclass(frozen=True)
class Outcome:
    ranked: list[Candidate]  # in the order to be offered to the gate
    generations: list[Generation]


def pareto_front(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best candidate at each distance, where it beats all that are nearer."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda c: (c.distance, -c.score)):
        if not front or candidate.score > front[-1].score:
            front.append(candidate)
    return front


def summarise(population: list[Candidate]) -> Generation:
    best = max(population, key=lambda candidate: candidate.score)
    return Generation(
        best_score=best.score,
        mean_score=fmean(candidate.score for candidate in population),
        best_distance=best.distance,
        mean_distance=fmean(candidate.distance for candidate in population),
    )
