"""Writes the usable votes as totals and as preference pairs, with no user or chat ids."""

import csv
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TextIO

from core.feedback.preferences import Opinion, opinions

Row = dict[str, Any]
Rows = Literal["all", "replies", "pairs"]

# Two replies are a pair if they are this far apart, with a lone vote counting as 1/2.
MARGIN = 0.15
COLUMNS = (
    *("row", "community", "platform", "scope", "kind", "content"),
    *("method", "model_version", "source", "input", "text", "own_words", "score"),
    *("up", "down", "another", "liking", "weight"),
    *("prompt", "chosen", "rejected", "same_input", "chosen_input", "rejected_input"),
)
# For a pair that has no input in common, by kind and whether the whole text may be used.
_PROMPTS = {
    ("satire", True): "Write a satirical headline.",
    ("satire", False): "Choose the words that turn a headline into satire.",
    ("joke", True): "Tell a joke.",
    ("joke", False): "Write the funny part of a joke.",
}
# A spreadsheet that splits at semicolons or tabs sees cells, and lines, begin inside our quotes.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@＝＋－＠])')


def export_rows(db: sqlite3.Connection, permitted: bool, rows: Rows = "all") -> Iterator[Row]:
    # In order of arrival, which unlike an order by id says nothing about which chat is which.
    communities = db.execute("SELECT id FROM communities ORDER BY rowid").fetchall()
    number = 0
    for (community,) in communities:
        if not (found := opinions(db, community, permitted)):
            continue
        number += 1
        platform = community.partition(":")[0]
        scope = "this_community" if platform == "telegram" else "any"
        shared = {"community": number, "platform": platform, "scope": scope}
        if rows != "pairs":
            yield from ({"row": "reply", **shared, **_totals(opinion)} for opinion in found)
        if rows != "replies":
            yield from ({"row": "pair", **shared, **pair} for pair in _pairs(found))


def write_jsonl(rows: Iterable[Row], file: TextIO) -> int:
    count = 0
    for row in rows:
        file.write(json.dumps(row, ensure_ascii=False) + "\n")
        count += 1
    return count


def write_csv(rows: Iterable[Row], file: TextIO) -> int:
    file.write("\ufeff")  # or Excel misreads UTF-8
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    count = 0
    for row in rows:
        writer.writerow([_inert(row.get(column)) for column in COLUMNS])
        count += 1
    return count


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return _FORMULA.sub("'", value) if isinstance(value, str) else value


def _about(opinion: Opinion) -> Row:
    return {"kind": opinion.kind, "content": "own_words" if opinion.text is None else "whole_text"}


def _totals(opinion: Opinion) -> Row:
    exact = ("method", "model_version", "source", "input", "text", "own_words")
    return {
        **_about(opinion),
        **{name: getattr(opinion, name) for name in (*exact, "up", "down", "another")},
        **{name: round(getattr(opinion, name), 4) for name in ("score", "liking", "weight")},
    }


def _pairs(found: list[Opinion]) -> Iterator[Row]:
    """Replies to the same input are paired first, and the rest within their kind. A reply is in
    one pair at most, so that no vote counts twice."""
    by_input: dict[tuple[str, str | None], list[Opinion]] = defaultdict(list)
    for opinion in found:
        if opinion.text or opinion.own_words:
            by_input[opinion.kind, opinion.input].append(opinion)
    rest: dict[tuple[str, bool], list[Opinion]] = defaultdict(list)
    for (kind, given), group in by_input.items():
        if given:
            yield from _match(group, given, same_input=True)
        rest[kind, given is not None] += group
    for key, group in rest.items():
        yield from _match(group, _PROMPTS[key], same_input=False)


def _match(group: list[Opinion], prompt: str, same_input: bool) -> Iterator[Row]:
    """Pairs the best liked with the least, and leaves the unpaired in `group`."""
    group.sort(key=_standing)
    paired = 0
    for worse, better in zip(group[: len(group) // 2], reversed(group), strict=False):
        if _standing(better) - _standing(worse) < MARGIN or better.liking <= worse.liking:
            break
        paired += 1
        chosen, rejected = better.text or better.own_words, worse.text or worse.own_words
        if chosen != rejected:
            yield {
                **_about(better),
                "weight": round(min(better.weight, worse.weight), 4),
                "prompt": prompt,
                "chosen": chosen,
                "rejected": rejected,
                "same_input": same_input,
                "chosen_input": better.input,
                "rejected_input": worse.input,
            }
    group[:] = group[paired : len(group) - paired]


def _standing(opinion: Opinion) -> float:
    """Liking, pulled toward nothing where there is little behind it."""
    return opinion.liking * opinion.weight / (opinion.weight + 1)
