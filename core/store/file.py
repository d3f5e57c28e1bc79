"""The database as a file: creating, recognising, upgrading and reading it. All of this blocks."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path

from core.errors import WittiestError

APPLICATION_ID = int.from_bytes(b"Witt")
LOCK_SECONDS = 30.0


class StoreError(WittiestError):
    """The database cannot be used."""


def migrations() -> list[str]:
    scripts = (resources.files("core.store") / "migrations").iterdir()
    return [script.read_text("utf-8") for script in sorted(scripts, key=lambda file: file.name)]


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise  # our own mistake, which deserves its traceback
    except sqlite3.DatabaseError as error:
        damaged = not isinstance(error, sqlite3.OperationalError)
        fix = "restore a backup or change storage.path" if damaged else "check disk and permissions"
        raise StoreError(f"Cannot use the database {path}: {error}; {fix}.") from error


def prepare(path: Path) -> None:
    """Creates or upgrades the database. Any other file is refused untouched."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of a file drops the process's locks on it, so open only a new one.
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        raise StoreError(
            f"Cannot create the database {path}: {error.strerror}; change storage.path."
        ) from error
    with explained(path), closing(_connect(path, "mode=rw")) as db:
        scripts = migrations()
        version = _version(db, path)
        with suppress(PermissionError):  # another user's file, shared on purpose
            path.chmod(0o600)
        db.execute("PRAGMA journal_mode = WAL")
        if version == len(scripts):
            return
        db.execute("BEGIN IMMEDIATE")
        for script in scripts[_version(db, path) :]:  # another process may have got here first
            for statement in _statements(script):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(scripts)}")
        db.execute("COMMIT")


@contextmanager
def snapshot(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view, while the bot goes on writing. It creates nothing."""
    with explained(path), closing(_read(path)) as db:
        db.row_factory = sqlite3.Row
        yield db


def _read(path: Path) -> sqlite3.Connection:
    if os.access(path, os.F_OK):
        # A WAL database cannot be opened where its index cannot be made, except as immutable.
        frozen = not os.access(path.parent, os.W_OK) and not os.access(f"{path}-wal", os.F_OK)
        db = _connect(path, "immutable=1" if frozen else "mode=rw")
        try:
            if 0 < (version := _version(db, path)) < len(migrations()):
                prepare(path)
        except BaseException:
            db.close()
            raise
        if version:
            db.execute("BEGIN")
            return db
        db.close()
    empty = sqlite3.connect(":memory:", check_same_thread=False)
    empty.executescript("".join(migrations()))
    return empty


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    return sqlite3.connect(
        uri, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )


def _version(db: sqlite3.Connection, path: Path) -> int:
    application, version, tables = db.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != APPLICATION_ID and (tables or application):
        raise StoreError(f"{path} is another program's database; change storage.path.")
    if version > len(migrations()):
        raise StoreError(
            f"The database {path} was made by a newer Wittiest (schema {version}; this one knows "
            f"{len(migrations())}). It was left untouched; upgrade Wittiest."
        )
    return int(version)


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and give up the lock."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
