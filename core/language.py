"""Tells English from other languages, in texts too short for letter statistics."""

import math
import unicodedata
from functools import cache

import regex
import wordfreq

_OTHERS = "de fr es pt it nl sv da fi pl cs ro hu tr id vi fil"
_UNKNOWN = 3e-7  # a little under the rarest word of the lists
_MARGIN = 8.0  # in log odds; borrowed words lean either way
_NAME_WEIGHT = 0.4  # English headlines are full of foreign names


@cache
def _frequencies(language: str) -> dict[str, float]:
    return wordfreq.get_frequency_dict(language, "small")


def is_english(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    if regex.search(r"[^\P{L}\p{Latin}]{2}", text):  # the gate could not read even one such word
        return False
    words = regex.findall(r"\p{L}{2,}", text)
    weights = {word.casefold(): _NAME_WEIGHT if word.istitle() else 1.0 for word in words}

    def likelihood(language: str) -> float:
        known = _frequencies(language)
        return sum(w * math.log(known.get(word, _UNKNOWN)) for word, w in weights.items())

    return max(map(likelihood, _OTHERS.split())) - likelihood("en") < _MARGIN
