"""Answers one Telegram command or button press."""

import asyncio
import time
from contextlib import suppress

import telegram
from telegram import Bot, CallbackQuery, Chat, ChatMember, ReplyParameters
from telegram.constants import ChatAction
from telegram.error import ChatMigrated, TelegramError

from adapters.telegram.render import arguments
from adapters.telegram.sending import delivering
from core.chat.messages import Buttons, Message
from core.chat.service import ChatService
from core.chat.values import Address, Intent, Place

TYPING_SECONDS = 4.0  # the indicator lasts five
POP_UP_LENGTH = 200


def place_of(message: telegram.MaybeInaccessibleMessage) -> Place:
    in_topic = isinstance(message, telegram.Message) and message.is_topic_message
    topic = getattr(message, "message_thread_id", None) if in_topic else None
    return Place("telegram", message.chat.id, topic or 0)


def sender_of(message: telegram.Message) -> int:
    """Anonymous admins, and people who post as a channel, all share one stand-in user."""
    return (message.sender_chat or message.from_user or message.chat).id


class TelegramConversation:
    whispers = False

    def __init__(
        self,
        service: ChatService,
        bot: Bot,
        typed_at: dict[Place, float],
        message: telegram.MaybeInaccessibleMessage,
        user: int,
        query: CallbackQuery | None = None,
    ) -> None:
        self.place = place_of(message)
        self.user = user
        self.anonymous = user < 0
        self._private = message.chat.type == Chat.PRIVATE
        self.mention = "" if self._private else f"@{bot.username}"
        self._service = service
        self._bot = bot
        self._typed_at = typed_at  # shared, so that a crowd keeps up one indicator
        self._message = message
        self._query = query  # until it is answered
        self._typing: asyncio.Task[None] | None = None

    async def handle(self, intent: Intent) -> None:
        try:
            await self._service.handle(self, intent)
            await self._answer_query()
        finally:
            self._stop_typing()

    async def is_admin(self) -> bool:
        if self._private or self.anonymous:
            return self._private or self.user == self.place.chat
        try:
            member = await self._bot.get_chat_member(self.place.chat, self.user)
        except TelegramError:
            return False
        return member.status in (ChatMember.ADMINISTRATOR, ChatMember.OWNER)

    async def acknowledge(self) -> None:
        self._typing = asyncio.create_task(self._keep_typing())
        await self._answer_query()

    async def publish(self, message: Message) -> Address:
        self._stop_typing()
        with delivering():
            try:
                sent = await self._bot.send_message(
                    self.place.chat,
                    message_thread_id=self.place.channel or None,
                    reply_parameters=ReplyParameters(
                        self._message.message_id, allow_sending_without_reply=True
                    ),
                    **arguments(message),
                )
            except ChatMigrated as moved:
                new = Place("telegram", moved.new_chat_id)
                await self._service.store.communities.move(self.place, new)
                sent = await self._bot.send_message(new.chat, **arguments(message))
        return Address("telegram", sent.chat.id, sent.message_id)

    async def tell(self, message: Message) -> None:
        """A short answer to a button pops up, and only for the person who pressed it."""
        text = arguments(message)["text"]
        short = len(message.lines) == 1 and len(text) <= POP_UP_LENGTH
        if self._query and short:
            await self._answer_query(text, alert=True)
        else:
            await self._answer_query()
            await self.publish(message)

    async def confirm(self, text: str, buttons: Buttons) -> bool:
        await self._answer_query(text)
        return False

    async def _answer_query(self, text: str | None = None, alert: bool | None = None) -> None:
        query, self._query = self._query, None
        if query:
            with suppress(TelegramError):  # too old
                await query.answer(text, show_alert=alert)

    async def _keep_typing(self) -> None:
        quiet_for = TYPING_SECONDS
        while True:
            if quiet_for >= TYPING_SECONDS:
                self._typed_at[self.place] = time.monotonic()
                with suppress(TelegramError):
                    await self._bot.send_chat_action(
                        self.place.chat, ChatAction.TYPING, self.place.channel or None
                    )
            await asyncio.sleep(TYPING_SECONDS / 8)
            quiet_for = time.monotonic() - self._typed_at.get(self.place, 0)

    def _stop_typing(self) -> None:
        if self._typing:
            self._typing.cancel()
            self._typing = None
            self._typed_at.pop(self.place, None)
