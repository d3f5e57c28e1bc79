"""Puts a pun into a frame, with the articles, tenses and pronouns that its character needs."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from core.jokes.grammar import conjugated, is_countable, plural
from core.jokes.matching import Pun
from core.jokes.sound_index import Join
from core.jokes.tables import NAMED, Frame, Topic
from core.sounds import article

PLAINNESS = 3.0  # how much the first frames of a class, which are its plainest, are favoured

TOPPER_LINKS = {"why": " and ", "feel": " and ", "say": " ", "verdict": " "}

_PRONOUNS = {
    "": {"it": "it", "its": "its", "itself": "itself", "him": "it"},
    "man": {"it": "he", "its": "his", "itself": "himself", "him": "him"},
    "woman": {"it": "she", "its": "her", "itself": "herself", "him": "her"},
}
_WOMEN = re.compile(
    r"(woman|girl|lady|(?:act|wait|emp|seamst)ress|(?:princ|host|godd|duch)ess|queen|witch|mother|mum|mom|aunt|wife|sister|daughter|bride|"
    r"maid|ballerina|grandma|granny|nanny|fairy|diva|cheerleader)\b"
)
_MEN = re.compile(
    r"((?<!hu)man|boy|guy|\bking|prince|father|dad|uncle|husband|brother|\bson|groom|grandpa|grandad|knight|"
    r"wizard|waiter|butler|emperor|pharaoh|lord|duke|monk)\b"
)
# "It" is the character where it opens a clause, unless the clause is about the weather or time.
_SUBJECT = re.compile(
    r"(^|\b(?:when|whenever|after|as|because|while|before|if|once|until|since|what|where|why|how|"
    r"than|everything|anything|all|time|thought|knew|said|wished|realised|everywhere|wherever|"
    r"whatever|like) )it\b(?! (?:rain|snow|was time|was over|was too late|got dark|gets dark))"
)

_CLAUSE = re.compile(
    r"\b(it|he|she|who|that|was|were|had)\b|"
    r"\b(when|while|as|if|because) (?!\w+(ed|ing|ght|ld|en)\b)"
)
_SCENE = re.compile(r"(when|after|before|on|at|during|in|as|while)\b")
_VERB_FIRST = re.compile(r"((always|never|only|just|\w+ly) )?(\w+s|can|can't|won't|doesn't)\b")


@dataclass(frozen=True)
class Character:
    noun: str
    kind: str
    gender: str  # "man", "woman", or empty for an "it"
    named: bool = False


class Framer:
    def __init__(self, frames: Iterable[Frame]) -> None:
        self._weights: dict[str, dict[Frame, float]] = defaultdict(dict)
        for frame in frames:
            earlier = self._weights[frame.shape]
            earlier[frame] = (1 + len(earlier)) ** -PLAINNESS

    def frame(self, pun: Pun, rng: random.Random) -> tuple[Frame, str, str] | None:
        """A frame that fits, the setup and the punchline."""
        answer = pun.answer.text.lower() if pun.answer.shape == "who" else ""
        woman = _WOMEN.search(answer) or (rng.random() < 0.5 and not _MEN.search(answer))
        character = character_of(pun.topic, bool(woman))
        slots, weights = slots_for(pun, character), self._weights[pun.answer.shape]
        if pun.answer.shape == "story":  # its cue is a frame of its own
            setup, _, punchline = pun.answer.cue.partition(" / ")
            weights = {Frame("story", setup, punchline): 1}
        fitting = [frame for frame in weights if fits(frame, slots, character)]
        fitting = [frame for frame in fitting if "knock" in slots_in(frame)] or fitting
        if not fitting:
            return None
        (frame,) = rng.choices(fitting, [weights[frame] for frame in fitting])
        return frame, *fill(frame, slots)


def character_of(topic: Topic, woman: bool) -> Character:
    """`woman` decides only where the noun does not."""
    if named := NAMED.fullmatch(topic.character):
        gender = {"he": "man", "she": "woman"}.get(named[2].lower(), "")
        return Character(named[1], "person" if gender else "thing", gender, named=True)
    stands_in = topic.kind in ("subject", "place")
    follower = "expert" if topic.name.islower() else "fan"
    noun = topic.character or (f"{topic.name} {follower}" if stands_in else topic.name)
    if not stands_in and topic.kind != "person":
        return Character(noun, topic.kind, "")
    woman = bool(_WOMEN.search(noun.lower())) or (woman and not _MEN.search(noun.lower()))
    return Character(noun, "person", "woman" if woman else "man")


def subject_of(topic: Topic) -> str:
    """The topic as it follows "about": cats, cheese, taxes, Paris."""
    if named := NAMED.fullmatch(topic.character):
        return named[1]
    if topic.kind == "place" and topic.name.islower():
        return plural(topic.name) if is_countable(topic.name) else f"the {topic.name}"
    bare = topic.kind in ("subject", "place") or topic.character
    return topic.name if bare else plural(topic.name)


def spoken(pun: Pun) -> str:
    """The answer, followed by its topper if it has one."""
    return pun.text + TOPPER_LINKS[pun.answer.shape] + pun.topper.text if pun.topper else pun.text


def slots_for(pun: Pun, character: Character) -> dict[str, str]:
    """A slot that cannot be filled is left out, which rules out the frames that use it."""
    pronouns, noun, shape = _PRONOUNS[character.gender], character.noun, pun.answer.shape
    bare = character.named
    answer = spoken(pun)
    if shape not in ("say", "favourite", "verdict", "story"):
        answer = _about(answer, pronouns)
    slots = {
        "a": noun if bare else f"{article(noun)} {noun}",
        "the": noun if bare else f"the {noun}",
        "one": None if bare else noun,
        "topic": subject_of(pun.topic),
        "who": None if bare else "who" if character.gender else "that",
        "he": pronouns["it"],
        "his": pronouns["its"],
        "him": pronouns["him"],
        **_cue_forms(pun, pronouns),
        "answer": answer,
    }
    if pun.join in (Join.WORD, Join.PAIR) and answer.startswith(pun.spelt + " "):
        slots["knock"] = pun.spelt
    return {name: text for name, text in slots.items() if text}


def _cue_forms(pun: Pun, pronouns: dict[str, str]) -> dict[str, str | None]:
    """A cue with a clause of its own can stand only in the tense that it was written for."""
    cue, shape = pun.answer.cue, pun.answer.shape
    if shape == "story":
        return {}
    is_verdict = shape == "verdict"
    cue = cue.replace("{topic}", subject_of(pun.topic)) if is_verdict else _about(cue, pronouns)
    timeless, scene = not _CLAUSE.search(cue), bool(_SCENE.match(cue))
    if shape == "who":
        return {"cue": cue, "does": cue if _VERB_FIRST.match(cue) else None}
    present = shape in ("where", "how")
    return {
        "cue": cue,
        "did": conjugated(cue, past=True) if timeless or not present else None,
        "does": conjugated(cue, past=False) if timeless or present else None,
        "timeless": cue if timeless else None,
        "scene": cue if scene else None,
        "occasion": cue if scene and timeless else None,
    }


def fits(frame: Frame, slots: dict[str, str], character: Character) -> bool:
    suits = not frame.kinds or character.kind in frame.kinds or character.gender in frame.kinds
    return suits and slots_in(frame) <= slots.keys()


@cache  # bounded by the shipped content
def slots_in(frame: Frame) -> frozenset[str]:
    parts = string.Formatter().parse(frame.setup + frame.punchline)
    return frozenset(name for _, name, _, _ in parts if name)


def fill(frame: Frame, slots: dict[str, str]) -> tuple[str, str]:
    """The setup and the punchline."""
    setup = _filled(frame.setup, slots, frame.shape, opens=True)
    return setup, _filled(frame.punchline, slots, frame.shape, not re.search(r"[\w,]$", setup))


def _filled(template: str, slots: dict[str, str], shape: str, opens: bool) -> str:
    def value(slot: re.Match[str]) -> str:
        text, before = slots[slot[1]], template[: slot.start()]
        if re.search(r'([.?!] |")$', before) or (opens and not before):
            return text[0].upper() + text[1:]
        if shape == "verdict" and not re.match(r"I\b", text):
            return text[0].lower() + text[1:]
        return text

    text = re.sub(r"(?<=[^siu]s)'s\b", "'", re.sub(r"\{(\w+)\}", value, template))
    # An answer may end on a mark of its own: "Mamma Mia!"
    return re.sub(r"(?<=\w[.?!])\.(?!\.)", "", text)


def _about(text: str, pronouns: dict[str, str]) -> str:
    text = _SUBJECT.sub(lambda found: found[1] + pronouns["it"], text)
    return re.sub(r"\bits(elf)?\b", lambda found: pronouns[found[0]], text)
