"""A running bot's memory over many served requests, of which one in five is a satire.

python -m bench.memory DATA [--requests 10000]
"""

import asyncio
import itertools
from collections import Counter
from functools import partial
from pathlib import Path

import click

from bench.load import SERVERS, megabytes, outcome
from bench.running import Command, command_option, in_a_world, logged
from core.jokes.tables import shipped_topics
from core.training import corpora
from tests.doubles.discord import GUILD
from tests.doubles.world import World

AT_ONCE = 8


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("--requests", default=10_000)
@command_option
def main(data: Path, requests: int, command: Command) -> None:
    headlines = itertools.cycle(corpora.news(data).values())
    topics = itertools.cycle(topic.name for topic in shipped_topics())
    numbers = iter(range(requests))
    outcomes: Counter[str] = Counter()

    async def ask(world: World, pid: int) -> None:
        for number in numbers:
            start = partial(
                world.discord.start, user_id=100 + number, guild=GUILD + number % SERVERS
            )
            if number % 5:
                exchange = await start("joke", topic=next(topics))
            else:
                exchange = await start("satirize", headline=next(headlines))
            await world.discord.result(exchange, patience=300)
            outcomes[outcome(exchange)] += 1
            if outcomes.total() % 1000 == 0:
                click.echo(f"After {outcomes.total()}: {megabytes(pid)} MB, {dict(outcomes)}")

    async def scenario(world: World) -> None:
        async with world.bot_process("discord", command=command) as bot:
            await logged(world.log, "The models are ready")
            click.echo(f"Warm: {megabytes(bot.pid)} MB")
            await asyncio.gather(*(ask(world, bot.pid) for _ in range(AT_ONCE)))

    in_a_world(scenario)


if __name__ == "__main__":
    main()
