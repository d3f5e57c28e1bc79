"""The paper's two masking strategies."""

import pytest

from core.jokes.chunks import MASK, Chunk, to_mask, with_fillings
from core.settings import JokeSettings

JOKE = "What does a detective wear on a flight? Plainclothes"
WEIGHTS = {"a detective": 0.45, "wear": 0.1, "a flight": 0.3, "Plainclothes": 0.15}
CHUNKS = [
    Chunk(JOKE.index(text), JOKE.index(text) + len(text), text, "noun", 1, weight)
    for text, weight in WEIGHTS.items()
]


@pytest.mark.parametrize(
    ("options", "template"),
    [
        ({"n": 0.01}, "What does _ wear on a flight? Plainclothes"),
        ({"n": 0.5}, "What does _ wear on _? Plainclothes"),
        ({"n": 1}, "What does _ _ on _? _"),
        ({"masking": "share", "p": 0.1}, "What does _ wear on a flight? Plainclothes"),
        ({"masking": "share", "p": 0.8}, "What does _ wear on _? Plainclothes"),
        ({"masking": "share", "p": 0.9}, "What does _ wear on _? _"),
    ],
)
def test_the_heaviest_chunks_are_masked_first(options, template):
    masked = to_mask(CHUNKS, JokeSettings(**options))
    assert with_fillings(JOKE, masked, [MASK] * len(masked)) == template.replace("_", MASK)
