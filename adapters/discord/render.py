"""Messages as Discord's markdown and buttons."""

import re

import discord

from core.chat.messages import Buttons, Message, Span, fit, render

LIMIT = 2000

# `discord.utils.escape_markdown` misses second links, bare addresses, headings, lists and <...>.
_LIVE = re.compile(r"[\\*_~|`\[\]<>#@]|:(?=\S)|\.(?=[^\W\d_]{2})|^ ?[-+]|(?<=\d)[.)](?= )")
_WRAPPERS = {"plain": "", "bold": "**", "strike": "~~", "spoiler": "||"}


def escape(text: str) -> str:
    return _LIVE.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def content(message: Message) -> str:
    return render(fit(message, _piece, LIMIT), _piece)


def view(buttons: Buttons) -> discord.ui.View:
    drawn = discord.ui.View(timeout=None)
    for row, members in enumerate(buttons):
        for button in members:
            drawn.add_item(
                discord.ui.Button(label=button.label, custom_id=button.press.data, row=row)
            )
    # discord.py does not keep a finished view. Presses are read from their ids, so they outlive
    # a restart and cost no memory.
    drawn.stop()
    return drawn


def _piece(part: str | Span) -> str:
    if isinstance(part, str):
        return part
    if part.style == "link":
        return f"<{part.printable}>"  # the brackets keep it from being embedded
    if part.style == "channel":
        return f"<#{part.printable}>"
    wrapper = _WRAPPERS[part.style]
    text = escape(part.printable.strip())
    return f"{wrapper}{text}{wrapper}" if text else ""
