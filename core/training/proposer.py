"""Builds a proposer: its place tower, and the table of vetted phrases with their keys."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from core.errors import UsageError
from core.files import read_text
from core.inference.encoder import Encoder
from core.inference.files import BACKBONE, SENTENCE_MODEL, ModelFiles
from core.safety.gate import group_words, unfit_words
from core.satire.headline import Edit
from core.satire.proposer import Mutation, PlaceTower, Reading
from core.settings import ModelSettings
from core.text import WORD
from core.training import corpora, edits, ranker, towers
from core.training.loop import save, training_hardware
from core.training.ranker import Judged, Knowledge, Ranker
from core.training.table import Table
from core.training.towers import Example

TABLE_SIZES = {Mutation.SWAP: 9_000, Mutation.TAG: 22_000}  # all our weights stay under 40 MB
LONGEST = 7  # words


def _usable(mutation: Mutation, row: edits.Written, numbers: dict[str, int]) -> list[int]:
    """The edits that the search could have made."""
    spans = set(mutation.spans(row.headline))
    return [i for i, e in enumerate(row.edits) if (e.start, e.end) in spans and e.new in numbers]


def _example(
    mutation: Mutation,
    row: edits.Written,
    reading: Reading,
    kept: list[int],
    numbers: dict[str, int],
) -> Example:
    chosen = [row.edits[i] for i in kept]
    spans = [mutation.spans(row.headline).index((edit.start, edit.end)) for edit in chosen]
    return Example(mutation.view(reading), spans, [numbers[edit.new] for edit in chosen])


@torch.no_grad()
def _queries(tower: PlaceTower, examples: Sequence[Example]) -> Tensor:
    """One for each edit."""
    starts = range(0, len(examples), 256)
    return torch.cat(
        [tower.queries(*towers.edit_places(tower, examples[i : i + 256])[:2]) for i in starts]
    )


def _vetting(mutation: Mutation) -> dict[str, int]:
    """Each phrase's grade on its own: 0 is unfit or obscure, 1 usable, 2 and 3 a punchline."""
    (path,) = edits.own_files(f"{mutation}s/vetted.txt")
    lines = [line.rstrip() for line in read_text(path).splitlines() if line.strip()]
    if bad := next((line for line in lines if line[:2] not in ("0 ", "1 ", "2 ", "3 ")), None):
        raise UsageError(f'{path}: put a grade of 0 to 3 and a space before "{bad:.40}".')
    return {line[2:]: int(line[0]) for line in lines}


def _may_ship(phrase: str) -> bool:
    return len(WORD.findall(phrase)) <= LONGEST and not (unfit_words(phrase) or group_words(phrase))


def _knowledge(
    tower: PlaceTower, examples: list[Example], features: Tensor, meanings: Tensor, traits: Tensor
) -> Knowledge:
    queries = _queries(tower, examples)
    uses = torch.tensor([phrase for example in examples for phrase in example.phrases])
    counts = torch.bincount(uses, minlength=len(features))[: len(traits), None]
    homes = torch.zeros(len(features), queries.shape[1]).index_add_(0, uses, queries)[: len(traits)]
    meanings = meanings[: len(traits)]
    traits = torch.cat([meanings * 4, traits, counts.log1p() * 2], dim=1)
    return Knowledge(features, homes / counts.clamp_min(1), tower.topics(meanings), traits)


def train(mutation: Mutation, data: Path, out: Path, models: ModelSettings) -> None:
    files, hardware = ModelFiles(models), training_hardware(models)
    backbone, small = (Encoder(files.base(name), hardware) for name in (BACKBONE, SENTENCE_MODEL))
    known = corpora.every_headline(data)
    written = edits.written(known, backbone.tokenizer, mutation)
    vetted = _vetting(mutation)
    every = dict.fromkeys(edit.new for row in written for edit in row.edits)
    fit = {p: n for n, p in enumerate(p for p in every if vetted.get(p) and _may_ship(p))}
    phrases = list(fit | every)  # the rest only teach the towers
    numbers = {phrase: number for number, phrase in enumerate(phrases)}
    labelled = [
        row for row in edits.labelled(known, backbone.tokenizer) if _usable(mutation, row, fit)
    ]
    readings = towers.read_all(backbone, small, [row.headline for row in (*written, *labelled)])
    examples = [
        _example(mutation, row, reading, kept, numbers)
        for row, reading in zip(written, readings, strict=False)
        if (kept := _usable(mutation, row, numbers))
    ]
    # A phrase's key holds the headline that it was written for, so a label there is no test.
    at_home = {(row.headline.text, edit.new) for row in written for edit in row.edits}
    judged = [
        Judged(
            _example(mutation, row, reading, kept, numbers),
            [edits.WIT[row.labels[i]] for i in kept],
        )
        for row, reading in zip(labelled, readings[len(written) :], strict=True)
        if (
            kept := [
                i
                for i in _usable(mutation, row, fit)
                if (row.headline.text, row.edits[i].new) not in at_home
            ]
        )
    ]

    if not judged:
        raise UsageError(f"No row in {edits.OWN_DATA / 'labels'} grades one of these {mutation}s.")

    meanings = towers.embed_all(small, [Edit(0, 0, phrase).words for phrase in phrases])
    features = towers.phrase_features(backbone, phrases, meanings)
    tower, phrase_tower = towers.train_towers(examples, features)

    grades = functional.one_hot(torch.tensor([vetted[phrase] for phrase in fit]), 4)
    lengths = torch.tensor([len(WORD.findall(phrase)) for phrase in fit])
    traits = torch.cat([grades * 4, (lengths[:, None] > torch.arange(1, 5)) * 2], dim=1)
    model = Ranker(phrase_tower, _knowledge(tower, examples, features, meanings, traits))
    ranker.tune(model, tower, judged, examples)

    with torch.no_grad():
        keys, priors = model(torch.arange(len(fit)))
    table = Table(list(fit), keys, priors, meanings[: len(fit)])
    places = [replace(e, spans=e.spans[:1]) for e in examples[:: len(examples) // 20_000 + 1]]
    sample = _queries(tower, places)
    save(tower.state_dict(), out / f"{mutation}-tower.safetensors")
    table = table.most_useful(sample, TABLE_SIZES[mutation]).levelled(sample)
    table.save(out / f"{mutation}-table.safetensors")


train_swaps, train_tags = (partial(train, mutation) for mutation in Mutation)
