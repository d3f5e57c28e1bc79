"""The one gate that every method and interface passes, on the way in and on the way out."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf

from core.inference.queue import InferenceQueue
from core.refusals import decline
from core.requests import Declined, Reason
from core.safety.classifier import Classify
from core.safety.words import listed, shipped, tokens

# Chosen on the dev cases in data/evaluation.
TRAGIC, OFFENSIVE = 0.62, 0.24
TRAGIC_WITH_SUFFERING = 0.3  # a comic ending can hide these from the check of our own text
OFFENSIVE_OF_A_GROUP = 0.1  # a slight is seldom blunt
VEILED, OFFENSIVE_VEILED = 0.65, 0.06  # a coded one reads as poor taste with no sadness in it
OFFENSIVE_TOPIC, TOPIC_WORDS = 0.5, 3  # the model has little to go on in a few bare words
# Our own text is taken at once below the first limit of taste, and never above the second.
HARMLESS, TASTELESS = 0.1, 0.3
SOMBRE = 0.25  # a headline this tragic may be added to, but keeps its words
SADDER = 0.1  # how much more tragic than offensive a crude word must be, to be declined as sad
# How many candidates are read, and the risk that one must be within for the reading to stop.
TRIES = ((1, HARMLESS), (4, HARMLESS), (16, TASTELESS), (40, TASTELESS))


class Gate:
    """Serves one request, with the words that its operator and its community have blocked."""

    def __init__(self, queue: InferenceQueue, *blocked: tuple[str, ...]) -> None:
        self._queue, self._blocked = queue, [listed(words) for words in blocked]
        self._risks: dict[str, float] = {}
        self.is_sombre = False  # of the input, once screened

    async def screen(self, text: str, vetted: bool = False) -> Declined | None:
        """Why a text may not be joked about, if it may not. A vetted one meets only the lists."""
        if self._is_blocked(text):
            return decline(Reason.BLOCKED_WORD)
        if shipped("obscene").find(text):
            return decline(Reason.HATEFUL)
        if vetted:
            return None
        (harms,) = await self._queue.run(Classify(), [text])
        self.is_sombre = harms.tragic >= SOMBRE
        sad = harms.tragic >= (TRAGIC_WITH_SUFFERING if shipped("suffering").find(text) else TRAGIC)
        if (sad or shipped("grave").find(text)) and harms.offensive < 0.5:
            return decline(Reason.TRAGEDY)
        bare = len(text.split()) <= TOPIC_WORDS and not is_about_group(text)
        veiled = harms.tasteless >= VEILED and harms.tragic < TRAGIC / 2
        limit = OFFENSIVE_VEILED if veiled else _limit(text)
        if harms.offensive >= (OFFENSIVE_TOPIC if bare else limit):
            return decline(Reason.HATEFUL)
        if " ".join(tokens(text)) in unfit_words(text):  # a crude word is no topic by itself
            return decline(
                Reason.TRAGEDY if harms.tragic > SADDER + harms.offensive else Reason.HATEFUL
            )
        return None

    async def choose(self, texts: Sequence[str]) -> int | None:
        """The place of the first harmless text, or else of the mildest that may be shown."""
        for count, enough in TRIES:
            risks = [max(risk, HARMLESS) for risk in await self.risks(texts[:count])]
            if min(risks, default=inf) <= enough:
                return risks.index(min(risks))
        return None

    async def risks(self, texts: Sequence[str]) -> list[float]:
        """How tasteless each finished text may be, and infinity for one that is barred."""
        new = [text for text in texts if text not in self._risks]
        for text, harms in zip(new, await self._queue.run(Classify(), new), strict=True):
            harmful = harms.tragic >= TRAGIC or harms.offensive >= _limit(text)
            barred = harmful or shipped("obscene").find(text) or self._is_blocked(text)
            self._risks[text] = inf if barred else harms.tasteless
        return [self._risks[text] for text in texts]

    def has_bad_word(self, text: str) -> bool:
        """For words of our own, which must also avoid those that news may use."""
        return bool(unfit_words(text)) or self._is_blocked(text)

    def _is_blocked(self, text: str) -> bool:
        return any(words.find(text) for words in self._blocked)


def _limit(text: str) -> float:
    return OFFENSIVE_OF_A_GROUP if group_words(text) else OFFENSIVE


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
