"""`satirize`, `joke` and `score`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from bot.commands.options import config_option, json_option

file_option = click.option(
    "--file",
    type=click.Path(path_type=Path, allow_dash=True),
    help="One input a line; - is standard input.",
)
seed_option = click.option("--seed", type=int, help="Makes the result repeatable.")
explain_option = click.option("--explain", is_flag=True, help="Show how it was made.")


def _run(session: Callable[..., Any], **options: Any) -> None:
    import asyncio

    raise SystemExit(asyncio.run(session(**options)))


@click.command()
@click.argument("headline", nargs=-1)
@click.option(
    "--method",
    type=click.Choice(["evolve", "galmet", "mlm"], case_sensitive=False),
    default="evolve",
    show_default=True,
)
@click.option(
    "--plot",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Draw fitness and edit distance by generation, as .png, .svg or .pdf.",
)
@file_option
@seed_option
@explain_option
@json_option
@config_option
def satirize(headline: tuple[str, ...], **options: Any) -> None:
    """Turn a real headline into a satirical one."""
    if bool(headline) == bool(options["file"]):
        raise click.UsageError("Give either a headline or --file.")
    if options["plot"] and (options["file"] or options["method"] == "mlm"):
        raise click.UsageError("--plot draws one search: not --file, and not --method mlm.")
    from bot.commands import sessions

    _run(sessions.satirize, headline=" ".join(headline), **options)


@click.command()
@click.argument("topic", nargs=-1)
@click.option(
    "--method",
    type=click.Choice(["pun", "infill"], case_sensitive=False),
    help="[default: pun, or infill with --like]",
)
@click.option("--like", metavar="JOKE", default="", help="Reuse this joke as the template.")
@click.option("--count", type=click.IntRange(1, 100_000), default=1, help="Jokes a topic.")
@click.option("--masking", type=click.Choice(["top", "share"]), help="Infill's strategy.")
@click.option("--n", type=click.FloatRange(0, 1, min_open=True), help="Mask this share of words.")
@click.option("--p", type=click.FloatRange(0, 1, min_open=True), help="Mask this share of weight.")
@file_option
@seed_option
@explain_option
@json_option
@config_option
def joke(topic: tuple[str, ...], method: str | None, **options: Any) -> None:
    """Invent a joke, on a topic if you give one."""
    if topic and options["file"]:
        raise click.UsageError("Give either a topic or --file.")
    masking = {key: value for key in ("masking", "n", "p") if (value := options.pop(key))}
    if method == "pun" and (options["like"] or masking):
        raise click.UsageError("--like, --masking, --n and --p belong to --method infill.")
    if "n" in masking and "p" in masking:
        raise click.UsageError("Give either --n or --p.")
    if "n" in masking or "p" in masking:
        masking.setdefault("masking", "top" if "n" in masking else "share")
    method = method or ("infill" if options["like"] or masking else "pun")
    from bot.commands import sessions

    _run(sessions.joke, topic=" ".join(topic), method=method, masking=masking, **options)


@click.command()
@click.argument("pair", nargs=-1, metavar="ORIGINAL EDITED")
@file_option
@json_option
@config_option
def score(pair: tuple[str, ...], **options: Any) -> None:
    """Grade an edited headline, from 0 (not funny) to 3."""
    if len(pair) != (0 if options["file"] else 2):
        raise click.UsageError(
            "Give the original and the edited headline, each in quotes, or --file."
        )
    from bot.commands import sessions

    _run(sessions.score, pair=list(pair), **options)
