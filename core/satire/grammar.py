"""Cheap rules that rule an edit out before any model is spent on it."""

import regex

from core.casing import MINOR_WORDS
from core.satire.headline import Headline

_DETERMINERS = frozenset({"a", "an", "the", "his", "its", "their", "your", "our", "my"})
_SINGULAR = frozenset({"a", "an", "one", "each", "every", "another"})
_PLURAL = frozenset({"two", "three", "four", "five", "six", "ten", "these", "those", "many"})
_FUNCTION_WORDS = MINOR_WORDS | _DETERMINERS | frozenset({
    "with", "from", "after", "before", "about", "into", "than", "until", "while", "if", "not", "no",
    "is", "are", "was", "were", "be", "been", "has", "have", "had", "will", "s", "t",
    "it", "he", "she", "her", "you", "we", "they", "them", "this", "that", "who", "what",
})  # fmt: skip
_VERBS = {"is": False, "was": False, "has": False, "are": True, "were": True, "have": True}
_ENDING = regex.compile(r"(?<=...)(?:ing|ed|es|s|e|ies|y)$")


def _words(text: str) -> list[str]:
    words: list[str] = regex.findall(r"\p{L}+|\d+|[^\s'’\"“‘”-]", text.lower())
    return words


def stems(text: str) -> set[str]:
    """The content words, with the forms of each counted together."""
    words = {word for word in _words(text) if word.isalpha()} - _FUNCTION_WORDS
    return {_ENDING.sub("", word) for word in words}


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
        self._stems = stems(f"{headline.view[:start]} {headline.view[end:]}")
        counted = self._previous in _SINGULAR | _PLURAL or self._previous.isdigit()
        self._plural = _VERBS.get(
            self._next, _is_plural("".join(self._old[-1:])) if counted else None
        )
        self._determined = self._previous in _DETERMINERS | _SINGULAR | _PLURAL | {"s"} or (
            "".join(before[-2:-1]) in ("a", "an") and self._previous not in _FUNCTION_WORDS
        )

    def admits(self, phrase: str) -> bool:
        new = _words(phrase)
        if new[0] == self._previous or new[-1] == self._next or set(new) <= set(self._old):
            return False
        if new[0] in _DETERMINERS and self._determined:
            return False
        if self._plural not in (None, _is_plural(new[-1])):
            return False
        return self._stems.isdisjoint(stems(phrase))
