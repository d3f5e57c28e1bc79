"""The slash commands and the context menu."""

from collections.abc import Callable, Coroutine
from typing import Any, Literal

import discord
from discord import Interaction, app_commands

from core.chat.commands import ADMIN_COMMANDS, COMMANDS
from core.chat.values import NOBODY, Address, Command, Intent, JokeOrder, SatireOrder
from core.requests import JokeMethod, SatireMethod

Answer = Callable[[Interaction, Intent], Coroutine[Any, Any, None]]
Callback = Callable[..., Coroutine[Any, Any, None]]


class _ChannelId(app_commands.Transformer):
    """Offers the kinds of channel in which commands are given, and needs none of them cached."""

    @property
    def type(self) -> discord.AppCommandOptionType:
        return discord.AppCommandOptionType.channel

    @property
    def channel_types(self) -> list[discord.ChannelType]:
        kinds = discord.ChannelType
        return [kinds.text, kinds.news, kinds.voice, kinds.forum, kinds.public_thread]

    async def transform(self, interaction: Interaction, value: Any, /) -> int:
        return int(value.id)


def add_commands(tree: app_commands.CommandTree, answer: Answer) -> None:
    @app_commands.describe(headline="Leave it out for one from the news", method="How to search")
    async def satirize(
        interaction: Interaction, headline: str = "", method: SatireMethod | None = None
    ) -> None:
        await answer(interaction, SatireOrder(headline=headline.strip(), method=method))

    @app_commands.describe(
        topic="What it should be about",
        method="How to make it",
        like="A joke of your own, to use as the template",
        spoiler="Hide the punchline",
    )
    async def joke(
        interaction: Interaction,
        topic: str = "",
        method: JokeMethod | None = None,
        like: str = "",
        spoiler: bool | None = None,
    ) -> None:
        order = JokeOrder(topic=topic.strip(), method=method, like=like.strip(), spoiler=spoiler)
        await answer(interaction, order)

    async def satirize_message(interaction: Interaction, message: discord.Message) -> None:
        await answer(interaction, _quote(message))

    makers: dict[str, Callback] = {"satirize": satirize, "joke": joke}
    for spec in COMMANDS:
        if spec.name == "admin":
            tree.add_command(_admin_group(spec.description, answer))
        elif not spec.consent:
            callback = makers.get(spec.name) or _callback(spec.name, None, answer)
            tree.add_command(_command(spec.name, spec.description, callback))
    tree.context_menu(name="Satirize")(satirize_message)


def _command(name: str, description: str, callback: Any) -> app_commands.Command[Any, ..., None]:
    return app_commands.Command(name=name, description=description, callback=callback)


def _admin_group(description: str, answer: Answer) -> app_commands.Group:
    # The default only hides the commands. The service checks the right on every use.
    group = app_commands.Group(
        name="admin",
        description=description,
        default_permissions=discord.Permissions(manage_guild=True),
    )
    for spec in ADMIN_COMMANDS:
        callback = _callback(f"admin {spec.name}", spec.takes, answer)
        group.add_command(_command(spec.name, spec.description, callback))
    return group


def _callback(name: str, takes: str | None, answer: Answer) -> Callback:
    """discord.py reads a command's options from the signature of its callback."""

    async def bare(interaction: Interaction) -> None:
        await answer(interaction, Command(name))

    @app_commands.describe(word="A word or phrase")
    async def by_word(interaction: Interaction, word: str) -> None:
        await answer(interaction, Command(name, word))

    @app_commands.describe(user="Who")
    async def by_user(interaction: Interaction, user: discord.User) -> None:
        await answer(interaction, Command(name, str(user.id)))

    @app_commands.describe(channel="This one, unless you choose another")
    async def by_channel(
        interaction: Interaction, channel: app_commands.Transform[int, _ChannelId] = 0
    ) -> None:
        await answer(interaction, Command(name, str(channel or "")))

    @app_commands.describe(reply="Its number in /admin reports")
    async def by_reply(interaction: Interaction, reply: int) -> None:
        await answer(interaction, Command(name, str(reply)))

    @app_commands.describe(choice="On or off")
    async def by_choice(interaction: Interaction, choice: Literal["on", "off"]) -> None:
        await answer(interaction, Command(name, choice))

    callbacks: dict[str | None, Callback] = {
        None: bare,
        "word": by_word,
        "user": by_user,
        "channel": by_channel,
        "reply": by_reply,
        "choice": by_choice,
    }
    return callbacks[takes]


def _quote(message: discord.Message) -> SatireOrder:
    """Discord has already fetched a link's title, which is the headline that people mean."""
    forwarded = message.message_snapshots
    shown = forwarded[0] if forwarded else message
    title = next((embed.title for embed in shown.embeds if embed.title), "")
    linked = "://" in shown.content or not shown.content.strip()
    return SatireOrder(
        headline=title if title and linked else shown.content,
        author=NOBODY if forwarded else message.author.id,
        quoted=Address("discord", message.channel.id, message.id),
    )
