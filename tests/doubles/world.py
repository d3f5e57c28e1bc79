"""A bot's surroundings: both platforms on loopback, a settings file and a database."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bot.serve import serve
from bot.settings import Settings, load_settings
from tests.doubles.discord import Discord
from tests.doubles.loopback import Json, until
from tests.doubles.models import WordSwap
from tests.doubles.processes import SMALL, Process, process, write_config
from tests.doubles.telegram import Telegram


@dataclass
class World:
    folder: Path
    discord: Discord
    telegram: Telegram
    models: WordSwap = field(default_factory=WordSwap)

    @property
    def database(self) -> Path:
        return self.folder / "bot.db"

    @property
    def log(self) -> Path:
        return self.folder / "bot.log"

    def config(self, *platforms: str, **sections: Json) -> Path:
        base: dict[str, Json] = {
            "storage": {"path": self.database.name},
            "limits": {"user_per_minute": 1000},
        }
        base |= {name: getattr(self, name).settings for name in platforms}
        merged = {
            name: {**base.get(name, {}), **sections.get(name, {})} for name in base | sections
        }
        return write_config(self.folder / "config.toml", merged)

    def settings(self, *platforms: str, **sections: Json) -> Settings:
        return load_settings(self.config(*platforms, **sections))

    @asynccontextmanager
    async def bot(self, *platforms: str, **sections: Json) -> AsyncIterator[asyncio.Task[None]]:
        """The bot in this process. Leaving the block stops it as a signal would."""
        stop, polls = asyncio.Event(), self.telegram.polls
        serving = asyncio.create_task(serve(self.settings(*platforms, **sections), stop))
        try:
            await until(lambda: serving.done() or self._connected(platforms, polls))
            yield serving
        finally:
            stop.set()
            await serving
            await until(lambda: not self.discord.online)

    @asynccontextmanager
    async def bot_process(
        self,
        *platforms: str,
        command: tuple[str, ...] = SMALL,
        seconds: float = 0,
        **sections: Json,
    ) -> AsyncIterator[Process]:
        config, polls = self.config(*platforms, **sections), self.telegram.polls
        arguments = ("run", "--config", str(config), "--log-level", "debug")
        async with process(*command, *arguments, log=self.log, MODEL_SECONDS=str(seconds)) as bot:
            await until(lambda: bot.returncode is not None or self._connected(platforms, polls))
            yield bot
        await until(lambda: not self.discord.online)

    def rows(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        with closing(sqlite3.connect(self.database, timeout=30)) as db, db:
            return db.execute(sql, parameters).fetchall()

    async def expect(self, sql: str, *rows: tuple[Any, ...]) -> None:
        """Waits for the query to give exactly these rows."""
        try:
            await until(lambda: self.rows(sql) == list(rows), 30)
        except TimeoutError:
            raise AssertionError(f"{sql} gave {self.rows(sql)}, not {rows}") from None

    async def expect_votes(self, *votes: tuple[int, int]) -> None:
        """Each as (user, value)."""
        user = "CAST(substr(user, instr(user, ':') + 1) AS INTEGER)"
        await self.expect(f"SELECT {user}, value FROM votes ORDER BY 1, 2", *votes)

    def _connected(self, platforms: tuple[str, ...], polls: int) -> bool:
        up = {"discord": self.discord.online, "telegram": self.telegram.polls > polls}
        return all(up[name] for name in platforms)


@asynccontextmanager
async def open_world(folder: Path) -> AsyncIterator[World]:
    async with Discord().serving() as discord, Telegram().serving() as telegram:
        yield World(folder, discord, telegram)
