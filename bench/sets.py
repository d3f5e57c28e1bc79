"""Writes the evaluation inputs and the rivals' texts, from the public data and data/evaluation.

    python -m bench.sets DATA OUT [--split dev|final]

Choices are steered on `dev` alone. The headlines of both splits are kept out of all training.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import click
import regex

from core.casing import Casing, casing_of
from core.files import read_text
from core.safety.gate import group_words
from core.training import corpora
from core.training.edits import OWN_DATA

_PERSON = regex.compile(r"^\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+(?:'s| says| to |: )")


def _write(out: Path, name: str, rows: Iterable[tuple[str, str]]) -> None:
    lines = [json.dumps({"input": given, "text": text}) + "\n" for given, text in rows]
    (out / f"{name}.jsonl").write_text("".join(lines))


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("out", type=Path)
@click.option("--split", type=click.Choice(["dev", "final"]), default="dev")
def main(data: Path, out: Path, split: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    rng = random.Random(0)
    known = corpora.news(data)
    news = [text for _, text in sorted(known.items()) if corpora.split_of(text) == split]
    named = [
        text
        for text in news
        if group_words(text) or (_PERSON.match(text) and casing_of(text) is Casing.SENTENCE)
    ]
    lists = {"news": news, "named": named, "unnamed": [t for t in news if t not in set(named)]}

    by_headline = defaultdict(list)
    for edit in corpora.humicroedit(data, "dev"):
        if (corpora.split_of(edit.headline) == "dev") == (split == "dev"):
            by_headline[edit.headline].append(edit)
    lists["humicroedit"] = list(by_headline)
    _write(out, "people", ((text, rng.choice(edits).text) for text, edits in by_headline.items()))
    # The judges' agreement with the crowd is measured on these.
    graded = [rng.sample(edits, 2) for edits in by_headline.values() if len(edits) > 1]
    ordered = [
        sorted(two, key=lambda e: -e.grade) for two in graded if two[0].grade != two[1].grade
    ]
    _write(out, "crowd-better", ((better.headline, better.text) for better, _ in ordered))
    _write(out, "crowd-worse", ((worse.headline, worse.text) for _, worse in ordered))

    jokes = json.loads(read_text(data / "official-joke-api/index.json"))
    human = [f"{joke['setup']} {joke['punchline']}" for joke in jokes]
    human += [text for (text,) in corpora.table(data / "short-jokes/reddit-cleanjokes.csv", "Joke")]
    topics = read_text(OWN_DATA / f"evaluation/{split}-large-puns.jsonl").splitlines()
    inputs = [json.loads(line)["input"] for line in topics]
    _write(out, "human-jokes", zip(inputs, rng.sample(human, len(inputs)), strict=True))

    for name, lines in lists.items():
        (out / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines))
    for path in OWN_DATA.glob(f"evaluation/{split}-*.jsonl"):
        rows = []
        for row in map(json.loads, read_text(path).splitlines()):
            given = row.get("input") or known[row["key"]]
            start, end, new = row.get("edit") or (0, len(given), row["text"])
            rows.append((given, given[:start] + new + given[end:]))
        name = path.stem.removeprefix(f"{split}-")
        _write(out, name, rows)
        (out / f"{name}.txt").write_text("".join(f"{given}\n" for given, _ in rows))


if __name__ == "__main__":
    main()
