"""Predicts the grade, from 0 to 3, that a blind judge would give a candidate pun.

The grade is a small network's reading of the measures, plus a learnt effect for each part: the
answer, the handle, their pairing and so on.
"""

from dataclasses import dataclass

import numpy as np

from core.inference.holder import Holder
from core.jokes.features import Description, Keys
from core.jokes.meanings import Vectors, look_up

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
        places, found = look_up(self.keys, description.parts)
        effects = (self.effects[places] * found).sum(axis=1)
        grades: Vectors = np.maximum(units, 0) @ self.output + self.offset + effects
        return grades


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
