"""The running bot's two connections: one ordered writer, and a reader that never waits for it."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

import aiosqlite

from core.store.file import LOCK_SECONDS, StoreError, explained, prepare

Parameters = Sequence[Any] | Mapping[str, Any]
Connection = aiosqlite.Connection


class Database:
    def __init__(self, path: Path, writer: Connection, reader: Connection) -> None:
        self.path = path
        self.failing = False  # the last write did
        self._writer = writer
        self._reader = reader
        self._turn = asyncio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator[Self]:
        await asyncio.to_thread(prepare, path)
        async with AsyncExitStack() as stack:
            with explained(path):
                writer, reader = [
                    await stack.enter_async_context(
                        aiosqlite.connect(path, timeout=LOCK_SECONDS, isolation_level=None)
                    )
                    for _ in range(2)
                ]
                reader.row_factory = sqlite3.Row
                await writer.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
                )
            database = cls(path, writer, reader)
            try:
                yield database
            finally:
                async with database.turn():  # after every write that is waiting
                    await stack.aclose()

    async def read(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with explained(self.path):
            return list(await self._reader.execute_fetchall(sql, parameters))

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Turns are given in the order asked for, so events keep theirs if this is the first
        thing that their handlers await."""
        async with self._turn:
            yield

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        """For whoever has the turn."""
        try:
            with explained(self.path):
                try:
                    await self._writer.execute("BEGIN IMMEDIATE")
                    yield self._writer
                    await self._writer.commit()
                except BaseException:
                    await self._writer.rollback()
                    raise
        except StoreError:
            self.failing = True
            raise
        self.failing = False

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Connection]:
        async with self.turn(), self.transaction() as db:
            yield db

    async def scrub(self) -> None:
        """Empties the write-ahead log, which holds deleted rows. If someone is reading it or the
        disk is full, that is left to the next call."""
        async with self.turn():
            with suppress(StoreError), explained(self.path):
                try:
                    await self._writer.executescript(
                        "PRAGMA busy_timeout = 100; PRAGMA wal_checkpoint(TRUNCATE)"
                    )
                finally:
                    await self._writer.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000:.0f}")
