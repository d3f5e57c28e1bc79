"""`wittiest chat`."""

from functools import partial
from pathlib import Path

import click

from bot.commands.options import config_option, json_option


@click.command()
@config_option
@json_option
def chat(config: Path | None, as_json: bool) -> None:
    """Use the whole bot in the terminal, votes included. It needs no token."""
    from bot.converse import converse
    from bot.supervise import run_until_stopped

    run_until_stopped(partial(converse, as_json=as_json), config, "warning")
