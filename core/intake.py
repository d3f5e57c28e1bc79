"""Finds the headline or topic in what somebody typed or pasted."""

import regex

from core.language import is_english
from core.refusals import decline
from core.requests import Declined, Reason
from core.text import MAX_CHARACTERS, tidy

MAX_PASTED_CHARACTERS = 10_000  # above any chat message; a longer text is not even read

_MASKED_LINK = regex.compile(r"\[([^\[\]]*)\]\(<?https?://[^\s)]*\)")
_LINK = regex.compile(
    r"[<(]?\b(?:https?://|www\.)\S+|(?<!\S)[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/\S*", regex.I
)
_TAIL = regex.compile(
    r" [-–—|] ((?:[\p{Lu}\d][\w.&'’!]*|of|the|and)(?: (?:[\p{Lu}\d][\w.&'’!]*|of|the|and)){0,4})$",
    regex.REVERSE,
)
_OUTLET = regex.compile(
    r"\b(?:news|times|post|journal|guardian|telegraph|independent|herald|tribune|mail|mirror|sun"
    r"|express|standard|observer|gazette|chronicle|globe|echo|press|daily|today|online|live|sport"
    r"|magazine|reuters|bloomberg|politico|axios|forbes|variety|wired|verge|techcrunch|engadget"
    r"|technica|atlantic|economist|insider|hill|hindu|newsweek|huffpost|jazeera|yahoo|youtube"
    r"|bbc|cnn|cnbc|npr|pbs|abc|cbs|nbc|cbc|itv|espn|wsj|ap|afp|ft|dw|ndtv|ign|com|org|finance)\b",
    regex.I,
)
_WRAPPED = regex.compile(
    r"(\*{1,3}|_{1,2}|`)(?P<a>[^*_`]+)\1|[\"“](?P<a>[^\"“”]+)[\"”]|(?:#{1,3}|>) (?P<a>.+)"
)


def find_headline(message: str) -> str | Declined:
    """The first line that has words, without its link, its source or marks around the whole."""
    if len(message) > MAX_PASTED_CHARACTERS:
        return decline(Reason.TOO_LONG)
    lines = [tidy(line) for line in message.splitlines()]
    unlinked = [tidy(_LINK.sub(" ", _MASKED_LINK.sub(r"\1", line))) for line in lines]
    worded = [line for line in unlinked if _has_words(line)]
    if not worded:
        return find_text(message) if lines == unlinked else decline(Reason.LINK_ONLY)
    # "BREAKING:" on a line of its own is a label, and the headline is the next line.
    line = next((line for line in worded if len(line.split()) > 2), worded[0])
    line = _unwrap(_without_source(_unwrap(line if line in lines else line.strip(" -–—|:"))))
    return find_text(line)


def find_text(message: str) -> str | Declined:
    """The whole message on one line, if it is short English text."""
    if len(message) > MAX_PASTED_CHARACTERS or len(text := tidy(message)) > MAX_CHARACTERS:
        return decline(Reason.TOO_LONG)
    unlinked = tidy(_LINK.sub(" ", text))
    if not _has_words(unlinked):
        wordless = Reason.NO_WORDS if unlinked == text else Reason.LINK_ONLY
        return decline(wordless if text else Reason.EMPTY)
    return unlinked if is_english(unlinked) else decline(Reason.NOT_ENGLISH)


def _has_words(text: str) -> bool:
    return bool(regex.search(r"\p{L}{2}", text))


def _unwrap(line: str) -> str:
    while match := _WRAPPED.fullmatch(line):
        line = match["a"].strip()
    return line


def _without_source(line: str) -> str:
    """Drops " - BBC News", but not " - Nadal", who spoke, nor what follows "Opinion |"."""
    while (tail := _TAIL.search(line)) and ("|" in tail[0] or _OUTLET.search(tail[1])):
        if len(line[: tail.start()].split()) < max(3, len(tail[1].split())):
            break
        line = line[: tail.start()]
    return line
