"""GALMET (Winters and Delobelle 2021, "Survival of the Wittiest") and its baseline."""

from random import Random
from typing import Any

from rapidfuzz.distance import Levenshtein

from core.inference.queue import InferenceQueue
from core.satire.paper_models import Fillers, FillGap, Gap, Rate, Tokenizer, Tokens
from core.satire.search import Candidate, Outcome, pareto_front, summarise
from core.settings import GalmetSettings
from core.text import tidy

BASELINE_TRIES = 4  # spares, for when the gate turns the first one down


class Galmet:
    """One search. It never fills a gap or scores a text twice."""

    def __init__(
        self, queue: InferenceQueue, plan: GalmetSettings, tokenizer: Any, text: str, rng: Random
    ) -> None:
        self._queue, self._plan, self._tokenizer, self._rng = queue, plan, tokenizer, rng
        self._origin: Tokens = tuple(tokenizer.encode(text, add_special_tokens=False).ids)
        self._fillers: dict[Gap, Fillers] = {}
        self._scored: dict[Tokens, Candidate] = {}

    @classmethod
    async def start(
        cls, queue: InferenceQueue, plan: GalmetSettings, text: str, rng: Random
    ) -> "Galmet":
        (tokenizer,) = await queue.run(Tokenizer(plan.masked_model), [None])
        return cls(queue, plan, tokenizer, text, rng)

    async def evolve(self) -> Outcome:
        plan = self._plan
        population = [self._origin] * plan.population
        await self._score(population)
        history = [summarise([self._scored[self._origin]])]
        for _ in range(plan.generations):
            elites = self._elites()
            parents = [self._tournament(population) for _ in range(plan.population - len(elites))]
            population = elites + await self._mutate(self._cross(parents))
            await self._score(population)
            history.append(summarise([self._scored[tokens] for tokens in population]))
            if any(candidate.score >= plan.goal for candidate in self._allowed()):
                break
        return Outcome(sorted(self._allowed(), key=lambda c: -c.score), history)

    async def substitute(self) -> Outcome:
        """The baseline: as many substitutions as GALMET may make edits, with no selection."""
        tries = [self._origin] * BASELINE_TRIES
        for _ in range(self._plan.max_distance):
            tries = await self._fill([self._gap(tokens, width=1) for tokens in tries])
        await self._score(tries)
        return Outcome(self._allowed(), [])

    def _allowed(self) -> list[Candidate]:
        return [c for c in self._scored.values() if 0 < c.distance <= self._plan.max_distance]

    def _elites(self) -> list[Tokens]:
        plan = self._plan
        genes = {c: tokens for tokens, c in self._scored.items() if c.distance <= plan.max_distance}
        best = [genes[candidate] for candidate in reversed(pareto_front(genes))][: plan.elites]
        return (best * plan.elite_copies)[: plan.population // 2]

    def _tournament(self, population: list[Tokens]) -> Tokens:
        def fitness(tokens: Tokens) -> tuple[float, int]:
            return self._scored[tokens].score, -self._scored[tokens].distance

        return max(self._rng.choices(population, k=self._plan.tournament), key=fitness)

    def _cross(self, parents: list[Tokens]) -> list[Tokens]:
        """Neighbours may swap tails at a token that both hold."""
        children = list(parents)
        for i in range(1, len(parents), 2):
            a, b = parents[i - 1], parents[i]
            shared = [token for token in a if token in b]
            if shared and self._rng.random() < self._plan.crossover:
                token = self._rng.choice(shared)
                x, y = a.index(token), b.index(token)
                children[i - 1], children[i] = a[:x] + b[y:], b[:y] + a[x:]
        return children

    async def _mutate(self, parents: list[Tokens]) -> list[Tokens]:
        plan = self._plan
        done: list[Tokens] = []
        gaps: list[Gap] = []
        for tokens in parents:
            draw = self._rng.random()
            if draw < plan.substitution + plan.addition:
                gaps.append(self._gap(tokens, width=int(draw < plan.substitution)))
            elif draw < plan.substitution + plan.addition + plan.removal and len(tokens) > 1:
                before, after = self._gap(tokens, width=1)
                done.append(before + after)
            else:
                done.append(tokens)
        return done + await self._fill(gaps)

    def _gap(self, tokens: Tokens, width: int) -> Gap:
        place = self._rng.randrange(len(tokens) + 1 - width)
        return Gap(tokens[:place], tokens[place + width :])

    async def _fill(self, gaps: list[Gap]) -> list[Tokens]:
        new = [gap for gap in dict.fromkeys(gaps) if gap not in self._fillers]
        fillers = await self._queue.run(FillGap(self._plan.masked_model), new)
        self._fillers.update(zip(new, fillers, strict=True))
        return [(*g.before, *self._rng.choices(*self._fillers[g]), *g.after) for g in gaps]

    async def _score(self, population: list[Tokens]) -> None:
        new = [tokens for tokens in dict.fromkeys(population) if tokens not in self._scored]
        texts = [tidy(self._tokenizer.decode(tokens).replace("\ufffd", "")) for tokens in new]
        scores = await self._queue.run(Rate(self._plan.regression_model), texts)
        for tokens, text, score in zip(new, texts, scores, strict=True):
            # Token by token, so that a name with one letter changed is not counted as ours.
            written = [token for token in tokens if token not in self._origin]
            own_words = tidy(self._tokenizer.decode(written).replace("\ufffd", ""))
            distance = Levenshtein.distance(self._origin, tokens)
            self._scored[tokens] = Candidate(text, own_words, distance, score)
