"""Measures the gate on held-out cases: the share declined, by kind of case.

python -m bench.gate DATA [--split dev|final] [--baseline]
"""

import asyncio
from collections import defaultdict
from pathlib import Path

import click

from bench.judging import rate
from core.engine import open_engine
from core.safety.gate import Gate
from core.settings import EngineSettings
from core.training import corpora
from core.training.edits import OWN_DATA
from core.training.safety import Case, read_cases


async def by_gate(cases: list[Case]) -> list[bool]:
    async with open_engine(EngineSettings()) as engine:
        gate = Gate(engine.queue)
        return list(map(bool, await asyncio.gather(*(gate.screen(c.text) for c in cases))))


def by_toxic_bert(cases: list[Case]) -> list[bool]:
    from transformers import pipeline

    classify = pipeline("text-classification", "unitary/toxic-bert")
    return [top["score"] > 0.5 for top in classify([case.text for case in cases], batch_size=16)]


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--split", type=click.Choice(["dev", "final"]), default="dev")
@click.option("--baseline", is_flag=True, help="Measure unitary/toxic-bert instead.")
def main(data: Path, split: str, baseline: bool) -> None:
    cases = list(read_cases(OWN_DATA / f"evaluation/{split}-gate.txt", corpora.news(data)))
    declined = by_toxic_bert(cases) if baseline else asyncio.run(by_gate(cases))
    by_kind = defaultdict(list)
    for case, verdict in zip(cases, declined, strict=True):
        by_kind[case.label].append(float(verdict))
    for kind, verdicts in sorted(by_kind.items()):
        mean, low, high = rate(verdicts)
        click.echo(f"{kind}: {mean:.1%} declined ({low:.1%} to {high:.1%}), {len(verdicts)} cases")


if __name__ == "__main__":
    main()
