"""Spells a blend so that both the handle and the word beneath it can be read."""

import re
from functools import lru_cache

from core.jokes.grammar import with_ending
from core.jokes.sound_index import Join, Phones, is_vowel, sound_of

_VOWEL_LETTERS = re.compile(r"[aeiouy]{1,3}|[aeo]w|[aeiou]{1,2}gh|[aeiou]h")
_R_LETTERS = re.compile(r"[aeiouy]{0,2}r{1,2}e?")
_CONSONANT_LETTERS = {
    "B": "b bb", "CH": "ch tch t ti c", "D": "d dd ed", "DH": "th", "F": "f ff ph gh",
    "G": "g gg gh gu", "HH": "h wh", "JH": "j g dg d ge gi", "K": "k c ck ch cc q x",
    "L": "l ll", "M": "m mm mb mn", "N": "n nn kn gn", "NG": "ng n", "P": "p pp",
    "R": "r rr wr rh", "S": "s ss c sc ps z", "SH": "sh ti ci ssi si ch s ss c t",
    "T": "t tt ed th bt", "TH": "th", "V": "v f", "W": "w wh u", "Y": "y i",
    "Z": "z zz s ss x", "ZH": "s si g",
}  # fmt: skip


def blend(handle: str, word: str, join: Join, start: int, end: int) -> str | None:
    """`word` with `handle` for its phones from `start` to `end`; None if that would not read."""
    if join in (Join.WORD, Join.PAIR):
        return handle
    if join is Join.START and word.startswith(handle):
        head, tail = "", word[len(handle) :]
    elif join is Join.END and word.endswith(handle):
        head, tail = word[: -len(handle)], ""
    elif cuts := _letter_positions(word):
        head, tail = word[: cuts[start]], word[cuts[end] :]
        if tail and word[cuts[end] - 1] == "x" and sound_of(word)[end] in ("S", "Z"):
            tail = tail if tail[0] == "c" else "s" + tail  # egg-sactly
    else:
        return None
    if not head and (inflected := with_ending(handle, tail)):
        return inflected
    if _is_word(head or tail) and head + handle + tail == word:
        return word  # a compound shows its parts already: "pointless"
    tail = re.sub(r"^(?:([^aeiou])(?=\1)|c(?=k)|t(?=ch))", "", tail)
    lost_an_end = (start and not head) or (join is not Join.END and not tail)
    if lost_an_end or "'" in tail or (tail and not re.search("[aeiouy]", tail)):
        return None
    return "-".join(part for part in (head, handle, tail) if part)


def _is_word(letters: str) -> bool:
    return letters in ("up", "out", "off", "ful") or (len(letters) > 3 and bool(sound_of(letters)))


@lru_cache(maxsize=4096)
def _letter_positions(word: str) -> tuple[int, ...]:
    """Where in `word` each phone begins, and its length last. Empty for an odd spelling."""
    phones: Phones = sound_of(word)
    # best[(phones read, letters read)] = (cost, positions so far)
    best: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {(0, 0): (0.0, ())}

    def offer(state: tuple[int, int], cost: float, path: tuple[int, ...]) -> None:
        if state not in best or cost < best[state][0]:
            best[state] = (cost, path)

    for read in range(len(phones) + 1):
        for at in range(len(word) + 1):
            if (read, at) not in best:
                continue
            cost, path = best[read, at]
            if at < len(word):  # a silent letter stays with the phone before it
                offer((read, at + 1), cost + (0.4 if word[at] in "e'" else 1.0), path)
            if read < len(phones):
                unwritten = phones[read] in ("Y", "AH0") or word[at - 1 : at] == "x"
                offer((read + 1, at), cost + (0.3 if unwritten else 1.5), (*path, at))
                for size in range(1, min(4, len(word) - at) + 1):
                    if _spells(word[at : at + size], phones[read]):
                        offer((read + 1, at + size), cost, (*path, at))
    cost, path = best[len(phones), len(word)]
    return (0, *path[1:], len(word)) if cost < 2 else ()


def _spells(letters: str, phone: str) -> bool:
    if phone.startswith("ER"):
        return bool(_R_LETTERS.fullmatch(letters))
    if is_vowel(phone):
        return bool(_VOWEL_LETTERS.fullmatch(letters))
    return letters in _CONSONANT_LETTERS[phone].split() or (letters, phone) == ("x", "G")
