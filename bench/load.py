"""A burst of 60 people, then many times the rate that the bot managed in it, with votes throughout.

    python -m bench.load DATA [--minutes 10] [--factor 10]

The bot has its default limits. Every request is from a new person, spread over many servers.
"""

import asyncio
import itertools
import random
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from bench.running import Command, command_option, in_a_world, logged
from core.training import corpora
from tests.doubles.discord import GUILD, Discord, Exchange
from tests.doubles.loopback import Json
from tests.doubles.world import World

BURST = 60
SERVERS = 500
VOTES_A_SECOND = 5
PATIENCE = 300.0

people = itertools.count(100)


def outcome(exchange: Exchange) -> str:
    shown = exchange.shown or {}
    if shown.get("components"):
        return "served"
    text = shown.get("content", "unanswered")
    return next(
        (word for word in ("unanswered", "busy", "too long", "wrong") if word in text), "declined"
    )


async def report(name: str, discord: Discord, exchanges: list[Exchange]) -> None:
    for exchange in exchanges:
        await discord.result(exchange, PATIENCE)
    slowest = max((e.acknowledged_at or np.inf) - e.asked_at for e in exchanges)
    click.echo(f"{name}: {len(exchanges)} requests, the slowest acknowledged in {slowest:.2f} s")
    for kind, count in Counter(map(outcome, exchanges)).most_common():
        waits = [(e.answered_at or np.inf) - e.asked_at for e in exchanges if outcome(e) == kind]
        median, most = np.percentile(waits, [50, 100])
        click.echo(f"  {kind}: {count}, median {median:.2f} s, longest {most:.2f} s")


async def keep_voting(discord: Discord, replies: list[Json], cast: list[int]) -> None:
    while True:
        cast.append(user := next(people))
        reply = random.choice(replies)
        await (discord.tap(reply, "👍", user) if user % 2 else discord.react(reply, "😂", user))
        await asyncio.sleep(1 / VOTES_A_SECOND)


async def flood(
    discord: Discord, headlines: Iterator[str], rate: float, seconds: float
) -> list[Exchange]:
    started, exchanges = time.monotonic(), []
    for number in range(int(rate * seconds)):
        await asyncio.sleep(started + number / rate - time.monotonic())
        server = GUILD + number % SERVERS
        exchanges.append(
            await discord.start("satirize", next(people), guild=server, headline=next(headlines))
        )
    return exchanges


def megabytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) >> 10


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--minutes", default=10.0)
@click.option("--factor", default=10.0)
@command_option
def main(data: Path, minutes: float, factor: float, command: Command) -> None:
    headlines = itertools.cycle(corpora.news(data).values())

    async def scenario(world: World) -> None:
        discord = world.discord
        async with world.bot_process("discord", command=command, seconds=0.4) as bot:
            await logged(world.log, "The models are ready")
            started = time.monotonic()
            burst = [
                await discord.start("satirize", next(people), headline=next(headlines))
                for _ in range(BURST)
            ]
            await report("Burst", discord, burst)
            capacity = BURST / (time.monotonic() - started)
            click.echo(f"Capacity: {capacity:.2f} requests a second, in {megabytes(bot.pid)} MB")
            replies = [e.shown for e in burst if e.shown and outcome(e) == "served"]
            cast: list[int] = []
            voting = asyncio.create_task(keep_voting(discord, replies, cast))
            exchanges = await flood(discord, headlines, factor * capacity, 60 * minutes)
            voting.cancel()
            await report(f"{factor:g} times that for {minutes:g} minutes", discord, exchanges)
            ((stored,),) = world.rows("SELECT count(*) FROM votes")
            click.echo(f"Votes: {stored} stored of {len(cast)}. Memory: {megabytes(bot.pid)} MB")

    in_a_world(scenario)


if __name__ == "__main__":
    main()
