"""What the program needs from a platform's adapter."""

import asyncio
import logging
from abc import ABC, abstractmethod

from core.errors import WittiestError

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
# Discord resets the token after 1,000 logins in a day, which is one every 86 seconds.
LONGEST_PAUSE_SECONDS = 120.0


class RejectedError(WittiestError):
    """The platform will not have this bot, and trying again cannot help."""


class UnreachableError(WittiestError):
    """The platform cannot be reached just now."""


class Adapter(ABC):
    name: str

    @property
    @abstractmethod
    def connected(self) -> bool: ...

    @abstractmethod
    async def session(self) -> None:
        """Connects and serves until it is cancelled. Raises one of the two errors above."""

    async def run(self) -> None:
        """Serves until it is cancelled or the platform rejects the bot."""
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                await self.session()
            except UnreachableError as error:
                log.warning("%s Trying again in %.0f s.", error, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
