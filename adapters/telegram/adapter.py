"""Polls Telegram, and tests its token."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from telegram import BotCommand, Update
from telegram.error import Conflict, InvalidToken, TelegramError
from telegram.ext import ExtBot
from telegram.request import HTTPXRequest

from adapters.lifecycle import Adapter, RejectedError, UnreachableError
from adapters.settings import TelegramSettings
from adapters.telegram.sending import TelegramOutlet, WaitOutFloods
from adapters.telegram.updates import WANTED, Updates
from core.chat.commands import COMMANDS
from core.chat.service import ChatService

log = logging.getLogger(__name__)

POLL_SECONDS = 25
CALL_SECONDS = 20
FAREWELL_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 30.0


class _Polling(HTTPXRequest):
    """Empties an update that PTB cannot read, which would otherwise fail its batch for a day."""

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        answer = HTTPXRequest.parse_json_payload(payload)
        for index, update in enumerate(answer.get("result", ())):
            try:
                Update.de_json(update)
            except Exception as error:
                log.warning("Telegram: skipped an unreadable update (%s)", type(error).__name__)
                answer["result"][index] = {"update_id": update["update_id"]}
        return answer


class TelegramAdapter(Adapter):
    """It polls for itself: PTB's updater ends silently when a token is revoked."""

    name = "telegram"

    def __init__(self, settings: TelegramSettings, service: ChatService) -> None:
        self._settings = settings
        self._service = service
        self._connected = False
        self._offset: int | None = None
        self._handling: set[asyncio.Task[None]] = set()

    @property
    def connected(self) -> bool:
        return self._connected

    async def session(self) -> None:
        async with _reaching(self._settings) as bot:
            await bot.delete_webhook()
            try:
                await bot.set_my_commands([BotCommand(c.name, c.description) for c in COMMANDS])
            except TelegramError as error:
                log.error("Telegram did not take the command menu, and keeps its last: %s", error)
            self._service.outlets["telegram"] = TelegramOutlet(bot)
            log.info("Telegram: connected as @%s; add it with %s", bot.username, _invite(bot))
            try:
                await self._poll(bot)
            finally:
                self._connected = False
                await self._finish(bot)

    async def _poll(self, bot: ExtBot[None]) -> None:
        updates, pause = Updates(self._service, bot), 0.5
        self._connected = True
        while True:
            try:
                # After a failure, a poll that returns at once shows that the way is clear.
                seconds = POLL_SECONDS if self._connected else 0
                batch = await bot.get_updates(self._offset, timeout=seconds, allowed_updates=WANTED)
            except InvalidToken:
                raise
            except TelegramError as error:
                rival = "another program uses this token (409); stop it"
                cause = rival if isinstance(error, Conflict) else error
                log.warning("Telegram: polling failed, and will go on: %s", cause)
                self._connected, pause = False, min(2 * pause, LONGEST_PAUSE_SECONDS)
                await asyncio.sleep(pause)
                continue
            self._connected, pause = True, 0.5
            for update in batch:  # tasks start in order, and votes rely on that
                task = asyncio.create_task(_handle(updates, update))
                self._handling.add(task)
                task.add_done_callback(self._handling.discard)
                self._offset = update.update_id + 1

    async def _finish(self, bot: ExtBot[None]) -> None:
        """Lets handlers end, and confirms their updates so that a restart does not repeat them."""
        if self._handling:
            _, late = await asyncio.wait(self._handling, timeout=FAREWELL_SECONDS)
            for task in late:
                task.cancel()
        if self._offset:
            with suppress(TelegramError, TimeoutError):
                async with asyncio.timeout(FAREWELL_SECONDS):
                    await bot.get_updates(self._offset, limit=1, allowed_updates=WANTED)


async def identify(settings: TelegramSettings) -> str:
    """Says whose token it is, without polling, which would disturb a running bot."""
    async with _reaching(settings) as bot:
        return f"@{bot.username}; add it with {_invite(bot)}"


async def _handle(updates: Updates, update: Update) -> None:
    try:
        await updates.handle(update)
    except Exception:
        log.exception("A Telegram update failed")


def _invite(bot: ExtBot[None]) -> str:
    return f"{bot.link}?startgroup=true"


@asynccontextmanager
async def _reaching(settings: TelegramSettings) -> AsyncIterator[ExtBot[None]]:
    bot = ExtBot(
        settings.token.get_secret_value(),
        base_url=f"{settings.api_url}/bot",
        request=HTTPXRequest(read_timeout=CALL_SECONDS, pool_timeout=CALL_SECONDS),
        get_updates_request=_Polling(connection_pool_size=1),
        rate_limiter=WaitOutFloods(),
    )
    try:
        async with bot:
            yield bot
    except InvalidToken:  # whose message holds the token
        raise RejectedError(
            "Telegram rejected the token (401). Ask @BotFather for it, and put it in "
            "telegram.token or TELEGRAM_TOKEN."
        ) from None
    except TelegramError as error:
        raise UnreachableError(f"Cannot reach Telegram: {error!s:.200}.") from None
