"""The chat service: every rule that the platforms share, behind one call."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass

from core.backend import Backend
from core.chat import guide, views
from core.chat.activity import Activity
from core.chat.admin import Admin
from core.chat.commands import MISUSE
from core.chat.feeds import Feeds
from core.chat.limits import RateLimit
from core.chat.maker import Maker
from core.chat.messages import Message, RefusalError, say
from core.chat.moderation import Moderation
from core.chat.orders import Orders
from core.chat.outlets import Outlets
from core.chat.ports import Conversation, DeliveryError
from core.chat.settings import Access, ChatSettings, FeedSettings, LimitSettings, ReactionSettings
from core.chat.values import (
    Action,
    Address,
    Command,
    Intent,
    JokeOrder,
    Mark,
    Order,
    Place,
    Platform,
    Press,
    Reacted,
    Reply,
    Rules,
    SatireOrder,
)
from core.errors import BusyError, DeadlineError, WittiestError
from core.remote.errors import NoWorkerError
from core.safety.words import listed
from core.store.file import StoreError
from core.store.store import Store

log = logging.getLogger(__name__)

BEST_SHOWN = 5
# Where every answer is public, these keep one person well under a group's 20 messages a minute.
SPARE_COMMANDS = 4  # beyond a person's requests
FORGETS = 2
FAREWELL_SECONDS = 3.0

_APOLOGIES: tuple[tuple[type[Exception], str, str], ...] = (
    (BusyError, "busy", "I am busy right now. Try again in a moment."),
    (DeadlineError, "deadline", "That took me too long, so I gave up. Please try again."),
    (NoWorkerError, "no_worker", "None of my workers is running. Please try again later."),
    (StoreError, "storage", "I cannot save anything right now. Please try again later."),
    (Exception, "failed", "Something went wrong on my side. Please try again."),
)


@dataclass(frozen=True)
class Policy:
    """The operator's choices."""

    chat: ChatSettings
    limits: LimitSettings
    reactions: ReactionSettings
    feeds: FeedSettings
    access: Mapping[Platform, Access]
    keep_days: float
    discord_permitted: bool


class ChatService:
    def __init__(self, backend: Backend, store: Store, policy: Policy) -> None:
        self.store = store
        self.activity = Activity()
        self.outlets = Outlets(store.replies)
        # Votes, reports, consent and /forget take this before any other await, and so take effect
        # in the order in which they came.
        self._in_order = asyncio.Lock()
        self.moderation = Moderation(store, self.outlets, self._in_order)
        self._policy = policy
        self._feeds = Feeds(policy.feeds)
        maker = Maker(backend, store, self._feeds, policy.chat)
        self.orders = Orders(maker, backend, store, self.outlets, self.activity, policy.limits)
        self._admin = Admin(store, self.moderation, backend, policy.chat.spoilers)
        self._noise = RateLimit(policy.limits.user_per_minute + SPARE_COMMANDS)
        self._forgets = RateLimit(FORGETS)
        self._warnings = RateLimit(1)
        self._open: set[asyncio.Task[None]] = set()

    async def handle(self, talk: Conversation, intent: Intent) -> None:
        """Answers, whatever goes wrong."""
        task = asyncio.create_task(self._answer(talk, intent))
        self._open.add(task)
        task.add_done_callback(self._open.discard)
        try:
            await asyncio.wait([task])  # which `close` may cancel without cancelling the adapter
        finally:
            task.cancel()

    async def react(self, place: Place, event: Reacted) -> bool:
        """Says whether it was stored. Await nothing before this, or events lose their order."""
        try:  # in a task, as in `handle`, so that a reaction has no head start on a button
            reply = await asyncio.create_task(self._store_reaction(place, event))
        except StoreError as error:
            log.error("A reaction was lost. %s", error)
            return False
        if reply:
            self.outlets.redraw_soon(place, reply)
        return bool(reply)

    async def reconcile(self, reply: Reply, address: Address, marks: dict[int, list[Mark]]) -> None:
        """Catches up with reactions that came or went while the bot was away."""
        admitted = {user: own for user, own in marks.items() if self._admits(reply.place, user)}
        await self.store.votes.replace(reply, address, admitted)
        now = await self.store.replies.get(reply.id)
        if now and (now.up, now.down) != (reply.up, reply.down):
            self.outlets.redraw_soon(reply.place, reply.id)

    def is_vote(self, emoji: str) -> bool:
        return bool(self._policy.reactions.value(emoji))

    def serves(self, place: Place) -> bool:
        """Whether the operator lets the bot speak in a chat."""
        return self._policy.access.get(place.platform, Access()).admits_chat(place.chat)

    async def close(self, grace: float) -> None:
        """Finishes what is pending if that takes under `grace` seconds, and answers the rest."""
        self.orders.close(grace)
        if self._open:
            _, late = await asyncio.wait(self._open, timeout=grace + FAREWELL_SECONDS)
            for task in late:
                task.cancel()
        await self.outlets.close()

    async def _store_reaction(self, place: Place, event: Reacted) -> int | None:
        adds = event.change in ("add", "set") and bool(event.marks)
        barred = adds and not self._admits(place, event.user)
        async with self._in_order:
            reply = await self.store.votes.react(place, event, barred)
        self.activity.votes["reaction"] += adds and not barred and bool(reply)
        return reply

    async def _answer(self, talk: Conversation, intent: Intent) -> None:
        try:
            serve = self._stem if self._flooding(talk, intent) else self._serve
            message = await serve(talk, intent)
        except RefusalError as refusal:
            message = refusal.message
        except DeliveryError as error:
            log.warning("Could not answer in %s: %s", talk.place.community, error)
            return
        except Exception as error:
            message = _apology(talk.place, error)
        if message and message.reason:
            self.activity.refusals[message.reason] += 1
        try:
            if message:
                await talk.tell(message)
        except DeliveryError as error:
            log.warning("Could not answer in %s: %s", talk.place.community, error)

    def _flooding(self, talk: Conversation, intent: Intent) -> bool:
        """Where even a refusal is public, answering each one would let a person flood the chat."""
        pops_up = (
            isinstance(intent, Press)
            and not intent.typed
            and intent.action not in (Action.HOW, Action.ANOTHER)
        )
        if talk.whispers or pops_up:
            return False
        limit = self._forgets if intent == Command("forget") else self._noise
        return not limit.take(talk.place.person(talk.user))

    async def _stem(self, talk: Conversation, intent: Intent) -> Message | None:
        """A flood gets one warning a minute. An opt-out in it still counts."""
        self.activity.refusals["flood"] += 1
        if isinstance(intent, Press) and intent.action == Action.OPTOUT:
            async with self._in_order:
                await self.store.people.opt_out(talk.place, talk.user)
        elif self._warnings.take(talk.place.person(talk.user)):
            return say("That is too many commands. I will skip yours for up to a minute.")
        return None

    async def _serve(self, talk: Conversation, intent: Intent) -> Message | None:
        """What is left to tell. Privacy, removal and reports work for everyone, everywhere."""
        place, policy = talk.place, self._policy
        match intent:
            case SatireOrder() | JokeOrder():
                with self.orders.watch() as forgotten:
                    await self._order(talk, intent, forgotten)
            case Press(Action.ANOTHER, reply):
                await self._another(talk, reply)
            case Press(Action.OPTIN | Action.OPTOUT as action):
                async with self._in_order:
                    return await self._consent(talk, action == Action.OPTIN)
            case Press(Action.UP | Action.DOWN as action, reply):
                await self._vote(talk, action, reply)
            case Press(Action.REPORT, reply):
                await self.moderation.report(talk, reply)
            case Press(Action.REMOVE, reply):
                return await self.moderation.remove(talk, await self.moderation.find(place, reply))
            case Press(Action.HOW, reply):
                await self._rules(talk)
                return views.explanation(await self.moderation.find(place, reply))
            case Command("forget"):
                self.orders.withdraw(place.person(talk.user))
                await self.moderation.forget(talk)
            case Command("privacy"):
                return guide.privacy(
                    place,
                    policy.chat,
                    policy.keep_days,
                    whole_text=place.platform != "discord" or policy.discord_permitted,
                    opted_in=await self.store.people.opted_in(place, talk.user),
                )
            case Command("help"):
                has_feeds = bool(self._feeds.sources)
                return guide.help_text(place, talk.mention, policy.reactions, has_feeds)
            case Command("best"):
                blocked = listed(tuple((await self._rules(talk)).blocked_words))
                best = await self.store.replies.best(place, BEST_SHOWN)
                await talk.publish(views.best([r for r in best if not blocked.find(r.result.text)]))
            case Command(name, argument) if name.startswith("admin "):
                self._check_access(talk)
                return await self._admin.run(talk, name.removeprefix("admin "), argument)
            case Command(name, argument):
                unknown = guide.unknown_command(name, talk.mention)
                raise RefusalError("usage", argument if name == MISUSE else unknown)
        return None

    async def _order(
        self, talk: Conversation, order: Order, forgotten: set[str], old: Reply | None = None
    ) -> None:
        rules = await self._rules(talk)
        if isinstance(order, JokeOrder):
            if order.like and order.method == "pun":
                raise RefusalError("usage", "Only the infill method takes a joke as its template.")
        elif order.quoted and (own := await self.store.replies.at(order.quoted)):
            if isinstance(own.order, JokeOrder) and own.order.spoiler:
                raise RefusalError("usage", "That would give away a hidden punchline.")
            # Without a feed's credit, which would now pass our satire off as that feed's headline.
            order = SatireOrder(
                headline=own.result.text,
                method=order.method,
                author=own.writer,
                ours=own.source == "ours",
            )
        elif not order.headline.strip():
            if order.author is not None:
                raise RefusalError("empty", "That message has no text for me to work with.")
            if not self._feeds.sources:
                raise RefusalError("empty", *guide.usage(talk.place, talk.mention))
            order = SatireOrder(method=order.method)
        await self.orders.serve(talk, order, rules, forgotten, old)

    async def _another(self, talk: Conversation, reply_id: int) -> None:
        with self.orders.watch() as forgotten:
            async with self._in_order:
                old = await self.moderation.find(talk.place, reply_id)
            author = old.order.author if talk.user == old.requester else old.writer
            await self._order(talk, old.order.model_copy(update={"author": author}), forgotten, old)

    async def _vote(self, talk: Conversation, action: Action, reply_id: int) -> None:
        async with self._in_order:
            reply = await self.moderation.find(talk.place, reply_id)
            await self._rules(talk, speaking=False)
            await self.store.votes.press(reply, talk.user, 1 if action == Action.UP else -1)
        self.activity.votes["button"] += 1
        reply = await self.moderation.find(talk.place, reply_id)
        if not await talk.confirm(f"Voted {action}.", views.buttons(reply)):
            self.outlets.redraw_soon(talk.place, reply_id)

    async def _consent(self, talk: Conversation, given: bool) -> Message:
        if not views.needs_consent(talk.place):
            raise RefusalError("usage", "There is nothing to opt in to here; see /privacy.")
        if not given:
            await self.store.people.opt_out(talk.place, talk.user)
            return say("You are opted out here. Nothing of yours will be used for training.")
        if talk.anonymous:
            raise RefusalError("usage", "Only a person can opt in. Use the button under a reply.")
        await self.store.people.opt_in(talk.place, talk.user)
        return say(
            "You are opted in: your votes and texts in this chat may now be used and exported to "
            "train its taste. /optout withdraws that."
        )

    async def _rules(self, talk: Conversation, speaking: bool = True) -> Rules:
        """The community's rules, if they and the operator's let this person in."""
        self._check_access(talk)
        place = talk.place
        rules = await self.store.communities.rules(place)
        if talk.user in rules.blocked_users:
            raise RefusalError("blocked", "An admin here has blocked you from using me.")
        if speaking and not rules.enabled:
            raise RefusalError("off", "I am turned off here. An admin can use /admin on.")
        if speaking and rules.channels and not rules.channels & {place.channel, place.parent}:
            raise RefusalError("wrong_channel", views.channels(rules))
        return rules

    def _check_access(self, talk: Conversation) -> None:
        if not self._admits(talk.place, talk.user):
            raise RefusalError("not_allowed", "My operator has not made me available to you here.")

    def _admits(self, place: Place, user: int) -> bool:
        access = self._policy.access.get(place.platform, Access())
        return access.admits_chat(place.chat) and access.admits_user(user)


def _apology(place: Place, error: Exception) -> Message:
    reason, text = next((why, text) for kind, why, text in _APOLOGIES if isinstance(error, kind))
    if not isinstance(error, WittiestError):
        log.error("A request failed", exc_info=error)
    elif reason not in ("busy", "deadline"):
        if place.platform == "terminal":  # the operator, who can act on the cause
            return say(str(error), reason=reason)
        log.error("%s", error)
    return say(text, reason=reason)
