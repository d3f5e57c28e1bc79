"""One bounded queue that merges model work across requests and runs it off the event loop."""

import asyncio
import logging
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from core.errors import BusyError, ModelError, WittiestError
from core.inference.thread import ModelThread

if TYPE_CHECKING:
    from core.inference.holder import Holder

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Output = TypeVar("Output")

# Items are sorted by length among this many batches' worth of the oldest, so none starves.
WINDOW_BATCHES = 4


class Task(Hashable, Protocol[Item, Output]):
    """A kind of model work. Items of equal tasks share a batch."""

    def tokens(self, item: Item) -> int:
        """A cheap estimate of the item's length."""

    def run(self, holder: "Holder", items: list[Item]) -> list[Output]:
        """Runs on the holder's thread and gives one output an item."""


@dataclass(eq=False)
class _Job:
    item: Any
    tokens: int
    caller: object
    future: asyncio.Future[Any]


@dataclass
class QueueStats:
    batches: int = 0
    items: int = 0
    model_seconds: float = 0.0  # loading included


class InferenceQueue:
    def __init__(self, holder: "Holder", size: int) -> None:
        self.holder = holder
        self.stats = QueueStats()
        self._size = size
        self._waiting: dict[Task[Any, Any], list[_Job]] = {}
        self._running: list[_Job] = []
        self._started: float | None = None
        self._drainer: asyncio.Task[None] | None = None
        self._thread: ModelThread | None = None
        self._closed = False

    @property
    def depth(self) -> int:
        return sum(len(jobs) for jobs in self._waiting.values())

    @property
    def stuck_seconds(self) -> float:
        """How long the present batch has run. Loading a model, which may download, is left out."""
        if self._started is None or self.holder.loading:
            return 0.0
        return time.monotonic() - max(self._started, self.holder.loaded_at)

    async def run(self, task: Task[Item, Output], items: Sequence[Item]) -> list[Output]:
        """Awaits the outputs. Cancelling the call drops its items that have not started."""
        if self._closed:
            raise BusyError("Wittiest is shutting down.")
        if not items:
            return []
        if self.depth + len(items) > self._size:
            self._drop_abandoned()
        if self.depth + len(items) > self._size:
            raise BusyError("Too much work is waiting; try again in a moment.")
        loop, caller = asyncio.get_running_loop(), object()
        jobs = [_Job(item, task.tokens(item), caller, loop.create_future()) for item in items]
        self._waiting.setdefault(task, []).extend(jobs)
        if self._drainer is None or self._drainer.done():
            self._drainer = loop.create_task(self._drain())
        try:
            return list(await asyncio.gather(*(job.future for job in jobs)))
        finally:
            for job in jobs:
                job.future.cancel()

    async def close(self) -> None:
        """Fails whatever is pending, without waiting for a model that may be stuck."""
        self._closed = True
        for jobs in (self._running, *self._waiting.values()):
            _fail(jobs, BusyError("Wittiest is shutting down."))
        self._waiting.clear()
        if self._drainer:
            self._drainer.cancel()
            await asyncio.wait([self._drainer])
        if self._thread:
            await self._thread.stop()

    async def _drain(self) -> None:
        while self._drop_abandoned():
            task, self._running = self._next_batch()
            await self._run_batch(task, self._running)
            # Callers just answered get to ask for their next step before a batch is chosen.
            for _ in range(3):
                await asyncio.sleep(0)

    def _drop_abandoned(self) -> bool:
        """Says whether any work is left."""
        self._waiting = {
            task: live
            for task, jobs in self._waiting.items()
            if (live := [job for job in jobs if not job.future.done()])
        }
        return bool(self._waiting)

    def _next_batch(self) -> tuple[Task[Any, Any], list[_Job]]:
        """Tasks take turns. A batch is the oldest job and those nearest to it in length."""
        task = next(iter(self._waiting))
        jobs = self._waiting.pop(task)
        cap = self.holder.batch_tokens
        oldest = jobs[0]
        window = jobs[: max(1, WINDOW_BATCHES * cap // max(1, oldest.tokens))]
        batch: list[_Job] = []
        longest = 0
        for job in sorted(window, key=lambda job: abs(job.tokens - oldest.tokens)):
            longest = max(longest, job.tokens)
            if batch and longest * (len(batch) + 1) > cap:
                break
            batch.append(job)
        taken = set(batch)
        if rest := [job for job in jobs if job not in taken]:
            self._waiting[task] = rest
        return task, batch

    async def _run_batch(self, task: Task[Any, Any], batch: list[_Job]) -> None:
        try:
            outputs = await self._compute(task, [job.item for job in batch])
        except WittiestError as error:
            _fail(batch, error)
        except Exception:
            callers = dict.fromkeys(job.caller for job in batch)
            if len(callers) == 1:
                log.exception("%s failed", type(task).__name__)
                _fail(batch, ModelError("The model failed on this request."))
                return
            for caller in callers:  # one caller's bad item must not fail its batch-mates
                await self._run_batch(task, [job for job in batch if job.caller is caller])
        else:
            for job, output in zip(batch, outputs, strict=True):
                if not job.future.done():
                    job.future.set_result(output)

    async def _compute(self, task: Task[Any, Any], items: list[Any]) -> list[Any]:
        self._thread = self._thread or ModelThread()
        self._started = started = time.monotonic()
        try:
            outputs = await self._thread.call(lambda: self.holder.run(task, items))
        finally:
            self._started = None
            self.stats.batches += 1
            self.stats.items += len(items)
            self.stats.model_seconds += time.monotonic() - started
        if len(outputs) != len(items):
            raise RuntimeError(f"{len(outputs)} outputs for {len(items)} items")
        return outputs


def _fail(jobs: list[_Job], error: Exception) -> None:
    for job in jobs:
        if not job.future.done():
            job.future.set_exception(error)


def estimate_tokens(text: str) -> int:
    return 3 + len(text) // 4
