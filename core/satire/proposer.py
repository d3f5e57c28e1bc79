"""Proposes edits: where to cut, and which phrases of a vetted table to put there.

It has two towers. One turns a place in a headline into a query. The other ran at training time
and left a key for each phrase, so ranking the whole table is one matrix product.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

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
CUT_WEIGHT = 0.1  # in grades, for each unit of the log chance that a writer would cut at a place


class Reading(NamedTuple):
    """What the frozen models make of a headline."""

    tokens: Tensor  # tokens, 768
    sentence: Tensor  # 384
    places: Tensor  # spans, 2: the first token, and the one after the last


class Place(NamedTuple):
    span: Span
    phrases: list[str]
    scores: NDArray[np.float32]  # a cheap guess at each one's wit grade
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
    def __init__(self, holder: Holder) -> None:
        stored = holder.files.tensors("phrases")
        with reading(holder.files.trained("phrases.safetensors")):
            self.phrases = stored["text"].numpy().tobytes().decode().split("\n")
            self.keys, self.priors = (
                stored[name].to(holder.hardware.device, holder.hardware.dtype)
                for name in ("keys", "priors")
            )


@dataclass(frozen=True)
class Propose:
    def tokens(self, item: Headline) -> int:
        return estimate_tokens(item.view)

    def run(self, holder: Holder, items: list[Headline]) -> list[list[Place]]:
        tower, table = holder.trained(PlaceTower, "proposer"), holder.model(PhraseTable)
        small = holder.model(load_encoder, SENTENCE_MODEL)
        readings = read(holder.model(load_encoder, BACKBONE), small, items)
        places = tower.places(readings)
        counts = [len(item.spans) for item in items]
        cuts = tower.cut(places)[:, 0].float().cpu().split(counts)
        best = [cut.log_softmax(0).topk(min(PLACES, len(cut))) for cut in cuts]
        owners = [i for i, top in enumerate(best) for _ in top.indices]
        rows = [sum(counts[:i]) + j for i, top in enumerate(best) for j in top.indices.tolist()]
        sentences = torch.stack([reading.sentence for reading in readings])[owners]
        scores = torch.addmm(table.priors, tower.queries(places[rows], sentences), table.keys.T)
        found = scores.topk(min(PHRASES_A_PLACE, len(table.phrases)))
        ranked = zip(
            found.indices.tolist(),
            found.values.float().cpu().numpy(),
            functional.normalize(table.keys[found.indices].float(), dim=2).cpu().numpy(),
            strict=True,
        )
        return [
            [
                Place(item.spans[j], [table.phrases[k] for k in ids], fits + CUT_WEIGHT * cut, keys)
                for j, cut, (ids, fits, keys) in zip(
                    top.indices.tolist(), top.values.tolist(), ranked, strict=False
                )
            ]
            for item, top in zip(items, best, strict=True)
        ]
