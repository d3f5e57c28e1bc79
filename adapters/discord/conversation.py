"""Answers one interaction, within Discord's rules on what may follow what."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

import aiohttp
import discord

from adapters.discord.render import content, view
from core.chat.messages import Buttons, Message
from core.chat.ports import DeliveryError
from core.chat.service import ChatService
from core.chat.values import Action, Address, Command, Intent, Place, Press

# The first response is due in 3 s. Whatever has not answered by this time is deferred.
DEFER_SECONDS = 1.0
NO_REPLY = "No reply this time."
NETWORK_ERRORS = (discord.HTTPException, aiohttp.ClientError, OSError)

# What a deferral shows: "thinking" to all, "thinking" to one, or nothing but a button's spinner.
Deferral = Literal["public", "private", "silent"]


@contextmanager
def delivering() -> Iterator[None]:
    try:
        yield
    except NETWORK_ERRORS as error:
        raise DeliveryError(f"Discord: {error or type(error).__name__}") from error


def place_of(guild: int | None, channel: int, parent: int | None = None) -> Place:
    return Place("discord", guild or channel, channel, parent)


async def converse(service: ChatService, interaction: discord.Interaction, intent: Intent) -> None:
    talk = DiscordConversation(interaction, _deferral(intent))
    timer = asyncio.create_task(talk.defer_in_time())
    try:
        await service.handle(talk, intent)
    finally:
        timer.cancel()


def _deferral(intent: Intent) -> Deferral:
    if isinstance(intent, Command):
        return "public" if intent.name == "best" else "private"
    if isinstance(intent, Press) and intent.action != Action.ANOTHER:
        return "silent" if intent.action in (Action.UP, Action.DOWN) else "private"
    return "public"


class DiscordConversation:
    whispers = True
    anonymous = False
    mention = ""

    def __init__(self, interaction: discord.Interaction, deferral: Deferral) -> None:
        parent = getattr(interaction.channel, "parent_id", None)
        self.place = place_of(interaction.guild_id, interaction.channel_id or 0, parent)
        self.user = interaction.user.id
        self._interaction = interaction
        self._deferral = deferral
        self._responded = False
        self._first = asyncio.Lock()  # the timer and the answer must not both respond

    async def is_admin(self) -> bool:
        rights = self._interaction.permissions
        return self._interaction.guild_id is None or rights.manage_guild or rights.administrator

    async def defer_in_time(self) -> None:
        await asyncio.sleep(DEFER_SECONDS)
        with suppress(DeliveryError):
            await self.acknowledge()

    async def acknowledge(self) -> None:
        async with self._first:
            if not self._responded:
                with delivering():
                    await self._interaction.response.defer(
                        thinking=self._deferral != "silent", ephemeral=self._deferral == "private"
                    )
                self._responded = True

    async def publish(self, message: Message) -> Address:
        await self.acknowledge()
        with delivering():
            sent = await self._interaction.edit_original_response(
                content=content(message), view=view(message.buttons)
            )
        return Address("discord", self.place.channel, sent.id)

    async def tell(self, message: Message) -> None:
        interaction, text = self._interaction, content(message)
        async with self._first:
            deferred, self._responded = self._responded, True
        with delivering():
            if not deferred:
                await interaction.response.send_message(text, ephemeral=True)
            elif self._deferral == "private":
                await interaction.edit_original_response(content=text)
            elif self._deferral == "silent":
                await interaction.followup.send(text, ephemeral=True)
            else:
                # The first follow-up would fill the public placeholder, so that is filled first.
                with suppress(*NETWORK_ERRORS):
                    await interaction.edit_original_response(content=NO_REPLY)
                await interaction.followup.send(text, ephemeral=True)
                with suppress(*NETWORK_ERRORS):
                    await interaction.delete_original_response()

    async def confirm(self, text: str, buttons: Buttons) -> bool:
        async with self._first:
            deferred, self._responded = self._responded, True
        with delivering():
            if deferred:
                await self._interaction.edit_original_response(view=view(buttons))
            else:
                await self._interaction.response.edit_message(view=view(buttons))
        return True
