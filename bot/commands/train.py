"""`train`."""

from importlib import import_module
from pathlib import Path

import click

from bot.commands.options import config_option

TRAINERS = {
    "swaps": "proposer:train_swaps",
    "tags": "proposer:train_tags",
    "fitness": "fitness:train",
    "favourites": "favourites:train",
    "safety": "safety:train",
    "galmet-masked": "galmet:train_masked",
    "galmet-regression": "galmet:train_regression",
    "joke-vectors": "joke_vectors:train",
    "joke-ranker": "joke_ranker:train",
    "joke-tagger": "joke_tagger:train",
    "joke-infiller": "joke_infiller:train",
}


@click.command()
@click.argument("name", type=click.Choice(list(TRAINERS)))
@click.option(
    "--data",
    type=click.Path(path_type=Path, exists=True, file_okay=False),
    required=True,
    help="The folder of public data sets (docs/models.md).",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="weights",
    show_default=True,
    help="Where to write the weights; name it as models.weights to use them.",
)
@click.option(
    "--votes",
    type=click.Path(path_type=Path, exists=True, dir_okay=False),
    help="A JSON Lines file from `votes export`, as extra data for the fitness model.",
)
@config_option
def train(name: str, data: Path, out: Path, votes: Path | None, config: Path | None) -> None:
    """Rebuild a shipped model. Run it in a checkout, which holds our own data."""
    if votes and name != "fitness":
        raise click.UsageError("Only the fitness model learns from --votes.")
    from bot.settings import load_settings

    models = load_settings(config).models
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.UsageError(f"Cannot write to {out}: {error.strerror}.") from error
    module, _, function = TRAINERS[name].partition(":")
    trainer = getattr(import_module(f"core.training.{module}"), function)
    trainer(data, out, models, *([votes] if votes else []))
    click.echo(f"Wrote {name} to {out}.")
