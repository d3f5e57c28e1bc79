"""Starts Discord's client, and tests its token."""

from collections.abc import Iterator
from contextlib import contextmanager

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from adapters.discord.client import Client, invite_link
from adapters.discord.conversation import NETWORK_ERRORS
from adapters.lifecycle import Adapter, RejectedError, UnreachableError
from adapters.settings import DiscordSettings
from core.chat.service import ChatService

AUTHENTICATION_FAILED = 4004
_BAD_TOKEN = (
    "Discord rejected the token (401). Reset it on the Bot page of the Developer Portal, and put "
    "it in discord.token or DISCORD_TOKEN."
)


class DiscordAdapter(Adapter):
    name = "discord"

    def __init__(self, settings: DiscordSettings, service: ChatService) -> None:
        self._settings = settings
        self._service = service
        self._client: Client | None = None

    @property
    def connected(self) -> bool:
        shards = self._client.shards.values() if self._client else ()
        return bool(shards) and not any(shard.is_closed() for shard in shards)

    async def session(self) -> None:
        with _reaching(self._settings):
            async with Client(self._service, bool(self._settings.gateway_url)) as self._client:
                self._service.outlets["discord"] = self._client
                await self._client.start(self._settings.token.get_secret_value())


async def identify(settings: DiscordSettings) -> str:
    """Says whose token it is, without opening a gateway session."""
    with _reaching(settings):
        async with discord.Client(intents=discord.Intents(guilds=True)) as client:
            await client.login(settings.token.get_secret_value())
    if client.application and client.application.interactions_endpoint_url:
        raise RejectedError(
            "Discord sends commands to the Interactions Endpoint URL and not to this bot; clear "
            "it in the Developer Portal."
        )
    return f"{client.user}; invite it with {invite_link(client.application_id or 0)}"


@contextmanager
def _reaching(settings: DiscordSettings) -> Iterator[None]:
    # discord.py has no public setting for these, which is why its minor version is pinned.
    Route.BASE = settings.api_url
    if settings.gateway_url:
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.gateway_url)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # we have no voice
    try:
        yield
    except discord.LoginFailure:
        raise RejectedError(_BAD_TOKEN) from None
    except discord.ConnectionClosed as error:
        if error.code == AUTHENTICATION_FAILED:
            raise RejectedError(_BAD_TOKEN) from None
        raise UnreachableError(f"Discord closed the connection (code {error.code}).") from error
    except (*NETWORK_ERRORS, discord.GatewayNotFound) as error:
        raise UnreachableError(f"Cannot reach Discord: {error!s:.200}.") from error
