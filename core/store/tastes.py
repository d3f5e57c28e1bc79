"""Each community's taste layer, and the few before it."""

from collections.abc import Mapping
from pathlib import Path

from core.feedback.layer import Layer
from core.store.database import Database
from core.store.file import snapshot

KEPT = 5

# SQL for a `Layer.basis`, from a row of `communities`. It needs `:permitted`.
BASIS = "erasures || '/' || (:permitted AND id LIKE 'discord:%')"
_CURRENT = "SELECT layer FROM tastes WHERE community = ? ORDER BY run DESC LIMIT 1"


def read_layer(path: Path, community: str) -> Layer | None:
    """For a command that only reads."""
    with snapshot(path) as db:
        row = db.execute(_CURRENT, (community,)).fetchone()
    return Layer.model_validate_json(row[0]) if row and row[0] else None


class Tastes:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def current(self, community: str) -> Layer | None:
        rows = await self._database.read(_CURRENT, (community,))
        return Layer.model_validate_json(rows[0][0]) if rows and rows[0][0] else None

    async def save(self, layers: Mapping[str, Layer | None], states: Mapping[str, str]) -> None:
        """Ends a tuning run, all at once. `states` says what the run saw of each community."""
        async with self._database.write() as db:
            [[run]] = await db.execute_fetchall("SELECT coalesce(max(run), 0) + 1 FROM tastes")
            for community, layer in layers.items():
                await db.execute(
                    "INSERT INTO tastes SELECT id, ?, ? FROM communities WHERE id = ?",
                    (run, layer.model_dump_json() if layer else None, community),
                )
                await db.execute(
                    "DELETE FROM tastes WHERE rowid IN (SELECT rowid FROM tastes"
                    " WHERE community = ? ORDER BY run DESC LIMIT -1 OFFSET ?)",
                    (community, KEPT),
                )
            await db.executemany(
                "UPDATE communities SET tuned_state = ? WHERE id = ?",
                [(state, community) for community, state in states.items()],
            )

    async def drop_withdrawn(self, permitted: bool, only: str | None) -> set[str]:
        """Deletes every layer, in force or kept, that may have learned from what has since been
        withdrawn. Says which communities had one."""
        async with self._database.write() as db:
            dropped = await db.execute_fetchall(
                "DELETE FROM tastes WHERE (:only IS NULL OR community = :only)"
                " AND json_extract(layer, '$.basis')"
                f" != (SELECT {BASIS} FROM communities WHERE id = community) RETURNING community",
                {"permitted": permitted, "only": only},
            )
        return {name for (name,) in dropped}

    async def roll_back(self, community: str | None) -> list[str]:
        """Undoes the last run that switched anything, or one community's last switch."""
        async with self._database.write() as db:
            undone = await db.execute_fetchall(
                "WITH chosen AS (SELECT rowid AS id, run FROM tastes"
                " WHERE :community IS NULL OR community = :community)"
                " DELETE FROM tastes WHERE rowid IN (SELECT id FROM chosen"
                " WHERE run = (SELECT max(run) FROM chosen)) RETURNING community",
                {"community": community},
            )
        return [name for (name,) in undone]
