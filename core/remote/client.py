"""The bot's side: sends whole requests to the workers, and keeps count of who is alive."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from nats.aio.msg import Msg
from nats.js.errors import APIError, NoStreamResponseError

from core.backend import Status
from core.errors import BusyError, DeadlineError, ModelError
from core.feedback.taste import Floats
from core.remote.errors import NoWorkerError
from core.remote.link import Link, NatsErrors, open_link
from core.remote.settings import NatsSettings
from core.remote.wire import Answer, EmbedRequest, Failure, Job, Present, Vectors
from core.requests import Declined, Joke, Request, Result, Satire

SILENT_BEATS = 10  # after which a worker counts as gone; enough for NATS to restart
DEFAULT_SECONDS = 120.0
QUEUE_FULL = 10077


class RemoteBackend:
    def __init__(self, link: Link, blocked_words: tuple[str, ...]) -> None:
        self._link = link
        self._blocked_words = blocked_words
        self._heard: dict[str, tuple[int, Status]] = {}
        self._beats = 0  # not seconds, so that a stall of our own does not make workers look dead

    @property
    def status(self) -> Status:
        since = self._beats - SILENT_BEATS
        self._heard = {name: heard for name, heard in self._heard.items() if heard[0] > since}
        alive = [status for _, status in self._heard.values()]
        if not alive:
            return Status()
        added = ("workers", "slots", "depth", "batches", "items", "model_seconds")
        totals = {name: sum(getattr(status, name) for status in alive) for name in added}
        # Any worker may answer, so while they differ, as in an upgrade, there is no one version.
        versions = {status.version for status in alive}
        return Status(version=versions.pop() if len(versions) == 1 else "", **totals)

    async def ready(self) -> None:
        while not self.status.workers:
            if self._beats >= SILENT_BEATS:
                raise NoWorkerError("No worker is answering on NATS; start `wittiest worker`.")
            await asyncio.sleep(self._link.beat / 10)  # the first roll call is still out

    async def make(self, request: Request) -> Result:
        # The operator's list holds even if a worker's own settings lack it.
        blocked = {"blocked_words": (*request.blocked_words, *self._blocked_words)}
        value = await self._ask(request.model_copy(update=blocked), request.deadline)
        if not isinstance(value, Satire | Joke | Declined):
            raise ModelError("A worker answered a request with vectors.")
        return value

    async def embed(self, texts: list[str]) -> Floats:
        value = await self._ask(EmbedRequest(texts=tuple(texts)), None)
        if not isinstance(value, Vectors):
            raise ModelError("A worker answered a call for vectors with text.")
        return value.unpack()

    async def call_the_roll(self) -> None:
        async def present(message: Msg) -> None:
            if message.data:  # an empty one is the server saying that nobody listens
                worker = Present.model_validate_json(message.data)
                self._heard[worker.name] = (self._beats, worker.status)

        client, inbox = self._link.client, self._link.client.new_inbox()
        await client.subscribe(inbox, cb=present)
        while True:
            if client.is_connected:
                with suppress(*NatsErrors):
                    await client.publish(self._link.roll_call, reply=inbox)
            await asyncio.sleep(self._link.beat)
            self._beats += 1

    async def _ask(self, work: Request | EmbedRequest, deadline: float | None) -> Result | Vectors:
        """Delivery is at least once, so the first answer is taken and the inbox closed."""
        link = self._link
        deadline = deadline or time.time() + DEFAULT_SECONDS
        job = Job(inbox=link.client.new_inbox(), deadline=deadline, work=work)
        inbox = await link.client.subscribe(job.inbox)
        sent_on = None  # which connection: a server that restarted has lost the job
        try:
            while time.time() < deadline:
                await self.ready()
                connection = link.reconnects
                if sent_on != connection and link.client.is_connected and await self._send(job):
                    sent_on = connection
                with suppress(TimeoutError):
                    value = Answer.model_validate_json((await inbox.next_msg(link.beat)).data).value
                    if isinstance(value, Failure):
                        raise value.exception()
                    return value
        finally:
            with suppress(*NatsErrors):
                await inbox.unsubscribe()
        raise DeadlineError("No worker answered in time.")

    async def _send(self, job: Job) -> bool:
        try:
            await self._link.jetstream.publish(self._link.jobs, job.model_dump_json().encode())
        except NatsErrors as error:
            if isinstance(error, APIError) and error.err_code == QUEUE_FULL:
                raise BusyError("The workers' queue is full.") from None
            if isinstance(error, NoStreamResponseError):
                with suppress(*NatsErrors):
                    await self._link.ensure_queue()
            return False
        return True


@asynccontextmanager
async def open_remote(
    settings: NatsSettings, blocked_words: tuple[str, ...]
) -> AsyncIterator[RemoteBackend]:
    async with open_link(settings) as link:
        backend = RemoteBackend(link, blocked_words)
        calling = asyncio.create_task(backend.call_the_roll())
        try:
            yield backend
        finally:
            calling.cancel()
            await asyncio.wait([calling])
