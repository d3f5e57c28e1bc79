"""Turns Telegram's updates into calls on the chat service."""

import re
import time
from contextlib import suppress

import telegram
from telegram import Bot, Chat, ChatMember, Update
from telegram.error import TelegramError

from adapters.telegram.conversation import TelegramConversation, place_of, sender_of
from adapters.telegram.render import arguments
from core.chat import guide
from core.chat.commands import COMMANDS, parse, parse_plain
from core.chat.service import ChatService
from core.chat.values import (
    NOBODY,
    Address,
    Command,
    Intent,
    JokeOrder,
    Mark,
    Place,
    Press,
    Reacted,
    SatireOrder,
)

# Edited messages are left out, so an edited command gets no second reply.
WANTED = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.MESSAGE_REACTION, Update.MY_CHAT_MEMBER)
STALE_SECONDS = 15 * 60  # an order from before an outage; Telegram keeps them for a day

_COMMAND = re.compile(r"/(\w+)(?:@(\w+))?(?:\s(.*))?", re.DOTALL)
_KNOWN = {"start", "satirise", *(spec.name for spec in COMMANDS)}
_GONE = (ChatMember.LEFT, ChatMember.BANNED)


class Updates:
    def __init__(self, service: ChatService, bot: Bot) -> None:
        self._service = service
        self._bot = bot
        self._typed_at: dict[Place, float] = {}

    async def handle(self, update: Update) -> None:
        if update.message_reaction:
            await self._on_reaction(update.message_reaction)
        elif update.callback_query:
            await self._on_button(update.callback_query)
        elif update.my_chat_member:
            await self._on_membership(update.my_chat_member)
        elif update.message:
            await self._on_message(update.message)

    async def _on_reaction(self, reacted: telegram.MessageReactionUpdated) -> None:
        actor = reacted.user or reacted.actor_chat
        if actor and not getattr(actor, "is_bot", False):
            address = Address("telegram", reacted.chat.id, reacted.message_id)
            marks = tuple(map(_mark, reacted.new_reaction))
            place = Place("telegram", reacted.chat.id)
            await self._service.react(place, Reacted(address, "set", marks, actor.id))

    async def _on_button(self, query: telegram.CallbackQuery) -> None:
        if query.message and query.data and re.fullmatch(Press.PATTERN, query.data):
            await TelegramConversation(
                self._service, self._bot, self._typed_at, query.message, query.from_user.id, query
            ).handle(Press.parse(query.data))
        else:
            with suppress(TelegramError):
                await query.answer("That button no longer works.")

    async def _on_membership(self, change: telegram.ChatMemberUpdated) -> None:
        place = Place("telegram", change.chat.id)
        present = change.new_chat_member.status not in _GONE
        joined = present and change.old_chat_member.status in _GONE
        await self._service.store.communities.set_present(place, present)
        group = change.chat.type in (Chat.GROUP, Chat.SUPERGROUP)
        if joined and group and self._service.serves(place):
            with suppress(TelegramError):  # it may have no right to speak
                greeting = guide.greeting(f"@{self._bot.username}")
                await self._bot.send_message(place.chat, **arguments(greeting))

    async def _on_message(self, message: telegram.Message) -> None:
        place, move = place_of(message), self._service.store.communities.move
        if message.migrate_to_chat_id:
            await move(place, Place("telegram", message.migrate_to_chat_id))
        elif message.migrate_from_chat_id:
            await move(Place("telegram", message.migrate_from_chat_id), place)
        elif intent := self._intent(message):
            stale = time.time() - message.date.timestamp() > STALE_SECONDS
            if not (stale and isinstance(intent, SatireOrder | JokeOrder)):
                await TelegramConversation(
                    self._service, self._bot, self._typed_at, message, sender_of(message)
                ).handle(intent)

    def _intent(self, message: telegram.Message) -> Intent | None:
        text = message.text or message.caption or ""
        private = message.chat.type == Chat.PRIVATE
        if message.forward_origin:  # someone else's words, and never a command
            return _quote(message) if private else None
        if found := _COMMAND.fullmatch(text):
            name, addressee, rest = found.groups("")
            named = addressee.lower() == self._bot.username.lower()
            if named or (not addressee and (private or name.lower() in _KNOWN)):
                sender = sender_of(target) if (target := _target(message)) else None
                person = None if sender == self._bot.id else sender
                return parse(name, rest, _replied_to(message), person)
        elif private and text:
            return parse_plain(text)
        elif private and message.effective_attachment:
            return Command("help")
        return None


def _target(message: telegram.Message) -> telegram.Message | None:
    """A topic's messages all "reply" to its opening, which does not count."""
    target = message.reply_to_message
    return None if target is None or target.forum_topic_created else target


def _replied_to(message: telegram.Message) -> SatireOrder | None:
    target = _target(message)
    if target is None:
        return SatireOrder(headline=message.quote.text, author=NOBODY) if message.quote else None
    quote = _quote(target)
    return quote.model_copy(update={"headline": message.quote.text}) if message.quote else quote


def _quote(message: telegram.Message) -> SatireOrder:
    origin = message.forward_origin
    if origin is None:
        author = sender_of(message)
    else:
        author = origin.sender_user.id if isinstance(origin, telegram.MessageOriginUser) else NOBODY
    return SatireOrder(
        headline=message.text or message.caption or "",
        author=author,
        quoted=Address("telegram", message.chat.id, message.message_id),
    )


def _mark(reaction: telegram.ReactionType) -> Mark:
    if isinstance(reaction, telegram.ReactionTypeCustomEmoji):
        return Mark(f"custom:{reaction.custom_emoji_id}")
    return Mark(getattr(reaction, "emoji", None) or str(reaction.type))
