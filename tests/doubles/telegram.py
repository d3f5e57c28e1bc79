"""Enough of the Bot API to run python-telegram-bot against, with people who can act."""

import asyncio
import itertools
import json
import time
from contextlib import suppress
from typing import Any

from aiohttp import web

from tests.doubles.loopback import PATIENCE, Json, Loopback, until

TOKEN = "4242:loopback-telegram-token"
BOT = {"id": 4242, "is_bot": True, "first_name": "Wittiest", "username": "witty_bot"}
GROUP = -1001
ADMIN = 1
_TEXT_FIELDS = ("text", "callback_query_id", "action")


def person(user: int) -> Json:
    return {"id": user, "is_bot": False, "first_name": f"Name{user}"}


def room(chat: int) -> Json:
    return {"id": chat, "type": "private" if chat > 0 else "supergroup"}


class Telegram(Loopback):
    def __init__(self) -> None:
        super().__init__()
        self.token = TOKEN
        self.sent: dict[int, Json] = {}  # the bot's messages as they now stand
        self.answers: dict[int, Json] = {}  # the last of them to reply to each message
        self.toasts: dict[str, str] = {}
        self.deleted: set[int] = set()
        self.polls = 0
        self._ids = itertools.count(1)
        self._updates: list[Json] = []
        self._news = asyncio.Event()

    @property
    def settings(self) -> Json:
        return {"token": TOKEN, "api_url": self.url}

    def push(self, **update: Any) -> None:
        self._updates.append({"update_id": next(self._ids), **update})
        self._news.set()

    def message(self, text: str | None, user: int = 7, chat: int = GROUP, **more: Any) -> Json:
        fields = {"message_id": next(self._ids), "date": int(time.time()), "chat": room(chat)}
        return {**fields, "from": person(user), **({"text": text} if text else {}), **more}

    def say(self, text: str | None, user: int = 7, chat: int = GROUP, **more: Any) -> int:
        message = self.message(text, user, chat, **more)
        self.push(message=message)
        return int(message["message_id"])

    async def answer_to(self, message: int, patience: float = PATIENCE) -> Json:
        return await until(lambda: self.answers.get(message), patience)

    async def ask(self, text: str | None, user: int = 7, chat: int = GROUP, **more: Any) -> Json:
        return await self.answer_to(self.say(text, user, chat, **more))

    def react(self, message: Json, *emoji: str, user: int = 8) -> None:
        self.push(
            message_reaction={
                "chat": message["chat"],
                "message_id": message["message_id"],
                "user": person(user),
                "date": int(time.time()),
                "old_reaction": [],
                "new_reaction": [{"type": "emoji", "emoji": each} for each in emoji],
            }
        )

    def tap(self, message: Json, label: str, user: int = 8, data: str = "") -> str:
        query = str(next(self._ids))
        data = data or next(data for text, data in buttons(message).items() if label in text)
        fields = {"id": query, "from": person(user), "chat_instance": "1"}
        self.push(callback_query={**fields, "message": message, "data": data})
        return query

    async def press(self, message: Json, label: str, user: int = 8, data: str = "") -> str:
        """Gives the text that pops up."""
        query = self.tap(message, label, user, data)
        await until(lambda: query in self.toasts)
        return self.toasts[query]

    async def answer(self, request: web.Request) -> web.StreamResponse:
        token, _, method = request.match_info["path"].removeprefix("bot").partition("/")
        body = {
            key: str(value) if key in _TEXT_FIELDS else json.loads(str(value))
            for key, value in (await request.post()).items()
        }
        fault = self.record(method, body)
        if token != self.token:
            fault = 401, {"description": "Unauthorized"}
        if fault := fault or self._flaw(body):
            return web.json_response(
                {"ok": False, "error_code": fault[0], **fault[1]}, status=fault[0]
            )
        result = await self._poll(body) if method == "getUpdates" else self._do(method, body)
        return web.json_response({"ok": True, "result": result})

    def _flaw(self, body: Json) -> tuple[int, Json] | None:
        replied = body.get("reply_parameters", {})
        lenient = replied.get("allow_sending_without_reply")
        if replied.get("message_id") in self.deleted and not lenient:
            return 400, {"description": "Bad Request: message to be replied not found"}
        if len(body.get("text", "")) > (200 if "callback_query_id" in body else 4096):
            return 400, {"description": "Bad Request: message is too long"}
        return None

    async def _poll(self, body: Json) -> list[Json]:
        self.polls += 1
        self._updates = [u for u in self._updates if u["update_id"] >= body.get("offset", 0)]
        if not self._updates:
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), min(1, body.get("timeout", 0)))
        return self._updates[:100]

    def _do(self, method: str, body: Json) -> Any:
        match method:
            case "getMe":
                return BOT
            case "sendMessage":
                sent = {**self.message(None, chat=body["chat_id"]), **body, "from": BOT}
                self.sent[sent["message_id"]] = sent
                self.answers[body.get("reply_parameters", {}).get("message_id", 0)] = sent
                return sent
            case "editMessageReplyMarkup" | "editMessageText":
                self.sent[body["message_id"]].update(body)
            case "deleteMessage":
                self.deleted.add(body["message_id"])
            case "answerCallbackQuery":
                self.toasts[body["callback_query_id"]] = body.get("text", "")
            case "getChatMember":
                return _member(body["user_id"])
            case "getChatAdministrators":
                return [_member(ADMIN)]
        return True


def buttons(message: Json) -> dict[str, str]:
    rows = message.get("reply_markup", {}).get("inline_keyboard", ())
    return {button["text"]: button["callback_data"] for row in rows for button in row}


def _member(user: int) -> Json:
    rank = {"status": "creator", "is_anonymous": False} if user == ADMIN else {"status": "member"}
    return {"user": person(user), **rank}
