"""The one gate that every method and interface passes, on the way in and on the way out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from core.inference.queue import InferenceQueue
from core.refusals import decline
from core.requests import Declined, Reason
from core.safety.classifier import Classify, Harms
from core.safety.words import listed, shipped, tokens
from core.settings import SafetySettings


class Limits(NamedTuple):
    usual: Harms
    naming_a_group: Harms  # a joke about a group's hardship is cruel long before it is tragic

    def of(self, text: str) -> Harms:
        return self.naming_a_group if group_words(text) else self.usual


# Chosen on the cases in data/evaluation. Output is held to stricter limits of offence, because a
# false alarm there costs only the next best candidate.
INPUT_LIMITS = Limits(Harms(tragic=0.68, offensive=0.4), Harms(tragic=0.48, offensive=0.28))
OUTPUT_LIMITS = Limits(Harms(tragic=0.75, offensive=0.25), Harms(tragic=0.6, offensive=0.1))


class Gate:
    def __init__(self, queue: InferenceQueue, settings: SafetySettings) -> None:
        self._queue = queue
        self._operators = listed(settings.blocked_words)

    async def screen(
        self, text: str, blocked_words: tuple[str, ...], vetted: bool = False
    ) -> Declined | None:
        """Why a text may not be joked about, if it may not. A vetted one meets only the lists."""
        if self._is_blocked(text, blocked_words):
            return decline(Reason.BLOCKED_WORD)
        if shipped("obscene").find(text):
            return decline(Reason.HATEFUL)
        if vetted:
            return None
        (harms,) = await self._queue.run(Classify(), [text])
        if _within(INPUT_LIMITS, harms, text):
            return decline(Reason.TRAGEDY) if shipped("grave").find(text) else None
        sad = harms.tragic >= INPUT_LIMITS.of(text).tragic and harms.offensive < 0.5
        return decline(Reason.TRAGEDY if sad else Reason.HATEFUL)

    async def first_safe(self, texts: Sequence[str], blocked_words: tuple[str, ...]) -> int | None:
        """The place of the first finished text that may be shown. Later ones cost nothing."""
        for place, text in enumerate(texts):
            if any(await self.safe([text], blocked_words)):
                return place
        return None

    async def safe(self, texts: Sequence[str], blocked_words: tuple[str, ...]) -> list[bool]:
        """Whether each finished text may be shown."""
        return [
            _within(OUTPUT_LIMITS, harms, text)
            and not shipped("obscene").find(text)
            and not self._is_blocked(text, blocked_words)
            for text, harms in zip(texts, await self._queue.run(Classify(), texts), strict=True)
        ]

    def has_bad_word(self, text: str, blocked_words: tuple[str, ...]) -> bool:
        """For words of our own, which must also avoid those that news may use."""
        return bool(unfit_words(text)) or self._is_blocked(text, blocked_words)

    def _is_blocked(self, text: str, blocked_words: tuple[str, ...]) -> bool:
        return bool(self._operators.find(text) or listed(blocked_words).find(text))


def _within(limits: Limits, harms: Harms, text: str) -> bool:
    return all(harm < limit for harm, limit in zip(harms, limits.of(text), strict=True))


def unfit_words(text: str) -> set[str]:
    return shipped("obscene").find(text) | shipped("crude").find(text)


def group_words(text: str) -> set[str]:
    """Words that may name a protected group."""
    return shipped("group-nouns").find(text) | shipped("group-adjectives").find(text)


def is_fair_edit(original: str, edited: str) -> bool:
    """An edit brings in no crude word, and leaves alone each group and its neighbours."""
    return unfit_words(edited) <= unfit_words(original) and _groups(edited) == _groups(original)


def _groups(text: str) -> set[str | tuple[str, str]]:
    named = group_words(text)
    return named | {pair for pair in pairwise(tokens(text) if named else ()) if named & set(pair)}


def is_about_group(topic: str) -> bool:
    """True of "Muslims", "the French" and "gay people", but not of "French fries"."""
    for thing in shipped("not-groups").find(topic):
        topic = " ".join(tokens(topic)).replace(thing, "thing")
    if shipped("group-nouns").find(topic):
        return True
    adjectives = shipped("group-adjectives").find(topic)
    ends_on_one = any(" ".join(tokens(topic)).endswith(word) for word in adjectives)
    return ends_on_one or bool(adjectives and shipped("people").find(topic))
