"""The connection to NATS, and the work queue on it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.js.api import (
    AckPolicy,
    ConsumerConfig,
    DiscardPolicy,
    RetentionPolicy,
    StorageType,
    StreamConfig,
)
from nats.js.errors import NotFoundError, ServiceUnavailableError

from core.errors import UsageError
from core.remote.errors import NoWorkerError
from core.remote.settings import NatsSettings

log = logging.getLogger(__name__)

CONSUMER = "workers"
MAX_JOBS = 10_000
MAX_AGE_SECONDS = 600  # past any deadline; workers drop expired jobs themselves
MAX_DELIVERIES = 3
ACK_WAIT_BEATS = 4  # missed heartbeats, before a job goes to another worker
CONNECT_SECONDS = 10.0

# nats-py's own timeout is both of these.
NatsErrors = (nats.errors.Error, TimeoutError)


class Link:
    def __init__(self, settings: NatsSettings) -> None:
        self.client = Client()
        self.jetstream = self.client.jetstream()
        self.stream = settings.name
        self.jobs = f"{settings.name}.jobs"
        self.roll_call = f"{settings.name}.roll-call"
        self.beat = settings.heartbeat_seconds
        self.last_error: Exception | None = None

    @property
    def reconnects(self) -> int:
        return int(self.client.stats["reconnects"])

    async def ensure_queue(self) -> None:
        """The queue is in memory, so that no chat text is written to disk; a restart loses it."""
        with suppress(NotFoundError):
            await self.jetstream.consumer_info(self.stream, CONSUMER)
            return
        await self.jetstream.add_stream(
            StreamConfig(
                name=self.stream,
                subjects=[self.jobs],
                retention=RetentionPolicy.WORK_QUEUE,
                storage=StorageType.MEMORY,
                max_msgs=MAX_JOBS,
                max_age=MAX_AGE_SECONDS,
                discard=DiscardPolicy.NEW,
            )
        )
        await self.jetstream.add_consumer(
            self.stream,
            ConsumerConfig(
                durable_name=CONSUMER,
                ack_policy=AckPolicy.EXPLICIT,
                ack_wait=ACK_WAIT_BEATS * self.beat,
                max_deliver=MAX_DELIVERIES,
                max_ack_pending=MAX_JOBS,
                max_waiting=MAX_JOBS,
            ),
        )

    async def on_error(self, error: Exception) -> None:
        if repr(error) != repr(self.last_error):  # it tries again twice a second
            log.warning("NATS: %s", str(error) or type(error).__name__)
        self.last_error = error

    async def on_reconnect(self) -> None:
        self.last_error = None
        log.info("NATS: connected again")


@asynccontextmanager
async def open_link(settings: NatsSettings) -> AsyncIterator[Link]:
    link = Link(settings)
    try:
        await _connect(link, settings)
        yield link
    finally:
        if link.client.is_connected or link.client.is_reconnecting:
            with suppress(*NatsErrors, OSError):
                await link.client.close()


async def _connect(link: Link, settings: NatsSettings) -> None:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            await link.client.connect(
                settings.url,
                token=settings.token.get_secret_value() or None,
                max_reconnect_attempts=-1,
                reconnect_time_wait=link.beat,  # type: ignore[arg-type]  # a float works
                ping_interval=5,
                error_cb=link.on_error,
                reconnected_cb=link.on_reconnect,
            )
        await link.ensure_queue()
    except (ServiceUnavailableError, nats.errors.NoRespondersError):
        raise UsageError(f"NATS at {settings.url} has no JetStream; start it with -js.") from None
    except (*NatsErrors, OSError) as error:
        raise NoWorkerError(
            f"Cannot use NATS at {settings.url} ({link.last_error or error}); start nats-server "
            "-js there, or correct nats.url and nats.token."
        ) from None
