"""The default search: GALMET with whole words, a vetted vocabulary and a fixed budget.

The first generation is the proposer's best phrases for the likeliest places. Each later one
mutates the fittest edits so far into like phrases at the same place.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import log
from random import Random

import numpy as np

from core.feedback.taste import taste_bonus
from core.inference.queue import InferenceQueue
from core.requests import Taste
from core.satire.favourites import handicap
from core.satire.fitness import Grades, grade
from core.satire.grammar import Context
from core.satire.headline import Edit, Headline, word_distance
from core.satire.proposer import Place, Propose
from core.satire.search import Candidate, Outcome, summarise

Gene = tuple[int, int]  # a place, and one of its phrases


@dataclass(frozen=True)
class Plan:
    generations: tuple[int, ...] = (60, 30)  # how many edits each one grades
    parents: int = 5
    finalists: int = 40
    longest_phrase: int = 3  # words
    trust: float = 1.2  # the weight of the proposer's guess beside the fitness model's grade
    crowd: float = 1.3  # the weight of the crowd's grade, which favours the concrete and silly
    likeness: float = 0.3  # in grades: how much a child gains by resembling its parent
    exploration: float = 0.05  # in grades: the noise in which proposals are graded
    variety: float = 0.09  # in grades: the noise in the final choice, which lets seeds differ
    least_readable: float = 0.7
    most_offensive: float = 0.15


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
        self._places: list[Place] = []
        self._tried: set[Gene] = set()
        self.graded: dict[Gene, Grades] = {}

    async def run(self, taste: Taste | None) -> Outcome:
        if not self._headline.spans:
            return Outcome([], [])
        (self._places,) = await self._queue.run(Propose(), [self._headline])
        history = []
        for size in self._plan.generations:
            parents = self._fittest()[: self._plan.parents]
            children = list(islice(self._offspring(parents), size))
            grades = await grade(self._queue, self._headline, [self.edit(g) for g in children])
            self.graded.update(zip(children, grades, strict=True))
            if children:
                history.append(summarise([self._candidate(gene) for gene in self.graded]))
        finalists = [self._candidate(gene) for gene in self._fittest()[: self._plan.finalists]]
        bonuses = await taste_bonus(
            self._queue, taste, [c.own_words for c in finalists], [c.text for c in finalists]
        )
        merit = {c: c.score + b + self._noise() for c, b in zip(finalists, bonuses, strict=True)}
        return Outcome(sorted(merit, key=lambda c: -merit[c]), history)

    def edit(self, gene: Gene) -> Edit:
        place = self._places[gene[0]]
        return Edit(*place.span, place.phrases[gene[1]])

    def fitness(self, gene: Gene) -> float:
        """The proposer knows the phrase and its record; the fitness model reads it in place."""
        grades, guess = self.graded[gene], float(self._places[gene[0]].scores[gene[1]])
        wit = grades.wit + self._plan.trust * guess + self._plan.crowd * grades.crowd
        risks = 2 * (1 - grades.readable) + 2 * grades.offensive
        return wit - risks - handicap(self.edit(gene).new)

    def _fittest(self) -> list[Gene]:
        sound = [
            gene
            for gene, grades in self.graded.items()
            if grades.readable >= self._plan.least_readable
            and grades.offensive <= self._plan.most_offensive
        ]
        return sorted(sound, key=lambda gene: -self.fitness(gene))

    def _offspring(self, parents: list[Gene]) -> Iterator[Gene]:
        """Untried edits, best first by the proposer's guess and their likeness to a parent."""
        promise = np.stack([place.scores for place in self._places])
        kinship = np.zeros_like(promise)
        for p, parent in parents:
            keys = self._places[p].keys
            kinship[p] = np.maximum(kinship[p], keys @ keys[parent])
        noise = np.random.default_rng(self._rng.getrandbits(32)).gumbel(size=promise.shape)
        promise += self._plan.likeness * kinship + self._plan.exploration * noise
        contexts = [Context(self._headline, *place.span) for place in self._places]
        for flat in np.argsort(-promise, axis=None).tolist():
            gene = divmod(flat, promise.shape[1])
            if gene in self._tried:
                continue
            self._tried.add(gene)
            phrase, context = self.edit(gene).new, contexts[gene[0]]
            fits = len(phrase.split()) <= self._plan.longest_phrase and context.admits(phrase)
            if fits and self._allowed(self._candidate(gene)):
                yield gene

    def _candidate(self, gene: Gene) -> Candidate:
        edit = self.edit(gene)
        text = self._headline.apply(edit)
        score = self.fitness(gene) if gene in self.graded else 0.0
        return Candidate(text, edit.new, word_distance(self._headline.text, text), score)

    def _noise(self) -> float:
        return -self._plan.variety * log(self._rng.expovariate(1) + 1e-12)
