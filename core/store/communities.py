"""Each community's rules, and its comings and goings."""

import time
from collections.abc import Callable, Collection

from core.chat.values import Place, Rules
from core.store.database import Connection, Database

# Starts a key of `meta` for each Discord server that the bot is in. Ids alone do not tell a server
# from a DM, and a server need not have a community yet.
_MEMBER = "member of "


async def enrol(db: Connection, place: Place) -> None:
    await db.execute(
        "INSERT INTO communities (id) VALUES (?)"
        " ON CONFLICT DO UPDATE SET left_at = NULL WHERE left_at NOT NULL",
        (place.community,),
    )


class Communities:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def rules(self, place: Place) -> Rules:
        rows = await self._database.read(
            "SELECT rules FROM communities WHERE id = ?", (place.community,)
        )
        return Rules.model_validate_json(rows[0][0]) if rows else Rules()

    async def change(self, place: Place, change: Callable[[Rules], Rules]) -> None:
        async with self._database.write() as db:
            rules = change(await self.rules(place))
            await enrol(db, place)
            await db.execute(
                "UPDATE communities SET rules = ? WHERE id = ?",
                (rules.model_dump_json(), place.community),
            )

    async def set_present(self, place: Place, present: bool) -> None:
        """A community that the bot has left expires, unless it is asked back in time."""
        async with self._database.write() as db:
            await _set_present(db, place.community, present)

    async def roll_call(self, servers: Collection[Place]) -> None:
        """Catches up with the Discord servers that removed or added the bot while it was away."""
        now = {server.community for server in servers}
        async with self._database.write() as db:
            rows = await db.execute_fetchall(
                "SELECT key FROM meta WHERE key GLOB ?", (f"{_MEMBER}*",)
            )
            for community in now ^ {key.removeprefix(_MEMBER) for (key,) in rows}:
                await _set_present(db, community, community in now)

    async def move(self, old: Place, new: Place) -> None:
        """For a Telegram group that became a supergroup. Its old messages keep their addresses."""
        async with self._database.write() as db:
            if not await db.execute_fetchall(
                "SELECT 1 FROM communities WHERE id = ?", (old.community,)
            ):
                return
            # Either id may have been served around the move, and so be enrolled with nothing set.
            await enrol(db, new)
            settled = await db.execute_fetchall(
                "SELECT 1 FROM communities WHERE id = ?"
                " AND (rules != '{}' OR id IN (SELECT community FROM tastes))",
                (old.community,),
            )
            kept, spare = (old, new) if settled else (new, old)
            names = {"kept": kept.community, "spare": spare.community, "new": new.community}
            for table in ("replies", "seen", "consents"):
                await db.execute(
                    f"UPDATE OR IGNORE {table} SET community = :kept WHERE community = :spare",
                    names,
                )
            await db.execute("DELETE FROM communities WHERE id = :spare", names)
            await db.execute(
                "UPDATE communities SET id = :new, left_at = NULL WHERE id = :kept", names
            )


async def _set_present(db: Connection, community: str, present: bool) -> None:
    await db.execute(
        "UPDATE communities SET left_at = ? WHERE id = ?",
        (None if present else time.time(), community),
    )
    if not present:
        await db.execute("DELETE FROM meta WHERE key = ?", (_MEMBER + community,))
    elif community.startswith("discord:"):
        await db.execute("REPLACE INTO meta VALUES (?, '')", (_MEMBER + community,))
