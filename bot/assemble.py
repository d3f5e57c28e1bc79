"""Builds the program from its settings, and takes it apart in reverse order.

The imports of torch, NATS and the chat libraries wait until the settings ask for them.
"""

import asyncio
import importlib.util
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.settings import Settings
from core.chat.values import TERMINAL, Place
from core.errors import UsageError
from core.requests import Taste
from core.store.file import StoreError
from core.store.tastes import read_layer

if TYPE_CHECKING:
    from adapters.lifecycle import Adapter
    from core.backend import Backend
    from core.chat.service import ChatService
    from core.feedback.tuner import Tuner
    from core.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parts:
    settings: Settings
    store: "Store"
    backend: "Backend"
    service: "ChatService"
    tuner: "Tuner"

    async def expire(self, only: Place | None = None) -> None:
        try:
            await self.store.replies.expire(self.settings.storage.keep_unvoted_days * 86_400, only)
        except StoreError as error:
            log.error("Old replies were not deleted. %s", error)


@asynccontextmanager
async def assemble(
    settings: Settings, models: AbstractAsyncContextManager["Backend"] | None = None
) -> AsyncIterator[Parts]:
    from core.chat.service import ChatService, Policy
    from core.feedback.tuner import Tuner
    from core.store.store import open_store

    permitted = settings.discord.training_permitted
    policy = Policy(
        chat=settings.chat,
        limits=settings.limits,
        reactions=settings.reactions,
        feeds=settings.feeds,
        access={"discord": settings.discord, "telegram": settings.telegram},
        keep_days=settings.storage.keep_unvoted_days,
        discord_permitted=permitted,
    )
    async with (
        open_store(settings.storage.path, settings.reactions) as store,
        models or open_backend(settings) as backend,
    ):
        service = ChatService(backend, store, policy)
        try:
            yield Parts(settings, store, backend, service, Tuner(backend, store, permitted))
        finally:
            await service.close(0)


def open_backend(settings: Settings) -> AbstractAsyncContextManager["Backend"]:
    if not settings.nats.url:
        return open_models(settings)
    require_nats()
    from core.remote.client import open_remote

    return open_remote(settings.nats, settings.safety.blocked_words)


def open_models(settings: Settings) -> AbstractAsyncContextManager["Backend"]:
    from bot.local import open_local

    return open_local(settings)


def platform_adapters(settings: Settings, service: "ChatService") -> list["Adapter"]:
    adapters: list[Adapter] = []
    if settings.discord.token:
        from adapters.discord.adapter import DiscordAdapter

        adapters.append(DiscordAdapter(settings.discord, service))
    if settings.telegram.token:
        from adapters.telegram.adapter import TelegramAdapter

        adapters.append(TelegramAdapter(settings.telegram, service))
    return adapters


def require_nats() -> None:
    if not importlib.util.find_spec("nats"):
        raise UsageError(
            'nats.url needs the nats extra: run pip install ".[nats]" in the checkout.'
        )


async def terminal_taste(settings: Settings, model_version: str) -> Taste | None:
    """It only reads, and a database that cannot be read costs the taste and nothing more."""
    try:
        layer = await asyncio.to_thread(read_layer, settings.storage.path, TERMINAL.community)
    except StoreError as error:
        log.warning("The terminal's taste is left out. %s", error)
        return None
    return layer.taste if layer and layer.taste.model_version == model_version else None
