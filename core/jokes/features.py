"""What the ranker is told about a candidate pun."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from core.jokes.grammar import commonness, forms
from core.jokes.matching import FILLER, Candidates, Matcher, gist, handles_of, words_of
from core.jokes.meanings import Vectors, hashes, unit
from core.jokes.sound_index import Join, is_vowel, sound_of
from core.jokes.tables import KINDS, SHAPES, Topic

Keys = NDArray[np.uint32]

_SLOT = re.compile(r"\{\w+\}")
AXES = 12  # of a vector, which tell abstract from concrete and the like


@dataclass(frozen=True)
class Description:
    """One row a candidate."""

    measures: Vectors
    parts: Keys  # hashes of the answer, the handle and so on, each with an effect of its own


def texts_to_embed(matcher: Matcher) -> list[str]:
    """Answers, then cues, then single words."""
    return [
        *(answer.text for answer in matcher.answers),
        *(_SLOT.sub("this", answer.cue) for answer in matcher.answers),
        *_single_words(matcher),
    ]


def joined(*keys: Keys | int) -> Keys:
    """One hash for a combination of hashes."""
    total = np.zeros(1, dtype=np.uint32)
    for key in keys:
        total = (total ^ np.asarray(key, dtype=np.uint32)) * np.uint32(2654435761)
        total ^= total >> np.uint32(15)
    return total


class Describer:
    def __init__(self, matcher: Matcher, topics: Sequence[Topic], vectors: Vectors) -> None:
        """`vectors` are those of `texts_to_embed(matcher)`."""
        answers, self._words = matcher.answers, np.array(matcher.words, dtype=object)
        self._answer_vectors, self._cue_vectors, singles = np.split(
            vectors, [len(answers), 2 * len(answers)]
        )
        rows = {word: row for row, word in enumerate(_single_words(matcher))}
        ends = np.array([[rows[word.split()[end]] for end in (0, -1)] for word in matcher.words])
        self._word_vectors = unit(singles[ends].sum(axis=1))
        facts = np.array([_word_facts(word) for word in rows], dtype=np.float32)
        self._word_facts = facts[ends].mean(axis=1)
        gists = [gist(answer.text) for answer in answers]
        uses = Counter(gists)
        self._answer_facts = np.array(
            [
                (
                    np.log(len(words := words_of(answer.text)) or 1),
                    min(4, sum(word not in FILLER for word in words)),
                    np.log(len(answer.cue)),
                    np.log(uses[key]),  # a phrase written for several classes is a familiar one
                    *(answer.shape == shape for shape in SHAPES),
                )
                for answer, key in zip(answers, gists, strict=True)
            ],
            dtype=np.float32,
        )
        self._cues = [frozenset(words_of(answer.cue)) for answer in answers]
        self._spread = Counter(handle for topic in topics for handle in topic.handles)
        self._answer_keys = hashes(f"{answer.shape}|{answer.text}" for answer in answers)
        self._gist_keys, self._word_keys = hashes(gists), hashes(matcher.words)
        self._cue_keys = hashes(answer.cue for answer in answers)

    def describe(self, found: Candidates, handle_vectors: Vectors) -> Description:
        columns = [
            *self._sound(found),
            *self._ties(found),
            *self._meaning(found, handle_vectors),
            self._word_facts[found.match["word"]],
            self._answer_facts[found.place["answer"]],
            handle_vectors[found.handle, :AXES],
            self._answer_vectors[found.place["answer"], :AXES],
            np.tile(handle_vectors[0, :AXES], (len(found), 1)),
        ]
        return Description(np.column_stack(columns).astype(np.float32), self._parts(found))

    def cue_likeness(self, found: Candidates, row: int) -> Vectors:
        """How like one candidate's cue each of the others is."""
        cues = self._cue_vectors[found.place["answer"]]
        likeness: Vectors = cues @ cues[row]
        return likeness

    def _sound(self, found: Candidates) -> list[NDArray[np.generic]]:
        match = found.match
        handles = np.array(handles_of(found.topic), dtype=object)[found.handle].tolist()
        words = self._words[match["word"]].tolist()
        return [
            *(match["join"] == join for join in Join),
            *(match[name] for name in ("onset", "vowels", "inner", "coda", "cost", "stress")),
            match["cost"] < 0.07,
            match["onset"] == match["cost"],  # a rhyme
            match["end"] - match["start"],
            (match["end"] - match["start"]) / np.maximum(self._word_facts[match["word"], 1], 1),
            process.cpdist(handles, words, scorer=fuzz.ratio) / 100,
            np.array(
                [
                    (handle == word, handle in word, handle[0] == word[0], word[-1] == "s")
                    for handle, word in zip(handles, words, strict=True)
                ]
            ).reshape(-1, 4),
            np.minimum(found.place["after"], 4),
            found.place["after"] == 0,
            found.place["start"] == 0,
        ]

    def _ties(self, found: Candidates) -> list[NDArray[np.generic]]:
        """How firmly the handle, and the rest of the joke, belong to the topic."""
        topic, answer = found.topic, found.place["answer"]
        handles = handles_of(topic)
        of_handle = [
            (
                rank == 0,
                np.log1p(rank),
                np.log1p(self._spread[handle]),
                handle in f"{topic.name} {topic.character}".lower(),
                handle.endswith("s"),
                *_word_facts(handle),
            )
            for rank, handle in enumerate(handles)
        ]
        same = found.match["join"] == Join.SENSE
        standing = np.zeros((len(self._cues), len(handles)), dtype=bool)
        standing[answer[same], found.handle[same]] = True
        tied = set[str]().union(*map(forms, handles))
        of_topic = [
            *(topic.kind == kind for kind in KINDS),
            bool(topic.character) and topic.name.lower()[:4] not in topic.character.lower(),
        ]
        return [
            np.array(of_handle)[found.handle],
            standing[answer].sum(axis=1) - standing[answer, found.handle],  # a second pun
            np.array([not tied.isdisjoint(self._cues[number]) for number in answer.tolist()]),
            np.tile(of_topic, (len(found), 1)),
        ]

    def _meaning(self, found: Candidates, handle_vectors: Vectors) -> list[NDArray[np.generic]]:
        """A word used in the topic's own sense is no pun; a cue that suits the topic helps one."""
        own = [
            handle_vectors[found.handle],
            self._word_vectors[found.match["word"]],
            self._answer_vectors[found.place["answer"]],
            self._cue_vectors[found.place["answer"]],
        ]
        topic = np.stack([handle_vectors[0], unit(handle_vectors.mean(axis=0))], axis=1)
        return [
            *(vectors @ topic for vectors in own),
            *(np.einsum("ij,ij->i", a, b) for at, a in enumerate(own) for b in own[:at]),
        ]

    def _parts(self, found: Candidates) -> Keys:
        answer, word = found.place["answer"], self._word_keys[found.match["word"]]
        handle = hashes(handles_of(found.topic))[found.handle]
        (topic,), (kind,) = hashes([found.topic.name]), hashes([found.topic.kind])
        same = (found.match["join"] == Join.SENSE).astype(np.uint32)
        phrase = self._gist_keys[answer]
        combinations: list[tuple[Keys | int, ...]] = [
            (self._answer_keys[answer],),
            (self._cue_keys[answer], kind),
            (phrase, word, same),
            (word, same),
            (handle, same),
            (handle, word),
            (handle, topic),
            (handle, word, topic),
            (handle, word, phrase),
        ]
        return np.column_stack([joined(at, *keys) for at, keys in enumerate(combinations, 1)])


def _single_words(matcher: Matcher) -> list[str]:
    return list(dict.fromkeys(" ".join(matcher.words).split()))


def _word_facts(word: str) -> tuple[float, ...]:
    phones = sound_of(word)
    return commonness(word), len(phones), sum(map(is_vowel, phones)), word in FILLER
