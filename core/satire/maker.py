"""Runs the chosen search on a headline, and gives its best result that is safe and new."""

from dataclasses import dataclass
from functools import partial
from random import Random

from core.inference.encoder import load_encoder
from core.inference.files import BACKBONE
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.refusals import decline
from core.requests import Declined, FrontPoint, Reason, Rival, Satire, SatireRequest
from core.safety.gate import Gate, is_fair_edit
from core.satire.evolve import Evolution, Plan
from core.satire.fitness import crowd_grade
from core.satire.galmet import Galmet
from core.satire.headline import Headline, changes, edit_between, headline_of
from core.satire.search import Candidate, Outcome, pareto_front
from core.settings import GalmetSettings
from core.text import digest, untokenise

GATE_TRIES = 8
RIVALS = 3


@dataclass(frozen=True)
class View:
    def tokens(self, item: str) -> int:
        return 1

    def run(self, holder: Holder, items: list[str]) -> list[Headline]:
        tokenizer = holder.model(load_encoder, BACKBONE).tokenizer
        return [headline_of(text, tokenizer) for text in items]


class SatireMaker:
    def __init__(self, queue: InferenceQueue, gate: Gate, galmet: GalmetSettings) -> None:
        self._queue, self._gate, self._galmet = queue, gate, galmet
        self.plan = Plan()

    async def make(self, request: SatireRequest) -> Satire | Declined:
        original = request.headline
        outcome = await self._search(request)
        ranked = [c for c in outcome.ranked if self._allows(request, c)]
        for _ in range(GATE_TRIES):
            if not ranked:
                break
            # Everything that can be shown passes the gate, the explanation included.
            best = ranked[0]
            nearer = [c for c in ranked if c.distance < best.distance and c.score < best.score]
            front = [*pareto_front(nearer), best]
            verdicts = await self._gate.safe([c.text for c in front], request.blocked_words)
            if verdicts[-1]:
                front = [c for c, safe in zip(front, verdicts, strict=True) if safe]
                return Satire(
                    original=original,
                    text=best.text,
                    own_words=best.own_words,
                    changes=changes(original, best.text),
                    score=best.score,
                    method=request.method,
                    model_version=self._queue.holder.files.version,
                    keys=_keys(best),
                    front=tuple(
                        FrontPoint(distance=c.distance, score=c.score, text=c.text) for c in front
                    ),
                    rivals=tuple(
                        Rival(text=c.text, own_words=c.own_words, score=c.score)
                        for c in ranked[1 : 1 + RIVALS]
                    ),
                    generations=tuple(outcome.generations),
                )
            ranked = ranked[1:]
        return decline(Reason.NOTHING_GOOD)

    async def score(self, original: str, edited: str) -> float:
        """How funny Humicroedit's judges would find the edit, from 0 to 3."""
        before, after = await self._queue.run(View(), [untokenise(original), untokenise(edited)])
        edit = edit_between(before, after)
        return await crowd_grade(self._queue, before, edit) if edit else 0.0

    async def _search(self, request: SatireRequest) -> Outcome:
        rng = Random(f"{request.seed} {digest(request.headline)}")
        if request.method == "evolve":
            (headline,) = await self._queue.run(View(), [request.headline])
            allowed = partial(self._allows, request)
            return await Evolution(self._queue, headline, self.plan, rng, allowed).run(
                request.taste
            )
        search = await Galmet.start(self._queue, self._galmet, request.headline, rng)
        return await (search.evolve() if request.method == "galmet" else search.substitute())

    def _allows(self, request: SatireRequest, candidate: Candidate) -> bool:
        return (
            request.seen.isdisjoint(_keys(candidate))
            and digest(candidate.text) != digest(request.headline)
            and not self._gate.has_bad_word(candidate.own_words, request.blocked_words)
            and is_fair_edit(request.headline, candidate.text)
        )


def _keys(candidate: Candidate) -> tuple[str, ...]:
    """A community hears a punchline once, under whatever headline."""
    return tuple(digest(f"satire {text}") for text in (candidate.text, candidate.own_words) if text)
