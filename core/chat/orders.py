"""Takes an order for a satire or a joke through the limits and the line, and delivers it."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from core.backend import Backend
from core.chat import views
from core.chat.activity import Activity
from core.chat.limits import FairLine, RateLimit
from core.chat.maker import Job, Maker
from core.chat.messages import RefusalError
from core.chat.outlets import Outlets
from core.chat.ports import Conversation, DeliveryError
from core.chat.settings import LimitSettings
from core.chat.values import Order, Reply, Rules
from core.errors import BusyError, DeadlineError
from core.store.file import StoreError
from core.store.store import Store

log = logging.getLogger(__name__)


class Orders:
    def __init__(
        self,
        maker: Maker,
        backend: Backend,
        store: Store,
        outlets: Outlets,
        activity: Activity,
        limits: LimitSettings,
    ) -> None:
        self._maker = maker
        self._backend = backend
        self._store = store
        self._outlets = outlets
        self._activity = activity
        self._limits = limits
        self._by_user = RateLimit(limits.user_per_minute)
        self._by_chat = RateLimit(limits.chat_per_minute)
        self._timers: set[asyncio.Timeout] = set()
        self._watching: dict[object, set[str]] = {}
        self._closes_at: float | None = None
        self.line = FairLine(
            lambda: limits.concurrent or backend.status.slots, limits.waiting, limits.wait_seconds
        )

    @contextmanager
    def watch(self) -> Iterator[set[str]]:
        """Collects the people who use /forget from now on, for `serve`."""
        key = object()
        try:
            yield self._watching.setdefault(key, set())
        finally:
            del self._watching[key]

    def withdraw(self, person: str) -> None:
        """The open orders that are from a person, or quote them, will come to nothing."""
        for forgotten in self._watching.values():
            forgotten.add(person)

    async def serve(
        self,
        talk: Conversation,
        order: Order,
        rules: Rules,
        forgotten: set[str],
        instead_of: Reply | None,
    ) -> None:
        started = time.monotonic()
        place, limits = talk.place, self._limits
        patient = place.platform == "terminal"  # it may be waiting for a first download
        async with self._within(None, BusyError()):
            await self._maker.prepare(order)
        if self._closes_at is not None:
            raise _restarting()
        if not patient:
            self._check_rate(talk)
        with self.line.join(place.community, talk.user) as turn:
            self._by_user.spend(place.person(talk.user))
            self._by_chat.spend(place.community)
            await talk.acknowledge()
            async with self._within(None if patient else limits.wait_seconds, BusyError()):
                await self._backend.ready()
                await turn
            async with self._within(limits.deadline_seconds, DeadlineError()):
                deadline = time.time() + limits.deadline_seconds
                job = Job(place, talk.user, order, rules, deadline, forgotten)
                reply = await self._maker.make(job)
        await self._deliver(talk, job, reply, instead_of)
        self._activity.replied(place.platform, time.monotonic() - started)

    def close(self, grace: float) -> None:
        """Takes no more orders, and ends the open ones with a message after `grace` seconds."""
        self._closes_at = asyncio.get_running_loop().time() + grace
        for timer in self._timers:
            self._hurry(timer)

    def _check_rate(self, talk: Conversation) -> None:
        for wait, who in (
            (self._by_user.wait(talk.place.person(talk.user)), "You are"),
            (self._by_chat.wait(talk.place.community), "This chat is"),
        ):
            if wait:
                text = f"{who} asking faster than I can be funny. Try again in {math.ceil(wait)} s."
                raise RefusalError("rate_limited", text)

    async def _deliver(
        self, talk: Conversation, job: Job, reply: Reply, instead_of: Reply | None
    ) -> None:
        job.check()
        try:
            address = await talk.publish(views.shown(reply))
        except DeliveryError as error:
            log.warning("A reply was not delivered: %s", error)
            await self._store.replies.discard(reply)
            raise RefusalError("undelivered", "I could not post that one. Try again.") from error
        if job.withdrawn:  # while it was on its way, so /forget did not learn its address
            await self._outlets.delete(address)
            return
        try:
            if await self._store.votes.open(reply, address):
                self._outlets.redraw_soon(reply.place, reply.id)
            if instead_of and not job.withdrawn:
                await self._store.replies.flag(instead_of, talk.user, "another")
        except StoreError as error:  # they have their answer, and must not get a second one
            log.error("%s", error)

    @asynccontextmanager
    async def _within(self, seconds: float | None, late: Exception) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds) as timer:
                self._timers.add(timer)
                self._hurry(timer)
                try:
                    yield
                finally:
                    self._timers.remove(timer)
        except TimeoutError:
            raise (late if self._closes_at is None else _restarting()) from None

    def _hurry(self, timer: asyncio.Timeout) -> None:
        if self._closes_at is not None and not timer.expired():
            timer.reschedule(min(self._closes_at, timer.when() or math.inf))


def _restarting() -> RefusalError:
    return RefusalError("stopping", "I am restarting. Please ask again in a minute.")
