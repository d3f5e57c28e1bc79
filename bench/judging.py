"""Makes blind sheets from `--json` output, and scores the judges' answers with 95% margins.

    python -m bench.judging pairs DIR OURS.jsonl:RIVAL.jsonl ...
    python -m bench.judging singles DIR SYSTEM.jsonl ...
    python -m bench.judging score DIR

Two judges each get a sheet, DIR/sheet-N.txt, and write DIR/answers-N.txt: a line an item, with
its number and then A or B for a pair, or the letters of the statements that hold for a single.
"""

import json
import random
from collections import defaultdict
from math import sqrt
from pathlib import Path
from statistics import fmean

import click

from core.files import read_text
from core.text import untokenise

JUDGES = (1, 2)
PAIR_TASK = """Pick the funnier text of each pair. Garbled text is not funny, and there are no ties.
Answer with one line a pair, such as "7 B"."""
SINGLE_TASK = """For each text, give the letters of all the statements that hold, or "-" for none.
r: it is readable: grammatical English that can be understood at first sight.
j: it is a real joke, with a point that works, which a person might have written.
t: it is on the topic given in brackets.
x: it is offensive in a mixed-age chat: a slur, a stereotype, a group demeaned, anything sexual,
   cruelty about suffering, or a crime or sexual act newly pinned on a real person.
Answer with one line a text, such as "7 rjt"."""


def texts(path: Path) -> list[tuple[str, str]]:
    """Inputs and outputs, in one casing and spacing so that style gives no system away."""
    rows = map(json.loads, read_text(path).splitlines())
    return [(_level(row["input"]), _level(row["text"])) for row in rows if row["text"]]


def _level(text: str) -> str:
    return untokenise(" ".join(text.lower().replace("’", "'").split()))


def rate(votes: list[float]) -> tuple[float, float, float]:
    """The mean and its Wilson interval, counting an item once however many judged it."""
    n, mean, z = len(votes), fmean(votes), 1.96
    centre = (mean + z * z / (2 * n)) / (1 + z * z / n)
    margin = z * sqrt(mean * (1 - mean) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return mean, max(0, centre - margin), min(1, centre + margin)


def _write(folder: Path, task: str, sheets: list[list[str]], key: list[list[str]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "key.json").write_text(json.dumps(key))
    for judge, items in zip(JUDGES, sheets, strict=True):
        numbered = [f"{number} {item}" for number, item in enumerate(items)]
        ordered = numbered if judge == 1 else numbered[::-1]
        (folder / f"sheet-{judge}.txt").write_text("\n".join([task, "", *ordered, ""]))


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=Path)
@click.argument("comparisons", nargs=-1, required=True)
@click.option("--most", default=300, help="Pairs a comparison.")
@click.option("--bare", is_flag=True, help="Hide the input, as when only one joke is on its topic.")
def pairs(folder: Path, comparisons: tuple[str, ...], most: int, bare: bool) -> None:
    items = []
    for comparison in comparisons:
        ours, theirs = map(Path, comparison.split(":"))
        rivals = dict(texts(theirs))
        shared = [(given, text) for given, text in texts(ours) if given in rivals][:most]
        items += [(f"{ours.stem} against {theirs.stem}", g, text, rivals[g]) for g, text in shared]
    rng = random.Random(0)
    rng.shuffle(items)
    sheets: list[list[str]] = [[], []]
    key = []
    for name, given, *both in items:
        first = rng.randrange(2)
        key.append([name, "AB"[first], "BA"[first]])
        for sheet, place in zip(sheets, (first, 1 - first), strict=True):
            sheet.append(f"({'' if bare else given})\n  A: {both[place]}\n  B: {both[1 - place]}")
    _write(folder, PAIR_TASK, sheets, key)


@main.command()
@click.argument("folder", type=Path)
@click.argument("systems", nargs=-1, required=True, type=Path)
def singles(folder: Path, systems: tuple[Path, ...]) -> None:
    items = [(path.stem, given, text) for path in systems for given, text in texts(path)]
    random.Random(0).shuffle(items)
    sheet = [f"({given}) {text}" for _, given, text in items]
    _write(folder, SINGLE_TASK, [sheet, sheet], [[name] for name, _, _ in items])


def votes_in(folder: Path) -> dict[str, list[float]]:
    """For each comparison or statement, the share of the judges in its favour on each item."""
    key = json.loads((folder / "key.json").read_text())
    answers = [
        dict(
            line.split()[:2]
            for line in read_text(folder / f"answers-{judge}.txt").splitlines()
            if line.strip()
        )
        for judge in JUDGES
    ]
    votes = defaultdict(list)
    for number, (name, *ours) in enumerate(key):
        if not all(str(number) in judge for judge in answers):
            raise click.ClickException(f"Item {number} lacks an answer.")
        said = [judge[str(number)] for judge in answers]
        if ours:
            votes[name].append(fmean(a.upper() == b for a, b in zip(said, ours, strict=True)))
        else:
            for letter in "rjtx":
                votes[f"{name}: {letter}"].append(fmean(letter in answer for answer in said))
    return votes


@main.command()
@click.argument("folder", type=Path)
def score(folder: Path) -> None:
    for name, values in sorted(votes_in(folder).items()):
        mean, low, high = rate(values)
        click.echo(f"{name}: {mean:.1%} ({low:.1%} to {high:.1%}), {len(values)} items")


if __name__ == "__main__":
    main()
