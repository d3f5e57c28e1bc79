"""Serves a request on this machine: intake, gate, search, gate."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core import intake
from core.errors import DeadlineError, UsageError
from core.inference.files import holds_weights
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.jokes.catalogue import asked_for
from core.jokes.maker import JokeMaker
from core.jokes.tables import is_shipped_topic
from core.refusals import decline
from core.requests import Declined, JokeRequest, Reason, Request, Result, SatireRequest
from core.safety.gate import Gate, is_about_group
from core.satire.maker import SatireMaker
from core.settings import EngineSettings

WARM_UP_HEADLINE = "Council approves plan to repair the town hall clock"


class LocalEngine:
    def __init__(self, queue: InferenceQueue, settings: EngineSettings) -> None:
        self.queue = queue
        self._blocked_words = settings.safety.blocked_words
        self.satire = SatireMaker(queue, settings.galmet)
        self._jokes = JokeMaker(queue, settings.jokes)

    @property
    def version(self) -> str:
        return self.queue.holder.files.version

    async def warm_up(self) -> None:
        """Loads the models of the default methods."""
        await self._jokes.warm_up()
        await self.make(SatireRequest(headline=WARM_UP_HEADLINE, seed=0))

    async def make(self, request: Request) -> Result:
        if request.taste and request.taste.model_version != self.version:
            request = request.model_copy(update={"taste": None})  # it was made for other weights
        gate = Gate(self.queue, self._blocked_words, request.blocked_words)
        left = None if request.deadline is None else request.deadline - time.time()
        try:
            async with asyncio.timeout(left):
                if isinstance(request, SatireRequest):
                    return await self._satirize(request, gate)
                return await self._joke(request, gate)
        except TimeoutError:
            raise DeadlineError("That took too long; try again in a moment.") from None

    async def _satirize(self, request: SatireRequest, gate: Gate) -> Result:
        headline = intake.find_headline(request.headline)
        if isinstance(headline, Declined):
            return headline
        cleaned = request.model_copy(update={"headline": headline})
        return await gate.screen(headline) or await self.satire.make(cleaned, gate)

    async def _joke(self, request: JokeRequest, gate: Gate) -> Result:
        cleaned = {"topic": "", "like": ""}
        for field, typed in (("topic", request.topic), ("like", request.like)):
            if not typed.strip():
                continue
            text = intake.find_text(typed)
            if isinstance(text, Declined):
                return text
            if is_about_group(text):
                return decline(Reason.PROTECTED_GROUP)
            # The classifier has little to go on in one bare word, and our own topics are clean.
            subject = asked_for(text) if field == "topic" else text
            parts, vetted = dict.fromkeys(filter(None, (text, subject))), is_shipped_topic(subject)
            verdicts = await asyncio.gather(*(gate.screen(part, vetted) for part in parts))
            if refusal := next(filter(None, verdicts), None):
                return refusal
            cleaned[field] = text
        return await self._jokes.make(request.model_copy(update=cleaned), gate)


@asynccontextmanager
async def open_engine(settings: EngineSettings) -> AsyncIterator[LocalEngine]:
    if (own := settings.models.weights) and not holds_weights(own):
        raise UsageError(
            f"models.weights is {own}, which holds no weights; train some, or unset it."
        )
    queue = InferenceQueue(Holder(settings.models), settings.models.queue_size)
    try:
        yield LocalEngine(queue, settings)
    finally:
        await queue.close()
