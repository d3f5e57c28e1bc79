"""Reactions and button votes, kept as state, so that a repeated event changes nothing."""

import json
from collections import deque
from collections.abc import Mapping

from core.chat.settings import ReactionSettings
from core.chat.values import Address, Mark, Place, Reacted, Reply
from core.store.communities import Communities
from core.store.database import Connection, Database

BUTTON = "button"
EARLY_EVENTS = 1000


class Votes:
    def __init__(self, database: Database, meanings: ReactionSettings) -> None:
        self._database = database
        self._meanings = meanings
        # People can react to a message before its id has come back to us.
        self._early: deque[Reacted] = deque(maxlen=EARLY_EVENTS)

    async def remap(self) -> None:
        """Scores the stored reactions again if the operator has changed what they mean."""
        meanings = self._meanings.model_dump_json()
        stored = await self._database.read("SELECT value FROM meta WHERE key = 'reactions'")
        if stored and stored[0][0] == meanings:
            return
        async with self._database.write() as db:
            used = await db.execute_fetchall(
                "SELECT DISTINCT emoji FROM reactions WHERE emoji != ?", (BUTTON,)
            )
            values = {emoji: self._meanings.value(emoji) for (emoji,) in used}
            await db.execute(
                "UPDATE reactions SET value = new.value FROM json_each(?) AS new"
                " WHERE emoji = new.key AND reactions.value != new.value",
                (json.dumps(values, ensure_ascii=False),),
            )
            await db.execute("REPLACE INTO meta VALUES ('reactions', ?)", (meanings,))

    async def open(self, reply: Reply, address: Address) -> bool:
        """Records that a reply was shown. Says whether reactions were waiting for it."""
        async with self._database.write() as db:
            cursor = await db.execute(
                "UPDATE replies SET message = ? WHERE id = ?", (address.key, reply.id)
            )
            early = [event for event in self._early if event.address == address and cursor.rowcount]
            for event in early:
                await self._apply(db, reply.id, event)
        return bool(early)

    async def press(self, reply: Reply, user: int, value: int) -> None:
        row = (reply.place.person(user), BUTTON, reply.id)
        async with self._database.write() as db:
            await db.execute(
                "DELETE FROM reactions WHERE user = ? AND emoji = ? AND reply = ?", row
            )
            await db.execute(
                "INSERT INTO reactions (value, user, emoji, reply)"
                " SELECT ?, ?, ?, id FROM replies WHERE id = ?",
                (value, *row),
            )

    async def react(self, place: Place, event: Reacted, barred: bool = False) -> int | None:
        """The id of the reply, if the message is one of ours. A person whom an admin has
        blocked, or the operator has `barred`, can only take reactions back."""
        async with self._database.turn():
            found = await self._database.read(
                "SELECT id FROM replies WHERE platform = ? AND message = ?",
                (event.address.platform, event.address.key),
            )
            blocked = event.change in ("add", "set") and (
                barred or event.user in await self._blocked(place)
            )
            if blocked and (event.change == "add" or not found):
                return None
            if not found:
                self._early.append(event)
                return None
            reply: int = found[0][0]
            async with self._database.transaction() as db:
                await self._apply(db, reply, event, may_add=not blocked)
        return reply

    async def replace(
        self, reply: Reply, address: Address, marks: Mapping[int, list[Mark]]
    ) -> None:
        """Makes a reply's stored reactions exactly these, by user. A forgotten person's emoji stay
        on the message and we no longer know whose they are, so such a reply gains none."""
        async with self._database.write() as db:
            found = await db.execute_fetchall(
                "SELECT marks > (SELECT count(*) FROM reactions WHERE reply = replies.id"
                " AND emoji != ?) FROM replies WHERE id = ?",
                (BUTTON, reply.id),
            )
            if not found:
                return
            [[forgotten]], blocked = found, await self._blocked(reply.place)
            stored = await db.execute_fetchall(
                "SELECT DISTINCT user FROM reactions WHERE reply = ?", (reply.id,)
            )
            users = {int(person.partition(":")[2]) for (person,) in stored} | set(marks)
            for user in users:
                event = Reacted(address, "set", tuple(marks.get(user, ())), user)
                await self._apply(db, reply.id, event, may_add=not (forgotten or user in blocked))

    async def _blocked(self, place: Place) -> frozenset[int]:
        return (await Communities(self._database).rules(place)).blocked_users

    async def _apply(
        self, db: Connection, reply: int, event: Reacted, may_add: bool = True
    ) -> None:
        person, gained = f"{event.address.platform}:{event.user}", 0
        if event.change != "add":
            whose = "" if event.change == "clear" else " AND user = :person"
            held = await db.execute_fetchall(
                "SELECT id, emoji, burst FROM reactions"
                f" WHERE reply = :reply AND emoji != :button{whose}",
                {"reply": reply, "button": BUTTON, "person": person},
            )
            ended = [(id_,) for id_, emoji, burst in held if _ends(event, Mark(emoji, bool(burst)))]
            await db.executemany("DELETE FROM reactions WHERE id = ?", ended)
            gained -= len(ended)
        if may_add and event.change in ("add", "set"):
            cursor = await db.executemany(
                "INSERT INTO reactions (reply, user, emoji, burst, value) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT DO NOTHING",
                [
                    (reply, person, mark.emoji, mark.burst, self._meanings.value(mark.emoji))
                    for mark in event.marks
                ],
            )
            gained += cursor.rowcount
        if gained:
            await db.execute("UPDATE replies SET marks = marks + ? WHERE id = ?", (gained, reply))


def _ends(event: Reacted, mark: Mark) -> bool:
    if event.change == "clear":
        return not event.marks or any(mark.emoji == cleared.emoji for cleared in event.marks)
    return (mark in event.marks) == (event.change == "remove")
