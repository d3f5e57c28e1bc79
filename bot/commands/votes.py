"""`wittiest votes` and `wittiest backup`, which read the database while the bot may be running."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bot.commands.options import config_option, json_option
from core.errors import UsageError

if TYPE_CHECKING:
    from core.feedback.export import Rows

_FORMATS = {".jsonl": "jsonl", ".json": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_USES = {
    "whole_text": "with the whole text",
    "own_words_only": "with the bot's own words only (Discord)",
    "voter_not_opted_in": "the voter has not opted in (Telegram)",
    "requester_not_opted_in": "the requester has not opted in (Telegram)",
    "author_not_opted_in": "the quoted author has not opted in (Telegram)",
    "not_delivered": "the reply's delivery was not confirmed",
}
_force_option = click.option("--force", is_flag=True, help="Replace FILE if it exists.")


def _file(_context: click.Context, _parameter: click.Parameter, name: str) -> Path:
    """`Path` would drop the separator that says a folder was meant."""
    if name.endswith(("/", os.sep)):
        raise UsageError(f"{name} names a folder; add a file's name to it.")
    return Path(name)


@click.group()
def votes() -> None:
    """Count or export the votes."""


@votes.command()
@config_option
@json_option
def stats(config: Path | None, as_json: bool) -> None:
    """Count replies and votes, and how many may be learned from."""
    from bot.settings import load_settings
    from core.feedback.stats import count
    from core.store.file import snapshot

    settings = load_settings(config)
    with snapshot(settings.storage.path) as db:
        found = count(db, settings.discord.training_permitted)
    if as_json:
        click.echo(json.dumps(asdict(found)))
        return
    totals = {"In all": asdict(found), **found.platforms}
    for name, total in totals.items():
        click.echo("{}: {replies:,} replies, {up:,} up, {down:,} down".format(name, **total))
    for title, uses in (("Usable for training", found.usable), ("Left out", found.left_out)):
        click.echo(f"\n{title}: {sum(uses.values()):,} votes")
        for use, number in uses.items():
            click.echo(f"{number:>10,}  {_USES[use]}")


@votes.command()
@click.argument("file", type=click.Path(allow_dash=True), callback=_file)
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"]),
    help="[default: by the file's ending, and jsonl for -]",
)
@click.option(
    "--rows",
    type=click.Choice(["all", "replies", "pairs"]),
    default="all",
    show_default=True,
    help="Each reply's totals, prompt/chosen/rejected pairs, or both.",
)
@_force_option
@config_option
def export(file: Path, form: str | None, rows: "Rows", force: bool, config: Path | None) -> None:
    """Write the votes that may be trained on to FILE (- is standard output)."""
    from bot.settings import load_settings
    from core.feedback.export import export_rows, write_csv, write_jsonl
    from core.store.file import snapshot
    from core.store.output import replacing, require

    settings, piped = load_settings(config), str(file) == "-"
    form = form or ("jsonl" if piped else _FORMATS.get(file.suffix.lower()))
    if form is None:
        raise UsageError(f"End the name of {file} in .jsonl or .csv, or give --format.")
    write = write_csv if form == "csv" else write_jsonl
    require(settings.storage.path)
    with snapshot(settings.storage.path) as db:
        found = export_rows(db, settings.discord.training_permitted, rows)
        if piped:
            with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as out:
                count = write(found, out)
        else:
            with (
                replacing(file, settings.storage.path, force) as draft,
                draft.open("w", encoding="utf-8", newline="") as out,
            ):
                count = write(found, out)
    hint = "" if count else " `wittiest votes stats` shows what was left out."
    written = "1 row" if count == 1 else f"{count:,} rows"
    click.echo(f"Wrote {written} to {'standard output' if piped else file}.{hint}", err=True)


@click.command()
@click.argument("file", type=click.Path(), callback=_file)
@_force_option
@config_option
def backup(file: Path, force: bool, config: Path | None) -> None:
    """Copy the database to FILE, safely, even while the bot runs."""
    from bot.settings import load_settings
    from core.store.output import back_up

    settings = load_settings(config)
    back_up(settings.storage.path, file, force)
    click.echo(f"Backed up {settings.storage.path} to {file}.")
