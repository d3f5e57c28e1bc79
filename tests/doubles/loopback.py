"""What the two platform stand-ins share: a server on loopback, and a record of its calls."""

import asyncio
import inspect
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from aiohttp import web

T = TypeVar("T")
Json = dict[str, Any]

PATIENCE = 60.0  # only ever used up by a test that is failing


async def until(condition: Callable[[], T | Awaitable[T] | None], patience: float = PATIENCE) -> T:
    async with asyncio.timeout(patience):
        while True:
            value = condition()
            found: Any = await value if inspect.isawaitable(value) else value
            if found:
                result: T = found
                return result
            await asyncio.sleep(0.01)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Call:
    name: str  # Telegram's method, or Discord's "VERB /path"
    body: Json
    at: float = field(default_factory=time.monotonic)


class Loopback:
    def __init__(self) -> None:
        self.url = ""
        self.calls: list[Call] = []
        self._faults: list[tuple[str, int, Json]] = []

    def fail(self, part_of_name: str, status: int, **body: Any) -> None:
        """Makes the next such call fail."""
        self._faults.append((part_of_name, status, body))

    def called(self, part_of_name: str) -> list[Json]:
        return [call.body for call in self.calls if part_of_name in call.name]

    def record(self, name: str, body: Json) -> tuple[int, Json] | None:
        """Gives the failure that was planned for this call, if any."""
        self.calls.append(Call(name, body))
        for fault in self._faults:
            if fault[0] in name:
                self._faults.remove(fault)
                return fault[1:]
        return None

    async def answer(self, request: web.Request) -> web.StreamResponse:
        raise NotImplementedError

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Self]:
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.answer)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True
        )
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()
