"""Cheap rules that rule an edit out before any model is spent on it."""

import regex

from core.casing import MINOR_WORDS
from core.satire.headline import Headline

_DETERMINERS = frozenset({"a", "an", "the", "his", "its", "their", "your", "our", "my"})
_SINGULAR = frozenset({"a", "an", "one", "each", "every", "another"})
_PLURAL = frozenset({"two", "three", "four", "five", "six", "ten", "these", "those", "many"})
FUNCTION_WORDS = MINOR_WORDS | _DETERMINERS | {"with", "from", "is", "it", "s", "her", "you"}


def _words(text: str) -> list[str]:
    words: list[str] = regex.findall(r"\p{L}+|\d+|[^\s'’\"“‘”-]", text.lower())
    return words


def _is_plural(word: str) -> bool:
    return word in ("people", "children", "men", "women", "mice", "geese", "feet", "teeth") or (
        word.endswith("s") and not word.endswith(("ss", "us", "is", "ics", "news", "series"))
    )


class Context:
    """The words around one place of a headline."""

    def __init__(self, headline: Headline, start: int, end: int) -> None:
        before, after = _words(headline.view[:start]), _words(headline.view[end:])
        self._old = _words(headline.view[start:end])
        self._previous, self._next = "".join(before[-1:]), "".join(after[:1])
        self._stems = {
            word[:6].rstrip("s") for word in before + after if word not in FUNCTION_WORDS
        }
        counted = self._previous in _SINGULAR | _PLURAL or self._previous.isdigit()
        self._keeps_number = counted or self._next in ("is", "are", "was", "were", "has", "have")

    def admits(self, phrase: str) -> bool:
        new = _words(phrase)
        if new[0] == self._previous or new[-1] == self._next or set(new) <= set(self._old):
            return False
        if new[0] in _DETERMINERS and self._previous in _DETERMINERS | _SINGULAR | _PLURAL | {"s"}:
            return False
        if self._keeps_number and _is_plural(new[-1]) != _is_plural(self._old[-1]):
            return False
        return not any(word[:6].rstrip("s") in self._stems for word in new if word.isalpha())
