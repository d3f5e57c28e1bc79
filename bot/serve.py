"""The running bot: its platforms, and the chores that it does by itself."""

import asyncio
import logging

from adapters.lifecycle import Adapter, RejectedError
from bot.assemble import Parts, assemble, platform_adapters
from bot.monitor import monitor
from bot.settings import Settings
from bot.supervise import running, watch
from core.errors import UsageError, WittiestError
from core.remote.errors import NoWorkerError

log = logging.getLogger(__name__)

EXPIRY_SECONDS = 3600.0
FIRST_TUNING_SECONDS = 60.0  # soon after a start, for layers that an upgrade has outdated


async def serve(settings: Settings, stop: asyncio.Event) -> None:
    if not (settings.discord.token or settings.telegram.token):
        raise UsageError(
            "There is no token. Set DISCORD_TOKEN or TELEGRAM_TOKEN, or discord.token or "
            "telegram.token in config.toml. `wittiest chat` needs none."
        )
    async with assemble(settings) as parts:
        # Only here: another command may have other settings and the same database.
        await parts.store.votes.remap()
        adapters = platform_adapters(settings, parts.service)
        async with (
            monitor(
                settings.metrics, lambda: _problems(parts, adapters), parts.backend, parts.service
            ),
            running(stop, _platforms(adapters), _models(parts), _expiry(parts), _tuning(parts)),
        ):
            log.info("Stopping")
            await parts.service.close(settings.limits.shutdown_seconds if stop.is_set() else 0)


def _problems(parts: Parts, adapters: list[Adapter]) -> list[str]:
    found = [f"{adapter.name} is not connected" for adapter in adapters if not adapter.connected]
    if not parts.backend.status.workers:
        found.append("no worker is alive" if parts.settings.nats.url else "the models are loading")
    if parts.store.database.failing:
        found.append("the last write to the database failed")
    return found


async def _platforms(adapters: list[Adapter]) -> None:
    async def run(adapter: Adapter) -> None:
        try:
            await adapter.run()
        except RejectedError as error:
            log.error("%s", error)

    async with asyncio.TaskGroup() as group:  # which, cancelled, lets each one finish closing
        for adapter in adapters:
            group.create_task(run(adapter))
    raise WittiestError("No platform is left to serve.")


async def _models(parts: Parts) -> None:
    try:
        await parts.backend.ready()
        log.info("The models are ready (version %s)", parts.backend.status.version or "mixed")
    except NoWorkerError as error:  # one may come later
        log.warning("%s", error)
    await watch(parts.backend, parts.settings.limits.stuck_seconds)


async def _expiry(parts: Parts) -> None:
    while True:
        await parts.expire()
        await asyncio.sleep(EXPIRY_SECONDS)


async def _tuning(parts: Parts) -> None:
    tuning = parts.settings.tuning
    pause = min(FIRST_TUNING_SECONDS, tuning.every_hours * 3600)
    while True:
        await asyncio.sleep(pause)
        pause = tuning.every_hours * 3600
        try:
            if not tuning.automatic:
                for community in await parts.tuner.drop_withdrawn():
                    log.info("Tuning: %s loses its taste, as its votes have changed.", community)
                continue
            for outcome in await parts.tuner.run(changed_only=True):
                if outcome.error:
                    log.error("Tuning: %s", outcome.sentence)
                elif outcome.layer or outcome.dropped:
                    log.info("Tuning: %s", outcome.sentence)
        except Exception as error:  # which must not stop the bot
            expected = isinstance(error, WittiestError)
            log.error("Tuning failed: %s", error, exc_info=not expected)
