"""Whole-word matching that sees through case, accents, look-alike letters and padding."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import resources

import regex

_LOOK_ALIKES = str.maketrans("аеорсухіѕјкԁαεικορτυνıɡ", "aeopcyxisjkdaeikoptuvig")
_STAND_INS = str.maketrans("013457$@!", "oieastsai")
_TOKEN = regex.compile(r"\b\p{L}[+#]+|[\p{L}\p{N}]+|\p{Extended_Pictographic}")
_WORDLIKE = regex.compile(r"[\p{L}\p{N}$@]+(?:!+[\p{L}\p{N}$@]+)*")
_SEAMS = regex.compile(r"(?<=#\w*\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)")
_STARRED = regex.compile(r"\p{L}+(?:\*+\p{L}+)+|(?<![\w*]|\*\S.*)\p{L}{1,2}\*{2,}")
_STRETCHED = regex.compile(r"(.)\1{2,}")
_MARKS = regex.compile(r"[\p{Mn}\p{Me}\p{Cf}]")
_SPELT_OUT = regex.compile(r"(?<![\p{L}'’])\p{L}(?:[ .*_-]{1,2}\p{L}\b){2,}")


def plain(text: str) -> str:
    """Strips accents, invisible marks and decorative or look-alike alphabets, and keeps case."""
    return str(_MARKS.sub("", unicodedata.normalize("NFKD", text))).translate(_LOOK_ALIKES)


def _fold(text: str) -> str:
    return plain(plain(text).casefold())


def tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(_fold(text)))


def _undisguised(text: str) -> Iterator[str]:
    """Other readings of words written as l33t, as s p e l t, as looong or as #RunTogether."""
    yield from tokens(_SEAMS.sub(" ", text))
    folded = _fold(text)
    stretched = _STRETCHED.search(folded)
    for word in _WORDLIKE.findall(folded):
        if (stretched or not word.isalpha()) and sum(map(str.isalpha, word)) >= 2:
            word = word.translate(_STAND_INS)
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
        found = {" ".join(run) for run in _runs(text, self._longest) & self._entries}
        for starred in _STARRED.findall(_fold(text)) if "*" in text else ():
            pattern = regex.compile(starred.replace("*", "."))
            found.update(entry[0] for entry in self._entries if pattern.fullmatch(" ".join(entry)))
        return found


@cache
def shipped(name: str) -> WordList:
    text = (resources.files("core.safety") / f"lists/{name}.txt").read_text(encoding="utf-8")
    lines = (line for line in text.splitlines() if not line.startswith("#"))
    return WordList(entry for line in lines for entry in line.split(","))


@lru_cache(maxsize=256)
def listed(entries: tuple[str, ...]) -> WordList:
    return WordList(entries)
