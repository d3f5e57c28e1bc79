"""Each community's rules, and its comings and goings."""

import time
from collections.abc import Callable

from core.chat.values import Place, Rules
from core.store.database import Connection, Database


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
            await db.execute(
                "UPDATE communities SET left_at = ? WHERE id = ?",
                (None if present else time.time(), place.community),
            )

    async def move(self, old: Place, new: Place) -> None:
        """For a Telegram group that became a supergroup. Its old messages keep their addresses."""
        names = {"old": old.community, "new": new.community}
        async with self._database.write() as db:
            if not await db.execute_fetchall("SELECT 1 FROM communities WHERE id = :old", names):
                return
            # The new chat may have been served before the news of the move arrived.
            for table in ("replies", "seen", "consents"):
                await db.execute(
                    f"UPDATE OR IGNORE {table} SET community = :old WHERE community = :new", names
                )
            await db.execute("DELETE FROM communities WHERE id = :new", names)
            await db.execute(
                "UPDATE communities SET id = :new, left_at = NULL WHERE id = :old", names
            )
