"""Tries each thing that the bot depends on, without disturbing one that is running."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from adapters.discord import adapter as discord
from adapters.telegram import adapter as telegram
from bot.assemble import open_backend
from bot.logs import redact
from bot.settings import Settings
from core.chat.feeds import Feeds, read_feed
from core.chat.guide import EXAMPLE
from core.errors import ModelError, UsageError, WittiestError
from core.requests import Declined, Reason, SatireRequest
from core.store.file import StoreError, migrations, snapshot

TOKEN_SECONDS = 30.0


@dataclass(frozen=True)
class Finding:
    name: str
    message: str
    status: int = 0  # to exit with


async def run_checks(
    settings: Settings, config: Path | None, notify: Callable[[str], None]
) -> AsyncIterator[Finding]:
    yield Finding("settings", str(config or "no config.toml found, so the defaults"))
    checks: list[tuple[str, Callable[[], Awaitable[str]]]] = [
        ("database", partial(asyncio.to_thread, _database, settings.storage.path)),
        ("discord", partial(_token, settings, "discord")),
        ("telegram", partial(_token, settings, "telegram")),
        *(("feed", partial(_feed, feed)) for feed in Feeds(settings.feeds).sources),
        ("models", partial(_models, settings)),
    ]
    for name, attempt in checks:
        if name == "models":
            notify("Waiting for a worker..." if settings.nats.url else "Loading the models...")
        try:
            yield Finding(name, await attempt())
        except WittiestError as error:
            status = 2 if isinstance(error, UsageError) else 1
            yield Finding(name, redact(str(error), settings.secrets), status)
    if not (settings.discord.token or settings.telegram.token):
        notify("No token is set: `wittiest run` needs one, though `wittiest chat` does not.")
    elif not settings.chat.privacy_url:
        notify("Both platforms ask a public bot for a privacy policy: set chat.privacy_url.")


def _database(path: Path) -> str:
    exists = os.access(path, os.F_OK)
    folder = next(parent for parent in path.parents if os.access(parent, os.F_OK))
    for needed in (folder, path) if exists else (folder,):
        if not os.access(needed, os.W_OK) or not folder.is_dir():
            raise StoreError(f"Cannot write to {needed}; change its owner, or storage.path.")
    if not exists:
        return f"{path} will be created"
    with snapshot(path) as db:
        if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise StoreError(f"The database {path} is damaged; restore a backup.")
    return f"{path}, schema {len(migrations())}"


async def _token(settings: Settings, platform: str) -> str:
    if not getattr(settings, platform).token:
        return f"off; set {platform}.token or {platform.upper()}_TOKEN to turn it on"
    try:
        async with asyncio.timeout(TOKEN_SECONDS):
            if platform == "discord":
                return await discord.identify(settings.discord)
            return await telegram.identify(settings.telegram)
    except TimeoutError:
        raise WittiestError(f"No answer; check the network and {platform}.api_url.") from None


async def _feed(source: str | Path) -> str:
    stories = await read_feed(source)
    return f"{stories[0].source}, {len(stories)} headlines"


async def _models(settings: Settings) -> str:
    async with open_backend(settings) as backend:
        await backend.ready()
        result = await backend.make(SatireRequest(headline=EXAMPLE, seed=0))
        status = backend.status
    if isinstance(result, Declined) and result.reason != Reason.BLOCKED_WORD:
        raise ModelError(f"A plain headline was declined ({result.reason}); check models.weights.")
    where = f"on {status.workers} workers" if settings.nats.url else "on this machine"
    return f"version {status.version}, {where}"
