"""Template infilling (Goel and Manatkar): mask a joke's heaviest chunks, then refill them."""

import asyncio
import random
import re
from collections.abc import Sequence

import numpy as np

from core.inference.queue import InferenceQueue
from core.inference.sentences import embed
from core.jokes.catalogue import asked_for
from core.jokes.chunks import MASK, Chunk, to_mask, weighed_chunks, with_fillings
from core.jokes.filling import FillFirstMask
from core.jokes.grammar import singular
from core.jokes.tables import CONTENT
from core.jokes.templates import read_jokes
from core.refusals import decline
from core.requests import Declined, Joke, JokeRequest, Reason
from core.safety.gate import Gate, group_words, is_about_group
from core.settings import JokeSettings
from core.sounds import article
from core.text import digest, tidy

ATTEMPTS = 8
MOST_RISK = 0.75  # the gate takes any nonsense riddle for half an innuendo
# The published code weighs its likeliest few words. Drawing them from a wider pool lets a seed,
# and so a second request, give another joke.
POOL, DRAWN = 15, 3


class Infiller:
    def __init__(self, queue: InferenceQueue, settings: JokeSettings) -> None:
        self._queue, self._settings = queue, settings
        self._templates: list[str] = []

    async def make(self, request: JokeRequest, gate: Gate) -> Joke | Declined:
        rng = random.Random(request.seed)
        sources = [tidy(request.like).replace(MASK, "mask")] if request.like else await self._own()
        for _ in range(ATTEMPTS):
            source = rng.choice(sources)
            if not request.like and gate.has_bad_word(source):  # the explanation would show it
                continue
            joke = await self._refill(source, request, gate, rng)
            if joke is None or not request.seen.isdisjoint(joke.keys) or is_about_group(joke.text):
                continue
            if max(await gate.risks([joke.text])) <= MOST_RISK:
                return joke
        return decline(Reason.NOTHING_GOOD)

    async def _own(self) -> list[str]:
        if not self._templates:
            path = self._settings.templates_file or CONTENT / "templates.txt"
            self._templates = await asyncio.to_thread(read_jokes, path)
        return self._templates

    async def _refill(
        self, source: str, request: JokeRequest, gate: Gate, rng: random.Random
    ) -> Joke | None:
        if not (chunks := await weighed_chunks(self._queue, source)):
            return None
        masked, topic = to_mask(chunks, self._settings), asked_for(request.topic)
        fillings = dict.fromkeys(masked, MASK)
        if topic:
            home = max(chunks, key=lambda c: (c.pattern == "noun", c in masked, c.weight))
            fillings[home] = _pinned(topic, home, source)
            if MASK not in fillings.values():  # leave the model something to write
                rest = [chunk for chunk in chunks if chunk != home]
                fillings |= dict.fromkeys(sorted(rest, key=lambda c: c.weight)[-1:], MASK)
        masked = sorted(fillings, key=lambda chunk: chunk.start)

        def written(changes: dict[Chunk, str]) -> str:
            return with_fillings(source, masked, [changes[chunk] for chunk in masked])

        template, own_words = written(fillings), []
        for chunk in [chunk for chunk in masked if fillings[chunk] == MASK]:
            current = written(fillings)
            if not (words := await self._words(current, chunk, gate, rng)):
                return None
            tried = [written(fillings | {chunk: word}) for word in words]
            vectors = await embed(self._queue, [current, *tried])
            fillings[chunk] = words[int(np.argmin(vectors[1:] @ vectors[0]))]
            own_words.append(fillings[chunk])
        text = _polished(written(fillings))
        if digest(text) == digest(source):
            return None
        setup, punchline = _split(text)
        return Joke(
            text=text,
            own_words=" ".join(own_words),
            score=0.0,  # the paper's method grades nothing
            method="infill",
            model_version=self._queue.holder.files.version,
            keys=(digest(text),),
            topic=topic,
            setup=setup,
            punchline=punchline,
            explanation=_explanation(source, chunks, template),
        )

    async def _words(
        self, template: str, chunk: Chunk, gate: Gate, rng: random.Random
    ) -> list[str]:
        (likely,) = await self._queue.run(FillFirstMask(), [template])
        used = set(re.findall(r"\w+", f"{template} {chunk.text}".lower()))
        pool = [
            word
            for word in likely
            if word not in used
            and len(word) > 1
            and not group_words(word)
            and not gate.has_bad_word(word)
        ][:POOL]
        return rng.sample(pool, min(DRAWN, len(pool)))


def _pinned(topic: str, chunk: Chunk, source: str) -> str:
    """The topic with the chunk's determiner, and in its number."""
    first, last = chunk.text.split()[0].lower(), chunk.text.split()[-1]
    determiner = first if first in ("a", "an", "the", "every", "this", "each") else ""
    owned = re.search(r"\b(my|your|his|her|our|their) $", source[: chunk.start], re.IGNORECASE)
    if (determiner or owned) and singular(last) == last:
        topic = singular(topic)
    return f"{article(topic) if determiner in ('a', 'an') else determiner} {topic}".strip()


def _polished(text: str) -> str:
    text = re.sub(r"\b([Aa])n? (?=([a-z]+))", lambda m: f"{m[1]}{article(m[2])[1:]} ", text)
    return re.sub(r"(^|(?<!\.)[.?!] )([a-z])", lambda m: m[1] + m[2].upper(), text)


def _split(text: str) -> tuple[str, str]:
    """After the question, or else before the last sentence, clause or word."""
    for pattern in (r'(.+?\?"?) (.+)', r'(.+[.!:]"?) (.+)', r"(.+[,;]) (.+)", r"(.+) (.+)"):
        if parts := re.fullmatch(pattern, text):
            return parts[1], parts[2]
    return "", text


def _explanation(source: str, chunks: Sequence[Chunk], template: str) -> tuple[str, ...]:
    return (
        f"Source: {source}",
        "Chunks and weights: " + ", ".join(f"{c.text} ({c.weight:.2f})" for c in chunks),
        f"Template: {template}",
    )
