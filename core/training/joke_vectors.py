"""Embeds the joke content ahead of time, and shortens the vectors by principal components."""

import asyncio
from pathlib import Path

import numpy as np
import torch

from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.inference.sentences import embed
from core.jokes.features import texts_to_embed
from core.jokes.matching import Matcher, handles_of
from core.jokes.meanings import NAME, Vectors, hashes
from core.jokes.tables import shipped_answers, shipped_topics
from core.settings import ModelSettings
from core.training.loop import save

WIDTH = 96


def train(data: Path, out: Path, models: ModelSettings) -> None:
    """Needs nothing from `data`. Rebuild the ranker afterwards, as it reads these vectors."""
    texts = content_texts()
    save_vectors(texts, asyncio.run(_embedded(texts, models)), out)


def content_texts() -> list[str]:
    handles = [handle for topic in shipped_topics() for handle in handles_of(topic)]
    return sorted({*texts_to_embed(Matcher(shipped_answers())), *handles})


def save_vectors(texts: list[str], vectors: Vectors, out: Path) -> None:
    centre = vectors.mean(axis=0)
    axes = np.linalg.eigh(np.cov(vectors.T))[1][:, ::-1][:, :WIDTH].astype(np.float32)
    short = (vectors - centre) @ axes
    rounded = np.round(127 * short / np.abs(short).max(axis=1, keepdims=True)).astype(np.int8)
    keys, order = np.unique(hashes(texts), return_index=True)
    arrays = {
        "keys": keys.view(np.int32),
        "vectors": rounded[order],
        "centre": centre,
        "axes": axes,
    }
    save({name: torch.tensor(array) for name, array in arrays.items()}, out / f"{NAME}.safetensors")


async def _embedded(texts: list[str], models: ModelSettings) -> Vectors:
    queue = InferenceQueue(Holder(models), len(texts))
    try:
        return await embed(queue, texts)
    finally:
        await queue.close()
