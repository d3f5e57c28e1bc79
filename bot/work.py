"""The running worker."""

import asyncio
import logging

from bot import assemble
from bot.monitor import monitor
from bot.settings import Settings
from bot.supervise import running, watch
from core.errors import UsageError

log = logging.getLogger(__name__)


async def work(settings: Settings, stop: asyncio.Event) -> None:
    if not settings.nats.url:
        raise UsageError('A worker needs nats.url, such as "nats://127.0.0.1:4222".')
    assemble.require_nats()
    from core.remote.link import open_link
    from core.remote.worker import Worker

    limits = settings.limits
    async with assemble.open_models(settings) as backend, open_link(settings.nats) as link:
        worker = Worker(link, backend, limits.concurrent or backend.status.slots)

        def problems() -> list[str]:
            checks = {
                "NATS is not connected": link.client.is_connected,
                "the models are loading": backend.status.workers,
            }
            return [problem for problem, fine in checks.items() if not fine]

        async def serve() -> None:
            await backend.ready()
            log.info("Taking jobs from %s (version %s)", settings.nats.url, backend.status.version)
            await worker.run()

        async with (
            monitor(settings.metrics, problems, backend, None),
            running(stop, serve(), watch(backend, limits.stuck_seconds)),
        ):
            log.info("Stopping")
            await worker.finish(limits.shutdown_seconds if stop.is_set() else 0)
