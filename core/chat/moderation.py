"""Reporting and removing replies, and forgetting people."""

import asyncio
import logging

from core.chat import views
from core.chat.messages import Message, RefusalError, say
from core.chat.outlets import Outlets
from core.chat.ports import Conversation, DeliveryError
from core.chat.values import Address, Place, Reply
from core.store.store import Store

log = logging.getLogger(__name__)


class Moderation:
    def __init__(self, store: Store, outlets: Outlets, in_order: asyncio.Lock) -> None:
        self._store = store
        self._outlets = outlets
        self._in_order = in_order

    async def find(self, place: Place, reply_id: int) -> Reply:
        """Button data can be forged, so a reply must belong to the community that names it."""
        reply = await self._store.replies.get(reply_id)
        if reply is None or reply.place.community != place.community:
            raise RefusalError(
                "gone", "That reply has expired or was removed. A moderator can delete its message."
            )
        return reply

    def link(self, reply: Reply) -> str:
        outlet = self._outlets.get(reply.place.platform)
        return outlet.link(reply.place, reply.address) if outlet and reply.address else ""

    async def report(self, talk: Conversation, reply_id: int) -> None:
        async with self._in_order:
            reply = await self.find(talk.place, reply_id)
            new = await self._store.replies.flag(reply, talk.user, "report")
        self._outlets.redraw_soon(reply.place, reply.id)
        try:
            await talk.tell(say("Thank you. It is flagged, and listed in /admin reports here."))
        finally:
            if new and not reply.reports and (flagged := await self._store.replies.get(reply.id)):
                await self._alert(flagged)

    async def try_channel(self, place: Place, channel: int) -> None:
        """Refuses a channel in which reports could not be announced."""
        message = say("🚩 Reported replies will be announced here.")
        try:
            if outlet := self._outlets.get(place.platform):
                await outlet.alert(place, channel, message, message)
        except DeliveryError as error:
            text = "I cannot write there. Let me send messages in it, or choose another."
            raise RefusalError("usage", text) from error

    async def dismiss(self, reply: Reply) -> Message:
        await self._store.replies.dismiss_reports(reply)
        self._outlets.redraw_soon(reply.place, reply.id)
        return say("The reports on it are dismissed.")

    async def remove(self, talk: Conversation, reply: Reply) -> Message:
        if talk.user not in (reply.requester, reply.writer) and not await talk.is_admin():
            raise RefusalError(
                "not_yours",
                "Only whoever asked for it, the person it quotes or an admin can remove it. "
                "You can report it.",
            )
        await self._store.replies.remove(reply)
        if reply.address and not await self._outlets.delete(reply.address):
            return say("It is gone from my records, but a moderator must delete the message.")
        return say("Removed.")

    async def deleted(self, address: Address) -> None:
        """Someone deleted a message, which may be one of ours."""
        if reply := await self._store.replies.at(address):
            await self._store.replies.remove(reply)

    async def forget(self, talk: Conversation) -> None:
        async with self._in_order:
            gone = await self._store.people.forget(talk.place, talk.user)
        try:
            await talk.tell(
                say(f"Done. I have forgotten you. Replies: {gone.replies}, votes: {gone.votes}.")
            )
        finally:
            for address in gone.quotes:
                await self._outlets.delete(address)

    async def _alert(self, reply: Reply) -> None:
        log.warning("Reply %d in %s was reported", reply.id, reply.place.community)
        rules = await self._store.communities.rules(reply.place)
        hint = f"In that chat, use /admin remove {reply.id} or /admin dismiss {reply.id}"
        public = say(views.report(reply, self.link(reply), private=False), hint)
        private = say(views.report(reply, self.link(reply), private=True), hint)
        try:
            if outlet := self._outlets.get(reply.place.platform):
                await outlet.alert(reply.place, rules.report_channel, public, private)
        except DeliveryError as error:
            log.warning("Could not tell the moderators of %s: %s", reply.place.community, error)
