"""The `wittiest` command."""

import sys

import click

from bot.commands import chat, check, make, run, train, tune, votes
from core.errors import UsageError, WittiestError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wittiest")
def cli() -> None:
    """Satirical headlines and new jokes, made on this machine."""


for command in (
    make.satirize,
    make.joke,
    make.score,
    train.train,
    chat.chat,
    run.run,
    run.worker,
    check.check,
    votes.votes,
    votes.backup,
    tune.tune,
):
    cli.add_command(command)


def main() -> None:
    try:
        cli()
    except WittiestError as error:
        click.echo(str(error), err=True)
        sys.exit(2 if isinstance(error, UsageError) else 1)
