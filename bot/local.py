"""The engine in this process, as the bot's backend. Importing this imports torch."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.backend import Status
from core.engine import LocalEngine, open_engine
from core.feedback.taste import Floats
from core.inference.sentences import embed
from core.requests import Request, Result
from core.settings import EngineSettings


class LocalBackend:
    def __init__(self, engine: LocalEngine) -> None:
        self._engine = engine
        self.warming: asyncio.Task[None] | None = None

    @property
    def status(self) -> Status:
        queue = self._engine.queue
        return Status(
            version=self._engine.version,
            workers=int(self._is_warm()),
            slots=queue.holder.hardware.slots,
            depth=queue.depth,
            batches=queue.stats.batches,
            items=queue.stats.items,
            model_seconds=queue.stats.model_seconds,
            stuck_seconds=queue.stuck_seconds,
        )

    async def ready(self) -> None:
        if self.warming is None or (self.warming.done() and not self._is_warm()):
            self.warming = asyncio.create_task(self._engine.warm_up())
        await asyncio.shield(self.warming)

    async def make(self, request: Request) -> Result:
        return await self._engine.make(request)

    async def embed(self, texts: list[str]) -> Floats:
        return await embed(self._engine.queue, texts)

    def _is_warm(self) -> bool:
        task = self.warming
        return bool(task and task.done() and not task.cancelled() and not task.exception())


@asynccontextmanager
async def open_local(settings: EngineSettings) -> AsyncIterator[LocalBackend]:
    async with open_engine(settings) as engine:
        backend = LocalBackend(engine)
        try:
            yield backend
        finally:
            if backend.warming:
                backend.warming.cancel()
