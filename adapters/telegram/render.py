"""Messages as plain text with entities, so that Telegram parses no markup at all."""

import re
from typing import Any

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity

from core.chat.messages import Buttons, Message, Span, fit, render, utf16_length

LIMIT = 4096
WORD_JOINER = "\u2060"  # invisible

# Even in plain text Telegram finds @names, /commands, #tags, $TAGS and addresses.
_LIVE = re.compile(r"[@/#$](?=\w)|:(?=/)|(?<=[\w-])\.(?=[^\W\d_]{2}|\w[\w-]*\.\w\w|\d+\.\d)")
_ENTITIES = {
    "bold": MessageEntity.BOLD,
    "strike": MessageEntity.STRIKETHROUGH,
    "spoiler": MessageEntity.SPOILER,
}


def defuse(text: str) -> str:
    return _LIVE.sub(lambda found: found[0] + WORD_JOINER, text)


def arguments(message: Message) -> dict[str, Any]:
    """For `send_message`."""
    message = fit(message, _piece, LIMIT)
    entities, offset = [], 0
    for line in message.lines:
        for part in line:
            length = utf16_length(_piece(part))
            if isinstance(part, Span) and part.style in _ENTITIES and length:
                entities.append(MessageEntity(_ENTITIES[part.style], offset, length))
            offset += length
        offset += 1
    return {
        "text": render(message, _piece),
        "entities": entities or None,
        "reply_markup": keyboard(message.buttons) if message.buttons else None,
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
    }


def keyboard(buttons: Buttons) -> InlineKeyboardMarkup:
    return InlineKeyboardMarkup(
        [
            [InlineKeyboardButton(button.label, callback_data=button.press.data) for button in row]
            for row in buttons
        ]
    )


def _piece(part: str | Span) -> str:
    if isinstance(part, str):
        return part
    if part.style == "channel":
        return "General" if part.text == "0" else f"topic {part.printable}"
    return part.printable if part.style == "link" else defuse(part.printable.strip())
