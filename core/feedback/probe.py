"""Tries a new taste on the real search before a community gets it."""

import time

from core.requests import Engine, Satire, SatireRequest, Taste

HEADLINES = (
    "Mayor opens new library after years of delay",
    "Scientists discover ancient city beneath the desert",
    "Airline cancels flights as workers begin strike",
    "Government announces plan to cut energy bills",
    "Local team wins championship in front of record crowd",
    "Tech company unveils phone with longer battery life",
)
DEADLINE_SECONDS = 120.0


class Probe:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._plain: list[Satire] | None = None

    async def passes(self, taste: Taste) -> bool:
        """The engine declines whatever is not readable, so the taste must leave as many headlines
        answered as there are without it, and with at least half the variety of words."""
        if self._plain is None:
            self._plain = await self._edits(None)
        edits = await self._edits(taste)
        return len(edits) >= len(self._plain) and 2 * _variety(edits) >= _variety(self._plain)

    async def _edits(self, taste: Taste | None) -> list[Satire]:
        results = [
            await self._engine.make(
                SatireRequest(
                    headline=headline, seed=0, taste=taste, deadline=time.time() + DEADLINE_SECONDS
                )
            )
            for headline in HEADLINES  # one at a time, to leave room for people's requests
        ]
        return [result for result in results if isinstance(result, Satire)]


def _variety(edits: list[Satire]) -> int:
    return len({edit.own_words.casefold() for edit in edits})
