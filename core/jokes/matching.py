"""Crosses a topic's handles with every answer, by sound and by a second sense."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from core.jokes.grammar import forms
from core.jokes.sound_index import MATCH, Join, SoundIndex, sound_of
from core.jokes.spelling import blend
from core.jokes.tables import Answer, Topic
from core.sounds import article
from core.text import digest

WORD = re.compile(r"[A-Za-z]+(?:'[a-z]+)?")
# Frames rewrite the pronouns, and the rest are too slight to carry a pun.
_SLIGHT = frozenset(("a", "an", "the", "it", "its", "itself", "it's", "was", "is", "of", "and"))
FILLER = _SLIGHT | frozenset(
    WORD.findall(
        "i i'm i've i'll me my myself you you're your we we're our they that that's this had has "
        "have got get be been are were felt feel so too very really just to in on at for with by"
    )
)

PLACE = np.dtype([(name, np.int32) for name in ("word", "answer", "start", "end", "after")])


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def gist(answer: str) -> str:
    """One key for "was under pressure" and "I'm under pressure!"."""
    return digest(" ".join(word for word in words_of(answer) if word not in FILLER) or answer)


def handles_of(topic: Topic) -> tuple[str, ...]:
    """The topic's own name is its first handle."""
    return tuple(dict.fromkeys((topic.name.lower(), *topic.handles)))


@dataclass(frozen=True)
class Candidates:
    """Every way in which one topic meets the answers. The arrays have one row a candidate."""

    topic: Topic
    handle: NDArray[np.intp]  # into `handles_of(topic)`
    match: NDArray[np.void]  # MATCH
    place: NDArray[np.void]  # PLACE

    def __len__(self) -> int:
        return len(self.handle)

    def only(self, chosen: NDArray[np.intp]) -> "Candidates":
        return Candidates(self.topic, self.handle[chosen], self.match[chosen], self.place[chosen])


@dataclass(frozen=True)
class Pun:
    topic: Topic
    answer: Answer
    handle: str
    word: str  # what the handle stands for in the answer
    join: Join
    spelt: str  # what is written in that word's place
    text: str  # the answer with the pun in it
    topper: "Pun | None" = None  # a second pun that answers the same cue


class Matcher:
    def __init__(self, answers: Sequence[Answer]) -> None:
        self.answers = answers
        found: dict[str, list[tuple[int, ...]]] = defaultdict(list)
        for number, answer in enumerate(answers):
            tokens = list(WORD.finditer(answer.text))
            for at, token in enumerate(tokens, 1):
                if (word := token[0].lower()) not in _SLIGHT:
                    found[word].append((number, *token.span(), len(tokens) - at))
            for at, (left, right) in enumerate(pairwise(tokens), 2):
                pair = answer.text[left.start() : right.end()].lower()
                if right.start() == left.end() + 1 and not re.search(r"\bit|^(an?|was) ", pair):
                    span = left.start(), right.end()
                    found[pair.replace("-", " ")].append((number, *span, len(tokens) - at))
        self.words = list(found)
        self._numbers = {word: number for number, word in enumerate(self.words)}
        self._places = np.array(
            [(number, *place) for number, word in enumerate(found) for place in found[word]], PLACE
        )
        self._firsts = np.cumsum([0, *map(len, found.values())])
        self._sounds = SoundIndex(self.words)

    def candidates(self, topic: Topic) -> Candidates:
        handles = handles_of(topic)
        matches = []
        for handle in handles:
            numbers = sorted(self._numbers[form] for form in forms(handle) if form in self._numbers)
            same = np.zeros(len(numbers), dtype=MATCH)
            same["word"] = numbers
            alike = self._sounds.matches(sound_of(handle))
            matches.append(np.concatenate([same, alike[~np.isin(alike["word"], numbers)]]))
        match = np.concatenate(matches)
        owners = np.repeat(np.arange(len(handles)), [len(rows) for rows in matches])
        firsts = self._firsts[match["word"]]
        counts = self._firsts[match["word"] + 1] - firsts
        places = np.arange(counts.sum()) + np.repeat(firsts - counts.cumsum() + counts, counts)
        return Candidates(topic, owners.repeat(counts), match.repeat(counts), self._places[places])

    def pun(self, candidates: Candidates, row: int) -> Pun | None:
        """One candidate spelt out, unless no spelling of it would read."""
        match, place = candidates.match[row], candidates.place[row]
        handle = handles_of(candidates.topic)[candidates.handle[row]]
        answer, word = self.answers[place["answer"]], self.words[match["word"]]
        join = Join(int(match["join"]))
        before, old, after = (
            answer.text[: place["start"]],
            answer.text[place["start"] : place["end"]],
            answer.text[place["end"] :],
        )
        spelt = old if join is Join.SENSE else blend(handle, word, join, *match.item()[2:4])
        if not spelt:
            return None
        if old[0].isupper() and not (before and word.partition("'")[0] == "i"):
            spelt = spelt[0].upper() + spelt[1:]
        if indefinite := re.search(r"\b([Aa])n? $", before):
            before = f"{before[: indefinite.start()]}{indefinite[1]}{article(spelt)[1:]} "
        return Pun(candidates.topic, answer, handle, word, join, spelt, before + spelt + after)
