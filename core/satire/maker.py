"""Runs the chosen search on a headline, and gives its best result that is safe and new."""

from dataclasses import dataclass, replace
from functools import partial
from random import Random

from core.inference.encoder import load_encoder
from core.inference.files import BACKBONE
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.refusals import decline
from core.requests import Declined, FrontPoint, Reason, Rival, Satire, SatireRequest
from core.safety.gate import HARMLESS, Gate, is_fair_edit
from core.satire.evolve import Evolution, Plan
from core.satire.fitness import crowd_grade
from core.satire.galmet import Galmet
from core.satire.headline import Headline, changes, edit_between, headline_of
from core.satire.proposer import Mutation
from core.satire.search import Candidate, Outcome, pareto_front
from core.settings import GalmetSettings
from core.text import digest, untokenise

RIVALS = 3


@dataclass(frozen=True)
class View:
    def tokens(self, item: str) -> int:
        return 1

    def run(self, holder: Holder, items: list[str]) -> list[Headline]:
        tokenizer = holder.model(load_encoder, BACKBONE).tokenizer
        return [headline_of(text, tokenizer) for text in items]


class SatireMaker:
    def __init__(self, queue: InferenceQueue, galmet: GalmetSettings) -> None:
        self._queue, self._galmet = queue, galmet
        self.plan = Plan()

    async def make(self, request: SatireRequest, gate: Gate) -> Satire | Declined:
        outcome = await self._search(request, gate)
        if not (ranked := outcome.ranked):
            return decline(Reason.NOTHING_GOOD)
        # The explanation passes the gate too. The leader usually wins, so one pass covers both.
        await gate.risks([c.text for c in _front(ranked)])
        if (chosen := await gate.choose([c.text for c in ranked])) is None:
            return decline(Reason.NOTHING_GOOD)
        best, *rivals = ranked[chosen:]
        front = _front(ranked[chosen:])
        risks = await gate.risks([c.text for c in front])
        return Satire(
            original=request.headline,
            text=best.text,
            own_words=best.own_words,
            changes=changes(request.headline, best.text),
            score=best.score,
            method=request.method,
            model_version=self._queue.holder.files.version,
            keys=_keys(best),
            front=tuple(
                FrontPoint(distance=c.distance, score=c.score, text=c.text)
                for c, risk in zip(front, risks, strict=True)
                if risk <= max(HARMLESS, risks[-1])
            ),
            rivals=tuple(
                Rival(text=c.text, own_words=c.own_words, score=c.score) for c in rivals[:RIVALS]
            ),
            generations=tuple(outcome.generations),
        )

    async def score(self, original: str, edited: str) -> float:
        """How funny Humicroedit's judges would find the edit, from 0 to 3."""
        before, after = await self._queue.run(View(), [untokenise(original), untokenise(edited)])
        edit = edit_between(before, after)
        return await crowd_grade(self._queue, before, edit) if edit else 0.0

    async def _search(self, request: SatireRequest, gate: Gate) -> Outcome:
        allowed = partial(_allows, request, gate)
        rng = Random(f"{request.seed} {digest(request.headline)}")
        if request.method == "evolve":
            (headline,) = await self._queue.run(View(), [request.headline])
            # A swap could take out the very word that shows the gate how sad the story is.
            plan = replace(self.plan, mutations=(Mutation.TAG,)) if gate.is_sombre else self.plan
            return await Evolution(self._queue, headline, plan, rng, allowed).run(request.taste)
        search = await Galmet.start(self._queue, self._galmet, request.headline, rng)
        outcome = await (search.evolve() if request.method == "galmet" else search.substitute())
        return Outcome(list(filter(allowed, outcome.ranked)), outcome.generations)


def _allows(request: SatireRequest, gate: Gate, candidate: Candidate) -> bool:
    return (
        request.seen.isdisjoint(_keys(candidate))
        and digest(candidate.text) != digest(request.headline)
        and not gate.has_bad_word(candidate.own_words)
        and is_fair_edit(request.headline, candidate.text)
    )


def _front(ranked: list[Candidate]) -> list[Candidate]:
    """The Pareto front that ends on the first candidate."""
    best = ranked[0]
    nearer = [c for c in ranked if c.distance < best.distance and c.score < best.score]
    return [*pareto_front(nearer), best]


def _keys(candidate: Candidate) -> tuple[str, ...]:
    """A community hears a punchline once, under whatever headline."""
    return tuple(digest(f"satire {text}") for text in (candidate.text, candidate.own_words) if text)
