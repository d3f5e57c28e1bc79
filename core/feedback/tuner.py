"""Fits each community a taste from scratch, and switches to it only if it is better."""

import asyncio
import math
import time
import zlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.backend import Backend
from core.errors import BusyError, DeadlineError, ModelError, UsageError, WittiestError
from core.feedback.fit import FOLDS, MAX_CHANCE, Examples, Fit, accuracy, fit
from core.feedback.layer import Layer
from core.feedback.preferences import CAP_FLOOR, Opinion, opinions
from core.feedback.probe import Probe
from core.feedback.taste import Floats, layer_bonus
from core.feedback.themes import theme_directions
from core.requests import Taste
from core.store.file import snapshot
from core.store.store import Store
from core.store.tastes import BASIS

MIN_VOTES = int(2 * CAP_FLOOR)
MIN_NEW_VOTES = 20  # to compare a new layer with the one in force
MAX_REPLIES = 20_000  # the newest
SILENCES = 2000
EMBED_CHUNK = 64  # texts at a time, so that people's requests get their turn in between
WORDS_SHOWN = 8

Verdict = Literal[
    "switched", "too_few", "nothing_new", "chance", "not_better", "unreadable", "failed"
]
_VERDICTS: dict[Verdict, str] = {
    "switched": "Switched to the new taste.",
    "too_few": f"Too few: tuning needs {MIN_VOTES}, so {{needed}} more.",
    "nothing_new": "Not switched: it needs {needed} more on replies newer than its taste.",
    "chance": "Not switched: the votes show no taste beyond chance.",
    "not_better": "Not switched: the new taste is no better.",
    "unreadable": "Not switched: trial headlines lost readability or variety.",
    "failed": "Not tuned: {error}",
}


@dataclass(frozen=True)
class Outcome:
    community: str
    verdict: Verdict
    votes: int  # usable ones, after the cap on each person
    needed: int = 0
    before: float | None = None
    after: float | None = None
    layer: Layer | None = None
    dropped: bool = False  # the old layer went, as it may hold what has been withdrawn
    error: WittiestError | None = None

    @property
    def sentence(self) -> str:
        parts = [f"{self.community}:"]
        if not self.error:
            parts.append(f"{self.votes} usable votes.")
        if self.before is not None and self.after is not None:
            parts.append(f"Held-out accuracy {self.before:.1%} before, {self.after:.1%} after.")
        parts.append(_VERDICTS[self.verdict].format(needed=self.needed, error=self.error))
        if self.dropped:
            parts.append("The old taste is dropped: the models or its votes have changed.")
        return " ".join(parts)


@dataclass(frozen=True)
class _Community:
    id: str
    basis: str
    state: str
    tuned_state: str | None


class Tuner:
    def __init__(self, backend: Backend, store: Store, discord_permitted: bool) -> None:
        self._backend = backend
        self._store = store
        self._permitted = discord_permitted

    async def run(self, only: str | None = None, *, changed_only: bool = False) -> list[Outcome]:
        """Once withdrawn layers are gone, nothing is written until the end, and then all at once.
        A community that fails is left for the next run."""
        withdrawn = await self.drop_withdrawn(only)
        communities = await asyncio.to_thread(self._communities)
        if only and not (communities := [found for found in communities if found.id == only]):
            raise UsageError(f"There is no community {only}; /admin status shows a chat's name.")
        probe, outcomes, states = Probe(self._backend), [], {}
        changes: dict[str, Layer | None] = {}
        for community in communities:
            current = await self._store.tastes.current(community.id)
            lost = community.id in withdrawn and not current
            try:
                if current and not await self._still_valid(current, community):
                    changes[community.id], current, lost = None, None, True
                if changed_only and community.state == community.tuned_state and not lost:
                    continue
                outcome = await self._tune(community, current, probe)
            except WittiestError as error:
                outcome = Outcome(community.id, "failed", 0, error=error)
            outcomes.append(replace(outcome, dropped=lost and not outcome.layer))
            states[community.id] = "" if outcome.error else community.state
            if outcome.layer:
                changes[community.id] = outcome.layer
            if outcome.error and not isinstance(outcome.error, BusyError | DeadlineError):
                break  # the rest would fail in the same way
        await self._store.tastes.save(changes, states)
        return outcomes

    async def drop_withdrawn(self, only: str | None = None) -> set[str]:
        """It needs no model, so nothing that goes wrong with one can delay it."""
        return await self._store.tastes.drop_withdrawn(self._permitted, only)

    async def _version(self) -> str:
        await self._backend.ready()
        if not (version := self._backend.status.version):
            raise ModelError("The workers have different models; give them all the same.")
        return version

    async def _still_valid(self, layer: Layer, community: _Community) -> bool:
        return layer.basis == community.basis and layer.taste.model_version == await self._version()

    async def _tune(self, community: _Community, current: Layer | None, probe: Probe) -> Outcome:
        found = await asyncio.to_thread(self._opinions, community.id)
        votes = _votes(found)
        outcome = Outcome(community.id, "too_few", votes)
        if votes < MIN_VOTES:
            return replace(outcome, needed=MIN_VOTES - votes)
        # The layer in force has seen the older replies, so the two meet on the newer ones.
        seen_up_to = current.last_reply if current else 0
        new_votes = _votes([opinion for opinion in found if opinion.reply > seen_up_to])
        if new_votes < MIN_NEW_VOTES:
            return replace(outcome, verdict="nothing_new", needed=MIN_NEW_VOTES - new_votes)
        version = await self._version()
        examples, themes = await self._examples(found), await theme_directions(self._backend)
        if await self._version() != version:
            raise ModelError("The workers' models changed meanwhile; tune again.")
        fitted = await asyncio.to_thread(fit, examples, themes)
        newer = np.array([opinion.reply > seen_up_to for opinion in found])
        before = accuracy(examples, _bonus(examples, current), newer)
        after = accuracy(examples, fitted.held_out, newer)
        outcome = replace(outcome, before=before, after=after)
        if fitted.chance > MAX_CHANCE:
            return replace(outcome, verdict="chance")
        if after <= before:
            return replace(outcome, verdict="not_better")
        own, whole = _numbers(fitted.own), _numbers(fitted.whole)
        taste = Taste(model_version=version, own_words=own, whole_text=whole)
        if not await probe.passes(taste):
            return replace(outcome, verdict="unreadable")
        ranked = _ranked_words(found, examples, fitted)
        layer = Layer(
            taste=taste,
            fitted_at=time.time(),
            last_reply=found[-1].reply,
            basis=community.basis,
            votes=votes,
            before=before,
            after=after,
            likes=tuple(word for word, bonus in ranked[::-1][:WORDS_SHOWN] if bonus > 0),
            dislikes=tuple(word for word, bonus in ranked[:WORDS_SHOWN] if bonus < 0),
        )
        return replace(outcome, verdict="switched", layer=layer)

    def _communities(self) -> list[_Community]:
        with snapshot(self._store.database.path) as db:
            rows = db.execute(
                f"SELECT id, {BASIS}, tuned_state,"
                " (SELECT count(*) FROM consents WHERE community = communities.id),"
                " (SELECT total(up) || '/' || total(down) FROM replies"
                "  WHERE community = communities.id)"
                " FROM communities WHERE left_at IS NULL ORDER BY id",
                {"permitted": self._permitted},
            ).fetchall()
        return [
            _Community(name, basis, f"{basis}/{consents}/{tally}", tuned_state)
            for name, basis, tuned_state, consents, tally in rows
        ]

    def _opinions(self, community: str) -> list[Opinion]:
        with snapshot(self._store.database.path) as db:
            return opinions(db, community, self._permitted, SILENCES)[-MAX_REPLIES:]

    async def _examples(self, found: list[Opinion]) -> Examples:
        own_words = [opinion.own_words for opinion in found]
        wholes = [opinion.text or "" for opinion in found]
        texts = sorted({*own_words, *wholes}, key=len)
        chunks = (texts[at : at + EMBED_CHUNK] for at in range(0, len(texts), EMBED_CHUNK))
        vectors = np.vstack([await self._backend.embed(chunk) for chunk in chunks])
        row = {text: number for number, text in enumerate(texts)}
        if "" in row:
            vectors[row[""]] = 0
        return Examples(
            own=vectors[[row[text] for text in own_words]],
            whole=vectors[[row[text] for text in wholes]],
            kind=np.array([opinion.kind == "joke" for opinion in found], dtype=np.intp),
            base=np.array([opinion.score for opinion in found]),
            liking=np.array([opinion.liking for opinion in found]),
            weight=np.array([opinion.weight for opinion in found]),
            # Replies to one input share a fold: a taste for that input would help nobody choose.
            fold=np.array([_fold(opinion) for opinion in found]),
        )


def _fold(opinion: Opinion) -> int:
    shared = opinion.input if opinion.kind == "satire" else None
    return zlib.crc32((shared or str(opinion.reply)).encode()) % FOLDS


def _votes(found: list[Opinion]) -> int:
    return math.floor(sum(opinion.vote_weight for opinion in found) + 1e-6)


def _numbers(weights: Floats) -> tuple[float, ...]:
    return tuple(round(float(weight), 5) for weight in weights)


def _bonus(examples: Examples, layer: Layer | None) -> Floats:
    if layer is None:
        return np.zeros(len(examples.base))
    return layer_bonus(layer.taste, examples.own, examples.whole)


def _ranked_words(found: list[Opinion], examples: Examples, fitted: Fit) -> list[tuple[str, float]]:
    """The bot's own words, the least liked first."""
    bonuses = zip(found, examples.own @ fitted.own, strict=True)
    words = {opinion.own_words.lower()[:60]: float(bonus) for opinion, bonus in bonuses}
    return sorted(((word, bonus) for word, bonus in words.items() if word), key=lambda x: x[1])
