"""Sentence-BERT embeddings, from the small encoder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from core.inference.encoder import Encoder, Row, load_encoder, means
from core.inference.files import SENTENCE_MODEL
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue, estimate_tokens

WIDTH = 384


@dataclass(frozen=True)
class Embed:
    def tokens(self, item: str) -> int:
        return estimate_tokens(item)

    def run(self, holder: Holder, items: list[str]) -> list[NDArray[np.float32]]:
        vectors = sentence_vectors(holder.model(load_encoder, SENTENCE_MODEL), items)
        return list(vectors.cpu().numpy())


def sentence_vectors(encoder: Encoder, texts: Sequence[str]) -> Tensor:
    rows = [Row(encoder.ids(text)) for text in texts]
    return functional.normalize(means(encoder(rows).float(), [len(row.ids) for row in rows]))


async def embed(queue: InferenceQueue, texts: Sequence[str]) -> NDArray[np.float32]:
    """One unit vector a text."""
    return np.array(await queue.run(Embed(), texts), dtype=np.float32).reshape(-1, WIDTH)
