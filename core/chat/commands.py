"""The chat commands, and how they are read from a line of text."""

import re
from dataclasses import dataclass
from typing import Any, Literal, get_args

from core.chat.values import Action, Command, Intent, JokeOrder, Press, SatireOrder
from core.requests import JokeMethod, SatireMethod


@dataclass(frozen=True)
class Spec:
    name: str
    description: str
    usage: str = ""
    consent: bool = False  # offered only where training needs it


@dataclass(frozen=True)
class AdminSpec:
    name: str
    description: str
    takes: Literal["word", "user", "channel", "reply", "choice"] | None = None


COMMANDS = (
    Spec("satirize", "Turn a headline into satire", " [HEADLINE]"),
    Spec("joke", "Make a new joke", " [TOPIC]"),
    Spec("best", "Show the top-voted replies here"),
    Spec("help", "Show what I can do"),
    Spec("privacy", "Show what I store, and why"),
    Spec("forget", "Delete your requests and votes, and replies that quote you"),
    Spec("optin", "Let me learn from your votes and texts in this chat", consent=True),
    Spec("optout", "Stop me learning from you in this chat", consent=True),
    Spec("admin", "Change how I behave here (admins only)"),
)
ADMIN_COMMANDS = (
    AdminSpec("status", "Show the settings here"),
    AdminSpec("on", "Answer here"),
    AdminSpec("off", "Stop answering here"),
    AdminSpec("add-channel", "Answer only in the channels or topics added this way", "channel"),
    AdminSpec("remove-channel", "Take a channel or topic off that list", "channel"),
    AdminSpec("all-channels", "Answer in every channel or topic"),
    AdminSpec("block-word", "Refuse a word or phrase, and never write it", "word"),
    AdminSpec("unblock-word", "Allow a word or phrase again", "word"),
    AdminSpec("block-user", "Refuse a person's requests and votes", "user"),
    AdminSpec("unblock-user", "Serve a person again", "user"),
    AdminSpec("spoilers", "Hide punchlines unless asked not to", "choice"),
    AdminSpec("reports", "List the reported replies"),
    AdminSpec("report-channel", "Announce reports in a channel or topic", "channel"),
    AdminSpec("dismiss", "Keep a reported reply", "reply"),
    AdminSpec("remove", "Remove a reply by its number", "reply"),
    AdminSpec("taste", "Show what the votes here have taught me"),
)

MISUSE = "misuse"  # a Command whose argument says what was wrong

# Phones turn two hyphens into a dash, and people who know Discord write "method:mlm".
_DASH = r"(?<!\S)(?:--|[—–])"
_METHOD = re.compile(rf"(?:{_DASH}method\b[ =:]*|(?<!\S)method[:=] *)(\w*)", re.IGNORECASE)
_LIKE = re.compile(rf"{_DASH}like\b[ =:]*", re.IGNORECASE)
_SPOILER = re.compile(rf"{_DASH}(no-)?spoiler\b", re.IGNORECASE)
# Two hyphens only: in a headline, a long dash before a word is punctuation.
_OPTION = re.compile(r"(?<!\S)--[a-z][a-z-]{0,30}", re.IGNORECASE)
SMALL_TALK_WORDS = 2


def parse(
    name: str, text: str, quote: SatireOrder | None = None, sender: int | None = None
) -> Intent:
    """`quote` is the message that the command replies to, and `sender` posted or forwarded it."""
    name, text = name.lower(), text.strip()
    if name in ("satirize", "satirise", "joke"):
        return _order(name == "joke", text, quote)
    if name in (Action.OPTIN, Action.OPTOUT):
        return Press(Action(name), typed=True)
    if name != "admin":
        return Command("help" if name == "start" else name)
    action, *rest = text.split(maxsplit=1) or ["status"]
    action, argument = action.lower().replace("_", "-"), "".join(rest)
    if not argument and sender and action.endswith("-user"):
        argument = str(sender)
    return Command(f"admin {action}", argument)


def parse_plain(text: str) -> Intent:
    """A line with no command is a headline, unless it is as short as "thanks!"."""
    if len(text.split()) <= SMALL_TALK_WORDS:
        return Command(MISUSE, "Send a longer headline or put /satirize before it, or try /joke.")
    return SatireOrder(headline=text)


def _order(joke: bool, text: str, quote: SatireOrder | None) -> Intent:
    methods = get_args(JokeMethod if joke else SatireMethod)
    options: dict[str, Any] = {}
    if found := _METHOD.search(text):
        if found[1].lower() in methods:
            options["method"], text = found[1].lower(), _without(found)
        elif not found[0][0].isalpha():  # "New method: boil it" is only a headline
            return Command(MISUSE, f"The methods are {', '.join(methods)}.")
    if not joke:
        order = SatireOrder(headline=_unquoted(text)) if text or not quote else quote
        return _unknown_option("satirize", text) or order.model_copy(update=options)
    if found := _SPOILER.search(text):
        options["spoiler"], text = not found[1], _without(found)
    if found := _LIKE.search(text):
        options["like"], text = _unquoted(text[found.end() :]), text[: found.start()]
        if not options["like"]:
            return Command(MISUSE, "Put your joke after --like.")
    return _unknown_option("joke", text) or JokeOrder(topic=_unquoted(text), **options)


def _unknown_option(name: str, text: str) -> Command | None:
    found = _OPTION.search(text)
    return Command(MISUSE, f"I do not know the option {found[0]} for {name}.") if found else None


def _without(found: re.Match[str]) -> str:
    return (found.string[: found.start()] + found.string[found.end() :].lstrip(" ")).strip()


def _unquoted(text: str) -> str:
    """Takes off the quotes that a shell would need."""
    found = re.fullmatch(r'["“]([^"“”]+)["”]', text.strip())
    return (found[1] if found else text).strip()
