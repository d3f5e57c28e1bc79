"""Picks the best puns that a community has not heard, and words them."""

import bisect
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from core.jokes.grammar import singular
from core.jokes.matching import FILLER, Candidates, Pun, gist, words_of
from core.jokes.meanings import Vectors
from core.jokes.wording import TOPPER_LINKS, Framer
from core.jokes.workshop import Workshop
from core.text import digest

FINALISTS = 8
# In grades: what a seed may add, and the cost of each earlier use of a swap or a handle.
LUCK, SAME_SWAP, SAME_HANDLE = 0.06, 0.2, 0.08
USES_COUNTED = 5
# "What's a cat's favourite ...?" grades well one at a time, and would be every other joke.
FAVOURITE_HANDICAP = 0.1
# A topper has to be good by itself, to answer much the same cue, and to keep the joke short.
TOPPER_GRADE, SAME_CUE, MAX_TOPPED_WORDS = 2.0, 0.7, 11


@dataclass(frozen=True)
class Shortlist:
    """A topic's good candidates, best first."""

    candidates: Candidates
    grades: Vectors


@dataclass(frozen=True)
class Finalist:
    pun: Pun
    setup: str
    punchline: str
    grade: float
    merit: float  # the grade, with luck and less any staleness
    keys: tuple[str, ...]


@dataclass(frozen=True)
class Selection:
    """The choice for one request."""

    workshop: Workshop
    framer: Framer
    seen: frozenset[str]
    is_clean: Callable[[str], bool]
    rng: random.Random

    def finalists(self, shortlists: list[Shortlist]) -> list[Finalist]:
        best: list[Finalist] = []
        for shortlist in shortlists:
            for row, grade in enumerate(shortlist.grades.tolist()):
                floor = best[-1].merit if len(best) == FINALISTS else -np.inf
                if grade + LUCK <= floor:
                    break
                if finalist := self._finalist(shortlist, row, floor):
                    bisect.insort(best, finalist, key=lambda finalist: -finalist.merit)
                    del best[FINALISTS:]
        return best

    def _finalist(self, shortlist: Shortlist, row: int, floor: float) -> Finalist | None:
        if not (pun := self.workshop.matcher.pun(shortlist.candidates, row)):
            return None
        grade = float(shortlist.grades[row])
        swap = digest(f"swap {pun.handle} for {singular(pun.word)}")
        handle = f"topic {pun.topic.name} handle {pun.handle} use"
        uses = sum(digest(f"{handle} {count}") in self.seen for count in range(USES_COUNTED))
        staleness = SAME_SWAP * (swap in self.seen) + SAME_HANDLE * uses
        staleness += FAVOURITE_HANDICAP * (pun.answer.shape == "favourite")
        merit = grade + LUCK * self.rng.random() - staleness
        if merit <= floor or not self._may_tell(pun):
            return None
        topper = next(filter(self._may_tell, self._toppers(shortlist, row, pun)), None)
        pun = replace(pun, topper=topper)
        if not (framed := self.framer.frame(pun, self.rng)):
            return None
        keys = (*_gists(pun), *(_gists(topper) if topper else ()), swap, digest(f"{handle} {uses}"))
        return Finalist(pun, *framed[1:], grade, merit, tuple(dict.fromkeys(keys)))

    def _may_tell(self, pun: Pun) -> bool:
        shown = f"{pun.answer.cue} {pun.text} {pun.answer.text} {pun.handle}"  # when explained too
        return self.seen.isdisjoint(_gists(pun)) and self.is_clean(shown)

    def _toppers(self, shortlist: Shortlist, row: int, pun: Pun) -> Iterator[Pun]:
        if pun.answer.shape not in TOPPER_LINKS:
            return
        found = shortlist.candidates
        alike = self.workshop.describer.cue_likeness(found, row) >= SAME_CUE
        good = (shortlist.grades >= TOPPER_GRADE) & (found.handle != found.handle[row])
        for at in np.flatnonzero(alike & good).tolist():
            other = self.workshop.matcher.pun(found, at)
            if other and other.answer.shape == pun.answer.shape:
                first, second = words_of(pun.answer.text), words_of(other.answer.text)
                if len(first + second) <= MAX_TOPPED_WORDS and set(first) & set(second) <= FILLER:
                    yield other


def _gists(pun: Pun) -> tuple[str, str]:
    """These rule out the familiar answer and the punchline, under any topic."""
    return gist(pun.answer.text), gist(pun.text)
