"""The bot on standard input and output."""

import asyncio
import io
import sys

import click

from adapters.terminal import Terminal
from bot.assemble import assemble
from bot.settings import Settings
from bot.supervise import running, watch
from core.chat.values import TERMINAL


async def converse(settings: Settings, stop: asyncio.Event, as_json: bool) -> None:
    interactive = sys.stdin.isatty()
    # Unbuffered, as Python aborts if it exits while a thread holds a buffered reader's lock.
    raw = io.FileIO(sys.stdin.fileno(), closefd=False)
    lines = io.TextIOWrapper(raw, "utf-8-sig", errors="replace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has emoji
    async with assemble(settings) as parts:
        await parts.expire(TERMINAL)  # the rest goes by the running bot's settings
        if interactive:
            click.echo("Type a headline, /joke or /help. /quit leaves.", err=True)
        terminal = Terminal(parts.service, sys.stdout, as_json)
        stuck = watch(parts.backend, settings.limits.stuck_seconds)
        async with running(stop, terminal.run(lines, interactive), stuck):
            await parts.service.close(0)
