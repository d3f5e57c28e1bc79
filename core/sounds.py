"""How words sound, from the CMU Pronouncing Dictionary."""

import gzip
import re
from collections.abc import Mapping
from functools import cache
from importlib import resources

# Height, backness and rounding at the start of the vowel, then the height it glides to.
_VOWELS = {
    "IY": (3, 0, 0, 3), "IH": (2.5, 0.3, 0, 2.5), "EY": (2, 0, 0, 3), "EH": (1.5, 0.2, 0, 1.5),
    "AE": (0.5, 0.2, 0, 0.5), "AA": (0, 1.7, 0, 0), "AO": (0.8, 2, 1, 0.8), "OW": (1.7, 2, 1, 3),
    "UH": (2.5, 1.7, 1, 2.5), "UW": (3, 2, 1, 3), "AH": (1.3, 1.1, 0, 1.3), "ER": (1.7, 1, 0.5, 2),
    "AY": (0, 0.7, 0, 3), "AW": (0, 1.3, 1, 3), "OY": (1, 1.5, 0.5, 3),
}  # fmt: skip
# Place from the lips back, manner from stop to glide, and voicing.
_CONSONANTS = {
    "P": (0, 0, 0), "B": (0, 0, 1), "T": (2, 0, 0), "D": (2, 0, 1), "K": (4, 0, 0), "G": (4, 0, 1),
    "CH": (3, 0.5, 0), "JH": (3, 0.5, 1), "F": (0.5, 1, 0), "V": (0.5, 1, 1), "TH": (1.3, 1, 0),
    "DH": (1.3, 1, 1), "S": (2, 1, 0), "Z": (2, 1, 1), "SH": (3, 1, 0), "ZH": (3, 1, 1),
    "HH": (5, 1, 0), "M": (0, 2, 1), "N": (2, 2, 1), "NG": (4, 2, 1), "L": (2, 3, 1),
    "R": (2.7, 3.3, 1), "W": (0, 3.6, 1), "Y": (3.5, 3.6, 1),
}  # fmt: skip


@cache
def pronunciations() -> Mapping[str, tuple[str, ...]]:
    """Lower-case words and their ARPAbet phones. Vowels end in their stress: 0, 1 or 2."""
    packed = (resources.files("core") / "lexicon/pronunciations.txt.gz").read_bytes()
    rows = (line.split() for line in gzip.decompress(packed).decode().splitlines())
    phones: dict[str, str] = {}  # one string a phone, not one a use
    return {row[0]: tuple(map(phones.setdefault, row[1:], row[1:])) for row in rows}


@cache
def phone_distance(a: str, b: str) -> float:
    """0 for the same phone, 1 for nothing in common, by how the mouth makes them."""
    a, b = a.rstrip("012"), b.rstrip("012")
    if a == b:
        return 0.0
    for table, weights in ((_VOWELS, (0.12, 0.15, 0.1, 0.06)), (_CONSONANTS, (0.09, 0.18, 0.12))):
        if a in table and b in table:
            gaps = zip(weights, table[a], table[b], strict=True)
            return min(1.0, 0.15 + sum(weight * abs(x - y) for weight, x, y in gaps))
    return 1.0


def article(phrase: str) -> str:
    """ "a" or "an", by the first sound: an hour, a unicorn, an MP, an 80s revival."""
    match = re.search(r"\d+|[^\W\d_]+", phrase)
    word = match[0] if match else ""
    if word.isdigit():
        vowel = word[0] == "8" or (word[:2] in ("11", "18") and len(word) in (2, 4, 5))
    elif word.isupper() and (len(word) <= 3 or word.lower() not in pronunciations()):
        vowel = word[0] in "AEFHILMNORSX"
    elif phones := pronunciations().get(word.lower()):
        vowel = phones[0][-1].isdigit()
    else:
        vowel = bool(re.match(r"(?!eu|uni[^mn]|us[eu])[aeiouéè]", word.lower()))
    return "an" if vowel else "a"
