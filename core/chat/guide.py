"""What the bot says about itself: help, greeting and privacy."""

from difflib import get_close_matches

from core.chat.commands import COMMANDS
from core.chat.messages import Line, Message, Span, say
from core.chat.settings import ChatSettings, ReactionSettings
from core.chat.values import Place
from core.chat.views import OPT_IN, OPT_OUT, needs_consent

EXAMPLE = "Council approves new budget for city parks"
REACTIONS_NEED_ADMIN = (
    "In a group, reactions count as votes only where I am an admin. The buttons always work."
)
CONSENT = (
    "If you opt in, your votes and the texts you give me in this chat train this chat's taste "
    "and may be exported by the operator for that. /optout withdraws it."
)
_QUOTING = {
    "discord": "To satirize a message, open its menu and choose Apps, then Satirize.",
    "telegram": "Reply to a message with /satirize{mention} to satirize it. In a private chat, "
    "just send the headline.",
    "terminal": "Any other line of three words or more is a headline. An emoji reacts to the last "
    "reply, and so do /up, /down, /unreact, /another, /how, /report and /remove. /quit leaves.",
}
_OPTIONS = (
    "Options: --method evolve, galmet or mlm for satire. For jokes --method pun or infill, "
    "{spoiler}and --like followed by a joke of your own."
)


def usage(place: Place, mention: str) -> tuple[str, str]:
    return (
        f"Give me a headline, like this: /satirize{mention} {EXAMPLE}",
        _QUOTING[place.platform].format(mention=mention),
    )


def unknown_command(name: str, mention: str) -> str:
    near = get_close_matches(name[:40], [command.name for command in COMMANDS], n=1)
    hint = f"Did you mean /{near[0]}{mention}?" if near else f"See /help{mention}."
    return f"I do not know that command. {hint}"


def help_text(place: Place, mention: str, reactions: ReactionSettings, has_feeds: bool) -> Message:
    lines = ["I make satirical headlines and jokes. None of it is news."]
    lines += [
        f"/{command.name}{mention}{command.usage}: {command.description}"
        for command in COMMANDS
        if needs_consent(place) or not command.consent
    ]
    if has_feeds:
        lines.append(f"With no headline, /satirize{mention} takes one from the news.")
    lines.append(_QUOTING[place.platform].format(mention=mention))
    if place.platform != "discord":
        lines.append(_OPTIONS.format(spoiler="--spoiler, " * (place.platform == "telegram")))
    up, down = (
        " ".join(emoji for emoji in side if not emoji.startswith("custom:")) or "nothing"
        for side in (reactions.up, reactions.down)
    )
    how = "/up and /down" if place.platform == "terminal" else "the buttons"
    lines.append(f"Vote with {how}, or react: {up} is up, {down} is down.")
    if place.platform == "telegram":
        lines.append(REACTIONS_NEED_ADMIN)
    return say(*lines)


def greeting(mention: str) -> Message:
    return say(
        f"Hello! Try /joke{mention}, or /satirize{mention} and a headline. See /help{mention}.",
        REACTIONS_NEED_ADMIN,
        CONSENT,
        buttons=((OPT_IN,),),
    )


def privacy(
    place: Place, settings: ChatSettings, keep_days: float, *, whole_text: bool, opted_in: bool
) -> Message:
    lines: list[str | Line] = [
        "I store what you ask me, my replies, and your votes, reactions and reports on them, with "
        "your numeric id but never your name. I keep no other message, and never open your links.",
        f"Replies that nobody voted on are deleted after {keep_days:g} days. /forget deletes your "
        "requests and votes, and the replies that quote you, in every chat.",
    ]
    if needs_consent(place):
        lines += [CONSENT, f"You have {'' if opted_in else 'not '}opted in here."]
    elif whole_text:
        lines.append("Votes, with the texts that they are on, are used to make me funnier.")
    else:
        lines.append("Vote totals on my own words make me funnier. I never train on your text.")
    if settings.privacy_url:
        lines.append(("Privacy policy: ", Span(settings.privacy_url, "link")))
    if settings.contact:
        lines.append(f"Contact: {settings.contact}")
    choice = ((OPT_OUT if opted_in else OPT_IN,),) if needs_consent(place) else ()
    return say(*lines, buttons=choice)
