"""Fits a taste to opinions, and judges it on those that it was not fitted to.

Least squares on every pair of replies of one kind equals ridge regression on values centred
within the kind, which has a closed form. So five-fold cross-validation is cheap, and every vote
is held out once.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.feedback.taste import Floats, bounded

FOLDS = 5
RIDGES = (3.0, 30.0)  # in votes: a sharp taste does best with the first, a crowd's with the second
SPREADS = (0.05, 0.1, 0.2, 0.4, 0.8)  # how far the bonus may vary, in grades
# Folds share their training data, which widens the statistic under pure chance by about the root
# of two. Random votes then pass once or twice in a hundred.
MIN_EVIDENCE = 3.3
MAX_PAIRS = 400_000

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Examples:
    own: Floats  # (replies, width)
    whole: Floats  # the same, and zero where the text may not be used
    kind: Indices
    base: Floats  # the shipped models' score
    liking: Floats
    weight: Floats
    fold: Indices


@dataclass(frozen=True)
class Fit:
    own: Floats
    whole: Floats | None
    held_out: Floats  # each reply's bonus from a layer that was fitted without it
    evidence: float  # a z-score, for the bonus agreeing with the votes


def fit(examples: Examples) -> Fit:
    choices = [[examples.own]]
    if examples.whole.any():
        choices.append([examples.own, examples.whole])
    fits = (_fit(examples, blocks, ridge) for blocks in choices for ridge in RIDGES)
    return max(fits, key=lambda fit: fit.evidence)


def accuracy(examples: Examples, bonus: Floats, among: NDArray[np.bool_] | None = None) -> float:
    """How often score plus bonus puts two differently liked replies in the right order."""
    chosen = np.arange(len(bonus)) if among is None else np.flatnonzero(among)
    if len(chosen) ** 2 <= MAX_PAIRS:
        a, b = (grid.ravel() for grid in np.meshgrid(chosen, chosen))
    else:
        a, b = np.random.default_rng(0).choice(chosen, (2, MAX_PAIRS))
    gap = (examples.liking[a] - examples.liking[b]) * (examples.kind[a] == examples.kind[b])
    weight = np.abs(gap) * examples.weight[a] * examples.weight[b]
    if not weight.any():
        return 0.5
    score = examples.base + bonus
    agreement = np.sign(gap) * np.sign(score[a] - score[b])
    return float(np.average((agreement + 1) / 2, weights=weight))


def _fit(examples: Examples, blocks: list[Floats], ridge: float) -> Fit:
    weight = examples.weight
    x = np.hstack([_flattened(block, examples.kind, weight) for block in blocks])
    y = examples.liking.copy()
    for kind in np.unique(examples.kind):
        members = examples.kind == kind
        y[members] -= np.average(y[members], weights=weight[members])
    folds = [examples.fold == fold for fold in range(FOLDS)]
    grams = [(x[fold].T * weight[fold]) @ x[fold] for fold in folds]
    moments = [x[fold].T @ (weight * y)[fold] for fold in folds]
    gram, moment = np.sum(grams, axis=0) + ridge * np.eye(x.shape[1]), np.sum(moments, axis=0)
    predicted = np.zeros(len(y))
    for fold, own_gram, own_moment in zip(folds, grams, moments, strict=True):
        predicted[fold] = x[fold] @ np.linalg.solve(gram - own_gram, moment - own_moment)
    terms = weight * predicted * y
    evidence = float(terms.sum() / (np.linalg.norm(terms) + 1e-9))
    gains = [spread / (float(predicted.std()) + 1e-9) for spread in SPREADS]
    gain = max(gains, key=lambda gain: accuracy(examples, bounded(gain * predicted)))
    own, *whole = np.split(gain * np.linalg.solve(gram, moment), len(blocks))
    return Fit(own, whole[0] if whole else None, bounded(gain * predicted), evidence)


def _flattened(vectors: Floats, kind: Indices, weight: Floats) -> Floats:
    """Takes out each kind's mean direction. The layer is then blind to it, so a bonus averages
    nothing with no intercept, and texts that are missing look like average ones."""
    means = np.array([weight[kind == k] @ vectors[kind == k] for k in np.unique(kind)])
    flat: Floats = vectors - vectors @ np.linalg.pinv(means) @ means
    return flat
