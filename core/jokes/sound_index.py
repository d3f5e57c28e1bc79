"""Finds the words, and parts of words, that sound like a handle.

A pronunciation is read as consonant clusters with a vowel between each two. A handle is only
compared with pieces of as many syllables, which keeps the rhythm of the phrase and turns the
comparison into a few table look-ups over all pieces at once.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from core.sounds import phone_distance, pronunciations

Phones = tuple[str, ...]

MAX_SYLLABLES = 4
MAX_CLUSTER = 4
GAP = 0.45  # a consonant added or dropped
RHYME = 0.6  # the most that a new first consonant costs: "paw and order"
# A splice in mid-word is readable only after a prefix like these, whose phones are counted here.
PREFIXES = {"un": 2, "im": 2, "in": 2, "re": 2, "dis": 3, "mis": 3, "ex": 3, "a": 1, "en": 2}
_ONSET = re.compile(
    r"((S )?[PK] [LRWY] |(S )?T [RW] |[BGF] [LRY] |(D|TH|SH) R |[MVN] Y |S [PTKMNLW] "
    r"|(?!NG)[A-Z]+ )?[A-Z]+\d"
)
_GLIDES = {"IY0": "Y", "OW0": "W", "UW0": "W"}


class Join(IntEnum):
    """How a handle meets an answer."""

    SENSE = 0  # the handle itself stands there: "under pressure"
    WORD = 1  # "a spore loser"
    START = 2  # "purr-fect"
    END = 3  # "an investi-gator"
    MIDDLE = 4  # "im-paw-sible"
    PAIR = 5  # two words as one: "lettuce in"


MATCH = np.dtype(
    [(name, np.int32) for name in ("word", "join", "start", "end", "stress")]
    + [(name, np.float32) for name in ("onset", "vowels", "inner", "coda", "cost")]
)


def is_vowel(phone: str) -> bool:
    return phone[-1] in "012"


def sound_of(phrase: str) -> Phones:
    """Empty when a word is unknown, and is not two known words run together either."""
    known = pronunciations()
    phones: Phones = ()
    for word in phrase.lower().replace("-", " ").split():
        halves = ((word[:cut], word[cut:]) for cut in range(3, len(word) - 2))
        compounds = (known[a] + known[b] for a, b in halves if a in known and b in known)
        if not (sound := known.get(word) or next(compounds, ())):
            return ()
        phones += sound
    return phones


class SoundIndex:
    def __init__(self, words: Sequence[str]) -> None:
        """A word may be two, with a space between."""
        self._ids: dict[Phones, int] = {}
        self._vowel_ids: dict[str, int] = {}
        rows: dict[int, list[list[int]]] = defaultdict(list)
        for number, word in enumerate(words):
            phones = sound_of(word)
            vowels = [at for at, phone in enumerate(phones) if is_vowel(phone)]
            for join, start, end in _pieces(word, phones, vowels):
                inside = [at for at in vowels if start <= at < end]
                if 0 < len(inside) <= MAX_SYLLABLES:
                    stress = max("021".index(phones[at][-1]) for at in inside)
                    row = [number, join, start, end, stress]
                    for left, right in pairwise([start - 1, *inside, end]):
                        row.append(self._ids.setdefault(phones[left + 1 : right], len(self._ids)))
                        if right < end:
                            ids = self._vowel_ids
                            row.append(ids.setdefault(phones[right], len(ids)))
                    rows[len(inside)].append(row)
        self._pieces = {count: np.array(table, dtype=np.int32).T for count, table in rows.items()}
        self._consonants = sorted({phone for cluster in self._ids for phone in cluster})
        self._lengths = np.array([min(len(cluster), MAX_CLUSTER) for cluster in self._ids])
        self._clusters = np.zeros((MAX_CLUSTER, len(self._ids)), dtype=np.int32)
        for cluster, number in self._ids.items():
            for at, phone in enumerate(cluster[:MAX_CLUSTER]):
                self._clusters[at, number] = self._consonants.index(phone)
        self._costs: dict[Phones | str, NDArray[np.float32]] = {}

    def matches(self, handle: Phones) -> NDArray[np.void]:
        """The closest piece of each word that has one near enough, as `MATCH` rows."""
        found = np.concatenate([self._near(variant) for variant in {handle, _glided(handle)}])
        covered = found["end"] - found["start"]
        found = found[np.lexsort((found["cost"] - 0.03 * covered, found["word"]))]
        return found[np.unique(found["word"], return_index=True)[1]]

    def _near(self, handle: Phones) -> NDArray[np.void]:
        vowels = [at for at, phone in enumerate(handle) if is_vowel(phone)]
        if (pieces := self._pieces.get(len(vowels))) is None:
            return np.zeros(0, dtype=MATCH)
        clusters = [
            self._cluster_costs(handle[left + 1 : right])[pieces[5 + 2 * place]]
            for place, (left, right) in enumerate(pairwise([-1, *vowels, len(handle)]))
        ]
        parts = {
            "onset": np.minimum(clusters[0], RHYME),
            "vowels": sum(
                self._vowel_costs(handle[at])[pieces[6 + 2 * place]]
                for place, at in enumerate(vowels)
            ),
            "inner": sum(clusters[1:-1], np.zeros_like(clusters[0])),
            "coda": clusters[-1],
        }
        cost = sum(parts.values(), np.zeros_like(clusters[0]))
        # The less of the word that is left standing, the more of it the handle has to recall.
        limit = np.where(pieces[1] == Join.WORD, 0.36, 0.16) + 0.1 * min(len(handle), 7)
        near = np.flatnonzero(cost <= limit)
        found = np.zeros(len(near), dtype=MATCH)
        for row, name in enumerate(("word", "join", "start", "end", "stress")):
            found[name] = pieces[row, near]
        for name, values in (parts | {"cost": cost}).items():
            found[name] = np.asarray(values)[near]
        return found

    def _vowel_costs(self, vowel: str) -> NDArray[np.float32]:
        if vowel not in self._costs:
            costs = [_vowel_cost(vowel, other) for other in self._vowel_ids]
            self._costs[vowel] = np.array(costs, dtype=np.float32)
        return self._costs[vowel]

    def _cluster_costs(self, cluster: Phones) -> NDArray[np.float32]:
        """The weighted edit distance from this cluster to every known one."""
        if cluster not in self._costs:
            count = len(self._lengths)
            row = [np.full(count, GAP * at, dtype=np.float32) for at in range(MAX_CLUSTER + 1)]
            for phone in cluster:
                swaps = np.array([phone_distance(phone, other) for other in self._consonants])
                above, row = row, [row[0] + GAP]
                for at in range(MAX_CLUSTER):
                    gap = np.minimum(above[at + 1], row[at]) + GAP
                    row.append(np.minimum(gap, above[at] + swaps[self._clusters[at]]))
            costs = np.array(row, dtype=np.float32)[self._lengths, np.arange(count)]
            if not cluster and ("R",) in self._ids:
                costs[self._ids["R",]] = GAP / 2  # many speakers drop it anyway: "paw-ty"
            if cluster and () in self._ids:
                costs[self._ids[()]] = GAP - 0.1  # nothing of the word is lost: "claw-ful"
            self._costs[cluster] = costs
        return self._costs[cluster]


def _vowel_cost(heard: str, meant: str) -> float:
    distance = 0.06 if {heard[:2], meant[:2]} == {"AA", "AO"} else phone_distance(heard, meant)
    if meant in ("AH0", "IH0") or heard[-1] == meant[-1] == "0":
        return 0.45 * distance  # an unstressed vowel is hardly heard
    return distance + (0.15 if heard[-1] == "0" and meant[-1] == "1" else 0.0)


def _glided(phones: Phones) -> Phones:
    """Said fast, "koala" opens as "quality" does."""
    return tuple(
        _GLIDES.get(phone, phone) if is_vowel(following) else phone
        for phone, following in zip(phones, (*phones[1:], "-"), strict=False)
    )


def _pieces(word: str, phones: Phones, vowels: list[int]) -> Iterator[tuple[Join, int, int]]:
    if not vowels:
        return
    size = len(phones)
    if " " in word:
        yield Join.PAIR, 0, size
        return
    yield Join.WORD, 0, size
    breaks = [at for at in range(vowels[0] + 1, vowels[-1] + 1) if _opens_syllable(phones[at:])]
    for end in breaks:
        yield Join.START, 0, end
    if word.endswith(("s", "ed")) and vowels[-1] < size - 1 and phones[-1] in ("S", "Z", "T", "D"):
        yield Join.START, 0, size - 1
    for start in breaks:
        whole_onset = start - 1 not in breaks or is_vowel(phones[start - 1])
        if start <= size - 3 and whole_onset:
            yield Join.END, start, size
    start = next((count for prefix, count in PREFIXES.items() if word.startswith(prefix)), 0)
    if start and len(vowels) > 2 and vowels[0] < start and phones[vowels[1]][-1] == "1":
        yield from ((Join.MIDDLE, start, end) for end in breaks if end > vowels[1])


def _opens_syllable(phones: Phones) -> bool:
    """A splice must leave something sayable: "paw-sitive", but not "fur-ndraiser"."""
    return bool(_ONSET.match(" ".join(phones)))
