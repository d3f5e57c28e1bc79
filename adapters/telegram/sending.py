"""Calls to Telegram that survive its flood limits and its groups' change of id."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from telegram import Bot
from telegram.error import BadRequest, RetryAfter, TelegramError
from telegram.ext import BaseRateLimiter

from adapters.telegram.render import arguments, keyboard
from core.chat.messages import Buttons, Message
from core.chat.ports import DeliveryError
from core.chat.values import Address, Place

log = logging.getLogger(__name__)

# A group takes 20 messages a minute, so the last of a burst of 60 waits for three.
PATIENCE_SECONDS = 300.0


@contextmanager
def delivering() -> Iterator[None]:
    try:
        yield
    except TelegramError as error:
        raise DeliveryError(f"Telegram: {error}") from error


class WaitOutFloods(BaseRateLimiter[None]):
    """Repeats only the call that got a 429. PTB's own limiter would hold up every chat."""

    async def initialize(self) -> None:
        """It holds nothing."""

    async def shutdown(self) -> None:
        """It holds nothing."""

    async def process_request(
        self,
        callback: Callable[..., Coroutine[Any, Any, Any]],
        args: Any,
        kwargs: dict[str, Any],
        endpoint: str,
        data: dict[str, Any],
        rate_limit_args: None,
    ) -> Any:
        patience = (
            0.0 if endpoint in ("sendChatAction", "answerCallbackQuery") else PATIENCE_SECONDS
        )
        give_up = time.monotonic() + patience
        while True:
            try:
                return await callback(*args, **kwargs)
            except RetryAfter as error:
                wait = error.retry_after
                seconds = max(1.0, wait.total_seconds() if isinstance(wait, timedelta) else wait)
                if time.monotonic() + seconds > give_up:
                    raise
                log.info("Telegram's flood limit: %s waits %.0f s", endpoint, seconds)
                await asyncio.sleep(seconds)


class TelegramOutlet:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    async def redraw(self, address: Address, buttons: Buttons) -> None:
        with delivering(), suppress(BadRequest):  # "not modified", or deleted
            await self._bot.edit_message_reply_markup(
                address.room, address.message, reply_markup=keyboard(buttons)
            )

    async def delete(self, address: Address) -> None:
        with delivering():
            try:
                await self._bot.delete_message(address.room, address.message)
            except BadRequest as error:  # after 48 hours it can only be edited
                if "not found" not in error.message:
                    await self._bot.edit_message_text("Removed.", address.room, address.message)

    async def alert(
        self, place: Place, channel: int | None, message: Message, private: Message
    ) -> None:
        """Without a topic for it: to each admin who has started the bot, or else to the chat."""
        with delivering():
            if channel is None and place.chat < 0:
                admins = await self._bot.get_chat_administrators(place.chat)
                people = [admin.user.id for admin in admins if not admin.user.is_bot]
                if any([await self._reach(person, private) for person in people]):
                    return
            topic = place.channel if channel is None else channel
            await self._bot.send_message(
                place.chat, message_thread_id=topic or None, **arguments(message)
            )

    def link(self, place: Place, address: Address) -> str:
        """Only a supergroup's messages have one."""
        linkable = str(address.room).startswith("-100")
        return f"https://t.me/c/{address.key.removeprefix('-100')}" if linkable else ""

    async def _reach(self, person: int, message: Message) -> bool:
        try:
            await self._bot.send_message(person, **arguments(message))
        except TelegramError:
            return False
        return True
