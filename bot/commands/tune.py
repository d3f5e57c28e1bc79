"""`wittiest tune`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.commands.options import config_option, json_option
from core.errors import WittiestError

if TYPE_CHECKING:
    from bot.settings import Settings


@click.command()
@click.option("--community", metavar="NAME", help="Only this one, such as discord:123 or terminal.")
@click.option("--rollback", is_flag=True, help="Undo the last run that switched a taste.")
@config_option
@json_option
def tune(community: str | None, rollback: bool, config: Path | None, as_json: bool) -> None:
    """Fit each community's taste to its votes, and switch where that is better."""
    import asyncio

    from bot.settings import load_settings
    from core.chat.values import TERMINAL

    community = TERMINAL.community if community == "terminal" else community
    asyncio.run((_roll_back if rollback else _tune)(load_settings(config), community, as_json))


async def _tune(settings: "Settings", community: str | None, as_json: bool) -> None:
    from bot.assemble import assemble
    from core.feedback.tuner import MIN_VOTES

    async with assemble(settings) as parts:
        outcomes = await parts.tuner.run(community)
    if not outcomes:
        click.echo(f"There are no votes yet; tuning needs {MIN_VOTES} in a community.", err=as_json)
    for outcome in outcomes:
        shown = ("community", "verdict", "votes", "needed", "before", "after", "dropped")
        layer = outcome.layer
        learned = {"likes": layer.likes, "dislikes": layer.dislikes} if layer else {}
        if as_json:
            click.echo(json.dumps({name: getattr(outcome, name) for name in shown} | learned))
            continue
        click.echo(outcome.sentence)
        for name, words in learned.items():
            click.echo(f"  {name}: {' · '.join(words)}")
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise errors[-1]


async def _roll_back(settings: "Settings", community: str | None, as_json: bool) -> None:
    from core.store.store import open_store

    async with open_store(settings.storage.path, settings.reactions) as store:
        undone = await store.tastes.roll_back(community)
    if not undone:
        raise WittiestError("There is no tuning to undo.")
    for name in undone:
        report = json.dumps({"community": name, "verdict": "rolled_back"})
        click.echo(report if as_json else f"{name}: back to the taste it had before.")
