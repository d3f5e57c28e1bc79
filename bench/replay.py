"""Replays Humicroedit's graded pairs as votes, and plots held-out accuracy by number of votes.

    python -m bench.replay DATA docs/taste.png

Each unequal pair of the training split is a vote up and a vote down. The shipped fitness model has
seen those, so every edit gets the same score and the taste layer alone ranks the dev split's pairs.
"""

import asyncio
import random
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure

from bench.recorded import Recorded, fresh_bot
from core.chat.values import TERMINAL, Place, Reply, SatireOrder
from core.feedback.taste import layer_bonus
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.requests import Rival, Taste
from core.settings import EngineSettings
from core.training.corpora import GradedEdit, humicroedit
from tests.doubles.crowd import Crowd

Pair = tuple[GradedEdit, GradedEdit]  # the funnier first

VOTES = (50, 100, 200, 500, 1000, 2000, 5000, 10_000)
PLACES = {
    "Whole text (terminal, Telegram)": TERMINAL,
    "Own words only (Discord)": Place("discord", 1),
}
VOTERS = 20


def graded_pairs(data: Path, split: str) -> list[Pair]:
    by_headline = defaultdict(list)
    for edit in humicroedit(data, split):
        by_headline[edit.headline].append(edit)
    groups = [sorted(edits, key=lambda edit: -edit.grade) for edits in by_headline.values()]
    random.Random(0).shuffle(groups)
    return [(a, b) for edits in groups for a, b in combinations(edits, 2) if a.grade != b.grade]


async def accuracy(backend: Recorded, taste: Taste | None, pairs: list[Pair]) -> float:
    if taste is None:
        return 0.5
    better, worse = [
        layer_bonus(
            taste,
            await backend.embed([e.new for e in side]),
            await backend.embed([e.text for e in side]),
        )
        for side in zip(*pairs, strict=True)
    ]
    return float(np.mean(np.sign(better - worse) + 1) / 2)


async def curve(
    queue: InferenceQueue, place: Place, train: list[Pair], dev: list[Pair]
) -> list[float]:
    due: dict[str, Rival] = {}
    backend = Recorded(queue, lambda request: due.get(request.headline), {}, repeats=True)
    judge = Recorded(queue, lambda _: None, {})
    replies: dict[GradedEdit, Reply] = {}
    points = []
    async with fresh_bot(backend) as parts:
        crowd = Crowd(parts.service, place)
        for number, pair in enumerate(train[: VOTES[-1] // 2], start=1):
            for edit, up in zip(pair, (True, False), strict=True):
                if edit not in replies:
                    due[edit.headline] = Rival(text=edit.text, own_words=edit.new, score=1)
                    replies[edit] = await crowd.ask(SatireOrder(headline=edit.headline))
                await crowd.vote(replies[edit], number % VOTERS, up)
            if 2 * number in VOTES:
                if 2 * number == VOTES[-1]:
                    backend.vectors.clear()  # so that the last time is that of a real run
                started, working = time.monotonic(), time.process_time()
                (outcome,) = await parts.tuner.run()
                seconds, cpu = time.monotonic() - started, time.process_time() - working
                layer = await parts.store.tastes.current(place.community)
                points.append(await accuracy(judge, layer.taste if layer else None, dev))
                click.echo(
                    f"{place.platform}, {2 * number} votes: {points[-1]:.1%}, {outcome.verdict}, "
                    f"tuned in {seconds:.1f} s ({cpu:.1f} s of CPU)"
                )
    return points


async def measure(data: Path) -> dict[str, list[float]]:
    train, dev = graded_pairs(data, "train"), graded_pairs(data, "dev")
    click.echo(f"{len(dev)} held-out pairs")
    queue = InferenceQueue(Holder(EngineSettings().models), 100_000)
    try:
        return {name: await curve(queue, place, train, dev) for name, place in PLACES.items()}
    finally:
        await queue.close()


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("plot", type=Path)
def main(data: Path, plot: Path) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, points in asyncio.run(measure(data)).items():
        axes.plot(VOTES, [100 * point for point in points], marker="o", label=name)
    axes.set(xscale="log", xlabel="votes", ylabel="held-out pairs in the right order (%)")
    axes.set_xticks(VOTES, [f"{votes:,}" for votes in VOTES])
    axes.legend()
    figure.savefig(plot, dpi=100)


if __name__ == "__main__":
    main()
