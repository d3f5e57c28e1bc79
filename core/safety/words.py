"""Whole-word matching that sees through case, accents, look-alike letters and padding."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import resources

import regex

_LOOK_ALIKES = str.maketrans("аеорсухіѕјкԁαεικορτυνıɡ", "aeopcyxisjkdaeikoptuvig")
_STAND_INS = str.maketrans("013457$@!", "oieastsai")
_TOKEN = regex.compile(r"[\p{L}\p{N}]+|\p{Extended_Pictographic}")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}$@]+(?:[!*]+[\p{L}\p{N}$@]+)*")
_STRETCHED = regex.compile(r"(.)\1{2,}")
_MARKS = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}]")
_SPELT_OUT = regex.compile(r"(?<![\p{L}'’])\p{L}(?:[ .*_-]{1,2}\p{L}\b){2,}")


def plain(text: str) -> str:
    """Strips accents, invisible marks and decorative alphabets, and keeps case."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", text))


def _fold(text: str) -> str:
    return plain(text).casefold().translate(_LOOK_ALIKES)


def tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(_fold(text)))


def _undisguised(text: str) -> Iterator[str]:
    """Other readings of words written as l33t, as s t r e t c h e d or as looong."""
    folded = _fold(text)
    stretched = _STRETCHED.search(folded)
    for word in _WORDLIKE.findall(folded):
        if (stretched or not word.isalpha()) and sum(map(str.isalpha, word)) >= 2:
            word = word.translate(_STAND_INS)
            yield from (word.replace("*", vowel) for vowel in "aeiou")
            yield from (_STRETCHED.sub(kept, word) for kept in (r"\1", r"\1\1"))
    for spelt in _SPELT_OUT.findall(folded):
        word = "".join(_TOKEN.findall(spelt))
        yield from (word, word[1:])  # the first letter may be "a" or "I"


@lru_cache(maxsize=64)  # each text meets several lists in a row
def _runs(text: str, longest: int) -> set[tuple[str, ...]]:
    words = tokens(text)
    runs = {words[i : i + n] for n in range(1, longest + 1) for i in range(len(words))}
    return runs | {(word,) for word in _undisguised(text)}


class WordList:
    def __init__(self, entries: Iterable[str]) -> None:
        self._entries = {found for entry in entries if (found := tokens(entry))}
        self._longest = max([3, *map(len, self._entries)])

    def find(self, text: str) -> set[str]:
        """The entries that stand in the text as whole words."""
        return {" ".join(run) for run in _runs(text, self._longest) & self._entries}


@cache
def shipped(name: str) -> WordList:
    text = (resources.files("core.safety") / f"lists/{name}.txt").read_text(encoding="utf-8")
    lines = (line for line in text.splitlines() if not line.startswith("#"))
    return WordList(entry for line in lines for entry in line.split(","))


@lru_cache(maxsize=256)
def listed(entries: tuple[str, ...]) -> WordList:
    return WordList(entries)
