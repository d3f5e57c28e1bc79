"""Reads the public data sets, from a folder laid out as docs/models.md describes."""

import csv
import gzip
import html
import io
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from core.errors import UsageError
from core.files import read_text
from core.text import digest

Split = Literal["train", "dev", "final"]


@dataclass(frozen=True)
class GradedEdit:
    headline: str
    start: int
    end: int
    new: str
    grade: float

    @property
    def text(self) -> str:
        return self.headline[: self.start] + self.new + self.headline[self.end :]


def split_of(headline: str) -> Split:
    """Splits by the headline's own letters, so that no copy of it lands on both sides."""
    bucket = int(digest(headline), 16) % 10
    return "train" if bucket < 7 else "dev" if bucket == 7 else "final"


def content(path: Path) -> str:
    if path.suffix == ".gz" and path.exists():
        return gzip.decompress(path.read_bytes()).decode()
    return read_text(path)


def table(path: Path, *columns: str) -> list[tuple[str, ...]]:
    """The named columns. The header may follow title rows, and use any case or separator."""
    lines = content(path).split("\n")
    for number, line in enumerate(lines[:10]):
        for separator in ",\t;|":
            header = [
                name.strip().lower() for name in next(csv.reader([line], delimiter=separator))
            ]
            if {column.lower() for column in columns} <= set(header):
                places = [header.index(column.lower()) for column in columns]
                quoting = csv.QUOTE_NONE if path.suffix == ".tsv" else csv.QUOTE_MINIMAL
                body = io.StringIO("\n".join(lines[number + 1 :]))
                return [
                    tuple(" ".join(html.unescape(padded[i]).split()) for i in places)
                    for row in csv.reader(body, delimiter=separator, quoting=quoting)
                    if "".join(row).strip() and (padded := row + [""] * len(header))
                ]
    raise UsageError(f"{path} needs a header row with the columns {', '.join(columns)}.")


def number(text: str, path: Path) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise UsageError(f'{path} has "{text}" where a number belongs.') from None


def untokenise(text: str) -> str:
    """Humicroedit puts spaces around punctuation, which real headlines do not."""
    text = re.sub(r" (?=[.,:;!?%)\]]|['’](s|re|ve|ll|d|m)\b|n['’]t\b)", "", text)
    text = re.sub(r"(^| )(['\"]) (.+?) \2", r"\1\2\3\2", text)
    return re.sub(r"(?<=[$(\[‘“#]) | (?=[’”])", "", text)


def humicroedit(data: Path, name: str) -> list[GradedEdit]:
    path = data / f"humicroedit/subtask-1/{name}.csv"
    edits = []
    for marked, new, grade in table(path, "original", "edit", "meanGrade"):
        parts = re.fullmatch(r"(.*)<(.+?)/>(.*)", untokenise(marked))
        if not parts:
            raise UsageError(f'{path} has a row with no <word/> mark: "{marked}".')
        before, old, after = parts.groups()
        span = len(before), len(before + old)
        edits.append(GradedEdit(before + old + after, *span, new, number(grade, path)))
    return edits


def news(data: Path) -> dict[str, str]:
    """Real headlines by digest."""
    titles = table(data / "bbc-news/bbc_news.csv.gz", "title")
    for name in ("BBC", "NYT", "TOI"):
        titles += table(data / f"rss-headlines-2022/{name}.csv", "Title")
    return {digest(title): title for (title,) in reversed(titles)}


def by_source(data: Path) -> list[tuple[str, float]]:
    """Headlines labelled 1 if a satirical site printed them, otherwise 0."""
    sarcasm = content(data / "sarcasm-headlines/Sarcasm_Headlines_Dataset.json.gz")
    onion = table(data / "onion-or-not/OnionOrNot.csv", "text", "label")
    unfun = table(data / "unfun/original_headlines_with_ratings.tsv", "title", "truth_type")
    game = content(data / "unfun/headlines_for_game.tsv").splitlines()
    return [
        *(
            (" ".join(html.unescape(row["headline"]).split()), float(row["is_sarcastic"]))
            for row in map(json.loads, sarcasm.splitlines())
        ),
        *((text, float(label)) for text, label in onion),
        *((title, float(kind == "satirical")) for title, kind in unfun),
        *((line.partition("\t")[0], 1.0) for line in game),
    ]


def every_headline(data: Path) -> dict[str, str]:
    """What the digests in our own data files point to."""
    return {digest(text): text for text, _ in reversed(by_source(data))} | news(data)


def unfunned(data: Path) -> list[tuple[str, str, float]]:
    """Satire, a player's serious rewrite of it, and how satirical the rewrite still looked."""
    ratings = defaultdict(list)
    path = data / "unfun/pairs_with_ratings.tsv"
    for satire, rewrite, rating in table(path, "original_title", "title", "rating"):
        if rating != "NULL":
            ratings[satire, rewrite].append(number(rating, path))
    return [(*pair, fmean(values)) for pair, values in ratings.items()]
