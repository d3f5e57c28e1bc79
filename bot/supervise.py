"""Keeps a long-running command going until a signal or a fatal fault, and then ends it cleanly."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from bot.logs import start_logging
from bot.settings import Settings, load_settings
from core.backend import Backend
from core.errors import ModelError

Work = Coroutine[Any, Any, None]


def run_until_stopped(
    program: Callable[[Settings, asyncio.Event], Work], config: Path | None, log_level: str
) -> None:
    settings = load_settings(config)
    start_logging(log_level, settings.secrets)

    async def main() -> None:
        await program(settings, _stop_on_signals())

    asyncio.run(main())


def _stop_on_signals() -> asyncio.Event:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def handle(*_: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop.set)

    for number in (signal.SIGTERM, signal.SIGINT):
        try:
            loop.add_signal_handler(number, stop.set)
        except NotImplementedError:  # Windows
            signal.signal(number, handle)
    return stop


@asynccontextmanager
async def running(stop: asyncio.Event, *work: Work) -> AsyncIterator[None]:
    """Enters when `stop` is set or any of the work ends, while the rest still runs, so that the
    block can wind down. Then it cancels the rest, and raises whatever ended the work."""
    tasks = [asyncio.create_task(each) for each in (stop.wait(), *work)]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


async def watch(backend: Backend, stuck_seconds: float) -> None:
    """A thread cannot be killed, so only a new process cures a stuck model."""
    while backend.status.stuck_seconds < stuck_seconds:  # noqa: ASYNC110 (nothing signals this)
        await asyncio.sleep(min(1.0, stuck_seconds / 4))
    raise ModelError(f"A model has been stuck for {stuck_seconds:g} s; stopping, to be restarted.")
