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
from core.training.table import stem_uses

HEADLINES, AT_ONCE = 1600, 16
FAIR_SHARE = 0.007  # of the outputs. It is up to twice that on headlines that it was not fitted to

Search = list[tuple[str, float]]  # each graded phrase, and its fitness before any handicap


def fit_handicaps(searches: list[Search], plan: Plan) -> dict[str, float]:
    """The search's final choice is a softmax, so a word's share of the outputs can be computed."""
    width = max(2, *map(len, searches))
    rows = [search + [("", -torch.inf)] * (width - len(search)) for search in searches]
    fitness = torch.tensor([[value for _, value in row] for row in rows])
    words, edit, word = stem_uses([phrase for row in rows for phrase, _ in row])
    handicaps = torch.zeros(len(words))
    for _ in range(200):
        costs = torch.zeros(fitness.numel()).index_add_(0, edit, handicaps[word])
        worth = fitness - costs.view_as(fitness)
        ceiling = worth.topk(2).values[:, 1:].nan_to_num(neginf=0) + plan.longest_lead
        chances = (worth.minimum(ceiling) / plan.variety).softmax(1).flatten() / len(rows)
        shares = torch.zeros(len(words)).index_add_(0, word, chances[edit])
        handicaps = (handicaps + plan.variety / 4 * (shares / FAIR_SHARE).log()).clamp_min(0)
    found = zip(words, handicaps.tolist(), strict=True)
    return {stem: round(value, 3) for stem, value in sorted(found) if value > 0.005}


async def _searches(headlines: list[str], models: ModelSettings) -> list[Search]:
    searches: list[Search] = []
    async with open_engine(EngineSettings(models=models)) as engine:
        queue = engine.queue
        for start in tqdm(range(0, len(headlines), AT_ONCE), desc="favourites"):
            views = await queue.run(View(), headlines[start : start + AT_ONCE])
            batch = [Evolution(queue, view, Plan(), Random(0), lambda _: True) for view in views]
            await asyncio.gather(*(search.run(None) for search in batch))
            searches += [[(s.edit(g).new, s.wit(g)) for g in s.fittest()] for s in batch]
    return list(filter(None, searches))


def train(data: Path, out: Path, models: ModelSettings) -> None:
    """Weights in `out` are used in place of the shipped ones."""
    headlines: list[str] = []
    for source in (corpora.news(data), corpora.every_headline(data)):
        texts = [text for text in source.values() if corpora.split_of(text) != "final"]
        headlines += Random(0).sample(texts, min(HEADLINES // 2, len(texts)))
    models = models.model_copy(update={"weights": out}) if holds_weights(out) else models
    searches = asyncio.run(_searches(headlines, models))
    (out / FILE).write_text(json.dumps(fit_handicaps(searches, Plan()), indent=0))
