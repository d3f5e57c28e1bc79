"""Proposes edits from two vetted tables: phrases to swap in, and tags to add at the end.

Each table has two towers. One turns a place in a headline into a query. The other ran at training
time and left a key for each phrase, so ranking the whole table is one matrix product.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from core.feedback.taste import MAX_BONUS
from core.inference.encoder import Encoder, Row, load_encoder
from core.inference.files import BACKBONE, SENTENCE_MODEL, reading
from core.inference.holder import Holder
from core.inference.queue import estimate_tokens
from core.inference.sentences import WIDTH, sentence_vectors
from core.satire.headline import Headline, Span, token_range

DEPTH = 8  # the backbone's middle knows syntax and sense; its top only predicts tokens
FIT_WIDTH = 160
TOPIC_WIDTH = 160
PLACES = 6
PHRASES_A_PLACE = 150
TASTE_REACH = 2  # fitness discounts the guess, so a liked phrase can win from further back
CUT_WEIGHT = 0.1  # in grades, for each unit of the log chance that a writer would cut at a place


class Reading(NamedTuple):
    """What the frozen models make of a headline."""

    tokens: Tensor  # tokens, 768
    sentence: Tensor  # 384
    places: Tensor  # spans, 2: the first token, and the one after the last


class Mutation(StrEnum):
    SWAP = "swap"
    TAG = "tag"

    def spans(self, headline: Headline) -> list[Span]:
        return headline.spans if self is Mutation.SWAP else headline.tails

    def view(self, reading: Reading) -> Reading:
        """A tag answers the whole headline, so that is its place."""
        whole = torch.tensor([[1, len(reading.tokens) - 1]])
        return reading if self is Mutation.SWAP else reading._replace(places=whole)


class Brief(NamedTuple):
    headline: Headline
    taste: tuple[float, ...] = ()  # a community's weights on the sentence vector of our words


class Place(NamedTuple):
    mutation: Mutation
    span: Span
    phrases: list[str]
    scores: NDArray[np.float32]  # a cheap guess at each one's wit grade
    liking: NDArray[np.float32]  # and at the community's bonus for it
    keys: NDArray[np.float32]


def read(backbone: Encoder, small: Encoder, headlines: list[Headline]) -> list[Reading]:
    encoded = [backbone.tokenizer.encode(headline.view) for headline in headlines]
    vectors = backbone([Row(e.ids) for e in encoded], depth=DEPTH)
    sentences = sentence_vectors(small, [headline.view for headline in headlines]).to(vectors.dtype)
    readings = []
    for headline, e, tokens, sentence in zip(
        headlines, encoded, vectors.split([len(e.ids) for e in encoded]), sentences, strict=True
    ):
        offsets = e.offsets
        ranges = [token_range(offsets, span) for span in headline.spans]
        places = torch.tensor([(r.start, r.stop) for r in ranges], dtype=torch.long).view(-1, 2)
        readings.append(Reading(tokens, sentence, places))
    return readings


class PlaceTower(nn.Module):
    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(768))
        self.register_buffer("spread", torch.ones(768))
        self.token = nn.Linear(768, width)
        self.sentence = nn.Linear(WIDTH, 2 * width)
        self.place = nn.Linear(5 * width, 2 * width)
        self.cut = nn.Sequential(nn.Linear(5 * width, 48), nn.GELU(), nn.Linear(48, 1))
        self.query = nn.Linear(2 * width, FIT_WIDTH)
        self.topic = nn.Linear(WIDTH, TOPIC_WIDTH).requires_grad_(False)  # principal components

    def places(self, readings: list[Reading]) -> Tensor:
        """A vector for every span of every headline: its neighbours, its ends and its mean."""
        tokens = torch.cat([reading.tokens for reading in readings]).to(self.token.weight.dtype)
        starts = torch.tensor([0, *(len(reading.tokens) for reading in readings)]).cumsum(0)
        shifted = [r.places + start for r, start in zip(readings, starts[:-1], strict=True)]
        first, stop = torch.cat(shifted).to(tokens.device).T
        standard = (tokens - self.get_buffer("mean")) / self.get_buffer("spread")
        x = self.token(functional.dropout(standard, 0.2, self.training))
        sums = x.float().cumsum(0)
        inside = ((sums[stop - 1] - sums[first - 1]) / (stop - first)[:, None]).to(x.dtype)
        return torch.cat([x[first - 1], x[first], inside, x[stop - 1], x[stop]], dim=1)

    def fit_queries(self, places: Tensor, sentences: Tensor) -> Tensor:
        hidden = functional.gelu(self.place(places) + self.sentence(sentences * WIDTH**0.5))
        return functional.normalize(self.query(functional.dropout(hidden, 0.2, self.training)))

    def topics(self, sentences: Tensor) -> Tensor:
        return functional.normalize(self.topic(sentences))

    def queries(self, places: Tensor, sentences: Tensor) -> Tensor:
        return torch.cat([self.fit_queries(places, sentences), self.topics(sentences)], dim=1)


class PhraseTable:
    def __init__(self, holder: Holder, mutation: Mutation) -> None:
        stored = holder.files.tensors(f"{mutation}-table")
        device, dtype = holder.hardware.device, holder.hardware.dtype
        with reading(holder.files.trained(f"{mutation}-table.safetensors")):
            self.phrases = stored["text"].numpy().tobytes().decode().split("\n")
            self.keys, self.meanings = (
                (stored[name] * stored[f"{name}.step"].float()).to(device, dtype)
                for name in ("keys", "meanings")
            )
            self.priors, self.axes = (stored[name].to(device, dtype) for name in ("priors", "axes"))
        self.answers = torch.tensor([phrase[0] == "?" for phrase in self.phrases], device=device)

    def liking(self, tastes: list[tuple[float, ...]]) -> Tensor:
        """Each taste's bonus for each phrase, from the main axes of the phrases' meanings."""
        weights = self.axes.new_tensor([taste or (0.0,) * WIDTH for taste in tastes])
        return MAX_BONUS * (weights @ self.axes @ self.meanings.T / MAX_BONUS).tanh()


@dataclass(frozen=True)
class Propose:
    def tokens(self, item: Brief) -> int:
        return estimate_tokens(item.headline.view)

    def run(self, holder: Holder, items: list[Brief]) -> list[list[Place]]:
        backbone, small = (holder.model(load_encoder, name) for name in (BACKBONE, SENTENCE_MODEL))
        readings = read(backbone, small, [item.headline for item in items])
        swaps, tags = (propose(holder, mutation, items, readings) for mutation in Mutation)
        return [a + b for a, b in zip(swaps, tags, strict=True)]


def propose(
    holder: Holder, mutation: Mutation, briefs: list[Brief], readings: list[Reading]
) -> list[list[Place]]:
    """For each headline, the likeliest places and the best phrases for each."""
    tower = holder.trained(PlaceTower, f"{mutation}-tower")
    table = holder.model(PhraseTable, mutation)
    views = [mutation.view(reading) for reading in readings]
    places = tower.places(views)
    cuts = tower.cut(places)[:, 0].float().cpu().split([len(view.places) for view in views])
    chosen, first = [], 0
    for owner, (brief, cut) in enumerate(zip(briefs, cuts, strict=True)):
        spans = mutation.spans(brief.headline)
        chances, best = cut.log_softmax(0).topk(min(PLACES, len(spans)))
        for at, chance in zip(best.tolist(), chances.tolist(), strict=True):
            asks = brief.headline.text[slice(*spans[at])] == "?"
            chosen.append((owner, first + at, spans[at], chance, asks))
        first += len(cut)
    found: list[list[Place]] = [[] for _ in briefs]
    if not chosen:
        return found
    owners, rows, spans, chances, asking = map(list, zip(*chosen, strict=True))
    sentences = torch.stack([reading.sentence for reading in readings])[owners]
    scores = torch.addmm(table.priors, tower.queries(places[rows], sentences), table.keys.T)
    scores += CUT_WEIGHT * scores.new_tensor(chances)[:, None]
    scores.masked_fill_(table.answers != table.answers.new_tensor(asking)[:, None], -torch.inf)
    liking = table.liking([brief.taste for brief in briefs])[owners]
    top = (scores + TASTE_REACH * liking).topk(min(PHRASES_A_PLACE, len(table.phrases))).indices
    columns = (
        scores.gather(1, top),
        liking.gather(1, top),
        functional.normalize(table.keys[top], dim=2),
    )
    arrays = (column.float().cpu().numpy() for column in columns)
    for owner, span, ids, *rest in zip(owners, spans, top.tolist(), *arrays, strict=True):
        found[owner].append(Place(mutation, span, [table.phrases[k] for k in ids], *rest))
    return found
