"""`wittiest run` and `wittiest worker`, the two commands that serve until they are stopped."""

from pathlib import Path

import click

from bot.commands.options import config_option

log_option = click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    show_default=True,
    help="How much to log, on standard error.",
)


@click.command()
@config_option
@log_option
def run(config: Path | None, log_level: str) -> None:
    """Start the bot on every platform that has a token."""
    from bot.serve import serve
    from bot.supervise import run_until_stopped

    run_until_stopped(serve, config, log_level)


@click.command()
@config_option
@log_option
def worker(config: Path | None, log_level: str) -> None:
    """Serve a bot's requests from NATS, with the models on this machine."""
    from bot.supervise import run_until_stopped
    from bot.work import work

    run_until_stopped(work, config, log_level)
