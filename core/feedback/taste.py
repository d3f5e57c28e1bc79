"""Applies a community's taste: a bounded bonus that reorders safe, readable finalists.

Choose by `score + bonus`, but report `score` alone in results and rivals: tuning judges each new
layer on top of the stored score, and would otherwise count the old layer twice.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from core.requests import Taste

if TYPE_CHECKING:
    from core.inference.queue import InferenceQueue

Floats = NDArray[np.floating]

# In grades. The finalists span about one, so taste can pick any of them and no more.
MAX_BONUS = 1.0


def bounded(raw: Floats) -> Floats:
    bonus: Floats = MAX_BONUS * np.tanh(raw / MAX_BONUS)
    return bonus


def layer_bonus(taste: Taste, own_words: Floats, whole_text: Floats) -> Floats:
    """From the sentence vectors of the bot's own words and of the whole texts, a row each."""
    raw = own_words @ np.array(taste.own_words)
    if taste.whole_text:
        raw += whole_text @ np.array(taste.whole_text)
    return bounded(raw)


async def taste_bonus(
    queue: "InferenceQueue", taste: Taste | None, own_words: list[str], texts: list[str]
) -> list[float]:
    """One bonus a finalist."""
    if taste is None or not texts:
        return [0.0] * len(texts)
    from core.inference.sentences import embed

    count = len(texts)
    vectors = await embed(queue, own_words + texts if taste.whole_text else own_words)
    return [float(bonus) for bonus in layer_bonus(taste, vectors[:count], vectors[count:])]
