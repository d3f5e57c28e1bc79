"""Reads the public data sets, from a folder laid out as docs/models.md describes."""

import html
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from core.errors import UsageError
from core.files import named_columns, naming, read_text
from core.text import digest, untokenise

Split = Literal["train", "dev", "final"]

HUMICROEDIT_TRAINING = ("train", "train_funlines")
Row = TypeVar("Row", bound=BaseModel)


class _Sourced(BaseModel):
    headline: str
    is_sarcastic: bool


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


def json_lines(path: Path, shape: type[Row]) -> Iterator[tuple[int, Row]]:
    """Each row with its line's number."""
    for place, line in enumerate(read_text(path).split("\n"), 1):
        try:
            if line.strip():
                yield place, shape.model_validate_json(line)
        except ValidationError as error:
            problem = error.errors()[0]
            field = ".".join(map(str, problem["loc"])) or "the row"
            fault = problem["msg"].replace("line 1 ", "")
            raise UsageError(f"{path}, line {place}: {field} is wrong ({fault}).") from None


def table(path: Path, *columns: str) -> list[list[str]]:
    text = read_text(path)
    with naming(path):
        rows = named_columns(text, columns, quoted=path.suffix != ".tsv")
    if rows is None:
        raise UsageError(f"{path} needs a header row with the columns {', '.join(columns)}.")
    return [[" ".join(html.unescape(cell).split()) for cell in row] for row in rows]


def number(text: str, path: Path) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", "."))):
            return value
    raise UsageError(f'{path} has "{text}" where a number belongs.')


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
    sarcasm = json_lines(data / "sarcasm-headlines/Sarcasm_Headlines_Dataset.json.gz", _Sourced)
    onion = data / "onion-or-not/OnionOrNot.csv"
    unfun = table(data / "unfun/original_headlines_with_ratings.tsv", "title", "truth_type")
    game = read_text(data / "unfun/headlines_for_game.tsv").splitlines()
    return [
        *(
            (" ".join(html.unescape(row.headline).split()), float(row.is_sarcastic))
            for _, row in sarcasm
        ),
        *((text, number(label, onion)) for text, label in table(onion, "text", "label")),
        *((title, float(kind == "satirical")) for title, kind in unfun),
        *((line.partition("\t")[0], 1.0) for line in game),
    ]


def every_headline(data: Path) -> dict[str, str]:
    """What the digests in our own data files point to."""
    texts = [edit.headline for name in HUMICROEDIT_TRAINING for edit in humicroedit(data, name)]
    texts += [text for text, _ in reversed(by_source(data))]
    return {digest(text): text for text in texts} | news(data)


def unfunned(data: Path) -> list[tuple[str, str, float]]:
    """Satire, a player's serious rewrite of it, and how satirical the rewrite still looked."""
    ratings = defaultdict(list)
    path = data / "unfun/pairs_with_ratings.tsv"
    for satire, rewrite, rating in table(path, "original_title", "title", "rating"):
        if rating != "NULL":
            ratings[satire, rewrite].append(number(rating, path))
    return [(*pair, fmean(values)) for pair, values in ratings.items()]
