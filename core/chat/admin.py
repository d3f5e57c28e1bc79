"""The commands of a community's admins."""

import re
import time
from typing import Any

from core.backend import Backend
from core.chat import views
from core.chat.commands import ADMIN_COMMANDS
from core.chat.messages import Message, RefusalError, Span, say
from core.chat.moderation import Moderation
from core.chat.ports import Conversation
from core.chat.values import Place, Rules
from core.store.store import Store

MAX_ENTRIES = 500  # on each list
MAX_WORD = 60
REPORTS_SHOWN = 6

_CHANNEL = "channel (or send the command in that channel, with nothing after it)"


class Admin:
    def __init__(
        self, store: Store, moderation: Moderation, backend: Backend, spoilers: bool
    ) -> None:
        self._store = store
        self._moderation = moderation
        self._backend = backend
        self._spoilers = spoilers  # the operator's default

    async def run(self, talk: Conversation, action: str, argument: str) -> Message:
        if not await talk.is_admin():
            raise RefusalError("not_admin", "Only an admin here can do that.")
        place = talk.place
        match action:
            case "status":
                return _status(place, await self._store.communities.rules(place), self._spoilers)
            case "on" | "off":
                await self._set(place, enabled=action == "on")
                return say(f"I am {action} here.")
            case "add-channel" | "remove-channel":
                channel = _number(argument, _CHANNEL) if argument else place.channel
                await self._list(place, "channels", channel, action == "add-channel")
                return say(views.channels(await self._store.communities.rules(place)))
            case "all-channels":
                await self._set(place, channels=frozenset())
                return say(views.channels(Rules()))
            case "block-word" | "unblock-word":
                await self._list(place, "blocked_words", _word(argument), action == "block-word")
                return say(f"That word is now {action.removesuffix('-word')}ed here.")
            case "block-user" | "unblock-user":
                user = _number(argument, "user (or reply to one of their messages)")
                await self._list(place, "blocked_users", user, action == "block-user")
                return say(f"User {user} is now {action.removesuffix('-user')}ed here.")
            case "spoilers" if argument.lower() in ("on", "off"):
                await self._set(place, spoilers=argument.lower() == "on")
                return say(f"Spoilers are {argument.lower()} here.")
            case "report-channel" if place.platform == "terminal":
                raise RefusalError("usage", "The terminal has no channels; see /admin reports.")
            case "report-channel":
                channel = _number(argument, _CHANNEL) if argument else place.channel
                await self._moderation.try_channel(place, channel)
                await self._set(place, report_channel=channel)
                return say(("Reports now go to ", Span(str(channel), "channel"), "."))
            case "reports":
                return await self._reports(talk)
            case "dismiss" | "remove":
                reply = await self._moderation.find(
                    place,
                    _number(
                        argument.removeprefix("#"),
                        "reported reply (or use a reply's Remove button)",
                    ),
                )
                if action == "remove":
                    return await self._moderation.remove(talk, reply)
                return await self._moderation.dismiss(reply)
            case "taste":
                return await self._taste(place)
        raise RefusalError("usage", "The admin commands are:", *_usage())

    async def _set(self, place: Place, **values: Any) -> None:
        await self._store.communities.change(place, lambda rules: rules.model_copy(update=values))

    async def _list(self, place: Place, name: str, entry: str | int, listed: bool) -> None:
        def change(rules: Rules) -> Rules:
            entries = getattr(rules, name)
            if not listed and entry not in entries:
                raise RefusalError("usage", "That is not on the list; see /admin status.")
            if listed and len(entries | {entry}) > MAX_ENTRIES:
                raise RefusalError("usage", f"That list is full, at {MAX_ENTRIES} entries.")
            entries = entries | {entry} if listed else entries - {entry}
            return rules.model_copy(update={name: entries})

        await self._store.communities.change(place, change)

    async def _reports(self, talk: Conversation) -> Message:
        replies = await self._store.replies.reported(talk.place, REPORTS_SHOWN)
        if not replies:
            return say("No reply is reported.")
        return say(
            "Answer each with /admin remove or /admin dismiss, and its number.",
            *(
                views.report(reply, self._moderation.link(reply), private=talk.whispers)
                for reply in replies
            ),
        )

    async def _taste(self, place: Place) -> Message:
        layer = await self._store.tastes.current(place.community)
        if layer is None:
            return say("I have not learned this community's taste yet. Keep voting!")
        day = time.strftime("%Y-%m-%d", time.gmtime(layer.fitted_at))
        version = self._backend.status.version
        outdated = version and layer.taste.model_version != version
        return say(
            f"Learned on {day} from {layer.votes} votes. On votes held out, I pick the better "
            f"liked of two replies {layer.after:.0%} of the time, up from {layer.before:.0%}.",
            ("Likes: ", Span(" · ".join(layer.likes))),
            ("Dislikes: ", Span(" · ".join(layer.dislikes))),
            *(
                ["It was made for older models, and rests until it is refitted."]
                if outdated
                else []
            ),
        )


def _status(place: Place, rules: Rules, default: bool) -> Message:
    hidden = default if rules.spoilers is None else rules.spoilers
    spoilers = ("on" if hidden else "off") + ", as the operator set them" * (rules.spoilers is None)
    users = ", ".join(map(str, sorted(rules.blocked_users)))
    words = ", ".join(sorted(rules.blocked_words))
    return say(
        f"I am {'on' if rules.enabled else 'off'} here ({place.community}).",
        views.channels(rules),
        f"Spoilers are {spoilers}.",
        ("Blocked words: ", Span(words, "spoiler") if words else "none"),
        ("Blocked users: ", Span(users or "none")),
        *([] if place.platform == "discord" else _usage()),
    )


def _usage() -> list[str]:
    shown = {None: "", "channel": "", "choice": " on|off", "word": " WORD"}
    return [
        f"/admin {spec.name}{shown.get(spec.takes, ' NUMBER')}: {spec.description}"
        for spec in ADMIN_COMMANDS
    ]


def _number(argument: str, what: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,19}", argument) or abs(int(argument)) >= 2**63:
        raise RefusalError("usage", f"Give the number of the {what}.")
    return int(argument)


def _word(argument: str) -> str:
    word = " ".join(argument.strip('"“” ').casefold().split())
    if not any(map(str.isalnum, word)) or len(word) > MAX_WORD or re.search("[,;]", word):
        raise RefusalError(
            "usage", f"Give one word or phrase at a time, of up to {MAX_WORD} characters."
        )
    return word
