"""Tunes the proposer on labels of its own proposals, until its score predicts the wit grade."""

from dataclasses import dataclass
from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.satire.proposer import CUT_WEIGHT, FIT_WIDTH, TOPIC_WIDTH, PlaceTower
from core.training.loop import batches, fit
from core.training.towers import Example, contrast, edit_places

EPOCHS = 3
RATE = 2e-3
ANCHOR = 0.02
LENIENCE = 0.6  # the share of a headline's mean error that is put down to its judge
DRIFT_PACE = 4.0
RECORD_PACE = 3.0  # a phrase is seen only now and then, so its record must learn faster


@dataclass(frozen=True)
class Judged:
    example: Example
    wit: list[float]


@dataclass(frozen=True)
class Knowledge:
    """What is known, before any label, of each phrase that may go in the table."""

    features: Tensor  # the phrase tower's input, for these and then for all other phrases
    homes: Tensor  # the mean query of the places that it was written for
    topics: Tensor
    traits: Tensor


class Ranker(nn.Module):
    """Gives a phrase its key and its prior.

    A phrase suits a place if the phrase tower says so or if it was written for a like place, and
    suits a headline if it, or the headline it was written for, is on the same topic.
    """

    def __init__(self, phrase_tower: nn.Module, known: Knowledge) -> None:
        super().__init__()
        self.phrase_tower, self.known = phrase_tower, known
        self.blend = nn.Parameter(torch.tensor([1.0, 0.8, 0.25, 0.8]) / 10)
        self.prior = nn.Linear(known.traits.shape[1], 1)
        self.record = nn.Parameter(torch.zeros(len(known.traits)))  # what traits fail to explain
        self.drift = nn.Parameter(torch.zeros(len(known.traits), TOPIC_WIDTH))  # to where it wins
        nn.init.zeros_(self.prior.weight)
        nn.init.constant_(self.prior.bias, -0.6)

    def fits(self, phrases: Tensor) -> Tensor:
        return functional.normalize(self.phrase_tower(self.known.features[phrases]))

    def forward(self, phrases: Tensor) -> tuple[Tensor, Tensor]:
        home_fits, home_topics = self.known.homes[phrases].split([FIT_WIDTH, TOPIC_WIDTH], dim=1)
        a, b, c, d = 10 * self.blend  # scaled, so that they learn faster than the towers
        halves = (
            a * self.fits(phrases) + b * home_fits,
            c * self.known.topics[phrases] + d * home_topics + DRIFT_PACE * self.drift[phrases],
        )
        priors = self.prior(self.known.traits[phrases])[:, 0] + RECORD_PACE * self.record[phrases]
        return torch.cat(halves, dim=1), priors


def guesses(ranker: Ranker, tower: PlaceTower, batch: list[Judged]) -> Tensor:
    places, sentences, chances = edit_places(tower, [row.example for row in batch])
    phrases, inverse = torch.tensor([p for row in batch for p in row.example.phrases]).unique(
        return_inverse=True
    )
    keys, priors = ranker(phrases)
    fits: Tensor = (tower.queries(places, sentences) * keys[inverse]).sum(1) + priors[inverse]
    return fits + CUT_WEIGHT * chances


def tune(ranker: Ranker, tower: PlaceTower, judged: list[Judged], written: list[Example]) -> None:
    anchors = cycle(batches(written, 48, lambda _: 0))

    def loss(batch: list[Judged]) -> Tensor:
        wit = torch.tensor([grade for row in batch for grade in row.wit])
        errors = (guesses(ranker, tower, batch) - wit).split([len(row.wit) for row in batch])
        error = torch.cat([own - LENIENCE * own.mean() for own in errors]).square().mean()
        # Labels exist only near the top, so the written edits go on teaching what fits at all.
        phrases = len(ranker.known.features)
        return error + ANCHOR * contrast(tower, ranker.fits, phrases, next(anchors))

    steps = [b for seed in range(EPOCHS) for b in batches(judged, 64, lambda _: 0, seed)]
    fit("ranker", [*ranker.train().parameters(), *tower.train().parameters()], steps, loss, RATE)
    ranker.eval()
    tower.eval()
