"""What `satirize`, `joke` and `score` do once their options are read. Each gives an exit code."""

import random
from pathlib import Path
from typing import Any

import click

from bot.assemble import terminal_taste
from bot.commands.lines import in_order, print_json, read_rows
from bot.settings import load_settings
from core import intake
from core.engine import open_engine
from core.requests import (
    Declined,
    Joke,
    JokeMethod,
    JokeRequest,
    Result,
    Satire,
    SatireMethod,
    SatireRequest,
)
from core.satire.plot import check_plot, plot_search


async def satirize(
    headline: str,
    method: SatireMethod,
    plot: Path | None,
    file: Path | None,
    seed: int | None,
    explain: bool,
    as_json: bool,
    config: Path | None,
) -> int:
    settings = load_settings(config)
    lines = _lines(file, headline)
    if plot:
        check_plot(plot)
    declined = False
    async with open_engine(settings) as engine:
        taste = await terminal_taste(settings, engine.version)

        async def serve(line: str) -> Result:
            request = SatireRequest(headline=line, method=method, seed=_seed(seed), taste=taste)
            return await engine.make(request)

        async for line, result, seconds in in_order(
            engine.queue.holder, lines, serve, engine.queue.holder.hardware.slots
        ):
            _show(line, result, method, seconds, explain, as_json, in_file=bool(file))
            declined = isinstance(result, Declined)
            if plot and isinstance(result, Satire):
                plot_search(result, plot)
    return int(declined and not file)


async def joke(
    topic: str,
    method: JokeMethod,
    like: str,
    count: int,
    masking: dict[str, Any],
    file: Path | None,
    seed: int | None,
    explain: bool,
    as_json: bool,
    config: Path | None,
) -> int:
    settings = load_settings(config)
    settings = settings.model_copy(update={"jokes": settings.jokes.model_copy(update=masking)})
    topics = _lines(file, topic)
    seen: set[str] = set()
    ended: set[str] = set()
    told = 0
    async with open_engine(settings) as engine:
        taste = await terminal_taste(settings, engine.version)

        async def serve(turn: tuple[str, int]) -> Result:
            line, number = turn
            while True:  # two lines of a file may hit on one punchline at the same moment
                request = JokeRequest(
                    topic=line, method=method, like=like, taste=taste,
                    seed=_seed(seed) + number, seen=frozenset(seen),
                )  # fmt: skip
                result = await engine.make(request)
                if isinstance(result, Declined):
                    ended.add(line)
                    return result
                if seen.intersection(result.keys) <= request.seen:
                    seen.update(result.keys)
                    return result

        turns = ((line, n) for line in topics for n in range(count) if not (n and line in ended))
        width = engine.queue.holder.hardware.slots if count == 1 else 1
        async for turn, result, seconds in in_order(engine.queue.holder, turns, serve, width):
            _show(turn[0], result, method, seconds, explain, as_json, in_file=bool(file))
            told += isinstance(result, Joke)
    return int(not told and not file)


async def score(pair: list[str], file: Path | None, as_json: bool, config: Path | None) -> int:
    settings = load_settings(config)
    rows = read_rows(file) if file else [pair]
    declined = False
    async with open_engine(settings) as engine:

        async def serve(row: list[str]) -> float | str:
            if len(row) != 2 or (file and not row[1]):
                return "That line needs the original, one tab, and the edited headline."
            original, edited = map(intake.find_text, row)
            if isinstance(original, Declined):
                return original.message
            if isinstance(edited, Declined):
                return edited.message
            return await engine.satire.score(original, edited)

        async for row, answer, seconds in in_order(engine.queue.holder, rows, serve, 128):
            declined = isinstance(answer, str)
            if as_json:
                outcome: dict[str, object] = (
                    {"text": None, "score": None, "reason": answer}
                    if isinstance(answer, str)
                    else {"text": row[1], "score": round(answer, 4)}
                )
                print_json(
                    {
                        "input": "\t".join(row),
                        **outcome,
                        "method": "fitness",
                        "seconds": round(seconds, 4),
                    }
                )
            else:
                shown = answer if isinstance(answer, str) else f"{answer:.2f}"
                click.echo(shown, err=declined and not file)
    return int(declined and not file)


def _lines(file: Path | None, single: str) -> list[str]:
    return [" ".join(row) for row in read_rows(file)] if file else [single]


def _seed(chosen: int | None) -> int:
    return random.getrandbits(48) if chosen is None else chosen


def _show(
    line: str,
    result: Result,
    method: str,
    seconds: float,
    explain: bool,
    as_json: bool,
    in_file: bool,
) -> None:
    if as_json:
        print_json(
            {"input": line, **_fields(result), "method": method, "seconds": round(seconds, 4)}
        )
    elif isinstance(result, Declined):
        click.echo(f"(declined) {result.message}" if in_file else result.message, err=not in_file)
    elif isinstance(result, Joke):
        click.echo(result.text)
        for note in result.explanation if explain else ():
            click.echo(f"  {note}")
    else:
        click.echo(result.text)
        for change in result.changes:
            swapped = f"{change.old} -> {change.new or '(nothing)'}"
            click.secho(f"  {swapped if change.old else f'added: {change.new}'}", dim=True)
        if explain:
            click.echo("  distance  score  best text at that distance")
            for point in result.front:
                click.echo(f"  {point.distance:>8}  {point.score:5.2f}  {point.text}")


def _fields(result: Result) -> dict[str, object]:
    if isinstance(result, Declined):
        return {"text": None, "reason": result.message, "code": result.reason, "front": []}
    if isinstance(result, Joke):
        return result.model_dump(include={"text", "topic", "setup", "punchline", "explanation"})
    return result.model_dump(include={"text", "original", "changes", "front"})
