"""The settings of the chat service. `config.example.toml` explains each key."""

from pathlib import Path
from typing import Annotated, Self

import emoji
import platformdirs
from pydantic import AfterValidator, Field, model_validator

from core.requests import JokeMethod, SatireMethod, Value

# The variation selector comes and goes, and a skin tone does not change what a thumb means.
_DECORATION = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])


def _web_address(url: str) -> str:
    scheme, _, rest = url.partition("://")
    if url and (scheme not in ("http", "https") or not rest.strip("/") or " " in url):
        raise ValueError("must be an address that starts with https:// or http://")
    return url.rstrip("/")


def _reaction(text: str) -> str:
    if not (emoji.is_emoji(text) or text.removeprefix("custom:").isdecimal()):
        raise ValueError('must be one emoji, or "custom:ID" for a custom one')
    return f"custom:{text}" if text.isdecimal() else text.translate(_DECORATION)


WebAddress = Annotated[str, AfterValidator(_web_address)]
Emoji = Annotated[str, AfterValidator(_reaction)]


class StorageSettings(Value):
    path: Path = Field(
        default_factory=lambda: platformdirs.user_data_path("wittiest") / "wittiest.db"
    )
    keep_unvoted_days: float = Field(default=30, gt=0, le=36_500)


class ChatSettings(Value):
    satire_method: SatireMethod = "evolve"
    joke_method: JokeMethod = "pun"
    spoilers: bool = False
    privacy_url: WebAddress = ""
    contact: str = Field(default="", max_length=200)


class LimitSettings(Value):
    user_per_minute: int = Field(default=6, ge=1)
    chat_per_minute: int = Field(default=90, ge=1)
    concurrent: int | None = Field(default=None, ge=1, le=4096)
    waiting: int = Field(default=150, ge=0)
    # Together these two stay inside the 15 minutes that a Discord interaction lasts.
    wait_seconds: float = Field(default=120, gt=0, le=400)
    deadline_seconds: float = Field(default=45, gt=0, le=400)
    stuck_seconds: float = Field(default=60, gt=0, le=86_400)
    shutdown_seconds: float = Field(default=5, ge=0, le=400)


class Access(Value):
    """The operator's lists for one platform. An empty allow list allows everyone."""

    allowed_chats: frozenset[int] = frozenset()
    blocked_chats: frozenset[int] = frozenset()
    allowed_users: frozenset[int] = frozenset()
    blocked_users: frozenset[int] = frozenset()

    def admits_chat(self, chat: int) -> bool:
        return chat not in self.blocked_chats and chat in (self.allowed_chats or {chat})

    def admits_user(self, user: int) -> bool:
        return user not in self.blocked_users and user in (self.allowed_users or {user})


class ReactionSettings(Value):
    up: tuple[Emoji, ...] = ("😂", "🤣", "😁", "💀", "😭", "👍")
    down: tuple[Emoji, ...] = ("👎",)

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        if both := set(self.up) & set(self.down):
            raise ValueError(f"has {' '.join(sorted(both))} in both up and down; keep it in one")
        return self

    def value(self, raw: str) -> int:
        plain = raw.translate(_DECORATION)
        return (plain in self.up) - (plain in self.down)


class FeedSettings(Value):
    urls: tuple[WebAddress, ...] = ()
    files: tuple[Path, ...] = ()
    refresh_minutes: float = Field(default=15, gt=0, le=10_080)


class TuningSettings(Value):
    automatic: bool = True
    every_hours: float = Field(default=6, gt=0, le=8760)
