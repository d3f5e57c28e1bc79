"""What the benchmarks of the running bot share."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

import click

from tests.doubles.loopback import until
from tests.doubles.processes import REAL, SMALL
from tests.doubles.world import World, open_world

Command = tuple[str, ...]

LOADING_SECONDS = 900.0  # the first start downloads the models

command_option = click.option(
    "--small",
    "command",
    is_flag=True,
    callback=lambda _context, _option, small: SMALL if small else REAL,
    help="Use the tests' small model in place of the real ones.",
)


def in_a_world(scenario: Callable[[World], Awaitable[None]]) -> None:
    async def run(folder: Path) -> None:
        async with open_world(folder) as world:
            await scenario(world)

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Path(folder)))


async def logged(log: Path, text: str) -> None:
    await until(lambda: text in log.read_text(), LOADING_SECONDS)
