"""Turns an order into a stored reply that its community has not seen."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any

from core.backend import Backend
from core.chat.feeds import Feeds
from core.chat.messages import RefusalError, Span
from core.chat.settings import ChatSettings
from core.chat.values import JokeOrder, Order, Place, Reply, Rules, SatireOrder
from core.requests import Declined, Joke, JokeRequest, Reason, Request, Satire, SatireRequest
from core.store.store import Store

MAX_INPUT = 8000  # more than a platform delivers, and far more than the engine takes
FEED_TRIES = 12
FEED_CHOICE = 24  # the pick is among this many of the newest
_UNFIT_ANYWHERE = set(Reason) - {Reason.BLOCKED_WORD, Reason.NOTHING_GOOD}


@dataclass(frozen=True)
class Job:
    place: Place
    user: int
    order: Order
    rules: Rules
    deadline: float
    forgotten: set[str]  # gains the people who use /forget while the order is open

    @property
    def withdrawn(self) -> bool:
        people = (user for user in (self.user, self.order.author) if user is not None)
        return not self.forgotten.isdisjoint(map(self.place.person, people))

    def check(self) -> None:
        if self.withdrawn:
            raise RefusalError("forgotten", "I dropped that request because of a /forget.")


class Maker:
    def __init__(
        self, backend: Backend, store: Store, feeds: Feeds, settings: ChatSettings
    ) -> None:
        self._backend = backend
        self._store = store
        self._feeds = feeds
        self._settings = settings
        self._random = Random()
        self._unfit: set[str] = set()  # stories now in the feeds that the gate turned down

    async def prepare(self, order: Order) -> None:
        """Waits for the network, which must not be done in a turn at the models."""
        if _wants_news(order):
            await self._feeds.refresh()

    async def make(self, job: Job) -> Reply:
        job.check()
        if _wants_news(job.order):
            return await self._from_feeds(job)
        made = await self._unseen(job)
        if isinstance(made, Declined):
            raise RefusalError(made.reason, (Span(made.message),))
        return made

    async def _from_feeds(self, job: Job) -> Reply:
        stories = {story.key: story for story in self._feeds.stories()}
        self._unfit &= stories.keys()
        spent = self._unfit | await self._store.replies.seen_among(job.place, stories)
        fresh = [story for key, story in stories.items() if key not in spent][:FEED_CHOICE]
        for story in self._random.sample(fresh, min(FEED_TRIES, len(fresh))):
            credited = {"headline": story.headline, "credit": story.source, "link": story.link}
            order = job.order.model_copy(update=credited)
            made = await self._unseen(replace(job, order=order), story.key)
            if isinstance(made, Reply):
                return made
            if made.reason in _UNFIT_ANYWHERE:
                self._unfit.add(story.key)
        raise RefusalError(
            "no_headline", "The news has nothing fresh to laugh at just now. Give me a headline."
        )

    async def _unseen(self, job: Job, *story_key: str) -> Reply | Declined:
        seen = await self._store.replies.recent_keys(job.place)
        layer = await self._store.tastes.current(job.place.community)
        current = layer and layer.taste.model_version == self._backend.status.version
        while True:  # until the deadline, at most
            result = await self._backend.make(
                self._request(
                    job.order,
                    seed=self._random.getrandbits(31),
                    deadline=job.deadline,
                    blocked_words=tuple(sorted(job.rules.blocked_words)),
                    seen=seen,
                    taste=layer.taste if layer and current else None,
                )
            )
            if isinstance(result, Declined):
                return result
            draft = Reply(0, job.place, None, job.user, self._kept(job, result), result)
            keys = (*result.keys, *story_key)
            job.check()  # a later /forget finds the stored reply
            if reply := await self._store.replies.add(draft, keys, seen.union(story_key)):
                return reply
            # It was made long ago, or a moment ago for someone else.
            seen = await self._store.replies.recent_keys(job.place) | seen | set(result.keys)

    def _kept(self, job: Job, result: Satire | Joke) -> Order:
        """The order as it is stored, with no more of a long post than its headline."""
        if isinstance(result, Satire):
            return job.order.model_copy(update={"headline": result.original, "quoted": None})
        if isinstance(job.order, JokeOrder) and job.order.spoiler is None:
            spoiler = self._settings.spoilers if job.rules.spoilers is None else job.rules.spoilers
            return job.order.model_copy(update={"spoiler": spoiler})
        return job.order

    def _request(self, order: Order, **shared: Any) -> Request:
        if isinstance(order, JokeOrder):
            method = order.method or ("infill" if order.like else self._settings.joke_method)
            topic, like = order.topic[:MAX_INPUT], order.like[:MAX_INPUT]
            return JokeRequest(topic=topic, like=like, method=method, **shared)
        return SatireRequest(
            headline=order.headline[:MAX_INPUT],
            method=order.method or self._settings.satire_method,
            **shared,
        )


def _wants_news(order: Order) -> bool:
    return isinstance(order, SatireOrder) and not order.headline
