"""`wittiest check`."""

import json
from functools import partial
from pathlib import Path

import click

from bot.commands.options import config_option, json_option


@click.command()
@config_option
@json_option
def check(config: Path | None, as_json: bool) -> None:
    """Test the settings, database, tokens, feeds and models, and say what to fix."""
    import asyncio

    from bot.checks import run_checks
    from bot.logs import start_logging
    from bot.settings import find_config, load_settings

    settings = load_settings(config)
    start_logging("error", settings.secrets)

    async def report() -> int:
        status = 0
        async for found in run_checks(settings, find_config(config), partial(click.echo, err=True)):
            fields = {"check": found.name, "ok": not found.status, "message": found.message}
            line = f"{'FAIL' if found.status else 'ok  '}  {found.name}: {found.message}"
            click.echo(json.dumps(fields) if as_json else line)
            status = max(status, found.status)
        return status

    raise SystemExit(asyncio.run(report()))
