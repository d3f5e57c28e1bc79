"""Predicts the grade, from 0 to 3, that a blind judge would give a candidate pun.

The grade is a small network's reading of the measures, plus a learnt effect for each part: the
answer, the handle, their pairing, the frame.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.inference.holder import Holder
from core.jokes.features import Description, Keys, joined
from core.jokes.meanings import Vectors, hashes, look_up
from core.jokes.tables import Frame

NAME = "joke-ranker"


@dataclass(frozen=True)
class Ranker:
    mean: Vectors
    scale: Vectors
    hidden: Vectors  # measures, units
    bias: Vectors
    output: Vectors
    offset: Vectors
    keys: Keys
    effects: Vectors

    def grades(self, description: Description) -> Vectors:
        units = (description.measures - self.mean) / self.scale @ self.hidden + self.bias
        reading: Vectors = np.maximum(units, 0) @ self.output + self.offset
        return reading + self.effect(description.parts)

    def effect(self, parts: Keys) -> Vectors:
        places, found = look_up(self.keys, parts)
        total: Vectors = (self.effects[places] * found).sum(axis=1)
        return total


def frame_parts(frames: Sequence[Frame]) -> Keys:
    """Frames that share a setup or a punchline share an effect."""
    setups = hashes(f"{frame.shape}|{frame.setup}" for frame in frames)
    punchlines = hashes(f"{frame.shape}|{frame.punchline}" for frame in frames)
    return np.column_stack([joined(101, setups), joined(102, punchlines)])


def load_ranker(holder: Holder) -> Ranker:
    tensors = holder.files.tensors(NAME)
    keys = tensors.pop("keys").numpy().view(np.uint32)
    return Ranker(keys=keys, **{name: value.float().numpy() for name, value in tensors.items()})


@dataclass(frozen=True)
class Grade:
    """An item is all the candidates of one topic."""

    def tokens(self, item: Description) -> int:
        return 1 + len(item.measures) // 50

    def run(self, holder: Holder, items: list[Description]) -> list[Vectors]:
        return [holder.model(load_ranker).grades(item) for item in items]


@dataclass(frozen=True)
class GradeFrames:
    """What each frame adds to a joke's grade."""

    def tokens(self, item: Frame) -> int:
        return 1

    def run(self, holder: Holder, items: list[Frame]) -> list[float]:
        return [float(effect) for effect in holder.model(load_ranker).effect(frame_parts(items))]
