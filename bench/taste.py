"""Plants a taste in simulated communities, and measures what tuning does for unseen headlines.

    python -m bench.taste DATA CACHE.json [--headlines 300]

The real search runs once for each headline, and its readable candidates are kept in CACHE.json.
Each reply is then chosen as the search would: the best of the finalists that the community has not
seen, by score, taste and noise. A fifth of the votes are random.
"""

import asyncio
import itertools
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import resources
from math import log
from pathlib import Path

import click
import numpy as np
from pydantic import TypeAdapter

from bench.recorded import Recorded, fresh_bot
from core.chat.values import TERMINAL, Place, SatireOrder
from core.engine import LocalEngine, open_engine
from core.feedback.taste import layer_bonus
from core.requests import Rival, SatireRequest
from core.satire.evolve import Evolution, Plan
from core.satire.maker import View
from core.settings import EngineSettings
from core.training import corpora
from tests.doubles.crowd import Crowd, noisy

Candidates = dict[str, list[Rival]]
Kind = Callable[[str], bool]

VOTES = 500
RANDOM_RUNS = 20
PLACES = (TERMINAL, Place("discord", 1), Place("telegram", -1))
POLITICS = """
president presidency congress senate senator politician politics political election vote voter
voting government democracy democrat republican liberal conservative tory labour parliament mp
minister mayor governor campaign brexit trump obama biden putin clinton boris tax dictator
communist communism socialism capitalism impeachment lobbyist bureaucrat bureaucracy monarchy
"""
_CACHE = TypeAdapter(Candidates)


def having(words: set[str]) -> Kind:
    def has(text: str) -> bool:
        found = text.lower().replace("'s", "").split()
        return any(
            {word, word.removesuffix("s"), word.removesuffix("es")} & words for word in found
        )

    return has


def topic_words(name: str) -> set[str]:
    """The jokes' topics and their other names, so that the judge owes nothing to the encoder."""
    lines = (resources.files("core.jokes") / f"content/topics/{name}.txt").read_text().splitlines()
    rows = [line.split("|") for line in lines if line.count("|") >= 3]
    return {word for row in rows for word in (row[0], *row[3].split(",")) if word}


async def search(engine: LocalEngine, headlines: list[str]) -> Candidates:
    async def candidates(text: str) -> list[Rival]:
        (headline,) = await engine.queue.run(View(), [text])
        plan = replace(Plan(), finalists=10**6)
        outcome = await Evolution(
            engine.queue, headline, plan, random.Random(0), lambda _: True
        ).run(None)
        found = sorted(outcome.ranked, key=lambda candidate: -candidate.score)
        return [Rival(text=c.text, own_words=c.own_words, score=c.score) for c in found]

    return {text: await candidates(text) for text in headlines}


def choose(backend: Recorded, known: Candidates, request: SatireRequest) -> Rival | None:
    plan, rng = Plan(), random.Random(request.seed)
    unseen = [c for c in known.get(request.headline, ()) if c.own_words.lower() not in request.seen]
    if not (finalists := unseen[: plan.finalists]):
        return None
    merit = np.array([c.score - plan.variety * log(rng.expovariate(1)) for c in finalists])
    if request.taste:
        own = np.array([backend.vectors[c.own_words] for c in finalists])
        whole = (
            np.array([backend.vectors[c.text] for c in finalists])
            if request.taste.whole_text
            else own
        )
        merit += layer_bonus(request.taste, own, whole)
    return finalists[int(merit.argmax())]


async def planted(
    backend: Recorded, known: Candidates, place: Place, kind: Kind, liked: bool
) -> str:
    headlines = list(known)
    taught, unseen = headlines[: 2 * len(known) // 3], headlines[2 * len(known) // 3 :]
    async with fresh_bot(backend) as parts:
        crowd, other = Crowd(parts.service, place), Crowd(parts.service, replace(place, chat=99))
        judge = noisy(lambda reply: kind(reply.result.own_words) == liked, 0.2, random.Random(0))
        await crowd.teach(itertools.islice(itertools.cycle(taught), VOTES), judge)
        await other.ask(SatireOrder(headline=taught[0]))
        verdicts = {outcome.community: outcome.verdict for outcome in await parts.tuner.run()}
        assert await parts.store.tastes.current(other.place.community) is None
        layer = await parts.store.tastes.current(place.community)
        shown = await parts.store.replies.recent_keys(place)
    taste = layer.taste if layer else None
    if taste and taste.whole_text:
        await backend.embed([c.text for headline in unseen for c in known[headline]])
    figures = []
    for trying in (None, taste):
        words: list[str] = []
        for seed, headline in enumerate(unseen):
            request = SatireRequest(
                headline=headline, seed=seed, taste=trying, seen=shown.union(words)
            )
            if chosen := choose(backend, known, request):
                words.append(chosen.own_words.lower())
        commonest = Counter(word for text in words for word in text.split()).most_common(1)[0][1]
        figures.append(
            f"{sum(map(kind, words))} of {len(words)} (commonest word {commonest} times)"
        )
    change = " to ".join(figures)
    return (
        f"{sum(map(kind, shown))} in {len(shown)} voted on; {verdicts[place.community]}; {change}"
    )


async def rejections(backend: Recorded, known: Candidates) -> int:
    rng = random.Random(0)
    async with fresh_bot(backend) as parts:
        for run in range(RANDOM_RUNS):
            crowd = Crowd(parts.service, replace(PLACES[run % len(PLACES)], chat=run))
            await crowd.teach(
                itertools.islice(itertools.cycle(known), VOTES), lambda _: rng.random() < 0.5
            )
        return sum(outcome.verdict != "switched" for outcome in await parts.tuner.run())


async def measure(data: Path, cache: Path, count: int) -> None:
    async with open_engine(EngineSettings()) as engine:
        if not await asyncio.to_thread(cache.exists):
            news = [
                text
                for text in sorted(corpora.news(data).values())
                if corpora.split_of(text) == "dev"
            ]
            found = await search(engine, random.Random(0).sample(news, count))
            await asyncio.to_thread(cache.write_bytes, _CACHE.dump_json(found))
        stored = _CACHE.validate_json(await asyncio.to_thread(cache.read_bytes))
        known = {headline: candidates for headline, candidates in stored.items() if candidates}
        backend = Recorded(engine.queue, lambda _: None, {})
        backend.choose = partial(choose, backend, known)
        await backend.embed([c.own_words for candidates in known.values() for c in candidates])
        for name, kind, liked in (
            ("Food words", having(topic_words("food")), True),
            ("Animals", having(topic_words("animals")), True),
            ("No politics", having(set(POLITICS.split())), False),
        ):
            for place in PLACES:
                click.echo(
                    f"{name}, {place.platform}: {await planted(backend, known, place, kind, liked)}"
                )
        click.echo(
            f"Random votes: rejected in {await rejections(backend, known)} of {RANDOM_RUNS} runs"
        )


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("cache", type=Path)
@click.option("--headlines", default=300, help="A third of them are kept unseen.")
def main(data: Path, cache: Path, headlines: int) -> None:
    asyncio.run(measure(data, cache, headlines))


if __name__ == "__main__":
    main()
