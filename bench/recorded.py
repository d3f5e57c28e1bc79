"""The real service, store, tuner and sentence encoder, with edits that were made beforehand."""

import os
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bot.assemble import Parts, assemble
from bot.settings import Settings
from core.backend import Status
from core.feedback.taste import Floats
from core.inference.queue import InferenceQueue
from core.inference.sentences import embed
from core.requests import Declined, Reason, Request, Result, Rival, Satire, SatireRequest

VERSION = "recorded"


@dataclass
class Recorded:
    queue: InferenceQueue
    choose: Callable[[SatireRequest], Rival | None]
    vectors: dict[str, Floats]
    repeats: bool = False
    status = Status(version=VERSION, workers=1)

    async def ready(self) -> None:
        """The encoder loads when it is first used."""

    async def embed(self, texts: list[str]) -> Floats:
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.vectors.update(zip(new, await embed(self.queue, new), strict=True))
        return np.array([self.vectors[text] for text in texts])

    async def make(self, request: Request) -> Result:
        if not isinstance(request, SatireRequest) or not (edit := self.choose(request)):
            return Declined(reason=Reason.NOTHING_GOOD, message="")
        return Satire(
            **edit.model_dump(),
            method=request.method,
            model_version=VERSION,
            keys=() if self.repeats else (edit.own_words.lower(),),
            original=request.headline,
            changes=(),
            front=(),
        )


@asynccontextmanager
async def fresh_bot(backend: Recorded) -> AsyncIterator[Parts]:
    unlimited = {"user_per_minute": 10**6, "chat_per_minute": 10**6}
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # where commits cost nothing
    with tempfile.TemporaryDirectory(dir=memory) as folder:
        values = {"storage": {"path": Path(folder, "bot.db")}, "limits": unlimited}
        async with assemble(Settings.model_validate(values), nullcontext(backend)) as parts:
            yield parts
