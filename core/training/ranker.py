"""Tunes the proposer on labels of its own proposals, until its score predicts the wit grade."""

from dataclasses import dataclass
from itertools import cycle

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.satire.grammar import stems
from core.satire.proposer import CUT_WEIGHT, FIT_WIDTH, TOPIC_WIDTH, PlaceTower
from core.training.loop import batches, fit
from core.training.towers import Example, contrast, edit_places

EPOCHS = 2
RATE = 1e-3
ANCHOR = 0.03
DRIFT_PACE = 2.5
RECORD_PACE = 5.0  # a phrase is seen only now and then, so its record must learn faster
COMMONEST = 0.004  # the share of the leading proposals that may hold any one word


@dataclass(frozen=True)
class Judged:
    example: Example
    wit: list[float]


@dataclass(frozen=True)
class Knowledge:
    """What is known of each phrase before any label."""

    features: Tensor  # the phrase tower's input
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
        self.blend = nn.Parameter(torch.tensor([1.0, 0.6, 0.25, 0.25]) / 10)
        self.prior = nn.Linear(known.traits.shape[1], 1)
        self.record = nn.Parameter(torch.zeros(len(known.traits)))  # what traits fail to explain
        self.drift = nn.Parameter(torch.zeros(len(known.traits), TOPIC_WIDTH))  # to where it wins
        nn.init.zeros_(self.prior.weight)
        nn.init.constant_(self.prior.bias, -0.2)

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
        error = functional.mse_loss(guesses(ranker, tower, batch), wit)
        # Labels exist only near the top, so the written edits go on teaching what fits at all.
        return error + ANCHOR * contrast(tower, ranker.fits, len(ranker.record), next(anchors))

    steps = [b for seed in range(EPOCHS) for b in batches(judged, 32, lambda _: 0, seed)]
    fit("ranker", [*ranker.train().parameters(), *tower.train().parameters()], steps, loss, RATE)
    ranker.eval()
    tower.eval()


def stem_uses(phrases: list[str]) -> tuple[list[str], Tensor, Tensor]:
    """The stems, and for each use of one the number of the phrase and that of the stem."""
    numbers: dict[str, int] = {}
    uses = [
        (i, numbers.setdefault(s, len(numbers))) for i, p in enumerate(phrases) for s in stems(p)
    ]
    phrase, stem = torch.tensor(uses).T
    return list(numbers), phrase, stem


@torch.no_grad()
def level(phrases: list[str], keys: Tensor, priors: Tensor, queries: Tensor) -> Tensor:
    """Lowers the priors of phrases with a word that would win too often, as a stock joke."""
    words, phrase, word = stem_uses(phrases)
    scores = queries @ keys.T
    for _ in range(30):
        leaders = (scores + priors).topk(3).indices.flatten()
        wins = torch.bincount(leaders, minlength=len(priors)) / len(leaders)
        shares = torch.zeros(len(words)).index_add_(0, word, wins[phrase])
        excess = (shares / COMMONEST).clamp_min(1).log2()
        priors = priors - 0.02 * torch.zeros(len(priors)).index_add_(0, phrase, excess[word])
    return priors
