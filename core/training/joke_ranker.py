"""Trains the pun ranker on blind grades of the generator's own output, in data/jokes."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from tqdm import tqdm

from core.errors import UsageError
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue
from core.jokes.features import Description
from core.jokes.matching import handles_of
from core.jokes.meanings import Vectors, hashes
from core.jokes.ranker import NAME, Ranker
from core.jokes.workshop import Workshop
from core.settings import ModelSettings
from core.training.corpora import number, table
from core.training.loop import save

LABELS = Path(__file__).parents[2] / "data/jokes"
COLUMNS = ("topic", "class", "answer", "handle", "word", "grade")

NETWORKS, UNITS, EPOCHS = 4, 64, 60
DECAY = 0.5
SHRINKAGE = 5.0  # an effect is trusted as if it had this many more labels, all average


@dataclass(frozen=True)
class Examples:
    description: Description
    grades: Vectors
    topics: list[str]

    def only(self, chosen: np.typing.NDArray[np.bool_]) -> "Examples":
        description = Description(self.description.measures[chosen], self.description.parts[chosen])
        topics = [topic for topic, kept in zip(self.topics, chosen, strict=True) if kept]
        return Examples(description, self.grades[chosen], topics)


def train(data: Path, out: Path, models: ModelSettings) -> None:
    """Needs nothing from `data`. Vectors in `out` are used in place of the shipped ones."""
    models = models.model_copy(update={"weights": out})
    examples = asyncio.run(read_examples(sorted(LABELS.glob("*.tsv")), models))
    unseen = hashes(examples.topics) % 5 == 0
    held_out = examples.only(unseen)
    predicted = fit(examples.only(~unseen)).grades(held_out.description)
    correlation = np.corrcoef(predicted, held_out.grades)[0, 1]
    tqdm.write(f"{len(examples.grades)} labels; on held-out topics r = {correlation:.3f}")
    save_ranker(fit(examples), out)


def save_ranker(ranker: Ranker, out: Path) -> None:
    arrays = asdict(ranker) | {"keys": ranker.keys.view(np.int32)}
    save({name: torch.tensor(array) for name, array in arrays.items()}, out / f"{NAME}.safetensors")


async def read_examples(paths: Sequence[Path], models: ModelSettings) -> Examples:
    """Makes each labelled candidate again. One that the content no longer gives is left out."""
    if not paths:
        raise UsageError(f"{LABELS} holds no labels; train from a checkout of the source.")
    labels: dict[str, list[tuple[tuple[str, ...], float]]] = defaultdict(list)
    for path in paths:
        for name, *pun, grade in table(path, *COLUMNS):
            labels[name].append((tuple(pun), number(grade, path)))
    measures, parts, grades, topics = [], [], [], []
    queue = InferenceQueue(Holder(models), models.queue_size)
    try:
        workshop = await Workshop.open(queue)
        answers, words = workshop.matcher.answers, workshop.matcher.words
        for name in tqdm(labels, desc=NAME):
            if not (topic := await workshop.catalogue.find(queue, name)):
                continue
            found, description = await workshop.candidates(topic)
            handles = handles_of(topic)
            columns = found.place["answer"].tolist(), found.handle, found.match["word"].tolist()
            rows: dict[tuple[str, ...], int] = {
                (answers[answer].shape, answers[answer].text, handles[handle], words[word]): row
                for row, (answer, handle, word) in enumerate(zip(*columns, strict=True))
            }
            for key, value in labels[name]:
                if (row := rows.get(key)) is not None:
                    measures.append(description.measures[row].copy())
                    parts.append(description.parts[row].copy())
                    grades.append(value)
                    topics.append(name)
    finally:
        await queue.close()
    description = Description(np.array(measures), np.array(parts))
    return Examples(description, np.array(grades, dtype=np.float32), topics)


def fit(examples: Examples) -> Ranker:
    """Fits the networks and the effects in turn, each to what the other leaves unexplained."""
    measures, parts = examples.description.measures, examples.description.parts
    mean, scale = measures.mean(axis=0), measures.std(axis=0) + 0.01
    inputs = (measures - mean) / scale
    keys, columns = np.unique(parts, return_inverse=True)
    starts = np.arange(0, parts.size + 1, parts.shape[1])
    uses = sparse.csr_matrix((np.ones(parts.size), columns.ravel(), starts))
    networks = [
        MLPRegressor(hidden_layer_sizes=UNITS, alpha=DECAY, random_state=seed)
        for seed in range(NETWORKS)
    ]
    effects = np.zeros(len(keys))
    for epoch in range(1, EPOCHS + 1):
        for network in networks:
            network.partial_fit(inputs, examples.grades - uses @ effects)
        if epoch % 10 == 0:
            left = examples.grades - np.mean([net.predict(inputs) for net in networks], axis=0)
            effects = Ridge(SHRINKAGE, fit_intercept=False).fit(uses, left).coef_
    # The mean of the networks is one wider network.
    return Ranker(
        mean=mean,
        scale=scale,
        hidden=np.hstack([network.coefs_[0] for network in networks]),
        bias=np.hstack([network.intercepts_[0] for network in networks]),
        output=np.vstack([network.coefs_[1] for network in networks])[:, 0] / NETWORKS,
        offset=np.mean([network.intercepts_[1] for network in networks], axis=0),
        keys=keys,
        effects=effects.astype(np.float32),
    )
