"""What the bot needs from the models, whether they run in this process or on workers."""

from typing import Protocol

from core.feedback.taste import Floats
from core.requests import Engine, Value


class Status(Value):
    version: str = ""  # empty while workers disagree
    workers: int = 0  # processes that have models and are answering
    slots: int = 1  # requests that are worth running at once
    depth: int = 0
    batches: int = 0
    items: int = 0
    model_seconds: float = 0.0
    stuck_seconds: float = 0.0


class Backend(Engine, Protocol):
    @property
    def status(self) -> Status: ...

    async def ready(self) -> None:
        """Returns once requests can be served, and raises if they cannot."""

    async def embed(self, texts: list[str]) -> Floats:
        """Unit sentence vectors, one row a text."""
