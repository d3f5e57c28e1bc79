"""Plants a taste in simulated communities, and measures what tuning does for unseen headlines.

    python -m bench.taste DATA CACHE.json [--headlines 300]

For the votes, the real search runs once a headline, and its candidates are kept in CACHE.json.
Each reply is then chosen as the search would: the best finalist that the community has not seen, by
score and noise. A fifth of the votes are random. The unseen headlines go through the real engine.
"""

import asyncio
import itertools
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import resources
from math import log
from pathlib import Path

import click
from pydantic import TypeAdapter

from bench.recorded import Recorded, fresh_bot
from core.chat.values import TERMINAL, Place, SatireOrder
from core.engine import LocalEngine, open_engine
from core.requests import Rival, Satire, SatireRequest, Taste
from core.satire.evolve import Evolution, Plan
from core.satire.maker import View
from core.settings import EngineSettings
from core.text import WORD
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
donor poll pollster ballot manifesto constitution lawmaker party cabinet policy committee candidate
communist communism socialism capitalism impeachment lobbyist bureaucrat bureaucracy monarchy
"""
_CACHE = TypeAdapter(Candidates)


def having(words: set[str]) -> Kind:
    def has(text: str) -> bool:
        found = WORD.findall(text.lower().replace("'s", ""))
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


def choose(known: Candidates, request: SatireRequest) -> Rival | None:
    plan, rng = Plan(), random.Random(request.seed)
    unseen = [c for c in known.get(request.headline, ()) if c.own_words.lower() not in request.seen]
    return max(unseen, key=lambda c: c.score - plan.variety * log(rng.expovariate(1)), default=None)


async def planted(
    backend: Recorded, taught: list[str], place: Place, kind: Kind, liked: bool
) -> tuple[str, Taste | None]:
    async with fresh_bot(backend) as parts:
        crowd, other = Crowd(parts.service, place), Crowd(parts.service, replace(place, chat=99))
        judge = noisy(lambda reply: kind(reply.result.own_words) == liked, 0.2, random.Random(0))
        await crowd.teach(itertools.islice(itertools.cycle(taught), VOTES), judge)
        await other.ask(SatireOrder(headline=taught[0]))
        verdicts = {outcome.community: outcome.verdict for outcome in await parts.tuner.run()}
        assert await parts.store.tastes.current(other.place.community) is None
        layer = await parts.store.tastes.current(place.community)
        shown = await parts.store.replies.recent_keys(place)
    report = f"{sum(map(kind, shown))} in {len(shown)} voted on; {verdicts[place.community]}"
    return report, layer.taste if layer else None


async def written(engine: LocalEngine, headlines: list[str], taste: Taste | None) -> list[str]:
    taste = taste and taste.model_copy(update={"model_version": engine.version})
    requests = (SatireRequest(headline=text, seed=0, taste=taste) for text in headlines)
    results = await asyncio.gather(*map(engine.make, requests))
    return [result.own_words.lower() for result in results if isinstance(result, Satire)]


def tally(words: list[str], kind: Kind) -> str:
    return f"{sum(map(kind, words))} of {len(words)} ({len(set(words))} distinct)"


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
    news = [t for t in sorted(corpora.news(data).values()) if corpora.split_of(t) == "dev"]
    sample = random.Random(0).sample(news, count)
    taught, unseen = sample[: 2 * count // 3], sample[2 * count // 3 :]
    async with open_engine(EngineSettings()) as engine:
        if not await asyncio.to_thread(cache.exists):
            found = await search(engine, taught)
            await asyncio.to_thread(cache.write_bytes, _CACHE.dump_json(found))
        stored = _CACHE.validate_json(await asyncio.to_thread(cache.read_bytes))
        known = {headline: candidates for headline, candidates in stored.items() if candidates}
        backend = Recorded(engine.queue, partial(choose, known), {})
        plain = await written(engine, unseen, None)
        for name, kind, liked in (
            ("Food words", having(topic_words("food")), True),
            ("Animals", having(topic_words("animals")), True),
            ("No politics", having(set(POLITICS.split())), False),
        ):
            for place in PLACES:
                report, taste = await planted(backend, list(known), place, kind, liked)
                tuned = await written(engine, unseen, taste) if taste else plain
                change = f"{tally(plain, kind)} to {tally(tuned, kind)}"
                click.echo(f"{name}, {place.platform}: {report}; {change}")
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
