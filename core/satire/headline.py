"""A headline, the places in it that may be edited, and how an edit is written in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import regex
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from core.casing import Casing, casing_of, in_casing, true_case
from core.requests import Change
from core.sounds import article
from core.text import WORD

if TYPE_CHECKING:
    from tokenizers import Tokenizer

MAX_SPAN_WORDS = 3

Span = tuple[int, int]  # characters

_OPENING = regex.compile(r"(?:^|(?<!\b[A-Z]|\bv|\bvs)[.?!] )[^\p{L}\p{N}]*$")
_ARTICLE = regex.compile(r"(?<![^ '‘\"“(])(an?) (['‘\"“]?)$", regex.IGNORECASE)
_POSSESSIVE = regex.compile(r"['’]s$", regex.IGNORECASE)
# What may touch a word that is replaced; "£", "%", "#", "@" and "/" make it part of more.
_MAY_PRECEDE = regex.compile(r"(?:^|[ —–])[*_~'‘\"“(\[]*$")
_MAY_FOLLOW = regex.compile(r"[*_~'’\"”)\].,:;!?…]*(?:$|[ —–]|\p{Extended_Pictographic})")
_OPEN_QUOTE = regex.compile(r"(?:^| )['‘](?:[^'’]|\w['’]\w)*$")
_SHORT = regex.compile(r"\p{Lu}\p{L}{0,3}\. \w|\w+\. [\p{Ll}\d]")  # Mr. Smith, approx. ten
_LETTERED = regex.compile(r"\b(?:vitamin|plan|serie|class|group|type|hepatitis|grade) $", regex.I)
_TAIL = regex.compile(r"\?$|(?<=[\p{Ll}\d]{2})(?=[.!]$)|(?<=(?:[\p{L}\p{N}%]['’\"”)]?|\.\p{L}\.))$")
_UNITS = frozenset(
    {"million", "billion", "trillion", "thousand", "crore", "lakh", "bn", "per", "percent"}
)


@dataclass(frozen=True, order=True)
class Edit:
    start: int
    end: int
    new: str  # lower case but for names, whatever the headline's casing

    @property
    def words(self) -> str:
        """A tag's `new` opens with its joint: " out of spite", ", says landlord" or "? Badly"."""
        return self.new.lstrip(" ,?")


@dataclass(frozen=True)
class Headline:
    text: str
    view: str  # the same in sentence case, for the models

    @cached_property
    def casing(self) -> Casing:
        return casing_of(self.text)

    @cached_property
    def spans(self) -> list[Span]:
        """Runs of whole words whose removal cuts no name, number or quotation in two."""
        return list(self._spans())

    @cached_property
    def tails(self) -> list[Span]:
        """Where a tag may go, if anywhere: after the last word, or over a closing question mark."""
        return [tail.span()] if (tail := _TAIL.search(self.text)) else []

    def agreed(self, edit: Edit) -> Edit:
        """The edit, taking in the "a" or "an" before it if that has to change."""
        before = _ARTICLE.search(self.view, endpos=edit.start)
        if not before or before[1].lower() == article(edit.new):
            return edit
        if _LETTERED.search(self.view, endpos=before.start()) and self.text[before.start()] == "A":
            return edit  # a name, and no article
        return Edit(before.start(), edit.end, f"{article(edit.new)} {before[2]}{edit.new}")

    def written(self, edit: Edit) -> str:
        """The new words as the reader sees them."""
        closes = not WORD.search(self.text, edit.end)
        new = in_casing(edit.new, self.casing, self._opens(edit.start), closes)
        return new.replace("'", "’") if "’" in self.text else new

    def viewed(self, edit: Edit) -> str:
        """The new words as the models see them."""
        return in_casing(edit.new, Casing.SENTENCE, self._opens(edit.start), closes=False)

    def apply(self, edit: Edit) -> str:
        edit = self.agreed(edit)
        return self.text[: edit.start] + self.written(edit) + self.text[edit.end :]

    def _opens(self, start: int) -> bool:
        before = self.text[:start]
        after_colon = regex.search(r"[:-] ['‘\"“]?$|['‘\"“]$", before)
        return bool(_OPENING.search(before) or (after_colon and self.text[start:][:1].isupper()))

    def _spans(self) -> Iterator[Span]:
        words = list(WORD.finditer(self.view))
        spaced = [self.view[a.end() : b.start()] == " " for a, b in pairwise(words)]
        # bound[i]: words i - 1 and i make one name or one amount.
        bound = [False, *(
            space and self._belong_together(a[0], b[0])
            for space, a, b in zip(spaced, words, words[1:], strict=False)
        ), False]  # fmt: skip
        for first, word in enumerate(words):
            if bound[first] or not _MAY_PRECEDE.search(self.view, endpos=word.start()):
                continue
            for last in range(first, min(first + MAX_SPAN_WORDS, len(words))):
                if last > first and not spaced[last - 1]:
                    break
                if not bound[last + 1] and self._may_end_on(words[last]):
                    yield word.start(), words[last].end()

    @staticmethod
    def _belong_together(left: str, right: str) -> bool:
        if left[0].isdigit():
            return right.lower() in _UNITS
        if left.lower() == "per":
            return True
        named = left[0].isupper() and not _POSSESSIVE.search(left)
        common = left.lower() in ("the", "a", "an", "why", "how", "is", "can", "will", "what")
        return named and not common and (right[0].isupper() or right.isdigit())

    def _may_end_on(self, word: "regex.Match[str]") -> bool:
        rest = self.view[word.end() :]
        quoted = _OPEN_QUOTE.search(self.view, endpos=word.end())
        possessive = _POSSESSIVE.search(word[0]) or (rest[:1] in ("'", "’") and not quoted)
        abbreviated = rest.startswith(".") and ("." in word[0] or _SHORT.match(word[0] + rest))
        return not possessive and not abbreviated and bool(_MAY_FOLLOW.match(rest))


def headline_of(text: str, tokenizer: "Tokenizer") -> Headline:
    return Headline(text, true_case(text, tokenizer))


def word_distance(original: str, edited: str) -> int:
    return Levenshtein.distance(WORD.findall(original.lower()), WORD.findall(edited.lower()))


def changes(original: str, edited: str) -> tuple[Change, ...]:
    """What differs, word by word, without the punctuation around it."""

    def run(words: "list[regex.Match[str]]") -> str:
        return str(words[0].string[words[0].start() : words[-1].end()]) if words else ""

    old, new = (list(WORD.finditer(text)) for text in (original, edited))
    matcher = SequenceMatcher(None, [w[0] for w in old], [w[0] for w in new], autojunk=False)
    return tuple(
        Change(old=run(old[a:b]), new=run(new[c:d]))
        for verdict, a, b, c, d in matcher.get_opcodes()
        if verdict != "equal"
    )


def token_range(offsets: Sequence[Span], span: Span) -> range:
    """The tokens that overlap a span of characters, or else the nearest. A gap has none."""
    inner = range(1, len(offsets) - 1)  # without the opening and closing marks
    if span[0] == span[1]:
        after = next((i for i in inner if offsets[i][0] >= span[0]), inner.stop)
        return range(after, after)
    first = next((i for i in inner if offsets[i][1] > span[0]), inner[-1])
    last = next((i for i in reversed(inner) if offsets[i][0] < span[1]), first)
    return range(first, max(first, last) + 1)


def edit_between(original: Headline, edited: Headline) -> Edit | None:
    """The one edit, of whole words, that covers every difference but those of case."""
    old, new = (list(regex.finditer(r"[\p{L}\p{N}]+", h.view)) for h in (original, edited))
    a, b = ([word[0].lower() for word in words] for words in (old, new))
    if a == b or not a or not b:
        return None
    # An insertion or a deletion takes in a neighbour, so that neither side is empty.
    head = min(Prefix.similarity(a, b), len(a) - 1, len(b) - 1)
    tail = Postfix.similarity(a[head + 1 :], b[head + 1 :])
    written = edited.view[new[head].start() : new[-1 - tail].end()]
    return Edit(old[head].start(), old[-1 - tail].end(), written)
