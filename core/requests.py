"""The one call that covers the gate and the search: a request in, a result out.

A request carries all that the store knows and the search needs, and both values serialise to
JSON, so the call can run on another machine.
"""

from enum import StrEnum
from typing import Annotated, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

SatireMethod = Literal["evolve", "galmet", "mlm"]
JokeMethod = Literal["pun", "infill"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Taste(Value):
    """A community's linear layer over frozen sentence embeddings, in funniness grades."""

    model_version: str
    own_words: tuple[float, ...]
    whole_text: tuple[float, ...] = ()


class _Request(Value):
    seed: int
    deadline: float | None = None  # Unix time, so that another machine can check it
    blocked_words: tuple[str, ...] = ()
    seen: frozenset[str] = frozenset()  # the `keys` of results already shown
    taste: Taste | None = None


class SatireRequest(_Request):
    kind: Literal["satire"] = "satire"
    headline: str
    method: SatireMethod = "evolve"


class JokeRequest(_Request):
    kind: Literal["joke"] = "joke"
    topic: str = ""
    method: JokeMethod = "pun"
    like: str = ""  # a joke to use as the template of `infill`


Request = Annotated[SatireRequest | JokeRequest, Field(discriminator="kind")]


class Reason(StrEnum):
    EMPTY = "empty"
    NO_WORDS = "no_words"
    LINK_ONLY = "link_only"
    NOT_ENGLISH = "not_english"
    TOO_LONG = "too_long"
    TRAGEDY = "tragedy"
    HATEFUL = "hateful"
    BLOCKED_WORD = "blocked_word"
    PROTECTED_GROUP = "protected_group"
    NOTHING_GOOD = "nothing_good"


class Declined(Value):
    reason: Reason
    message: str  # one kind sentence for a chat member; it never repeats their text
    suggestions: tuple[str, ...] = ()  # near topics, also named in the message


class Change(Value):
    old: str
    new: str


class FrontPoint(Value):
    distance: int
    score: float
    text: str


class Generation(Value):
    best_score: float
    mean_score: float
    best_distance: int
    mean_distance: float


class Rival(Value):
    """A candidate that lost. It may not have passed the gate, so it is never shown."""

    text: str
    own_words: str
    score: float


class _Made(Value):
    text: str
    own_words: str  # the part of `text` that the bot wrote, with nothing of the user's
    score: float
    method: str
    model_version: str
    keys: tuple[str, ...]  # digests; passed back in `seen`, they rule out a repeat
    rivals: tuple[Rival, ...] = ()


class Satire(_Made):
    kind: Literal["satire"] = "satire"
    original: str  # the headline as cleaned, without its link or source tail
    changes: tuple[Change, ...]
    front: tuple[FrontPoint, ...]
    generations: tuple[Generation, ...] = ()


class Joke(_Made):
    kind: Literal["joke"] = "joke"
    topic: str
    setup: str
    punchline: str
    explanation: tuple[str, ...]  # lines that say how it was made


Result = Satire | Joke | Declined


class Engine(Protocol):
    async def make(self, request: Request) -> Result:
        """Raises BusyError, DeadlineError or ModelError; unfit input is a `Declined` result."""
