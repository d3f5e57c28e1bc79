"""Options that several commands share."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(path_type=Path),
    help="Settings file [default: config.toml here, then in the user's config directory].",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object a result, and nothing else."
)
