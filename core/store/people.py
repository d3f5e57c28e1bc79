"""What a person agreed to, and forgetting them."""

from dataclasses import dataclass

from core.chat.values import Address, Place
from core.store.communities import enrol
from core.store.database import Database
from core.store.replies import erase


@dataclass(frozen=True)
class Forgotten:
    replies: int
    votes: int
    quotes: list[Address]  # messages that quote the person, or in which they had another quoted


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def opted_in(self, place: Place, user: int) -> bool:
        return bool(
            await self._database.read(
                "SELECT 1 FROM consents WHERE community = ? AND user = ?",
                (place.community, place.person(user)),
            )
        )

    async def opt_in(self, place: Place, user: int) -> None:
        async with self._database.write() as db:
            await enrol(db, place)
            await db.execute(
                "INSERT OR IGNORE INTO consents VALUES (?, ?)",
                (place.community, place.person(user)),
            )

    async def opt_out(self, place: Place, user: int) -> None:
        async with self._database.write() as db:
            cursor = await db.execute(
                "DELETE FROM consents WHERE community = ? AND user = ?",
                (place.community, place.person(user)),
            )
            await db.execute(
                "UPDATE communities SET erasures = erasures + ? WHERE id = ?",
                (cursor.rowcount, place.community),
            )

    async def forget(self, place: Place, user: int) -> Forgotten:
        """Covers every community on the place's platform."""
        person = (place.person(user),)
        async with self._database.write() as db:
            quotes = await db.execute_fetchall(
                "SELECT message FROM replies WHERE message NOT NULL"
                " AND (author = ? OR (requester = ? AND author NOT NULL)) ORDER BY -id",
                person * 2,
            )
            [[votes]] = await db.execute_fetchall(
                "SELECT count(DISTINCT reply) FROM reactions WHERE user = ? AND value != 0", person
            )
            await db.execute(
                "UPDATE communities SET erasures = erasures + 1 WHERE id IN"
                " (SELECT community FROM replies WHERE id IN (SELECT reply FROM reactions"
                " WHERE user = :user UNION SELECT reply FROM flags WHERE user = :user))",
                {"user": person[0]},
            )
            replies = await erase(db, "requester = ? OR author = ?", *person, *person)
            for table in ("reactions", "flags", "consents"):
                await db.execute(f"DELETE FROM {table} WHERE user = ?", person)
        await self._database.scrub()
        return Forgotten(replies, votes, [Address.parse(place.platform, key) for (key,) in quotes])
