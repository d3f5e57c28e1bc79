"""Cleans what people type, and finds its words."""

import hashlib
import html
import unicodedata

import regex

MAX_CHARACTERS = 300

# A word keeps its inner marks: U.S., 4.5, 20,000, don't, long-term, AT&T.
WORD = regex.compile(
    r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:['’.&-]|(?<=\d)[,:/](?=\d))[\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*"
)
_INVISIBLE = regex.compile(
    r"\x1b\[[\d;]*m|(?!(?<=[\p{Extended_Pictographic}\uFE0F\p{EMod}])\u200d)[\p{Cf}\p{Cs}]|[\p{Cc}--\s]",
    regex.V1,
)


def tidy(text: str) -> str:
    """One line, with plain spaces and nothing invisible."""
    visible = _INVISIBLE.sub("", regex.sub(r"&#?\w{1,32};", lambda m: html.unescape(m[0]), text))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def digest(text: str) -> str:
    """A short key that ignores case, spacing and punctuation."""
    letters = regex.sub("[^a-z0-9]", "", text.lower())
    return hashlib.sha1(letters.encode(), usedforsecurity=False).hexdigest()[:10]


def untokenise(text: str) -> str:
    """Closes up the spaces that data sets such as Humicroedit put around punctuation."""
    text = regex.sub(r" (?=[.,:;!?%)\]]|['’](s|re|ve|ll|d|m)\b|n['’]t\b)", "", text)
    text = regex.sub(r"(^| )(['\"]) (.+?) \2", r"\1\2\3\2", text)
    return str(regex.sub(r"(?<=[$(\[‘“#]) | (?=[’”])", "", text))
