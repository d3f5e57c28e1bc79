"""The bot in a terminal: a line is a command, a headline or a reaction."""

import asyncio
import json
import secrets
import threading
import time
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TextIO

import click
import emoji

from core.chat.commands import parse, parse_plain
from core.chat.messages import Buttons, Message, Span, render, say
from core.chat.ports import DeliveryError
from core.chat.service import ChatService
from core.chat.values import (
    TERMINAL,
    Action,
    Address,
    Mark,
    Press,
    Reacted,
    Reply,
)

USER = 1
PROMPT = "> "
_BUTTONS = set(Action) - {Action.OPTIN, Action.OPTOUT}
_STYLES: dict[str, dict[str, Any]] = {"bold": {"bold": True}, "strike": {"strikethrough": True}}


class Terminal:
    """It is its own conversation: one person, who is the admin, asks one thing at a time."""

    place = TERMINAL
    user = USER
    whispers = True
    anonymous = False
    mention = ""

    def __init__(self, service: ChatService, out: TextIO, as_json: bool) -> None:
        self._service = service
        self._out = out
        self._as_json = as_json
        self._line = ""
        self._started = 0.0
        self._last: int | None = None
        self._unheard = False

    async def run(self, lines: Iterable[str], prompt: bool = False) -> None:
        latest = await self._service.store.replies.latest(TERMINAL)
        self._last = latest.id if latest else None
        click.echo(PROMPT * prompt, nl=False, err=True)
        async for line in _unblocked(lines):
            if line.strip() in ("/quit", "/exit"):
                return
            with suppress(DeliveryError):
                await self.answer(line)
            if self._unheard:
                return
            click.echo(PROMPT * prompt, nl=False, err=True)

    async def answer(self, line: str) -> None:
        self._line, self._started = line.rstrip("\r\n"), time.monotonic()
        text = line.strip()
        name, *rest = text[1:].lower().split(maxsplit=1) or [""]
        if not text:
            if self._as_json:
                await self.tell(say("The line is empty.", reason="empty"))
        elif text == "/unreact":
            await self._react(text)
        elif not emoji.replace_emoji(text).strip("\ufe0f ") and (typed := emoji.emoji_list(text)):
            await self._react(*(found["emoji"] for found in typed))
        elif not text.startswith("/"):
            await self._service.handle(self, parse_plain(text))
        elif name not in _BUTTONS:
            await self._service.handle(
                self, parse(name, text.split(maxsplit=1)[-1] if rest else "")
            )
        elif reply := await self._last_reply():
            await self._service.handle(self, Press(Action(name), reply.id))

    async def is_admin(self) -> bool:
        return True

    async def acknowledge(self) -> None:
        """A person at a prompt knows that they were heard."""

    async def publish(self, message: Message) -> Address:
        await self.tell(message)
        if message.reply:
            self._last = message.reply.id
        return Address("terminal", 0, secrets.randbits(62))

    async def tell(self, message: Message) -> None:
        self._write(message, {})

    async def confirm(self, text: str, buttons: Buttons) -> bool:
        await self._tally()
        return True

    async def _last_reply(self) -> Reply | None:
        reply = await self._service.store.replies.get(self._last) if self._last else None
        if reply is None:
            await self.tell(say("There is no reply to act on. Try /joke first.", reason="no_reply"))
        return reply

    async def _react(self, *typed: str) -> None:
        """Of several emoji, the last that has a meaning counts."""
        text = next(filter(self._service.is_vote, reversed(typed)), typed[-1])
        if (reply := await self._last_reply()) and reply.address:
            if text == "/unreact":
                events = [Reacted(reply.address, "set", (), USER)]
            elif not self._service.is_vote(text):
                await self.tell(say(f"{text} is not a vote; see /help.", reason="usage"))
                return
            else:  # taken off first, so that an emoji typed again is the latest again
                marks = (Mark(text),)
                events = [
                    Reacted(reply.address, "remove", marks, USER),
                    Reacted(reply.address, "add", marks, USER),
                ]
            if all([await self._service.react(TERMINAL, event) for event in events]):
                await self._tally()
            else:
                await self.tell(say("That reaction was not saved.", reason="storage"))

    async def _tally(self) -> None:
        if reply := await self._last_reply():
            tally = {"id": reply.id, "up": reply.up, "down": reply.down}
            self._write(say(f"👍 {reply.up} 👎 {reply.down}"), tally)

    def _write(self, message: Message, more: dict[str, Any]) -> None:
        if not self._as_json:
            self._print(render(message, _styled))
            return
        shown = render(message, _plain)
        fields: dict[str, Any] = {"input": self._line, "text": None if message.reason else shown}
        if message.reason:
            fields["reason"] = message.reason
        if reply := message.reply:
            fields["id"] = reply.id
            wanted = {
                "kind",
                "text",
                "method",
                "original",
                "changes",
                "front",
                "setup",
                "punchline",
            }
            fields |= reply.result.model_dump(mode="json", include=wanted)
        fields |= {"message": shown, "seconds": round(time.monotonic() - self._started, 3), **more}
        self._print(json.dumps(fields))

    def _print(self, text: str) -> None:
        try:
            click.echo(text, self._out)
        except OSError as error:  # such as a pipe whose reader has had enough
            self._unheard = True
            raise DeliveryError(error.strerror) from error


def _plain(part: str | Span) -> str:
    return part if isinstance(part, str) else part.printable


def _styled(part: str | Span) -> str:
    style = None if isinstance(part, str) else _STYLES.get(part.style)
    return click.style(_plain(part), **style) if style else _plain(part)


async def _unblocked(lines: Iterable[str]) -> AsyncIterator[str]:
    """Reads on a daemon thread, so that a signal can end the program while it waits for a line."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[str | None] = asyncio.Queue(1)

    def hand_over(line: str | None) -> None:
        asyncio.run_coroutine_threadsafe(queue.put(line), loop).result()

    def read() -> None:
        with suppress(RuntimeError, CancelledError):  # the loop has closed
            try:
                for line in lines:
                    hand_over(line)
            finally:
                hand_over(None)

    threading.Thread(target=read, name="input", daemon=True).start()
    while (line := await queue.get()) is not None:
        yield line
