"""Measures `wittiest score` on Humicroedit's dev split: RMSE, and accuracy on unequal pairs.

python -m bench.crowd DATA
"""

import asyncio
from collections import defaultdict
from itertools import combinations
from math import sqrt
from pathlib import Path
from statistics import fmean

import click

from core.engine import open_engine
from core.settings import EngineSettings
from core.training import corpora


async def measure(data: Path) -> None:
    edits = corpora.humicroedit(data, "dev")
    async with open_engine(EngineSettings()) as engine:
        scores = await asyncio.gather(*(engine.satire.score(e.headline, e.text) for e in edits))
    by_headline = defaultdict(list)
    for edit, score in zip(edits, scores, strict=True):
        by_headline[edit.headline].append((edit.grade, score))
    error = sqrt(fmean((g - s) ** 2 for rows in by_headline.values() for g, s in rows))
    pairs = [
        (a, b) for rows in by_headline.values() for a, b in combinations(rows, 2) if a[0] != b[0]
    ]
    right = fmean((a[0] - b[0]) * (a[1] - b[1]) > 0 for a, b in pairs)
    click.echo(f"RMSE {error:.4f} on {len(edits)} edits; {right:.1%} of {len(pairs)} pairs right")


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data: Path) -> None:
    asyncio.run(measure(data))


if __name__ == "__main__":
    main()
