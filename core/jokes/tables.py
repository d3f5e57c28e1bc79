"""The content that puns are made from: frames, answers and topics, as docs/jokes.md lays out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

from core.errors import UsageError
from core.files import SEPARATORS, numbered_rows, read_text
from core.text import tidy

CONTENT = Path(str(resources.files("core.jokes") / "content"))
SHAPES = ("who", "why", "say", "feel", "what", "where", "how", "favourite", "verdict", "story")
KINDS = ("creature", "person", "thing", "subject", "place")
NAMED = re.compile(r"(.+?) ?\((he|she|it)\)", re.IGNORECASE)  # a character who takes no "a"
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
    return typed.lower() in _shipped_names()


@cache
def _shipped_names() -> frozenset[str]:
    return frozenset(topic.name.lower() + end for topic in shipped_topics() for end in ("", "s"))


def read_topics(path: Path) -> list[Topic]:
    """An operator's topics, typed by hand or saved from a spreadsheet."""
    lines = read_text(path).split("\n")
    separator, table = max(
        ((separator, numbered_rows(lines, separator)) for separator in SEPARATORS),
        key=lambda found: sum(c.strip().lower() in KINDS for _, row in found[1] for c in row),
    )
    columns = list(TOPIC_COLUMNS)
    topics: list[Topic] = []
    for number, typed in table:
        cells = [tidy(cell) for cell in typed]
        filled = [cell for cell in cells if cell]
        names = [cell.lower().replace("_", " ") for cell in cells]
        if not filled or filled[0].startswith(("#", "```")) or (len(filled) == 1 and not topics):
            continue  # an empty row, a comment or a title
        if {"name", "kind", "handles"} <= set(names):
            columns = names
            continue
        row = dict(zip(columns, cells, strict=False))
        if columns[-1] == "handles" and separator in ",;":  # unquoted commas have split the list
            row["handles"] = ",".join(cells[len(columns) - 1 :])
        topic = _topic(*(row.get(column, "") for column in TOPIC_COLUMNS))
        if fault := _fault(topic):
            form = "|".join(TOPIC_COLUMNS)
            raise UsageError(f"{path}, line {number}: {fault}. Write each topic as {form}.")
        topics.append(topic)
    if not topics:
        raise UsageError(f"{path} holds no topics. Write each as {'|'.join(TOPIC_COLUMNS)}.")
    return topics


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
