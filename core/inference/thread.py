"""The one thread that touches the models."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

GRACE_SECONDS = 3.0


class ModelThread:
    """A daemon, unlike an executor's threads, so that a stuck model cannot keep the process up."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="models", daemon=True)
        self._thread.start()

    async def call(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()
        self._calls.put((work, future))
        return await asyncio.wrap_future(future)

    async def stop(self) -> None:
        """Gives a running batch a moment to end: torch aborts if Python exits beneath it."""
        self._calls.put(None)
        await asyncio.to_thread(self._thread.join, GRACE_SECONDS)

    def _serve(self) -> None:
        while call := self._calls.get():
            work, future = call
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)
                except BaseException as panic:  # from a Rust library; the thread must live on
                    future.set_exception(RuntimeError(repr(panic)))
