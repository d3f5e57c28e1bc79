"""Writes one output file for each variant of the search, for `bench.judging pairs` to compare.

python -m bench.ablation HEADLINES.txt OUT
"""

import asyncio
import json
from dataclasses import replace
from math import inf
from pathlib import Path

import click

from core.engine import open_engine
from core.files import read_text
from core.requests import Satire, SatireRequest
from core.satire.evolve import Plan
from core.satire.proposer import Mutation
from core.settings import EngineSettings, ModelSettings

FULL = Plan(enough=inf)
PLANS = {
    "two-generations": FULL,
    "proposer-alone": replace(FULL, generations=(1,), least_readable=0),
    "swaps-only": replace(FULL, mutations=(Mutation.SWAP,)),
    "tags-only": replace(FULL, mutations=(Mutation.TAG,)),
    "one-generation": replace(FULL, generations=FULL.generations[:1]),
    "four-generations": replace(FULL, generations=FULL.generations * 2),
}


async def write_outputs(
    headlines: list[str], plans: dict[str, Plan], out: Path, models: ModelSettings
) -> None:
    async with open_engine(EngineSettings(models=models)) as engine:
        for name, plan in plans.items():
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
    asyncio.run(write_outputs(read_text(headlines).splitlines(), PLANS, out, ModelSettings()))


if __name__ == "__main__":
    main()
