"""Fits a taste to opinions, and judges it on those that it was not fitted to.

Least squares on every pair of replies of one kind equals ridge regression on values centred
within the kind, which has a closed form. So five-fold cross-validation is cheap, and every vote
is held out once. Shuffled votes are more columns of the same solve, and show what chance can do.

A few liked replies among hundreds are too faint for a regression on every axis of meaning. So a
second layer is fitted along broad themes alone, such as food, and the better of the two is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.feedback.taste import Floats, bounded

FOLDS = 5
RIDGES = (3.0, 30.0)  # in votes: a sharp taste does best with the first, a crowd's with the second
SPREADS = (0.05, 0.1, 0.2, 0.4, 0.8)  # how far the bonus may vary, in grades
SHUFFLES = 399
MAX_CHANCE = 0.01
THEME_NOISE = 2.5  # in standard errors: a weaker liking for a theme counts for nothing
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
    whole: Floats  # empty if the bot's own words do as well alone
    held_out: Floats  # each reply's bonus from a layer that was fitted without it
    chance: float  # how often shuffled votes fit as well


@dataclass(frozen=True)
class _Trial:
    weights: Floats
    held_out: Floats
    agreement: Floats  # with the votes, then with each shuffle, as z-scores


def fit(examples: Examples, themes: Floats) -> Fit:
    own, whole = (_flattened(block, block, examples) for block in (examples.own, examples.whole))
    targets = _targets(examples)
    features = [own, np.hstack([own, whole])] if whole.any() else [own]
    ridges = [trial for x in features for trial in _ridge_trials(examples, x, targets)]
    along = _flattened(themes, examples.own, examples)
    themed = _theme_trial(examples, own, along, targets)
    best = max([*ridges, themed], key=lambda trial: _correlation(trial.held_out, targets[:, 0]))
    # Each shuffle gets its best trial too, or having a choice would pass for a taste.
    families = np.max([trial.agreement for trial in ridges], axis=0), themed.agreement
    agreement = np.max([np.searchsorted(np.sort(scores), scores) for scores in families], axis=0)
    gains = [spread / (float(best.held_out.std()) + 1e-9) for spread in SPREADS]
    gain = max(gains, key=lambda gain: accuracy(examples, bounded(gain * best.held_out)))
    own_weights, whole_weights = np.split(gain * best.weights, [own.shape[1]])
    chance = float(np.mean(agreement >= agreement[0]))
    return Fit(own_weights, whole_weights, bounded(gain * best.held_out), chance)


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


def _targets(examples: Examples) -> Floats:
    """(replies, 1 + SHUFFLES): weighted liking, centred within each kind, then shuffled there."""
    rng = np.random.default_rng(0)
    targets = np.zeros((len(examples.liking), 1 + SHUFFLES), dtype=np.float32)
    for kind in np.unique(examples.kind):
        members = examples.kind == kind
        liking, weight = examples.liking[members], examples.weight[members]
        real = weight * (liking - np.average(liking, weights=weight))
        targets[members] = np.transpose([real, *(rng.permutation(real) for _ in range(SHUFFLES))])
    return targets


def _ridge_trials(examples: Examples, x: Floats, targets: Floats) -> Iterator[_Trial]:
    folds = [examples.fold == fold for fold in range(FOLDS)]
    grams = [(x[fold].T * examples.weight[fold]) @ x[fold] for fold in folds]
    moments = [x[fold].T @ targets[fold] for fold in folds]
    moment = np.sum(moments, axis=0)
    for ridge in RIDGES:
        gram = np.sum(grams, axis=0) + ridge * np.eye(x.shape[1])
        held_out, agreement = np.zeros(len(x)), np.zeros(1 + SHUFFLES)
        for fold, own_gram, own_moment in zip(folds, grams, moments, strict=True):
            weights = np.linalg.solve(gram - own_gram, moment - own_moment)
            held_out[fold] = x[fold] @ weights[:, 0]
            agreement += np.sum(own_moment * weights, axis=0)
        scores = (agreement - agreement.mean()) / (agreement.std() + 1e-9)
        yield _Trial(np.linalg.solve(gram, moment[:, 0]), held_out, scores)


def _theme_trial(examples: Examples, own: Floats, themes: Floats, targets: Floats) -> _Trial:
    axes = themes.T / ((own @ themes.T).std(axis=0) + 1e-9)
    x, noise = own @ axes, targets[:, 0].std() + 1e-9

    def weights(among: NDArray[np.bool_]) -> Floats:
        z = x[among].T @ targets[among, 0] / noise / np.sqrt(max(1, among.sum()))
        fitted: Floats = axes @ (np.sign(z) * np.maximum(np.abs(z) - THEME_NOISE, 0))
        return fitted

    held_out = np.zeros(len(x))
    for fold in (examples.fold == number for number in range(FOLDS)):
        held_out[fold] = own[fold] @ weights(~fold)
    agreement = np.abs(x.T @ targets).max(axis=0) / noise / np.sqrt(len(x))
    return _Trial(weights(np.ones(len(x), dtype=bool)), held_out, agreement)


def _correlation(guesses: Floats, centred: Floats) -> float:
    return float(guesses @ centred / (guesses.std() + 1e-9))


def _flattened(vectors: Floats, replies: Floats, examples: Examples) -> Floats:
    """Takes out the mean direction of each kind's replies. The layer is then blind to it, so a
    bonus averages nothing with no intercept, and texts that are missing look like average ones."""
    kind, weight = examples.kind, examples.weight
    means = np.array([weight[kind == k] @ replies[kind == k] for k in np.unique(kind)])
    flat: Floats = vectors - vectors @ np.linalg.pinv(means) @ means
    return flat
