"""Teaches the proposer's towers where writers cut a headline, and what they put there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import tqdm

from core.errors import UsageError
from core.inference.encoder import Encoder
from core.inference.sentences import WIDTH, sentence_vectors
from core.satire.headline import Headline
from core.satire.proposer import FIT_WIDTH, TOPIC_WIDTH, PlaceTower, Reading, read
from core.training.loop import batches, fit

EPOCHS = 4
SHARPNESS = 14.0
RANDOM_RIVALS = 600


@dataclass(frozen=True)
class Example:
    reading: Reading
    spans: list[int]  # for each edit, its place among the headline's spans
    phrases: list[int]


@torch.no_grad()
def read_all(backbone: Encoder, small: Encoder, headlines: list[Headline]) -> list[Reading]:
    return [
        Reading(reading.tokens.half().cpu(), reading.sentence.cpu(), reading.places)
        for start in tqdm(range(0, len(headlines), 48), desc="reading headlines")
        for reading in read(backbone, small, headlines[start : start + 48])
    ]


@torch.no_grad()
def embed_all(small: Encoder, phrases: Sequence[str]) -> Tensor:
    starts = tqdm(range(0, len(phrases), 256), desc="reading phrases")
    return torch.cat([sentence_vectors(small, phrases[i : i + 256]).cpu() for i in starts])


def _axes(vectors: Tensor, count: int, what: str) -> Tensor:
    if len(vectors) < count:
        raise UsageError(f"The proposer needs at least {count} {what}, and has {len(vectors)}.")
    return torch.pca_lowrank(vectors, q=count, niter=6)[2]


def phrase_features(backbone: Encoder, phrases: Sequence[str], meanings: Tensor) -> Tensor:
    """A phrase's meaning, and its first and last tokens, which tell its grammar."""
    tokens = [backbone.ids(f" {phrase.lstrip()}", special=False) for phrase in phrases]
    table = backbone.words.weight.cpu()
    used = table[sorted({token for ids in tokens for token in ids})]
    reduced = (table - used.mean(0)) @ _axes(used, 192, "different words in its phrases")
    reduced = reduced / reduced.std()
    ends = [reduced[[ids[end] for ids in tokens]] for end in (0, -1)]
    return torch.cat([meanings * WIDTH**0.5, *ends], dim=1)


def edit_places(tower: PlaceTower, batch: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """For each edit: its place's vector, its headline's, and the log chance of cutting there."""
    places = tower.places([example.reading for example in batch])
    counts = [len(example.reading.places) for example in batch]
    chances = torch.cat([cut.log_softmax(0) for cut in tower.cut(places)[:, 0].split(counts)])
    starts = torch.tensor([0, *counts]).cumsum(0).tolist()
    rows = [starts[i] + span for i, example in enumerate(batch) for span in example.spans]
    sentences = torch.stack([example.reading.sentence for example in batch for _ in example.spans])
    return places[rows], sentences, chances[rows]


def contrast(
    tower: PlaceTower, keys: Callable[[Tensor], Tensor], phrases: int, batch: list[Example]
) -> Tensor:
    """The loss for not telling each edit's place from other places, and its phrase from others."""
    places, sentences, chances = edit_places(tower, batch)
    wanted = torch.tensor([phrase for example in batch for phrase in example.phrases])
    pool = torch.cat([wanted, torch.randint(phrases, (RANDOM_RIVALS,))])
    pool, targets = pool.unique(return_inverse=True)
    logits = SHARPNESS * tower.fit_queries(places, sentences) @ keys(pool).T
    return functional.cross_entropy(logits, targets[: len(wanted)]) - 0.5 * chances.mean()


def train_towers(examples: list[Example], features: Tensor) -> tuple[PlaceTower, nn.Module]:
    tower = PlaceTower()
    sample = torch.cat([example.reading.tokens[1:] for example in examples[::10]]).float()
    tower.get_buffer("mean").copy_(sample.mean(0))
    tower.get_buffer("spread").copy_(sample.std(0))
    sentences = torch.stack([example.reading.sentence for example in examples])
    tower.topic.weight.copy_(_axes(sentences, TOPIC_WIDTH, "headlines with usable edits").T)
    tower.topic.bias.copy_(-tower.topic.weight @ sentences.mean(0))
    phrase_tower = nn.Sequential(
        nn.Dropout(0.15), nn.Linear(features.shape[1], 384), nn.GELU(), nn.Linear(384, FIT_WIDTH)
    )

    def keys(phrases: Tensor) -> Tensor:
        return functional.normalize(phrase_tower(features[phrases]))

    steps = [b for seed in range(EPOCHS) for b in batches(examples, 96, lambda _: 0, seed)]
    parameters = [*tower.parameters(), *phrase_tower.parameters()]
    fit("towers", parameters, steps, partial(contrast, tower, keys, len(features)), 1.5e-3)
    return tower.eval(), phrase_tower.eval()
