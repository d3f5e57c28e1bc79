"""Replies, and the digests that keep them from being repeated."""

import json
import sqlite3
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

from pydantic import TypeAdapter

from core.chat.values import Address, Order, Place, Platform, Reply
from core.requests import Joke, Satire
from core.store.communities import enrol
from core.store.database import Connection, Database

RECENT_KEYS = 20_000  # which leaves a request well inside the megabyte that NATS carries
UNDELIVERED_SECONDS = 3600
EXPIRY_BATCH = 500  # replies a transaction, so that votes get their turn in between

_ORDER: TypeAdapter[Order] = TypeAdapter(Order)
_RESULT: TypeAdapter[Satire | Joke] = TypeAdapter(Satire | Joke)


class Replies:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, draft: Reply, keys: Collection[str], known: frozenset[str]) -> Reply | None:
        """Stores a reply as not yet shown, and claims its keys. It is refused as a repeat if one of
        them is taken and was not `known` to the search."""
        place, result, author = draft.place, draft.result, draft.order.author
        columns = {
            "community": place.community,
            "platform": place.platform,
            "channel": place.channel,
            "requester": place.person(draft.requester),
            "author": None if author is None else place.person(author),
            "source": draft.source,
            "input": result.original if isinstance(result, Satire) else result.topic,
            "created_at": time.time(),
            **result.model_dump(
                include={"kind", "text", "own_words", "score", "method", "model_version"}
            ),
        }
        async with self._database.write() as db:
            if repeated := await self.seen_among(place, set(keys) - known):
                await db.executemany(
                    "UPDATE seen SET recency = (SELECT max(seq) FROM sqlite_sequence)"
                    " WHERE community = ? AND key = ?",
                    [(place.community, key) for key in repeated],
                )
                return None
            await enrol(db, place)
            cursor = await db.execute(
                f"INSERT INTO replies ({', '.join(columns)}) VALUES (:{', :'.join(columns)})",
                columns,
            )
            reply = replace(draft, id=cursor.lastrowid or 0)
            details = draft.order.model_dump_json(), result.model_dump_json(exclude={"generations"})
            await db.execute("INSERT INTO details VALUES (?, ?, ?)", (reply.id, *details))
            await db.executemany(
                "INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)",
                [(place.community, key, reply.id, reply.id) for key in keys],
            )
        return reply

    async def discard(self, reply: Reply) -> None:
        """For a reply that nobody saw, whose result may therefore come up again."""
        async with self._database.write() as db:
            await _discard(db, "id = ?", reply.id)

    async def remove(self, reply: Reply) -> None:
        async with self._database.write() as db:
            await erase(db, "id = ?", reply.id)

    async def recent_keys(self, place: Place) -> frozenset[str]:
        """Bounded, so that a request stays small. `add` catches a repeat of anything older."""
        [[keys]] = await self._database.read(
            "SELECT json_group_array(key) FROM"
            " (SELECT key FROM seen WHERE community = ? ORDER BY recency DESC LIMIT ?)",
            (place.community, RECENT_KEYS),
        )
        return frozenset(json.loads(keys))

    async def seen_among(self, place: Place, keys: Collection[str]) -> set[str]:
        rows = await self._database.read(
            "SELECT key FROM seen WHERE community = ? AND key IN (SELECT value FROM json_each(?))",
            (place.community, json.dumps(list(keys))),
        )
        return {key for (key,) in rows}

    async def get(self, reply: int) -> Reply | None:
        return next(iter(await self._find("id = ?", reply)), None)

    async def at(self, address: Address) -> Reply | None:
        found = await self._find("platform = ? AND message = ?", address.platform, address.key)
        return next(iter(found), None)

    async def latest(self, place: Place) -> Reply | None:
        where = "community = ? AND message NOT NULL ORDER BY id DESC LIMIT 1"
        return next(iter(await self._find(where, place.community)), None)

    async def recent(self, platform: Platform, count: int) -> list[Reply]:
        where = "+platform = ? AND message NOT NULL ORDER BY id DESC LIMIT ?"
        return await self._find(where, platform, count)

    async def best(self, place: Place, count: int) -> list[Reply]:
        """Discord's channels have different readers. A Telegram chat's topics do not."""
        return await self._find(
            "community = ? AND up > down AND message NOT NULL"
            " AND (platform != 'discord' OR channel = ?) ORDER BY up - down DESC, id DESC LIMIT ?",
            place.community,
            place.channel,
            count,
        )

    async def reported(self, place: Place, count: int) -> list[Reply]:
        return await self._find(
            "id IN (SELECT reply FROM flags WHERE kind = 'report') AND +community = ?"
            " ORDER BY reports DESC, id DESC LIMIT ?",
            place.community,
            count,
        )

    async def flag(self, reply: Reply, user: int, kind: Literal["another", "report"]) -> bool:
        """Says whether the flag is new."""
        async with self._database.write() as db:
            cursor = await db.execute(
                "INSERT OR IGNORE INTO flags SELECT id, ?, ? FROM replies WHERE id = ?",
                (kind, reply.place.person(user), reply.id),
            )
            return cursor.rowcount > 0

    async def dismiss_reports(self, reply: Reply) -> None:
        async with self._database.write() as db:
            await db.execute("DELETE FROM flags WHERE reply = ? AND kind = 'report'", (reply.id,))

    async def expire(self, keep_seconds: float, only: Place | None = None) -> None:
        """Drops unvoted and undelivered replies, and communities that the bot has left."""
        cutoff, pattern = time.time() - keep_seconds, only.community if only else "*"
        async with self._database.write() as db:
            await db.execute(
                "DELETE FROM communities WHERE left_at < ? AND +id GLOB ?", (cutoff, pattern)
            )
            lost = "message IS NULL AND up + down = 0 AND created_at < ? AND +community GLOB ?"
            await _discard(db, lost, time.time() - UNDELIVERED_SECONDS, pattern)
        deleted = EXPIRY_BATCH
        while deleted == EXPIRY_BATCH:
            async with self._database.write() as db:
                cursor = await db.execute(
                    "DELETE FROM replies WHERE id IN (SELECT id FROM replies WHERE up + down = 0"
                    " AND created_at < ? AND message NOT NULL AND +community GLOB ? LIMIT ?)",
                    (cutoff, pattern, EXPIRY_BATCH),
                )
                deleted = cursor.rowcount
        await self._database.scrub()

    async def _find(self, where: str, *parameters: Any) -> list[Reply]:
        rows = await self._database.read(
            'SELECT replies.*, "order", result, (SELECT count(*) FROM flags'
            " WHERE flags.reply = id AND flags.kind = 'report') AS reports"
            f" FROM replies CROSS JOIN details ON details.reply = id WHERE {where}",
            parameters,
        )
        return [_reply(row) for row in rows]


async def erase(db: Connection, where: str, *parameters: Any) -> int:
    """Deletes replies, and notes that a taste which learned from them is out of date."""
    await db.execute(
        "UPDATE communities SET erasures = erasures + 1"
        f" WHERE id IN (SELECT community FROM replies WHERE {where})",
        parameters,
    )
    return (await db.execute(f"DELETE FROM replies WHERE {where}", parameters)).rowcount


async def _discard(db: Connection, where: str, *parameters: Any) -> None:
    gone = await db.execute_fetchall(
        f"DELETE FROM replies WHERE {where} RETURNING community, id, id", parameters
    )
    await db.executemany(
        "DELETE FROM seen WHERE community = ? AND recency >= ? AND reply = ?", gone
    )


def _reply(row: sqlite3.Row) -> Reply:
    chat, requester = (int(row[name].partition(":")[2]) for name in ("community", "requester"))
    return Reply(
        row["id"],
        Place(row["platform"], chat, row["channel"]),
        Address.parse(row["platform"], row["message"]) if row["message"] else None,
        requester,
        _ORDER.validate_json(row["order"]),
        _RESULT.validate_json(row["result"]),
        row["up"],
        row["down"],
        row["reports"],
    )
