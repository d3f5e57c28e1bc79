"""The settings of the engine. `bot.settings` reads them from a file, beside the bot's own."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from core.requests import Value

Precision = Literal["auto", "float32", "bfloat16", "float16", "int8"]


class ModelSettings(Value):
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    precision: Precision = "auto"
    folder: Path | None = None  # base models, one subfolder each, in place of huggingface.co
    weights: Path | None = None  # retrained weights, used in place of the shipped ones
    queue_size: int = Field(default=20_000, ge=1)  # texts that may wait


class GalmetSettings(Value):
    """Table 2 of Winters and Delobelle (2021). An empty model name means the shipped one."""

    masked_model: str = ""
    regression_model: str = ""
    population: int = Field(default=50, ge=2, le=1000)
    generations: int = Field(default=30, ge=1, le=1000)
    tournament: int = Field(default=3, ge=1, le=1000)
    crossover: float = Field(default=0.2, ge=0, le=1)
    substitution: float = Field(default=0.7, ge=0, le=1)
    addition: float = Field(default=0.05, ge=0, le=1)
    removal: float = Field(default=0.05, ge=0, le=1)
    goal: float = 0.99
    max_distance: int = Field(default=7, ge=1, le=100)
    elites: int = Field(default=6, ge=0)
    elite_copies: int = Field(default=3, ge=1)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not 0 < self.substitution + self.addition + self.removal <= 1 + 1e-9:
            raise ValueError("substitution, addition and removal must add up to between 0 and 1")
        return self


class JokeSettings(Value):
    topics_file: Path | None = None  # the operator's own topics, for `pun`
    templates_file: Path | None = None  # the operator's own jokes, for `infill`
    masking: Literal["top", "share"] = "top"
    n: float = Field(default=0.3, gt=0, le=1)  # `top` masks this share of the content words
    p: float = Field(default=0.5, gt=0, le=1)  # `share` masks chunks up to this share of the weight


class SafetySettings(Value):
    blocked_words: tuple[str, ...] = ()


class EngineSettings(Value):
    models: ModelSettings = ModelSettings()
    galmet: GalmetSettings = GalmetSettings()
    jokes: JokeSettings = JokeSettings()
    safety: SafetySettings = SafetySettings()
