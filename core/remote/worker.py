"""A worker: takes a job whenever it has a free slot, and feeds them all to one batching queue."""

import asyncio
import logging
import secrets
import time
from contextlib import suppress

from nats.aio.msg import Msg
from pydantic import ValidationError

from core.backend import Backend
from core.errors import WittiestError
from core.remote.link import CONSUMER, Link, NatsErrors
from core.remote.wire import Answer, EmbedRequest, Failure, Job, Present, Vectors

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, link: Link, backend: Backend, slots: int) -> None:
        self._link = link
        self._backend = backend
        self._slots = slots
        self._name = secrets.token_hex(8)
        self._finishing = False
        self._open: list[asyncio.Task[None]] = []

    async def run(self) -> None:
        await self._link.client.subscribe(self._link.roll_call, cb=self._present)
        async with asyncio.TaskGroup() as group:
            self._open = [group.create_task(self._slot()) for _ in range(self._slots)]

    async def finish(self, grace: float) -> None:
        """Takes no more jobs. Those still open when `run` is cancelled go to another worker."""
        self._finishing = True
        if self._open:
            await asyncio.wait(self._open, timeout=grace)

    async def _present(self, message: Msg) -> None:
        status = self._backend.status.model_copy(update={"slots": self._slots})
        await message.respond(Present(name=self._name, status=status).model_dump_json().encode())

    async def _slot(self) -> None:
        link = self._link
        jobs = await link.jetstream.pull_subscribe_bind(CONSUMER, link.stream)
        checked_on: int | None = link.reconnects
        while not self._finishing:
            try:
                if not link.client.is_connected:
                    await asyncio.sleep(link.beat)
                elif checked_on != (connection := link.reconnects):
                    await link.ensure_queue()
                    checked_on = connection
                else:
                    with suppress(TimeoutError):  # nothing to do
                        for message in await jobs.fetch(1, timeout=2 * link.beat):
                            await self._serve(message)
            except (*NatsErrors, OSError) as error:
                await link.on_error(error)
                checked_on = None
                await asyncio.sleep(link.beat)

    async def _serve(self, message: Msg) -> None:
        try:
            job = Job.model_validate_json(message.data)
        except ValidationError:
            log.error("Dropped a job that makes no sense here; run the bot's version of Wittiest.")
            await message.term()
            return
        if job.deadline > time.time():
            working = asyncio.create_task(self._work(job))
            try:
                while not (await asyncio.wait([working], timeout=self._link.beat))[0]:
                    await message.in_progress()
            finally:
                working.cancel()
            await self._link.client.publish(job.inbox, working.result().model_dump_json().encode())
        await message.ack()

    async def _work(self, job: Job) -> Answer:
        """A failure is an answer too: another worker would only fail the same way."""
        try:
            async with asyncio.timeout(job.deadline - time.time()):
                if isinstance(job.work, EmbedRequest):
                    vectors = await self._backend.embed(list(job.work.texts))
                    return Answer(value=Vectors.pack(vectors))
                return Answer(value=await self._backend.make(job.work))
        except TimeoutError:
            failure = Failure(error="DeadlineError", message="The job ran out of time.")
        except WittiestError as error:
            failure = Failure(error=type(error).__name__, message=str(error))
        except Exception:
            log.exception("A job failed")
            failure = Failure(error="ModelError", message="A worker failed; see its log.")
        return Answer(value=failure)
