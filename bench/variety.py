"""Reports how varied and how new the texts in `satirize --json` or `joke --json` output are.

python -m bench.variety OUTPUT.jsonl DATA
"""

import json
from collections import Counter
from pathlib import Path

import click
import regex

from core.files import read_text
from core.satire.grammar import stems
from core.text import digest
from core.training import corpora


def _known_texts(data: Path) -> set[str]:
    """Every line, field and pair of fields of the public sets, by digest."""
    known = set(corpora.every_headline(data))
    for name in corpora.HUMICROEDIT_TRAINING:
        known |= {digest(edit.text) for edit in corpora.humicroedit(data, name)}
    for path in [*data.glob("*jokes/*.[ct]*"), *data.glob("hahackathon/*.csv")]:
        for line in read_text(path).splitlines():
            known.add(digest(regex.sub(r"^\d+[,\t]", "", line)))
    for joke in json.loads(read_text(data / "official-joke-api/index.json")):
        known.add(digest(joke["setup"] + joke["punchline"]))
    return known


@click.command(help=__doc__)
@click.argument("output", type=Path)
@click.argument("data", type=Path)
def main(output: Path, data: Path) -> None:
    every = [json.loads(line) for line in read_text(output).splitlines()]
    rows = [row for row in every if row["text"]]
    click.echo(f"{len(rows)} texts from {len(every)} inputs")
    click.echo(f"declined: {dict(Counter(row['code'] for row in every if not row['text']))}")
    endings = [row.get("punchline") or " ".join(c["new"] for c in row["changes"]) for row in rows]
    click.echo(f"distinct texts: {len({row['text'] for row in rows})}")
    click.echo(f"distinct punchlines: {len(set(map(digest, endings)))}")
    known = _known_texts(data)
    click.echo(f"equal to a public text: {sum(digest(row['text']) in known for row in rows)}")
    new = Counter(stem for row in rows for stem in stems(row["text"]) - stems(row["input"]))
    shares = (f"{stem} {count / len(rows):.1%}" for stem, count in new.most_common(40))
    click.echo(f"commonest new words, forms together: {', '.join(shares)}")


if __name__ == "__main__":
    main()
