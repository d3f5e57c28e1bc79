"""The content that puns are made from: frames, answers and topics, as docs/jokes.md lays out."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from core.errors import UsageError
from core.files import read_text

CONTENT = Path(str(resources.files("core.jokes") / "content"))
SHAPES = ("who", "why", "say", "feel", "what", "where", "how", "favourite", "verdict")
KINDS = ("creature", "person", "thing", "subject", "place")
NAMED = re.compile(r"(.+?) ?\((he|she|it)\)", re.IGNORECASE)  # a character who takes no "a"
_SEPARATORS = "|\t;,"
TOPIC_COLUMNS = ("name", "kind", "character", "other names", "handles")


@dataclass(frozen=True)
class Answer:
    """A familiar phrase with no pun in it, and a cue that calls for it."""

    shape: str
    text: str
    cue: str


@dataclass(frozen=True)
class Frame:
    shape: str
    setup: str
    punchline: str
    kinds: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.shape}|{self.setup}|{self.punchline}"


@dataclass(frozen=True)
class Topic:
    name: str
    kind: str
    character: str  # who stands in for a subject or a place; may be empty
    other_names: tuple[str, ...]
    handles: tuple[str, ...]  # words that anyone ties to the topic, strongest first


def rows(path: Path) -> Iterator[list[str]]:
    """The cells of one of our own files."""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield line.split("|")


def shipped_answers() -> list[Answer]:
    return [
        Answer(shape, text, cue)
        for shape in SHAPES
        for text, cue in rows(CONTENT / "answers" / f"{shape}.txt")
    ]


def shipped_frames() -> list[Frame]:
    return [
        Frame(shape, setup, punchline, _listed("".join(kinds)))
        for shape, setup, punchline, *kinds in rows(CONTENT / "frames.txt")
    ]


def shipped_topics() -> list[Topic]:
    files = sorted((CONTENT / "topics").glob("*.txt"))
    return [_topic(*cells) for path in files for cells in rows(path)]


def is_shipped_topic(typed: str) -> bool:
    return typed.lower().removeprefix("about ") in _shipped_names()


@cache
def _shipped_names() -> frozenset[str]:
    return frozenset(topic.name.lower() + end for topic in shipped_topics() for end in ("", "s"))


def read_topics(path: Path) -> list[Topic]:
    """An operator's topics, typed by hand or saved from a spreadsheet."""
    lines = read_text(path).split("\n")
    tables = [_numbered_rows(lines, separator) for separator in _SEPARATORS]
    table = max(tables, key=lambda t: sum(c.lower() in KINDS for _, row in t for c in row))
    columns = list(TOPIC_COLUMNS)
    topics: list[Topic] = []
    for number, cells in table:
        filled = [cell for cell in cells if cell]
        names = [cell.lower().replace("_", " ") for cell in cells]
        if not filled or filled[0].startswith(("#", "```")) or (len(filled) == 1 and not topics):
            continue  # an empty row, a comment or a title
        if {"name", "kind", "handles"} <= set(names):
            columns = names
            continue
        row = dict(zip(columns, cells, strict=False))
        if columns[-1] == "handles":  # unquoted commas have split the list
            row["handles"] = ",".join(cells[len(columns) - 1 :])
        topic = _topic(*(row.get(column, "") for column in TOPIC_COLUMNS))
        if fault := _fault(topic):
            form = "|".join(TOPIC_COLUMNS)
            raise UsageError(f"{path}, line {number}: {fault}. Write each topic as {form}.")
        topics.append(topic)
    if not topics:
        raise UsageError(f"{path} holds no topics. Write each as {'|'.join(TOPIC_COLUMNS)}.")
    return topics


def _numbered_rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Rows by their last line's number. Quotes that do not pair up are only text."""
    ended = [line + "\n" for line in lines]
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        found = [(reader.line_num, cells) for cells in reader]
    except csv.Error:
        found = [(number, line.split(separator)) for number, line in enumerate(lines, 1)]
    return [(number, [" ".join(cell.split()) for cell in cells]) for number, cells in found]


def _fault(topic: Topic) -> str | None:
    if not re.search(r"\w", topic.name):
        return "the name is missing"
    if topic.kind not in KINDS:
        return f'the kind is "{topic.kind}", which is not one of {", ".join(KINDS)}'
    return None if topic.handles else "the fifth column, the handles, is missing"


def _topic(name: str, kind: str, character: str, other_names: str, handles: str) -> Topic:
    if not NAMED.fullmatch(character):
        character = re.sub(r"^(an?|the) ", "", character, flags=re.IGNORECASE)
    return Topic(name, kind.lower(), character, _listed(other_names), _listed(handles.lower()))


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", cell)))))
