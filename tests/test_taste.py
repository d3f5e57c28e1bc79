import numpy as np
import pytest

from core.feedback.fit import FOLDS, MAX_CHANCE, Examples, fit


@pytest.mark.parametrize("seed", range(3))
def test_a_taste_for_a_rare_theme_is_found_among_random_votes(seed):
    rng, replies, width = np.random.default_rng(seed), 500, 384
    themes = rng.normal(size=(24, width)) / width**0.5
    liked = np.arange(replies) < 20
    own = rng.normal(size=(replies, width)) / width**0.5 + 0.25 * liked[:, None] * themes[0]
    up = np.where(rng.random(replies) < 0.2, rng.random(replies) < 0.5, liked)
    zeros, fold = np.zeros(replies), np.arange(replies) % FOLDS

    def fitted(votes):
        liking = 2.0 * votes - 1
        return fit(
            Examples(own, 0 * own, zeros.astype(int), zeros, liking, zeros + 1, fold), themes
        )

    taste = fitted(up)
    assert taste.chance <= MAX_CHANCE
    assert taste.own @ themes[0] / np.linalg.norm(taste.own) > 0.8
    assert fitted(rng.permutation(up)).chance > MAX_CHANCE
