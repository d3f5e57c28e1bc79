"""Fits a handicap to each word that the finished search would write too often."""

import asyncio
import json
from pathlib import Path
from random import Random

import torch
from tqdm import tqdm

from core.engine import open_engine
from core.inference.files import holds_weights
from core.satire.evolve import Evolution, Plan
from core.satire.favourites import FILE
from core.satire.maker import View
from core.settings import EngineSettings, ModelSettings
from core.training import corpora
from core.training.ranker import stem_uses

HEADLINES = 1000
FAIR_SHARE = 0.006  # of the outputs. It is a little higher on headlines that it was not fitted to

Search = list[tuple[str, float]]  # each graded phrase, and its fitness before any handicap


def fit_handicaps(searches: list[Search], noise: float) -> dict[str, float]:
    """The search's final choice is a softmax, so a word's share of the outputs can be computed."""
    width = max(map(len, searches))
    rows = [search + [("", -torch.inf)] * (width - len(search)) for search in searches]
    fitness = torch.tensor([[value for _, value in row] for row in rows])
    words, edit, word = stem_uses([phrase for row in rows for phrase, _ in row])
    handicaps = torch.zeros(len(words))
    for _ in range(200):
        costs = torch.zeros(fitness.numel()).index_add_(0, edit, handicaps[word])
        chances = ((fitness - costs.view_as(fitness)) / noise).softmax(1).flatten() / len(rows)
        shares = torch.zeros(len(words)).index_add_(0, word, chances[edit])
        handicaps = (handicaps + noise / 4 * (shares / FAIR_SHARE).log()).clamp_min(0)
    found = zip(words, handicaps.tolist(), strict=True)
    return {stem: round(value, 3) for stem, value in sorted(found) if value > 0.005}


async def _searches(headlines: list[str], models: ModelSettings) -> list[Search]:
    searches = []
    async with open_engine(EngineSettings(models=models)) as engine:
        for headline in tqdm(await engine.queue.run(View(), headlines), desc="favourites"):
            search = Evolution(engine.queue, headline, Plan(), Random(0), lambda _: True)
            await search.run(None)
            searches.append([(search.edit(g).new, search.wit(g)) for g in search.fittest()])
    return list(filter(None, searches))


def train(data: Path, out: Path, models: ModelSettings) -> None:
    """Weights in `out` are used in place of the shipped ones."""
    texts = [t for t in corpora.every_headline(data).values() if corpora.split_of(t) != "final"]
    headlines = Random(0).sample(texts, min(HEADLINES, len(texts)))
    models = models.model_copy(update={"weights": out}) if holds_weights(out) else models
    searches = asyncio.run(_searches(headlines, models))
    (out / FILE).write_text(json.dumps(fit_handicaps(searches, Plan().variety), indent=0))
