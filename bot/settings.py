"""Finds, reads and checks the settings file."""

import difflib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from adapters.settings import DiscordSettings, TelegramSettings
from core.chat.settings import (
    ChatSettings,
    FeedSettings,
    LimitSettings,
    ReactionSettings,
    StorageSettings,
    TuningSettings,
)
from core.errors import UsageError
from core.files import read_text
from core.remote.settings import NatsSettings
from core.requests import Value
from core.settings import EngineSettings

ENVIRONMENT = {
    "DISCORD_TOKEN": ("discord", "token"),
    "TELEGRAM_TOKEN": ("telegram", "token"),
    "WITTIEST_NATS_URL": ("nats", "url"),
    "WITTIEST_NATS_TOKEN": ("nats", "token"),
}

# In place of pydantic's words, which name Python's types and show patterns.
_FIXES = {
    "model_type": "must be a section, with its name in square brackets",
    "tuple_type": "must be a list in square brackets",
    "frozen_set_type": "must be a list in square brackets",
    "path_type": "must be a path in quotes",
    "string_type": "must be text in quotes",
    "bool_parsing": "must be true or false",
}
_FORMS = {
    "models.device": 'must be "auto", "cpu", "mps", "cuda" or "cuda:N"',
    "discord.gateway_url": "must be an address that starts with wss:// or ws://",
    "nats.url": "must look like nats://host:4222 or tls://host:4222, with no password in it",
    "nats.name": "must be 1 to 32 letters, digits, dashes or underscores",
}
_ENDLESS_KEY = re.compile(r"(?:\.[\w-]++){100}")  # tomllib's memory grows with its square
_ENDLESS_NUMBER = re.compile(r"\b0[xob]\w{1000}")  # tomllib limits only decimal ones


class MonitorSettings(Value):
    enabled: bool = False
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=9464, ge=1, le=65_535)


class Settings(EngineSettings):
    discord: DiscordSettings = DiscordSettings()
    telegram: TelegramSettings = TelegramSettings()
    storage: StorageSettings = Field(default_factory=StorageSettings)
    chat: ChatSettings = ChatSettings()
    limits: LimitSettings = LimitSettings()
    reactions: ReactionSettings = ReactionSettings()
    feeds: FeedSettings = FeedSettings()
    tuning: TuningSettings = TuningSettings()
    nats: NatsSettings = NatsSettings()
    metrics: MonitorSettings = MonitorSettings()

    @property
    def secrets(self) -> list[str]:
        tokens = (self.discord.token, self.telegram.token, self.nats.token)
        return [token.get_secret_value() for token in tokens if token]


def find_config(config: Path | None) -> Path | None:
    usual = (Path("config.toml"), platformdirs.user_config_path("wittiest") / "config.toml")
    return config or next((path for path in usual if os.access(path, os.F_OK)), None)


def load_settings(config: Path | None) -> Settings:
    path = find_config(config)
    values = _parse(path) if path else {}
    for variable, (section, key) in ENVIRONMENT.items():
        if (value := os.environ.get(variable)) and isinstance(values.setdefault(section, {}), dict):
            values[section][key] = value
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        problems = (f"{path or 'Settings'}: {_explain(problem)}" for problem in error.errors())
        raise UsageError("\n".join(problems)) from None  # the cause would quote a token
    anchored: Settings = _anchor(settings, path.absolute().parent if path else Path.cwd())
    return anchored


def setting_keys() -> Iterator[str]:
    for section, values in Settings():
        yield from (f"{section}.{key}" for key, _ in values)


def _parse(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if _ENDLESS_KEY.search(text):
        raise UsageError(f"{path} is nested too deeply; see config.example.toml.")
    if _ENDLESS_NUMBER.search(text):
        raise UsageError(f"{path} holds a number of over 1,000 digits; see config.example.toml.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply; see config.example.toml.") from None
    except ValueError as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a Windows path "
            "single ones; see config.example.toml."
        ) from None


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        known = [*setting_keys(), *Settings.model_fields]
        elsewhere = [other for other in known if other.split(".")[-1] == key.split(".")[-1]]
        near = elsewhere or difflib.get_close_matches(key, known, n=1)
        fix = f"did you mean {' or '.join(near)}?" if near else "see config.example.toml."
        return f"{key} is not a setting; {fix}"
    fix = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    fix = _FORMS.get(key) or _FIXES.get(problem["type"], fix)
    given = problem["input"]
    # An address can hold a password, and a section a token.
    private = key.endswith(("token", "url", "urls")) or "." not in key or isinstance(given, dict)
    return f"{key} {fix}." if private else f"{key} {fix} (got {given!r:.60})."


def _anchor(value: Any, folder: Path, key: str = "") -> Any:
    """Resolves every relative path against the folder of the settings file."""
    if isinstance(value, BaseModel):
        return value.model_copy(update={key: _anchor(item, folder, key) for key, item in value})
    if isinstance(value, tuple):
        return tuple(_anchor(item, folder) for item in value)
    if isinstance(value, Path):
        return folder / os.path.expanduser(value)  # noqa: PTH111 (Path's own raises on "~nobody")
    if key.endswith("_model") and value.startswith((".", "~")):
        return str(_anchor(Path(value), folder))
    return value
