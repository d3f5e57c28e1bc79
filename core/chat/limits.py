"""Rate limits, and a line for the models in which communities and people take turns."""

import asyncio
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from core.errors import BusyError

WINDOW_SECONDS = 60.0
BURST = 64  # a longer line is overload, in which more waiting would serve no more people
OVERLOAD_PATIENCE = 1 / 6


class RateLimit:
    """So many uses in any minute, for each key."""

    def __init__(self, uses: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._uses = uses
        self._clock = clock
        self._spent: OrderedDict[Hashable, deque[float]] = OrderedDict()

    def wait(self, key: Hashable) -> float:
        """Seconds until the key may be used again."""
        times = self._spent.get(key)
        if not times or len(times) < self._uses:
            return 0.0
        return max(0.0, times[0] + WINDOW_SECONDS - self._clock())

    def take(self, key: Hashable) -> bool:
        """Spends a use, if there is one left."""
        if self.wait(key):
            return False
        self.spend(key)
        return True

    def spend(self, key: Hashable) -> None:
        now = self._clock()
        self._spent.setdefault(key, deque(maxlen=self._uses)).append(now)
        self._spent.move_to_end(key)
        while next(iter(self._spent.values()))[-1] < now - WINDOW_SECONDS:
            self._spent.popitem(last=False)


Ticket = asyncio.Future[None]


class FairLine:
    """A free slot goes to the next community in turn, and there to the next person in turn."""

    def __init__(
        self,
        slots: Callable[[], int],
        places: int,
        patience: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock = clock
        self._slots = slots
        self._places = places
        self._patience = patience
        self._waiting: dict[str, dict[int, deque[Ticket]]] = {}
        self._running: dict[Ticket, float] = {}
        self._typical_seconds = 0.0

    @property
    def waiting(self) -> int:
        return sum(len(own) for people in self._waiting.values() for own in people.values())

    @contextmanager
    def join(self, community: str, user: int) -> Iterator[Ticket]:
        """A ticket that resolves when its turn comes. Raises at once if that would be too late."""
        self._admit()  # the number of slots may have grown
        if len(self._running) >= self._slots() and self._is_too_long(community):
            raise BusyError("The line is full.")
        ticket: Ticket = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(community, {}).setdefault(user, deque()).append(ticket)
        self._admit()
        try:
            yield ticket
        finally:
            if ticket in self._running:
                seconds = self._clock() - self._running.pop(ticket)
                self._typical_seconds += (seconds - self._typical_seconds) / 20
            else:
                self._leave(community, user, ticket)
            self._admit()

    def _is_too_long(self, community: str) -> bool:
        waiting = self.waiting
        # Each of the community's own requests waits for a round of all the communities.
        rounds = sum(map(len, self._waiting.get(community, {}).values()))
        seconds = max(waiting, rounds * len(self._waiting)) * self._typical_seconds / self._slots()
        patience = self._patience * (OVERLOAD_PATIENCE if waiting >= BURST else 1)
        return waiting >= self._places or seconds > patience

    def _admit(self) -> None:
        while self._waiting and len(self._running) < self._slots():
            community = next(iter(self._waiting))
            people = self._waiting[community] = self._waiting.pop(community)
            user = next(iter(people))
            tickets = people[user] = people.pop(user)
            ticket = tickets[0]
            self._leave(community, user, ticket)
            self._running[ticket] = self._clock()
            if not ticket.cancelled():
                ticket.set_result(None)

    def _leave(self, community: str, user: int, ticket: Ticket) -> None:
        people = self._waiting[community]
        people[user].remove(ticket)
        if not people[user]:
            del people[user]
        if not people:
            del self._waiting[community]
