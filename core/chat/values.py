"""Who asked for what, where, and what became of it, in terms that fit every platform."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from core.requests import Joke, JokeMethod, Satire, SatireMethod, Value

Platform = Literal["discord", "telegram", "terminal"]
Source = Literal["typed", "quoted", "ours"]

NOBODY = 0  # the author of a quote whose sender is hidden


@dataclass(frozen=True)
class Place:
    platform: Platform
    chat: int  # a Discord server or DM, or a Telegram chat
    channel: int = 0  # a Discord channel or thread, or a Telegram topic
    parent: int | None = None  # a thread's channel

    @property
    def community(self) -> str:
        return f"{self.platform}:{self.chat}"

    def person(self, user: int) -> str:
        return f"{self.platform}:{user}"


TERMINAL = Place("terminal", 0)


@dataclass(frozen=True)
class Address:
    """Where a message is. Telegram numbers messages by chat, so the id alone is not enough."""

    platform: Platform
    room: int  # the Discord channel or the Telegram chat
    message: int

    @property
    def key(self) -> str:
        return f"{self.room}/{self.message}"

    @classmethod
    def parse(cls, platform: Platform, key: str) -> "Address":
        return cls(platform, *map(int, key.split("/")))


class SatireOrder(Value):
    kind: Literal["satire"] = "satire"
    headline: str = ""  # none means one from the feeds
    method: SatireMethod | None = None
    author: int | None = None  # who wrote the headline, if not the person who asks
    quoted: Address | None = None
    credit: str = ""  # a feed's name
    link: str = ""
    ours: bool = False  # the headline is a reply of ours that holds nobody's words


class JokeOrder(Value):
    kind: Literal["joke"] = "joke"
    topic: str = ""
    method: JokeMethod | None = None
    like: str = ""
    spoiler: bool | None = None
    author: int | None = None


Order = SatireOrder | JokeOrder


class Action(StrEnum):
    UP = "up"
    DOWN = "down"
    ANOTHER = "another"
    HOW = "how"
    REPORT = "report"
    REMOVE = "remove"
    OPTIN = "optin"
    OPTOUT = "optout"


@dataclass(frozen=True)
class Press:
    """A button. It names its reply, so it works for as long as the reply is stored."""

    action: Action
    reply: int = 0
    typed: bool = False  # as a command, so the answer cannot pop up

    PATTERN = rf"w:({'|'.join(Action)}):([0-9]{{1,18}})"

    @property
    def data(self) -> str:
        return f"w:{self.action}:{self.reply}"

    @classmethod
    def parse(cls, data: str) -> "Press":
        """`data` must match `PATTERN`."""
        _, action, reply = data.split(":")
        return cls(Action(action), int(reply))


@dataclass(frozen=True)
class Command:
    """Any command that makes nothing: `help`, `best`, `admin block-word` and so on."""

    name: str
    argument: str = ""


Intent = Order | Press | Command


@dataclass(frozen=True)
class Mark:
    emoji: str  # as it arrived, or "custom:ID"
    burst: bool = False  # Discord's super reaction


@dataclass(frozen=True)
class Reacted:
    """`add` and `remove` some of a person's marks, `set` all of them, or `clear` everyone's."""

    address: Address
    change: Literal["add", "remove", "set", "clear"]
    marks: tuple[Mark, ...] = ()  # for `clear`, none means all
    user: int = NOBODY


class Rules(Value):
    """What a community's admins chose."""

    enabled: bool = True
    channels: frozenset[int] = frozenset()  # none means all
    blocked_words: frozenset[str] = frozenset()
    blocked_users: frozenset[int] = frozenset()
    spoilers: bool | None = None
    report_channel: int | None = None


@dataclass(frozen=True)
class Reply:
    id: int
    place: Place
    address: Address | None
    requester: int
    order: Order
    result: Satire | Joke
    up: int = 0
    down: int = 0
    reports: int = 0

    @property
    def source(self) -> Source:
        order = self.order
        if isinstance(order, SatireOrder):
            ours = order.ours or bool(order.credit)
        else:
            ours = not (order.topic or order.like)
        return "ours" if ours else "typed" if order.author is None else "quoted"

    @property
    def writer(self) -> int | None:
        """Whose words the reply holds."""
        if self.source == "ours":
            return None
        return self.requester if self.order.author is None else self.order.author
