"""The default search: GALMET with whole words, a vetted vocabulary and a fixed budget.

An edit swaps a phrase in or adds a tag at the end. The first generation is the proposer's best of
each. If too few are readable, the next mutates the fittest into like phrases at the same place.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import islice
from math import inf, log
from random import Random
from typing import NamedTuple

import numpy as np

from core.feedback.taste import taste_bonus
from core.inference.queue import InferenceQueue
from core.requests import Taste
from core.satire.favourites import FILE, handicap
from core.satire.fitness import Grades, grade
from core.satire.grammar import Context
from core.satire.headline import Edit, Headline, word_distance
from core.satire.proposer import Brief, Mutation, Place, Propose
from core.satire.search import Candidate, Outcome, summarise

Gene = tuple[int, int]  # a place, and one of its phrases


class Blend(NamedTuple):
    """How the models' opinions of an edit add up to its fitness, as fitted to blind judges."""

    base: float
    guess: float  # the proposer knows the phrase and its record
    wit: float  # the fitness model reads it in place
    crowd: float  # which favours the concrete and silly
    readable: float
    length: float  # for 100 characters: the end of a long headline is a long wait


BLENDS = {
    Mutation.SWAP: Blend(base=-0.07, guess=0.81, wit=0.23, crowd=0.09, readable=0.33, length=0),
    Mutation.TAG: Blend(base=0.21, guess=0.59, wit=0.38, crowd=0, readable=0.33, length=-0.37),
}


@dataclass(frozen=True)
class Plan:
    mutations: tuple[Mutation, ...] = tuple(Mutation)
    generations: tuple[int, ...] = (14, 12)  # how many edits of each mutation each one grades
    enough: float = 14  # readable edits; more generations than that needs add little
    parents: int = 5
    finalists: int = 40
    likeness: float = 0.2  # in grades: how much a child gains by resembling its parent
    exploration: float = 0.03  # in grades: the noise in which proposals are graded
    variety: float = 0.045  # in grades: the noise in the final choice, which lets seeds differ
    longest_lead: float = 0.05  # in grades, so that no edit wins under every seed
    least_readable: float = 0.8


class Evolution:
    """One search. `allowed` says whether a finished candidate may be shown to this asker."""

    def __init__(
        self,
        queue: InferenceQueue,
        headline: Headline,
        plan: Plan,
        rng: Random,
        allowed: Callable[[Candidate], bool],
    ) -> None:
        self._queue, self._headline, self._plan = queue, headline, plan
        self._rng, self._allowed = rng, allowed
        self._favourites = queue.holder.files.trained(FILE)
        self._places: list[Place] = []
        self._tried: set[Gene] = set()
        self.graded: dict[Gene, Grades] = {}

    async def run(self, taste: Taste | None) -> Outcome:
        brief = Brief(self._headline, taste.own_words if taste else ())
        (self._places,) = await self._queue.run(Propose(), [brief])
        history = []
        for size in self._plan.generations:
            if len(fittest := self.fittest()) >= self._plan.enough:
                break
            parents = fittest[: self._plan.parents]
            broods = (self._offspring(mutation, parents) for mutation in self._plan.mutations)
            children = [gene for brood in broods for gene in islice(brood, size)]
            grades = await grade(self._queue, self._headline, [self.edit(g) for g in children])
            self.graded.update(zip(children, grades, strict=True))
            if children:
                history.append(summarise([self._candidate(gene) for gene in self.graded]))
        finalists = [self._candidate(gene) for gene in self.fittest()[: self._plan.finalists]]
        bonuses = await taste_bonus(
            self._queue, taste, [c.own_words for c in finalists], [c.text for c in finalists]
        )
        worth = {c: c.score + bonus for c, bonus in zip(finalists, bonuses, strict=True)}
        ceiling = min(nlargest(2, worth.values()), default=0) + self._plan.longest_lead
        merit = {c: min(value, ceiling) + self._noise() for c, value in worth.items()}
        return Outcome(sorted(merit, key=lambda c: -merit[c]), history)

    def edit(self, gene: Gene) -> Edit:
        place = self._places[gene[0]]
        return Edit(*place.span, place.phrases[gene[1]])

    def wit(self, gene: Gene) -> float:
        place, grades = self._places[gene[0]], self.graded[gene]
        guess, length = float(place.scores[gene[1]]), len(self._headline.text) / 100
        opinions = 1, guess, grades.wit, grades.crowd, grades.readable, length
        return float(np.dot(BLENDS[place.mutation], opinions))

    def fitness(self, gene: Gene) -> float:
        return self.wit(gene) - handicap(self._favourites, self.edit(gene).new)

    def fittest(self) -> list[Gene]:
        sound = [g for g in self.graded if self.graded[g].readable >= self._plan.least_readable]
        return sorted(sound, key=lambda g: -self.fitness(g) - self._places[g[0]].liking[g[1]])

    def _offspring(self, mutation: Mutation, parents: list[Gene]) -> Iterator[Gene]:
        """Untried edits, best first by the proposer's guess and their likeness to a parent."""
        promise: dict[Gene, float] = {}
        noise = np.random.default_rng(self._rng.getrandbits(32))
        for p, place in enumerate(self._places):
            if place.mutation is mutation:
                kin = place.keys[[phrase for home, phrase in parents if home == p]]
                kinship = (place.keys @ kin.T).max(axis=1, initial=0)
                values = BLENDS[mutation].guess * place.scores + place.liking
                values += self._plan.likeness * kinship
                values += self._plan.exploration * noise.gumbel(size=len(values))
                promise |= {(p, i): v for i, v in enumerate(values.tolist()) if v > -inf}
        contexts = [Context(self._headline, *place.span) for place in self._places]
        for gene in sorted(promise.keys() - self._tried, key=lambda gene: -promise[gene]):
            self._tried.add(gene)
            fits = mutation is Mutation.TAG or contexts[gene[0]].admits(self.edit(gene).new)
            if fits and self._allowed(self._candidate(gene)):
                yield gene

    def _candidate(self, gene: Gene) -> Candidate:
        edit = self.edit(gene)
        text = self._headline.apply(edit)
        score = self.fitness(gene) if gene in self.graded else 0.0
        return Candidate(text, edit.words, word_distance(self._headline.text, text), score)

    def _noise(self) -> float:
        return -self._plan.variety * log(self._rng.expovariate(1) + 1e-12)
