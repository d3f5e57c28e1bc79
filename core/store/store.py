"""The parts of the store, over one database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from core.chat.settings import ReactionSettings
from core.store.communities import Communities
from core.store.database import Database
from core.store.people import People
from core.store.replies import Replies
from core.store.tastes import Tastes
from core.store.votes import Votes


class Store:
    def __init__(self, database: Database, meanings: ReactionSettings) -> None:
        self.database = database
        self.communities = Communities(database)
        self.people = People(database)
        self.replies = Replies(database)
        self.tastes = Tastes(database)
        self.votes = Votes(database, meanings)


@asynccontextmanager
async def open_store(path: Path, meanings: ReactionSettings) -> AsyncIterator[Store]:
    async with Database.open(path) as database:
        yield Store(database, meanings)
