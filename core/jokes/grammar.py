"""The little English inflection that frames and handles need.

The inflection libraries take seconds to import, which is longer than the pun method's whole start.
"""

import re
from functools import cache

from wordfreq import zipf_frequency

from core.jokes.tables import CONTENT, rows
from core.sounds import pronunciations

_ADVERBS = ("never", "always", "just", "still", "even", "also", "only", "often", "already")
_VERBS_IN_LY = ("apply", "fly", "rely", "reply", "supply", "multiply", "bully", "rally")


@cache
def _irregular(columns: int) -> dict[str, list[str]]:
    return {row[0]: row[1:] for row in rows(CONTENT / "irregular.txt") if len(row) == columns}


def plural(noun: str) -> str:
    """Of a noun phrase: "slices of bread"."""
    head, of, rest = noun.partition(" of ")
    before, space, last = head.rpartition(" ")
    if last in _irregular(2):
        last = _irregular(2)[last][0]
    elif last.endswith("man") and last[:-2] + "en" in pronunciations():
        last = last[:-2] + "en"
    else:
        last = _with_s(last)
    return before + space + last + of + rest


def singular(noun: str) -> str:
    """The phrase itself unless its last word is plainly a plural."""
    before, space, last = noun.rpartition(" ")
    stems = [stem for stem, (many,) in _irregular(2).items() if many == last]
    if re.fullmatch("[a-z]{4,}men", last) and last[:-2] + "an" in pronunciations():
        stems.append(last[:-2] + "an")
    if last.endswith("s") and not last.endswith(("ss", "us", "is", "ics", "news", "mas")):
        guesses = (last[:-1], last[:-2], last[:-3] + "y")
        stems += [stem for stem in guesses if len(stem) > 2 and _with_s(stem) == last]
    return before + space + max(stems, key=commonness, default=last)


def is_countable(noun: str) -> bool:
    """A noun whose plural is hardly ever written is taken for a mass noun: bread, snow."""
    head = noun.partition(" of ")[0].split()[-1].lower()
    return commonness(head) < 3 or commonness(head) - commonness(plural(head)) < 1.5


@cache
def commonness(word: str) -> float:
    """Zipf frequency: 3 is once in a million words, 6 once in a thousand."""
    return float(zipf_frequency(word, "en"))


def forms(phrase: str) -> set[str]:
    """A handle and its inflections. Forms that are no words do no harm, as nothing matches them."""
    before, space, word = singular(phrase).rpartition(" ")
    endings = (with_ending(word, ending) for ending in ("ed", "ing", "er", "y"))
    found = {word, plural(word), *_irregular(3).get(word, ()), *filter(None, endings)}
    return {phrase} | {before + space + form for form in found}


def with_ending(word: str, ending: str) -> str | None:
    """The word with an ending as English spells it, if that is a word which sounds like it."""
    if ending in ("s", "es"):
        return word if singular(word) != word else _with_s(word)
    ending = {"d": "ed", "r": "er"}.get(ending, ending)
    if re.fullmatch(r"[^aeiou](ed|ing|er|y)", ending) and ending != "ly":
        ending = ending[1:]  # the doubled consonant of "running"
    if ending not in ("ed", "ing", "er", "ers", "est", "y", "ly"):
        return None
    spelt = word + ending if ending == "ly" else _suffixed(word, ending)
    stem, whole = pronunciations().get(word, ()), pronunciations().get(spelt, ())
    real = whole[: len(stem)] == stem if stem and whole else commonness(spelt) > 1.5
    return spelt if real else None


def conjugated(action: str, past: bool) -> str | None:
    """ "quit its job" in the third person. None where a second verb might have to agree."""
    words = action.split()
    if {"and", "or", "but"} & set(words):
        return None
    if words[0] == "not":
        if words[1] == "be":
            return " ".join(["wasn't" if past else "isn't", *words[2:]])
        return " ".join(["didn't" if past else "doesn't", *words[1:]])
    adverb = words[0] in _ADVERBS or (words[0].endswith("ly") and words[0] not in _VERBS_IN_LY)
    at = int(adverb and len(words) > 1)
    if words[at] in _ADVERBS:
        return None
    verb = words[at]
    if past:
        words[at] = _irregular(3)[verb][0] if verb in _irregular(3) else _suffixed(verb, "ed")
    else:
        regular = verb + "es" if verb.endswith(("go", "do")) else _with_s(verb)
        words[at] = {"be": "is", "have": "has"}.get(verb, regular)
    return " ".join(words)


def _with_s(word: str) -> str:
    if re.search(r"[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if re.search(r"(s|x|z|sh|(?<!stoma)(?<!te)ch)$", word) else "s")


def _suffixed(word: str, ending: str) -> str:
    if word.endswith("e") and not (ending == "ing" and word.endswith(("ee", "oe", "ye"))):
        return word[:-1] + ending
    if re.search(r"[^aeiou]y$", word) and ending[0] == "e":
        return word[:-1] + "i" + ending
    stresses = [phone[-1] for phone in pronunciations().get(word, ()) if phone[-1].isdigit()]
    if re.search(r"(qu|[^aeiou]|^)[aeiou][^aeiouwxy]$", word) and stresses[-1:] != ["0"]:
        return word + word[-1] + ending
    return word + ending
