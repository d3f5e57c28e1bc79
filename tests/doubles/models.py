"""A small deterministic backend on the real inference queue. It swaps a headline's last word."""

import asyncio
import random
import threading
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from core.backend import Status
from core.feedback.taste import Floats, layer_bonus
from core.inference.queue import InferenceQueue
from core.requests import (
    Change,
    Declined,
    FrontPoint,
    Joke,
    JokeRequest,
    Reason,
    Request,
    Result,
    Rival,
    Satire,
)

WIDTH = 48
FINALISTS = 12
FAMILIES = ("pie", "cat", "tax", "hat", "sky", "box", "fog", "gem")
WORDS = tuple(f"{family}{number}" for family in FAMILIES for number in range(400))


def vector(text: str) -> Floats:
    """Words of one family point the same way, as related words do in a real encoder."""

    def direction(key: str) -> Floats:
        return np.random.default_rng(zlib.crc32(key.encode())).normal(size=WIDTH)

    total = direction("") + sum(direction(word[:3]) + direction(word) for word in text.split())
    unit: Floats = total / np.linalg.norm(total)
    return unit


class _Holder:
    batch_tokens = 1000
    loading = False
    loaded_at = 0.0

    def run(self, task: Any, items: list[Any]) -> Any:
        return task.run(self, items)


@dataclass(frozen=True)
class _Think:
    free: threading.Event
    seconds: float

    def tokens(self, item: Request) -> int:
        return 1

    def run(self, holder: Any, items: list[Request]) -> list[Request]:
        self.free.wait()
        time.sleep(self.seconds * len(items))
        return items


class WordSwap:
    def __init__(self, seconds: float = 0.0, version: str = "v1") -> None:
        self.seconds = seconds
        self.version = version
        self.words = WORDS
        self.free = threading.Event()  # cleared, it blocks the model's thread
        self.free.set()
        self.requests: list[Request] = []
        self.embedded: list[str] = []
        holder: Any = _Holder()
        self._holder = holder
        self._queue = InferenceQueue(holder, 10_000)

    @asynccontextmanager
    async def open(self, _: object = None) -> AsyncIterator["WordSwap"]:
        queue = self._queue = InferenceQueue(self._holder, 10_000)
        try:
            yield self
        finally:
            self.free.set()
            await queue.close()

    @property
    def status(self) -> Status:
        queue = self._queue
        return Status(
            version=self.version,
            workers=1,
            slots=4,
            depth=queue.depth,
            batches=queue.stats.batches,
            items=queue.stats.items,
            stuck_seconds=queue.stuck_seconds,
        )

    async def ready(self) -> None:
        await asyncio.sleep(0)

    async def embed(self, texts: list[str]) -> Floats:
        self.embedded += texts
        return np.array([vector(text) for text in texts])

    async def make(self, request: Request) -> Result:
        self.requests.append(request)
        await self._queue.run(_Think(self.free, self.seconds), [request])
        given = request.topic if isinstance(request, JokeRequest) else request.headline
        given = given.partition("\n")[0]
        if "crash" in given:
            raise RuntimeError("the model broke")
        if "dies" in given or any(word in given.lower() for word in request.blocked_words):
            return Declined(reason=Reason.TRAGEDY, message="That one is no laughing matter.")
        finalists = self._finalists(request)
        if not finalists:
            return Declined(reason=Reason.NOTHING_GOOD, message="I have run out of ideas.")
        word, score = finalists[0]
        made: dict[str, Any] = {
            "own_words": word,
            "score": score,
            "method": request.method,
            "model_version": self.version,
            "keys": (word,),
            "rivals": tuple(Rival(text=w, own_words=w, score=s) for w, s in finalists[1:3]),
        }
        if isinstance(request, JokeRequest):
            setup, punchline = f"What do you call {given or 'it'}?", f"A {word}!"
            return Joke(
                text=f"{setup} {punchline}",
                topic=given,
                setup=setup,
                punchline=punchline,
                explanation=(f"It sounds like {word}.",),
                **made,
            )
        start, _, old = given.rpartition(" ")
        text = f"{start} {word}".strip()
        front = (FrontPoint(distance=1, score=score, text=text),)
        changes = (Change(old=old, new=word),)
        return Satire(text=text, original=given, changes=changes, front=front, **made)

    def _finalists(self, request: Request) -> list[tuple[str, float]]:
        rng = random.Random(request.seed)
        unseen = [word for word in self.words if word not in request.seen]
        scores = {
            word: rng.uniform(1, 2) for word in rng.sample(unseen, min(FINALISTS, len(unseen)))
        }
        merit = dict(scores)
        if request.taste and scores:
            vectors = np.array([vector(word) for word in scores])
            for word, bonus in zip(
                scores, layer_bonus(request.taste, vectors, vectors), strict=True
            ):
                merit[word] += bonus
        return sorted(scores.items(), key=lambda item: -merit[item[0]])
