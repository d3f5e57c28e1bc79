"""What the bot and its workers send each other."""

import base64
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from core.backend import Status
from core.errors import BusyError, DeadlineError, ModelError, WittiestError
from core.feedback.taste import Floats
from core.requests import Declined, Joke, JokeRequest, Satire, SatireRequest, Value


class EmbedRequest(Value):
    kind: Literal["embed"] = "embed"
    texts: tuple[str, ...]


class Job(Value):
    inbox: str  # JetStream uses the message's own reply subject for acknowledgements
    deadline: float
    work: Annotated[SatireRequest | JokeRequest | EmbedRequest, Field(discriminator="kind")]


class Vectors(Value):
    rows: int
    data: str

    @classmethod
    def pack(cls, vectors: Floats) -> "Vectors":
        data = base64.b64encode(vectors.astype("<f4").tobytes())
        return cls(rows=len(vectors), data=data.decode())

    def unpack(self) -> Floats:
        return np.frombuffer(base64.b64decode(self.data), "<f4").reshape(self.rows, -1)


_ERRORS = {error.__name__: error for error in (BusyError, DeadlineError, ModelError)}


class Failure(Value):
    error: str
    message: str

    def exception(self) -> WittiestError:
        return _ERRORS.get(self.error, ModelError)(self.message)


class Answer(Value):
    value: Satire | Joke | Declined | Vectors | Failure


class Present(Value):
    """A worker's answer to the roll call."""

    name: str
    status: Status
