"""Tunes DistilBERT on the clean part of the public joke sets, for the infill method."""

from pathlib import Path

from core.jokes.filling import ADAPTER, BASE
from core.safety.gate import group_words, unfit_words
from core.settings import ModelSettings
from core.training.joke_corpus import public_jokes
from core.training.masked import train_masked_lm

MINUTES = 3.0


def train(data: Path, out: Path, models: ModelSettings) -> None:
    clean = [joke for joke in public_jokes(data) if not (unfit_words(joke) or group_words(joke))]
    train_masked_lm(clean, BASE, out / f"{ADAPTER}.safetensors", MINUTES, models)
