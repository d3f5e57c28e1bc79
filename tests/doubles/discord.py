"""Enough of Discord's REST API and gateway to run discord.py against, with people who can act."""

import itertools
import json
import re
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from aiohttp import WSMsgType, web

from tests.doubles.loopback import PATIENCE, Json, Loopback, until

TOKEN = "loopback.discord.token"
APPLICATION = 1000
GUILD = 2000
CHANNEL = 3000
ADMIN = 1
EPHEMERAL = 64
_MOMENT = "2026-01-01T00:00:00+00:00"
_MANAGE_GUILD = 32


def person(user: int, bot: bool = False) -> Json:
    return {
        "id": str(user),
        "username": f"name{user}",
        "discriminator": "0",
        "avatar": None,
        "bot": bot,
    }


def member(user: int, bot: bool = False) -> Json:
    rights = str(_MANAGE_GUILD if user == ADMIN else 0)
    return {
        "user": person(user, bot),
        "roles": [],
        "flags": 0,
        "joined_at": _MOMENT,
        "permissions": rights,
    }


def buttons(message: Json) -> dict[str, str]:
    rows = message["components"]
    return {button["label"]: button["custom_id"] for row in rows for button in row["components"]}


@dataclass
class Exchange:
    """An interaction, and what the bot has done about it."""

    channel: int
    target: Json | None  # the message whose button was pressed
    asked_at: float = field(default_factory=time.monotonic)
    acknowledged_at: float | None = None
    answered_at: float | None = None
    original: Json | None = None
    shown: Json | None = None  # the answer, without any placeholder


class Discord(Loopback):
    def __init__(self) -> None:
        super().__init__()
        self.token = TOKEN
        self.shards = 1
        self.messages: dict[int, Json] = {}
        self.reactors: dict[tuple[int, str], list[int]] = {}  # what a fetch of a message finds
        self.exchanges: dict[str, Exchange] = {}
        self.identified: list[Json] = []
        self.resumes = 0
        self._ids = itertools.count(10**6)
        self._events: list[Json] = []
        self._sockets: dict[int, web.WebSocketResponse] = {}

    @property
    def settings(self) -> Json:
        return {"token": TOKEN, "api_url": f"{self.url}/api/v10", "gateway_url": self._gateway}

    @property
    def online(self) -> bool:
        return 0 in self._sockets

    @property
    def _gateway(self) -> str:
        return self.url.replace("http", "ws") + "/"

    async def emit(self, name: str, data: Json) -> None:
        """Everything happens on shard 0. What it misses is replayed if it resumes."""
        self._events.append({"op": 0, "t": name, "s": len(self._events) + 1, "d": data})
        if self.online:
            await self._sockets[0].send_json(self._events[-1])

    async def drop_connection(self) -> None:
        await self._sockets.pop(0).close(code=4000)

    def message(
        self, content: str, author: int = APPLICATION, channel: int = CHANNEL, **more: Any
    ) -> Json:
        message = {
            **{"id": str(next(self._ids)), "channel_id": str(channel), "type": 0, "flags": 0},
            **{"author": person(author), "content": content, "timestamp": _MOMENT},
            **{"edited_timestamp": None, "tts": False, "pinned": False, "mention_everyone": False},
            **{
                key: []
                for key in ("mentions", "mention_roles", "attachments", "embeds", "components")
            },
            **more,
        }
        self.messages[int(message["id"])] = message
        return message

    async def start(
        self,
        name: str,
        user_id: int = 7,
        channel_id: int = CHANNEL,
        guild: int | None = GUILD,
        **options: Any,
    ) -> Exchange:
        name, _, subcommand = name.partition(" ")
        kinds = {str: 3, int: 4, bool: 5}
        given = [{"name": k, "type": kinds[type(v)], "value": v} for k, v in options.items()]
        resolved: Json = {}
        if "user" in options:
            given = [{"name": "user", "type": 6, "value": str(options["user"])}]
            resolved = {"users": {str(options["user"]): person(options["user"])}}
        if channel := str(options.get("channel", "")):
            given = [{"name": "channel", "type": 7, "value": channel}]
            found = {"id": channel, "type": 0, "name": "mods", "permissions": "0"}
            resolved = {"channels": {channel: found}}
        if subcommand:
            given = [{"name": subcommand, "type": 1, "options": given}]
        data = {"id": "1", "name": name, "type": 1, "options": given, "resolved": resolved}
        return await self._interact(2, data, user_id, channel_id, guild)

    async def result(self, exchange: Exchange, patience: float = PATIENCE) -> Json:
        return await until(lambda: exchange.shown, patience)

    async def ask(self, name: str, user_id: int = 7, **more: Any) -> Json:
        return await self.result(await self.start(name, user_id, **more))

    async def menu(self, target: Json, user: int = 7) -> Json:
        data = {"id": "2", "name": "Satirize", "type": 3, "target_id": target["id"]}
        data["resolved"] = {"messages": {target["id"]: target}}
        return await self.result(await self._interact(2, data, user, CHANNEL, GUILD))

    async def tap(self, message: Json, label: str, user: int = 8) -> Exchange:
        custom_id = next(data for text, data in buttons(message).items() if label in text)
        data = {"custom_id": custom_id, "component_type": 2}
        return await self._interact(3, data, user, int(message["channel_id"]), GUILD, message)

    async def press(self, message: Json, label: str, user: int = 8) -> Json:
        return await self.result(await self.tap(message, label, user))

    async def react(
        self,
        message: Json,
        emoji: str,
        user: int = 8,
        event: str = "ADD",
        bot: bool = False,
        **more: Any,
    ) -> None:
        data = {
            **{"message_id": message["id"], "channel_id": message["channel_id"]},
            **{"guild_id": str(GUILD), "user_id": str(user), "burst": False, "type": 0},
            **{"emoji": {"id": more.pop("emoji_id", None), "name": emoji}},
            **({"member": member(user, bot)} if event == "ADD" else {}),
            **more,
        }
        reactors = self.reactors.setdefault((int(message["id"]), emoji), [])
        reactors[:] = [other for other in reactors if other != user] + [user] * (event == "ADD")
        await self.emit(f"MESSAGE_REACTION_{event}", data)

    async def _interact(
        self,
        kind: int,
        data: Json,
        user: int,
        channel: int,
        guild: int | None,
        message: Json | None = None,
    ) -> Exchange:
        number = str(next(self._ids))
        token = f"interaction-token-{number}"
        exchange = self.exchanges[token] = Exchange(channel, message)
        who = {"guild_id": str(guild), "member": member(user)} if guild else {"user": person(user)}
        where = {"id": str(channel), "type": 0 if guild else 1, "name": "general", "position": 0}
        await self.emit(
            "INTERACTION_CREATE",
            {
                **{"id": number, "application_id": str(APPLICATION), "type": kind, "data": data},
                **{"token": token, "version": 1, "attachment_size_limit": 1, "channel": where},
                **who,
                **({"message": message} if message else {}),
            },
        )
        return exchange

    async def answer(self, request: web.Request) -> web.StreamResponse:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._converse(request)
        route = f"{request.method} {unquote(request.path).removeprefix('/api/v10')}"
        body = await request.json() if request.can_read_body else {}
        outcome = self.record(route, body)
        if request.headers.get("Authorization", f"Bot {self.token}") != f"Bot {self.token}":
            outcome = 401, {"message": "401: Unauthorized", "code": 0}
        if isinstance(body, dict) and len(body.get("data", body).get("content") or "") > 2000:
            outcome = 400, {"message": "Invalid Form Body", "code": 50035}
        status, result = outcome or self._do(route, body)
        # discord.py wants this content type exactly, with no charset.
        return web.Response(
            status=status, body=json.dumps(result).encode(), content_type="application/json"
        )

    def _do(self, route: str, body: Any) -> tuple[int, Any]:
        if found := re.fullmatch(r"POST /interactions/(\d+)/(.+)/callback", route):
            return self._callback(self.exchanges[found[2]], body, found[1])
        if found := re.fullmatch(r"(\w+) /webhooks/\d+/([^/]+)(/messages/@original)?", route):
            return 200, self._webhook(found[1], self.exchanges[found[2]], body)
        if found := re.fullmatch(r"POST /channels/(\d+)/messages", route):
            return 200, self.message(body["content"], channel=int(found[1]))
        if found := re.fullmatch(r"GET /channels/\d+/messages/(\d+)/reactions/(.+)", route):
            return 200, [person(user) for user in self.reactors[int(found[1]), found[2]]]
        if found := re.fullmatch(r"(\w+) /channels/\d+/messages/(\d+)", route):
            return self._on_message(found[1], int(found[2]), body)
        limits = {"total": 1000, "remaining": 1000, "reset_after": 1, "max_concurrency": 1}
        return 200, {
            "GET /users/@me": person(APPLICATION, bot=True),
            "GET /oauth2/applications/@me": {
                **{"id": str(APPLICATION), "name": "Wittiest", "description": "", "icon": None},
                **{"bot_public": True, "bot_require_code_grant": False, "verify_key": ""},
                "owner": person(ADMIN),
            },
            "GET /gateway/bot": {
                "url": self._gateway,
                "shards": self.shards,
                "session_start_limit": limits,
            },
            f"PUT /applications/{APPLICATION}/commands": [],
        }[route]

    def _callback(self, exchange: Exchange, body: Json, number: str) -> tuple[int, Json]:
        if exchange.acknowledged_at:
            return 400, {"message": "Interaction has already been acknowledged.", "code": 40060}
        exchange.acknowledged_at = time.monotonic()
        data = body.get("data") or {}
        if body["type"] in (4, 5):
            flags = data.get("flags", 0)
            exchange.original = self.message("", channel=exchange.channel, flags=flags)
        else:
            exchange.original = exchange.target
        if body["type"] in (4, 7):
            self._webhook("PATCH", exchange, data)
        return 200, {"interaction": {"id": number, "type": 2}}

    def _webhook(self, verb: str, exchange: Exchange, body: Json) -> Json:
        message = exchange.original or {}
        if verb == "DELETE":
            del self.messages[int(message["id"])]
            return {}
        if verb == "POST" and message["content"]:  # or else it only fills the placeholder
            message = self.message("", channel=exchange.channel, flags=body.get("flags", 0))
        message.update({key: body[key] for key in ("content", "components") if key in body})
        if message["content"] != "No reply this time.":
            exchange.shown, exchange.answered_at = message, time.monotonic()
        return message

    def _on_message(self, verb: str, number: int, body: Json) -> tuple[int, Json]:
        if number not in self.messages:
            return 404, {"message": "Unknown Message", "code": 10008}
        if verb == "DELETE":
            return 200, self.messages.pop(number)
        self.messages[number].update(body)
        reactions = [
            {
                **{"emoji": {"id": None, "name": emoji}, "count": len(users), "me": False},
                "count_details": {"normal": len(users), "burst": 0},
            }
            for (message, emoji), users in self.reactors.items()
            if message == number
        ]
        return 200, {**self.messages[number], "reactions": reactions}

    async def _converse(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41_250}})
        try:
            async for frame in socket:
                if frame.type == WSMsgType.TEXT:
                    await self._on_frame(socket, frame.json())
        finally:
            self._sockets = {shard: s for shard, s in self._sockets.items() if s is not socket}
        return socket

    async def _on_frame(self, socket: web.WebSocketResponse, frame: Json) -> None:
        data = frame["d"]
        if frame["op"] == 1:
            await socket.send_json({"op": 11})
        elif frame["op"] == 2:
            self.identified.append(data)
            ready = {
                **{"user": person(APPLICATION, bot=True), "guilds": [], "shard": data["shard"]},
                **{"session_id": "session", "resume_gateway_url": self._gateway},
            }
            await socket.send_json({"op": 0, "t": "READY", "s": len(self._events), "d": ready})
            guild = {"id": str(GUILD), "name": "Test", "unavailable": False, "member_count": 1}
            await socket.send_json(
                {"op": 0, "t": "GUILD_CREATE", "s": len(self._events), "d": guild}
            )
            self._sockets[data["shard"][0]] = socket
        elif frame["op"] == 6:
            self.resumes += 1
            sent = data["seq"]
            while sent < len(self._events):
                await socket.send_json(self._events[sent])
                sent += 1
            self._sockets[0] = socket
            await self.emit("RESUMED", {})
