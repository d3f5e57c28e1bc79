"""The pun method: choose the punchline first, then find it a frame."""

import asyncio
import random
from collections import OrderedDict

import numpy as np

from core.feedback.taste import taste_bonus
from core.inference.queue import InferenceQueue
from core.jokes.catalogue import asked_for
from core.jokes.finalists import Finalist, Selection, Shortlist
from core.jokes.grammar import singular
from core.jokes.matching import Pun
from core.jokes.ranker import Grade
from core.jokes.sound_index import Join
from core.jokes.tables import Topic, shipped_frames
from core.jokes.wording import Framer, spoken
from core.jokes.workshop import Workshop
from core.refusals import decline
from core.requests import Declined, Joke, JokeRequest, Reason
from core.safety.classifier import Classify
from core.safety.gate import Gate, group_words
from core.settings import JokeSettings
from core.text import WORD

GOOD_ENOUGH = 1.4  # below this predicted grade, judges call most puns no joke
SURPRISE_TOPICS = 3  # drawn when any topic will do
TOPICS_KEPT = 256
SUGGESTIONS = 3


class Punster:
    def __init__(self, queue: InferenceQueue, settings: JokeSettings) -> None:
        self._queue, self._settings = queue, settings
        self._opening = asyncio.Lock()
        self._tools: tuple[Workshop, Framer] | None = None
        self._shortlists: OrderedDict[Topic, Shortlist] = OrderedDict()

    async def warm_up(self) -> tuple[Workshop, Framer]:
        async with self._opening:
            if self._tools is None:
                workshop, _ = await asyncio.gather(
                    Workshop.open(self._queue, self._settings.topics_file),
                    self._queue.run(Classify(), ["loads the gate while the indexes are built"]),
                )
                self._tools = workshop, Framer(shipped_frames())
        return self._tools

    async def make(self, request: JokeRequest, gate: Gate) -> Joke | Declined:
        workshop, framer = await self.warm_up()
        phrase = asked_for(request.topic)
        rng = random.Random(f"{request.seed} {phrase.lower()}")
        if not request.topic.strip():
            topics = rng.sample(workshop.catalogue.topics, SURPRISE_TOPICS)
        else:
            topic = await workshop.catalogue.find(self._queue, phrase) if phrase else None
            topics = [topic] if topic else []

        def is_clean(text: str) -> bool:
            return not (group_words(text) or gate.has_bad_word(text))

        shortlists = [await self._shortlist(workshop, topic) for topic in topics]
        selection = Selection(workshop, framer, request.seen, is_clean, rng)
        finalists = await asyncio.to_thread(selection.finalists, shortlists)
        jokes = [self._joke(finalist, phrase) for finalist in finalists]
        own_words, texts = [joke.own_words for joke in jokes], [joke.text for joke in jokes]
        bonuses = await taste_bonus(self._queue, request.taste, own_words, texts)
        order = sorted(range(len(jokes)), key=lambda at: -finalists[at].merit - bonuses[at])
        safe = await gate.choose([texts[at] for at in order])
        if safe is None:
            return await self._nothing_good(workshop, phrase, topics, gate)
        return jokes[order[safe]]

    async def _shortlist(self, workshop: Workshop, topic: Topic) -> Shortlist:
        if (shortlist := self._shortlists.pop(topic, None)) is None:
            candidates, description = await workshop.candidates(topic)
            (grades,) = await self._queue.run(Grade(), [description])
            best = np.argsort(-grades, kind="stable")[: np.count_nonzero(grades >= GOOD_ENOUGH)]
            shortlist = Shortlist(candidates.only(best), grades[best])
        self._shortlists[topic] = shortlist
        if len(self._shortlists) > TOPICS_KEPT:
            self._shortlists.popitem(last=False)
        return shortlist

    def _joke(self, finalist: Finalist, phrase: str) -> Joke:
        pun, setup, punchline = finalist.pun, finalist.setup, finalist.punchline
        return Joke(
            text=f"{setup} {punchline}",
            own_words=_without(spoken(pun), phrase),
            score=min(3.0, finalist.grade),
            method="pun",
            model_version=self._queue.holder.files.version,
            keys=finalist.keys,
            topic=phrase or pun.topic.name,
            setup=setup,
            punchline=punchline,
            explanation=(*_explanation(pun), f"Predicted grade: {finalist.grade:.2f} of 3"),
        )

    async def _nothing_good(
        self, workshop: Workshop, phrase: str, tried: list[Topic], gate: Gate
    ) -> Declined:
        near = await workshop.catalogue.nearest(self._queue, phrase) if phrase else []
        itself = workshop.catalogue.known(phrase)
        names = [
            topic.name
            for topic in near
            if topic not in (itself, *tried) and not gate.has_bad_word(topic.name)
        ][:SUGGESTIONS]
        refusal = decline(Reason.NOTHING_GOOD)
        if not names:
            return refusal
        options = " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))
        message = f"{refusal.message.rstrip('.')}; try {options}."
        return Declined(reason=refusal.reason, message=message, suggestions=tuple(names))


def _without(text: str, typed: str) -> str:
    stems = {singular(word) for word in WORD.findall(typed.lower())}
    return " ".join(word for word in text.split() if not any(s in word.lower() for s in stems))


def _explanation(pun: Pun) -> tuple[str, ...]:
    if pun.join is Join.SENSE:
        link = f'"{pun.word}" has a second sense here'
    else:
        link = f'"{pun.handle}" is heard in "{pun.word}", and spelt "{pun.spelt}"'
    return (
        f'Topic: {pun.topic.name}, by way of "{pun.handle}"',
        f"Familiar answer: {pun.answer.text}",
        f"Pun: {link}",
        *(_explanation(pun.topper) if pun.topper else ()),
    )
