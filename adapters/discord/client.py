"""The Discord connection: gateway events in, and changes to sent messages out."""

import logging
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from typing import Literal

import discord
from discord import app_commands

from adapters.discord.commands import add_commands
from adapters.discord.conversation import NETWORK_ERRORS, converse, delivering, place_of
from adapters.discord.render import content, view
from core.chat.messages import Buttons, Message
from core.chat.ports import DeliveryError
from core.chat.service import ChatService
from core.chat.values import Address, Mark, Place, Press, Reacted, Reply

log = logging.getLogger(__name__)

# None is privileged. The two for messages bring deletions, and no content.
INTENTS = discord.Intents(
    guilds=True, guild_reactions=True, dm_reactions=True, guild_messages=True, dm_messages=True
)
PERMISSIONS = discord.Permissions(
    view_channel=True, read_message_history=True, send_messages=True, send_messages_in_threads=True
)
RECONCILED = 100  # replies whose reactions are fetched again after a restart
FETCH_TRIES = 3  # for each, if people react while it is fetched

Emoji = discord.PartialEmoji | discord.Emoji | str


def invite_link(application: int) -> str:
    return discord.utils.oauth_url(application, permissions=PERMISSIONS)


class Client(discord.AutoShardedClient):
    def __init__(self, service: ChatService, proxied: bool) -> None:
        super().__init__(
            intents=INTENTS, allowed_mentions=discord.AllowedMentions.none(), max_messages=None
        )
        self._service = service
        self._proxied = proxied
        self._fetching: dict[int, bool] = {}  # message id: whether its reactions changed meanwhile
        self.tree = app_commands.CommandTree(
            self,
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True),
        )
        add_commands(self.tree, partial(converse, service))

    async def setup_hook(self) -> None:
        if self._proxied:
            # With a count in hand, discord.py uses our gateway and not the one that Discord names.
            self.shard_count = 1
            with suppress(discord.GatewayNotFound):
                self.shard_count, _, _ = await self.http.get_bot_gateway()
        try:
            await self.tree.sync()
        except discord.HTTPException as error:
            log.error("Discord did not take the list of commands, and keeps its last: %s", error)
        log.info("Discord: invite the bot with %s", invite_link(self.application_id or 0))

    async def on_ready(self) -> None:
        log.info("Discord: connected as %s, in %d servers", self.user, len(self.guilds))
        servers = [Place("discord", guild.id) for guild in self.guilds]
        await self._service.store.communities.roll_call(servers)

    async def on_shard_connect(self, shard_id: int) -> None:
        """A new session, unlike a resumed one, replays nothing that the bot missed."""
        for reply in await self._service.store.replies.recent("discord", RECONCILED):
            address, chat = reply.address, reply.place.chat
            if address and address.message not in self._fetching:
                shard = 0 if chat == address.room else (chat >> 22) % (self.shard_count or 1)
                if shard == shard_id:
                    await self._reconcile(reply, address)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        data = str(dict(interaction.data or {}).get("custom_id", ""))
        if re.fullmatch(Press.PATTERN, data):
            await converse(self._service, interaction, Press.parse(data))

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        ours = self.user and event.user_id == self.user.id
        if not ours and not (event.member and event.member.bot):
            await self._react(event, "add", _mark(event.emoji, event.burst), user=event.user_id)

    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        await self._react(event, "remove", _mark(event.emoji, event.burst), user=event.user_id)

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._react(event, "clear")

    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        await self._react(event, "clear", _mark(event.emoji))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        address = Address("discord", event.channel_id, event.message_id)
        await self._service.moderation.deleted(address)

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        for message in event.message_ids:
            await self._service.moderation.deleted(Address("discord", event.channel_id, message))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._service.store.communities.set_present(Place("discord", guild.id), True)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        await self._service.store.communities.set_present(Place("discord", guild.id), False)

    async def redraw(self, address: Address, buttons: Buttons) -> None:
        with delivering():
            await self._message(address).edit(view=view(buttons))

    async def delete(self, address: Address) -> None:
        with delivering(), suppress(discord.NotFound):
            await self._message(address).delete()

    async def alert(
        self, place: Place, channel: int | None, message: Message, private: Message
    ) -> None:
        guild = self.get_guild(place.chat)
        # The first is where Discord itself writes to a Community server's moderators.
        usual = (guild.public_updates_channel or guild.system_channel) if guild else None
        if channel is None and usual:
            channel = usual.id
        if channel is None:
            raise DeliveryError("no channel is chosen; see /admin report-channel")
        with delivering():
            await self.get_partial_messageable(channel).send(content(message), suppress_embeds=True)

    def link(self, place: Place, address: Address) -> str:
        server = "@me" if place.chat == address.room else place.chat
        return f"https://discord.com/channels/{server}/{address.key}"

    def _message(self, address: Address) -> discord.PartialMessage:
        return self.get_partial_messageable(address.room).get_partial_message(address.message)

    async def _react(
        self,
        event: discord.RawReactionActionEvent
        | discord.RawReactionClearEvent
        | discord.RawReactionClearEmojiEvent,
        change: Literal["add", "remove", "clear"],
        *marks: Mark,
        user: int = 0,
    ) -> None:
        if event.message_id in self._fetching:
            self._fetching[event.message_id] = True
        address = Address("discord", event.channel_id, event.message_id)
        place = place_of(event.guild_id, event.channel_id)
        await self._service.react(place, Reacted(address, change, marks, user))

    async def _reconcile(self, reply: Reply, address: Address) -> None:
        try:
            for _ in range(FETCH_TRIES):
                self._fetching[address.message] = False
                marks = await _reactions(await self._message(address).fetch())
                if not self._fetching[address.message]:
                    await self._service.reconcile(reply, address, marks)
                    return
            log.info("Discord: the reactions to reply %d changed too fast to fetch", reply.id)
        except NETWORK_ERRORS as error:
            if getattr(error, "code", None) == 10008:  # unknown message
                await self._service.moderation.deleted(address)
            else:
                log.info("Discord: could not fetch the reactions to reply %d: %s", reply.id, error)
        finally:
            del self._fetching[address.message]


async def _reactions(message: discord.Message) -> dict[int, list[Mark]]:
    marks = defaultdict(list)
    for reaction in message.reactions:
        for kind, count in (
            (discord.ReactionType.normal, reaction.normal_count),
            (discord.ReactionType.burst, reaction.burst_count),
        ):
            async for user in reaction.users(limit=count, type=kind):
                if not user.bot:
                    marks[user.id].append(_mark(reaction.emoji, kind is discord.ReactionType.burst))
    return marks


def _mark(emoji: Emoji, burst: bool = False) -> Mark:
    """A custom emoji goes by its id, as anyone can name one after a thumb."""
    custom = None if isinstance(emoji, str) else emoji.id
    return Mark(f"custom:{custom}" if custom else str(emoji), burst)
