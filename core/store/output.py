"""Writes files that come from the database: whole or not at all, and for their owner's eyes."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from core.errors import UsageError
from core.store.file import StoreError, snapshot


@contextmanager
def replacing(target: Path, database: Path, overwrite: bool) -> Iterator[Path]:
    """A private file to fill, which takes the place of `target` once the block succeeds."""
    target = target.resolve()
    if str(target) in (f"{database.resolve()}{suffix}" for suffix in ("", "-wal", "-shm")):
        raise UsageError(f"{target} is the bot's own database; choose another file.")
    try:
        if target.exists() and not target.is_file():
            raise UsageError(f"{target} is not an ordinary file; choose another name.")
        if not overwrite and target.exists() and target.stat().st_size:
            raise UsageError(f"{target} exists; choose another name, or give --force.")
        with tempfile.TemporaryDirectory(prefix=".wittiest-", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            draft.touch(0o600)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}.") from error


def require(database: Path) -> None:
    if not os.access(database, os.F_OK):
        raise StoreError(f"There is no database at {database} yet; check storage.path.")


def back_up(database: Path, target: Path, overwrite: bool) -> None:
    require(database)
    with (
        snapshot(database) as source,
        replacing(target, database, overwrite) as draft,
        closing(sqlite3.connect(draft)) as copy,
    ):
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")  # one file, which opens anywhere
