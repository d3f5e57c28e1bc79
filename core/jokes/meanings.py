"""Short sentence vectors for the content, shipped so that a start need not embed it all.

Vectors are found by a hash of their text, so an edited or added line is simply embedded afresh.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.inference.sentences import embed

NAME = "joke-vectors"
Vectors = NDArray[np.float32]

_CHUNK = 256  # texts put on the queue at a time


def hashes(texts: Iterable[str]) -> NDArray[np.uint32]:
    return np.array([zlib.crc32(text.encode()) for text in texts], dtype=np.uint32)


def look_up(
    known: NDArray[np.uint32], wanted: NDArray[np.uint32]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Places in the sorted `known`, and which of them are real."""
    places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return places, known[places] == wanted


def unit(vectors: Vectors) -> Vectors:
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return np.asarray(vectors / lengths, dtype=np.float32)


@dataclass(frozen=True)
class Meanings:
    keys: NDArray[np.uint32]
    stored: NDArray[np.int8]
    centre: Vectors
    axes: Vectors  # the sentence model's width, ours

    async def of(self, queue: InferenceQueue, texts: Sequence[str]) -> Vectors:
        """One unit vector a text."""
        places, found = look_up(self.keys, hashes(texts))
        vectors = self.stored[places].astype(np.float32)
        missing = np.flatnonzero(~found)
        for start in range(0, len(missing), _CHUNK):
            chunk = missing[start : start + _CHUNK]
            fresh = await embed(queue, [texts[at] for at in chunk])
            vectors[chunk] = (fresh - self.centre) @ self.axes
        return unit(vectors)


def load_meanings(holder: Holder) -> Meanings:
    tensors = holder.files.tensors(NAME)
    return Meanings(
        tensors["keys"].numpy().view(np.uint32),
        tensors["vectors"].numpy(),
        tensors["centre"].float().numpy(),
        tensors["axes"].float().numpy(),
    )
