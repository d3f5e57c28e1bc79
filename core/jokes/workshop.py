"""Loads the content and its indexes, and describes a topic's candidates. Training uses it too."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.jokes.catalogue import Catalogue
from core.jokes.features import Describer, Description, texts_to_embed
from core.jokes.matching import Candidates, Matcher, handles_of
from core.jokes.meanings import Meanings, load_meanings
from core.jokes.tables import Topic, read_topics, shipped_answers, shipped_topics


@dataclass(frozen=True)
class _OpenMeanings:
    def tokens(self, item: None) -> int:
        return 1

    def run(self, holder: Holder, items: list[None]) -> list[Meanings]:
        return [holder.model(load_meanings) for _ in items]


@dataclass(frozen=True)
class Workshop:
    queue: InferenceQueue
    catalogue: Catalogue
    matcher: Matcher
    meanings: Meanings
    describer: Describer

    @classmethod
    async def open(cls, queue: InferenceQueue, topics_file: Path | None = None) -> Self:
        (meanings,) = await queue.run(_OpenMeanings(), [None])  # ahead of any slower load
        own = await asyncio.to_thread(read_topics, topics_file) if topics_file else []
        topics = await asyncio.to_thread(shipped_topics) + own
        matcher = await asyncio.to_thread(lambda: Matcher(shipped_answers()))
        vectors = await meanings.of(queue, texts_to_embed(matcher))
        names = await meanings.of(queue, [topic.name.lower() for topic in topics])
        describer = await asyncio.to_thread(Describer, matcher, topics, vectors)
        return cls(queue, Catalogue(topics, names, meanings), matcher, meanings, describer)

    async def candidates(self, topic: Topic) -> tuple[Candidates, Description]:
        vectors = await self.meanings.of(self.queue, handles_of(topic))

        def describe() -> tuple[Candidates, Description]:
            found = self.matcher.candidates(topic)
            return found, self.describer.describe(found, vectors)

        return await asyncio.to_thread(describe)
