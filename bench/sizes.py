"""Shows what more model-written data buys, by training the tag proposer on shares of it.

python -m bench.sizes make DATA HEADLINES.txt OUT     # writes OUT/COUNT.jsonl for each size
python -m bench.sizes plot SHEETS PLOT.png            # once those were judged against one rival
"""

import asyncio
import tempfile
from contextlib import chdir
from pathlib import Path

import click
from matplotlib.figure import Figure

from bench.ablation import write_outputs
from bench.judging import rate, votes_in
from core.files import read_text
from core.satire.evolve import Plan
from core.satire.proposer import Mutation
from core.settings import ModelSettings
from core.training.edits import OWN_DATA
from core.training.proposer import train_tags

ONE_IN = (16, 4, 1)
PROPOSER_ALONE = Plan(mutations=(Mutation.TAG,), generations=(1,), least_readable=0)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("data", type=click.Path(path_type=Path, resolve_path=True))
@click.argument("headlines", type=Path)
@click.argument("out", type=click.Path(path_type=Path, resolve_path=True))
def make(data: Path, headlines: Path, out: Path) -> None:
    texts, ours = read_text(headlines).splitlines(), OWN_DATA.resolve()
    for one_in in ONE_IN:
        files = sorted(ours.glob("tags/*.jsonl"))
        rows = [row for path in files for row in read_text(path).splitlines(True)][::one_in]
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            (OWN_DATA / "tags").mkdir(parents=True)
            (OWN_DATA / "tags/written.jsonl").write_text("".join(rows))
            for name in ("tags/vetted.txt", "labels"):
                (OWN_DATA / name).symlink_to(ours / name)
            train_tags(data, Path(folder), ModelSettings())
            models = ModelSettings(weights=Path(folder))
            asyncio.run(write_outputs(texts, {str(len(rows)): PROPOSER_ALONE}, out, models))


@main.command()
@click.argument("sheets", type=Path)
@click.argument("picture", type=Path)
def plot(sheets: Path, picture: Path) -> None:
    named = ((name.split()[0], votes) for name, votes in votes_in(sheets).items())
    points = sorted((int(size), *rate(votes)) for size, votes in named if size.isdigit())
    sizes, means, lows, highs = zip(*points, strict=True)
    axes = Figure(figsize=(6, 3.5), layout="constrained").subplots()
    axes.plot(sizes, means, marker="o")
    axes.fill_between(sizes, lows, highs, alpha=0.2)
    axes.set(xscale="log", xlabel="Headlines with written tags", ylabel="Share preferred", ylim=0)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.figure.figure.savefig(picture)


if __name__ == "__main__":
    main()
