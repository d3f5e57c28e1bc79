"""Tells how a headline is cased, and gives the models one casing whatever was typed."""

from enum import Enum, auto
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Title case leaves these alone, in one house style or another.
MINOR_WORDS = frozenset("a an and as at but by for in nor of on or the to via vs".split())  # noqa: SIM905

_LETTERS = regex.compile(r"(?<![\p{L}\p{N}]['’]?)[A-Za-z]+(?!\p{L})")


class Casing(Enum):
    SENTENCE = auto()
    TITLE = auto()  # Bank of England Raises Rates
    EVERY_WORD = auto()  # Bank Of England Raises Rates
    UPPER = auto()
    LOWER = auto()


def casing_of(text: str) -> Casing:
    if text.isupper():
        return Casing.UPPER
    if text.islower():
        return Casing.LOWER
    words = regex.findall(r"(?<=[^:.?!] ['‘\"“]?)\p{L}+", text)
    small = [word for word in words if word.islower()]
    last = regex.findall(r"(\p{L}+)[^\p{L}\p{N}]*$", text)  # none, if it ends on a number
    long_small = [word for word in small if len(word) > 4 or word in last]
    if len(words) < 2 or long_small or len(words) - len(small) < max(2, 0.55 * len(words)):
        return Casing.SENTENCE
    if any(
        word not in MINOR_WORDS | {"with", "from", "into", "over", "is", "up"} for word in small
    ):
        return Casing.SENTENCE
    capitalised_minor = any(word.istitle() and word.lower() in MINOR_WORDS for word in words)
    return Casing.EVERY_WORD if capitalised_minor and not small else Casing.TITLE


def true_case(text: str, tokenizer: "Tokenizer") -> str:
    """The text in sentence case, at the same length.

    A byte-pair vocabulary is ordered by frequency, so a word's commonest casing is the one with
    the fewest and lowest ids: "London" beats "london", and "raises" beats "Raises".
    """
    casing = casing_of(text)
    if casing is Casing.SENTENCE:
        return text

    def rarity(form: str) -> tuple[int, int]:
        ids = tokenizer.encode(f" {form}", add_special_tokens=False).ids
        return len(ids), ids[0] if len(ids) == 1 else 0

    def commonest(match: "regex.Match[str]") -> str:
        word: str = match[0]
        forms = [word.lower(), word.capitalize(), word.upper()]
        if casing not in (Casing.UPPER, Casing.LOWER):
            forms = [word.lower(), word] if word.istitle() else [word]
        form = min(forms, key=rarity)
        return form[0].upper() + form[1:] if match.start() == 0 else form

    cased: str = _LETTERS.sub(commonest, regex.sub(r"(?<=\p{L}['’])[A-Z]{1,2}\b", _lower, text))
    return cased


def _lower(match: "regex.Match[str]") -> str:
    return str(match[0].lower())


def in_casing(phrase: str, casing: Casing, opens: bool, closes: bool) -> str:
    """New words as the headline would have printed them, at its start or end or between."""
    if casing is Casing.UPPER:
        return phrase.upper()
    if casing is Casing.LOWER:
        return phrase.lower()
    words = phrase.split(" ")
    for i, word in enumerate(words):
        major = word not in MINOR_WORDS or (closes and i == len(words) - 1)
        titled = casing is Casing.EVERY_WORD or (casing is Casing.TITLE and major)
        if word.islower() and (titled or (opens and i == 0)):
            parts = word.split("-") if titled else [word]
            words[i] = "-".join(part[:1].upper() + part[1:] for part in parts)
    return " ".join(words)
