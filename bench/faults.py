"""Breaks things under the running bot, and reports what its users saw. It needs Linux.

    python -m bench.faults [--kills 100] [SCENARIO]...

The scenarios are kills, workers and outages, and the default is all three. No model takes part in
storing a vote, so the kills use the small one, which starts quickly.
"""

import asyncio
import itertools
import random
import resource
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from functools import partial

import click
import httpx

from bench.running import Command, command_option, in_a_world, logged
from tests.doubles.loopback import Json, free_port, until
from tests.doubles.processes import Process, nats_server, process
from tests.doubles.world import World

ASK = "/satirize Council approves new budget for city parks"


async def timed(event: str, answer: Awaitable[Json]) -> None:
    started = time.monotonic()
    message = await answer
    line = (message.get("text") or message["content"]).splitlines()[0]
    click.echo(f"{event}: after {time.monotonic() - started:.1f} s, {line!r}")


async def kills(world: World, count: int) -> None:
    telegram, people, voters = world.telegram, itertools.count(100), {}
    async with world.bot_process("telegram"):
        reply = await telegram.ask("/joke")
    for _ in range(count):
        async with world.bot_process("telegram"):  # leaving this is a kill -9
            target = len(telegram.toasts) + random.randint(1, 30)
            while len(telegram.toasts) < target:
                user = next(people)
                voters[telegram.tap(reply, "👍", user)] = f"telegram:{user}"
                await asyncio.sleep(random.uniform(0, 0.02))
    confirmed = {voters[query] for query, text in telegram.toasts.items() if text == "Voted up."}
    lost = confirmed - {user for (user,) in world.rows("SELECT user FROM votes")}
    ((integrity,),) = world.rows("PRAGMA integrity_check")
    click.echo(
        f"{count} kills: {len(lost)} of {len(confirmed)} confirmed votes lost; file {integrity}"
    )


async def workers(world: World, command: Command) -> None:
    telegram, port, monitor = world.telegram, free_port(), free_port()
    nats = {"url": f"nats://127.0.0.1:{port}"}
    config = world.config(nats=nats).rename(world.folder / "worker.toml")

    @asynccontextmanager
    async def worker(name: str) -> AsyncIterator[Process]:
        log = world.folder / f"{name}.log"
        async with process(
            *command, "worker", "--config", config, log=log, MODEL_SECONDS="0.4"
        ) as child:
            await logged(log, "Taking jobs")
            yield child

    metrics = {"enabled": True, "port": monitor}
    async with (
        nats_server(port, world.folder) as server,
        worker("first") as first,
        worker("second") as second,
        world.bot_process("telegram", command=command, nats=nats, metrics=metrics),
    ):
        await timed("Two workers", telegram.ask(ASK))
        asked = [telegram.say(ASK, chat, chat) for chat in range(10, 18)]  # one for every slot
        await until(lambda: len(telegram.called("sendChatAction")) > len(asked))
        await asyncio.sleep(0.2)
        first.kill()
        killed = time.monotonic()
        served = [bool((await telegram.answer_to(each)).get("reply_markup")) for each in asked]
        click.echo(
            f"One killed: {sum(served)} of {len(asked)} served within "
            f"{time.monotonic() - killed:.1f} s, in {len(telegram.sent) - 1} messages"
        )
        server.kill()
        await server.wait()
        during = telegram.say(ASK)
        async with nats_server(port, world.folder), httpx.AsyncClient() as web:
            await timed("NATS restarted", telegram.answer_to(during))
            second.kill()
            await timed("No worker", telegram.ask(ASK))
            click.echo(f"Health: {(await web.get(f'http://127.0.0.1:{monitor}/health')).text}")


async def outages(world: World, command: Command) -> None:
    discord, telegram = world.discord, world.telegram
    async with world.bot_process("discord", "telegram", command=command) as bot:
        await logged(world.log, "The models are ready")
        await discord.drop_connection()
        await timed("Gateway dropped", discord.ask("joke"))
        telegram.fail("sendMessage", 429, description="Too Many", parameters={"retry_after": 3})
        await timed("Telegram 429 for 3 s", telegram.ask(ASK))
        await asyncio.sleep(1)
        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        await timed("No file can be written", telegram.ask(ASK))
        resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        await timed("Files can be written again", telegram.ask(ASK))


@click.command(help=__doc__)
@click.argument("scenarios", nargs=-1, type=click.Choice(["kills", "workers", "outages"]))
@click.option("--kills", "count", default=100)
@command_option
def main(scenarios: tuple[str, ...], count: int, command: Command) -> None:
    known = {
        "kills": partial(kills, count=count),
        "workers": partial(workers, command=command),
        "outages": partial(outages, command=command),
    }
    for name in scenarios or known:
        in_a_world(known[name])


if __name__ == "__main__":
    main()
