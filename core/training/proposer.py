"""Builds a proposer: its place tower, and the table of vetted phrases with their keys."""

from collections.abc import Sequence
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
from core.training import corpora, edits, ranker, towers
from core.training.loop import save, training_hardware
from core.training.ranker import Judged, Knowledge, Ranker
from core.training.towers import Example

MEANING_AXES = 64
MAX_PHRASES = 17_000  # those with the best priors, so that all our weights stay under 40 MB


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


def _in_bytes(name: str, matrix: Tensor) -> dict[str, Tensor]:
    step = matrix.abs().amax(0).clamp_min(1e-2) / 127
    return {name: (matrix / step).round().to(torch.int8), f"{name}.step": step}


def _save_table(
    phrases: list[str], keys: Tensor, priors: Tensor, meanings: Tensor, path: Path
) -> None:
    best = priors.topk(min(MAX_PHRASES, len(priors))).indices
    phrases = [phrases[number] for number in best.tolist()]
    keys, priors, meanings = keys[best], priors[best], meanings[best]
    axes = torch.pca_lowrank(meanings, q=min(MEANING_AXES, len(phrases)), niter=6)[2]
    text = torch.frombuffer(bytearray("\n".join(phrases).encode()), dtype=torch.uint8)
    stored = _in_bytes("keys", keys) | _in_bytes("meanings", (meanings - meanings.mean(0)) @ axes)
    save(stored | {"priors": priors, "axes": axes, "text": text}, path)


def train(mutation: Mutation, data: Path, out: Path, models: ModelSettings) -> None:
    files, hardware = ModelFiles(models), training_hardware(models)
    backbone, small = (Encoder(files.base(name), hardware) for name in (BACKBONE, SENTENCE_MODEL))
    vetted = _vetting(mutation)
    known = corpora.every_headline(data)
    written = edits.written(known, backbone.tokenizer, mutation)
    phrases = list(dict.fromkeys(edit.new for row in written for edit in row.edits))
    numbers = {phrase: number for number, phrase in enumerate(phrases)}
    labelled = [
        row for row in edits.labelled(known, backbone.tokenizer) if _usable(mutation, row, numbers)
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
                for i in _usable(mutation, row, numbers)
                if (row.headline.text, row.edits[i].new) not in at_home
            ]
        )
    ]

    if not judged:
        raise UsageError(f"No row in {edits.OWN_DATA / 'labels'} grades one of these {mutation}s.")

    meanings = towers.embed_all(small, [Edit(0, 0, phrase).words for phrase in phrases])
    features = towers.phrase_features(backbone, phrases, meanings)
    tower, phrase_tower = towers.train_towers(examples, features)

    queries = _queries(tower, examples)
    uses = torch.tensor([phrase for example in examples for phrase in example.phrases])
    counts = torch.bincount(uses, minlength=len(phrases))[:, None]
    homes = torch.zeros(len(phrases), queries.shape[1]).index_add_(0, uses, queries)
    grades = torch.tensor([vetted.get(phrase, 0) for phrase in phrases])
    traits = torch.cat([meanings * 4, functional.one_hot(grades, 4) * 4, counts.log1p() * 2], dim=1)
    model = Ranker(
        phrase_tower,
        Knowledge(features, homes / counts.clamp_min(1), tower.topics(meanings), traits),
    )
    ranker.tune(model, tower, judged, examples)

    table = [
        number
        for number, phrase in enumerate(phrases)
        if grades[number] and counts[number] and not unfit_words(phrase) and not group_words(phrase)
    ]
    kept_phrases = [phrases[number] for number in table]
    keys, priors = model(torch.tensor(table))
    sample = _queries(tower, [row.example for row in judged[::2]])
    priors = ranker.level(kept_phrases, keys, priors, sample[:: len(sample) // 6000 + 1])
    save(tower.state_dict(), out / f"{mutation}-tower.safetensors")
    _save_table(kept_phrases, keys, priors, meanings[table], out / f"{mutation}-table.safetensors")


train_swaps, train_tags = (partial(train, mutation) for mutation in Mutation)
