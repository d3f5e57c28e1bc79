"""Writes one output file for each cut-down search, for `bench.judging pairs` to compare.

python -m bench.ablation HEADLINES.txt OUT
"""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

import click

from core.engine import open_engine
from core.files import read_text
from core.requests import Satire, SatireRequest
from core.satire.evolve import Plan
from core.settings import EngineSettings

FULL = Plan()
PLANS = {
    "proposer-alone": replace(FULL, generations=(1,), least_readable=0, most_offensive=1),
    "single-words": replace(FULL, longest_phrase=1),
    "one-generation": replace(FULL, generations=FULL.generations[:1]),
    "more-generations": replace(FULL, generations=FULL.generations * 2),
}


async def run(headlines: list[str], out: Path) -> None:
    async with open_engine(EngineSettings()) as engine:
        for name, plan in PLANS.items():
            engine.satire.plan = plan
            requests = [SatireRequest(headline=headline, seed=1) for headline in headlines]
            results = await asyncio.gather(*map(engine.make, requests))
            rows = (
                {"input": headline, "text": result.text if isinstance(result, Satire) else None}
                for headline, result in zip(headlines, results, strict=True)
            )
            (out / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@click.command(help=__doc__)
@click.argument("headlines", type=Path)
@click.argument("out", type=Path)
def main(headlines: Path, out: Path) -> None:
    asyncio.run(run(read_text(headlines).splitlines(), out))


if __name__ == "__main__":
    main()
