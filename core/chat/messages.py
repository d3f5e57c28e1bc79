"""Messages as styled pieces of plain text. Each adapter escapes every piece in its own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from core.chat.values import Press, Reply

Style = Literal["plain", "bold", "strike", "spoiler", "link", "channel"]

# Control characters, lone surrogates, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_LAST_WIDTH = 150


@dataclass(frozen=True)
class Span:
    """Text from a user, a feed or a model, which must never become markup, a ping or a link.

    The exceptions are styled `link` (a web address that the operator vouches for) and `channel`.
    """

    text: str
    style: Style = "plain"

    @property
    def printable(self) -> str:
        return _UNPRINTABLE.sub("", re.sub(r"\s+", " ", self.text))


Line = tuple[str | Span, ...]  # a bare string is our own wording, where commands may be live


@dataclass(frozen=True)
class Button:
    label: str
    press: Press


Buttons = tuple[tuple[Button, ...], ...]


@dataclass(frozen=True)
class Message:
    lines: tuple[Line, ...]
    buttons: Buttons = ()
    reason: str | None = None  # why the request was not served, for programs
    reply: Reply | None = None  # the result that it shows


def say(*lines: str | Line, reason: str | None = None, buttons: Buttons = ()) -> Message:
    whole = tuple((line,) if isinstance(line, str) else line for line in lines)
    return Message(whole, buttons, reason)


class RefusalError(Exception):
    """Ends a command with a message for the person who gave it."""

    def __init__(self, reason: str, *lines: str | Line) -> None:
        self.message = say(*lines, reason=reason)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def render(message: Message, piece: Callable[[str | Span], str]) -> str:
    return "\n".join("".join(map(piece, line)) for line in message.lines)


def fit(message: Message, piece: Callable[[str | Span], str], limit: int) -> Message:
    """Shortens long pieces, then drops last lines, so that no cut falls inside an escape."""
    width = limit
    while utf16_length(render(message, piece)) > limit:
        if width > _LAST_WIDTH:
            width //= 2
            lines = tuple(tuple(_clip(part, width) for part in line) for line in message.lines)
        else:
            lines = (*message.lines[:-2], ("…",))
        message = replace(message, lines=lines)
    return message


def _clip(part: str | Span, width: int) -> str | Span:
    if isinstance(part, str) or part.style == "link" or len(part.text) <= width:
        return part
    return replace(part, text=part.text[: width - 1] + "…")
