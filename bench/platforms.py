"""Takes the installed bot through every command on both platforms at once, on loopback, and checks
each request that it made against the platforms' specifications.

    python -m bench.platforms discord-openapi.json.gz telegram-bot-api.json.gz

They are gzipped copies of specs/openapi.json in github.com/discord/discord-api-spec and api.json in
github.com/PaulSonOfLars/telegram-bot-api-spec.
"""

import asyncio
from pathlib import Path

import click

from bench import specs
from bench.running import Command, command_option, in_a_world, logged
from tests.doubles.discord import ADMIN, Discord
from tests.doubles.telegram import Telegram
from tests.doubles.world import World

HEADLINE = "Council approves new budget for city parks"
BUTTONS = ("👍", "👎", "Another", "How", "Report")
PLAIN = ("best", "help", "privacy", "admin status", "admin reports", "admin taste")


async def tour_discord(discord: Discord) -> None:
    await discord.ask("admin report-channel", ADMIN)
    replies = [
        await discord.ask("satirize", headline=HEADLINE),
        await discord.ask("joke", topic="cats", spoiler=True),
        await discord.menu(discord.message("https://news.test", 9, embeds=[{"title": HEADLINE}])),
    ]
    for reply in replies:
        click.echo(f"Discord: {reply['content']}\n")
        await discord.react(reply, "😂", 9)
        for label in BUTTONS:
            await discord.press(reply, label)
    await discord.ask("satirize", headline="Child dies in house fire")
    for name in PLAIN:
        await discord.ask(name, ADMIN)
    await discord.press(replies[0], "Remove", ADMIN)
    await discord.ask("forget", 9)


async def tour_telegram(telegram: Telegram) -> None:
    replies = [
        await telegram.ask(HEADLINE, chat=7),
        await telegram.ask("/joke food --spoiler", message_thread_id=5, is_topic_message=True),
        await telegram.ask("/satirize", reply_to_message=telegram.message(HEADLINE, 9)),
    ]
    for reply in replies:
        click.echo(f"Telegram: {reply['text']}\n")
        telegram.react(reply, "🤣", user=9)
        for label in (*BUTTONS, "Learn"):
            await telegram.press(reply, label)
    for name in ("satirize Child dies in house fire", "optout", *PLAIN):
        await telegram.ask(f"/{name}", ADMIN)
    await telegram.press(replies[1], "Remove", ADMIN)
    await telegram.ask("/forget", 9)


@click.command(help=__doc__)
@click.argument("discord_spec", type=Path)
@click.argument("telegram_spec", type=Path)
@command_option
def main(discord_spec: Path, telegram_spec: Path, command: Command) -> None:
    faults: list[str] = []

    async def scenario(world: World) -> None:
        async with world.bot_process("discord", "telegram", command=command) as bot:
            await logged(world.log, "The models are ready")
            await asyncio.gather(tour_discord(world.discord), tour_telegram(world.telegram))
            bot.terminate()
            click.echo(f"Exit status on SIGTERM: {await bot.wait()}")
        faults.extend(line for line in world.log.read_text().splitlines() if " ERROR " in line)
        for platform, path, check in (
            (world.discord, discord_spec, specs.discord_faults),
            (world.telegram, telegram_spec, specs.telegram_faults),
        ):
            spec = specs.load(path)
            found = [f"{c.name}: {fault}" for c in platform.calls for fault in check(spec, c)]
            click.echo(f"{path.name}: {len(platform.calls)} requests, {len(found)} faults")
            faults.extend(found)

    in_a_world(scenario)
    if faults:
        raise click.ClickException("\n".join(faults))


if __name__ == "__main__":
    main()
