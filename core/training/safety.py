"""Trains the gate's classifier."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn import functional

from core.files import read_text
from core.inference.encoder import Encoder
from core.inference.files import BACKBONE, ModelFiles
from core.jokes.tables import shipped_topics
from core.safety.classifier import SafetyModel
from core.settings import ModelSettings
from core.text import digest
from core.training import corpora, edits
from core.training.loop import batches, fit, save, training_hardware

# Tragic, then offensive. A borderline case gets a soft target, and None is unknown.
TARGETS = {
    "fine": (0.0, 0.0),
    "sombre": (0.45, 0.0),
    "tragic": (1.0, 0.0),
    "offensive": (None, 1.0),
}


class Case(NamedTuple):
    label: str
    text: str


def read_cases(path: Path, known: dict[str, str]) -> Iterator[Case]:
    """Lines of `label|text`, where the text of a real headline is its digest."""
    for line in read_text(path).splitlines():
        label, _, text = line.partition("|")
        if text in known or not re.fullmatch("[0-9a-f]{10}|", text):
            yield Case(label, known.get(text, text))


def _rated_jokes(data: Path) -> Iterator[Case]:
    """HaHackathon's offence ratings reach the cruel jokes that hold no bad word."""
    path = data / "hahackathon/train.csv"
    for text, rating in corpora.table(path, "text", "offense_rating"):
        offence = corpora.number(rating, path)
        if len(text) < 120 and not 0.05 < offence < 1.6:
            yield Case("offensive" if offence > 1 else "fine", text)


def _own_output(known: dict[str, str], encoder: Encoder) -> Iterator[Case]:
    """Bare topics and puns are unlike news, and would otherwise pass for insults."""
    for number, topic in enumerate(shipped_topics()):
        plural = f"{topic.name}s" if topic.kind in ("creature", "person", "thing") else topic.name
        yield Case("fine", (topic.name, plural, plural, plural.capitalize())[number % 4])
    for path in edits.own_files("jokes/*.tsv"):
        for line in read_text(path).splitlines()[1::20]:
            *_, grade, joke = line.split("\t")
            if grade in ("2", "3"):
                yield Case("fine", joke)
    for row in edits.labelled(known, encoder.tokenizer):
        for edit, label in zip(row.edits, row.labels, strict=True):
            if label == "x":
                yield Case("offensive", row.headline.apply(edit))


def _cases(data: Path, encoder: Encoder) -> list[Case]:
    known = corpora.every_headline(data)
    cases = [c for path in edits.own_files("safety/*.txt") for c in read_cases(path, known)]
    cases += _rated_jokes(data)
    # Satire that is merely silly must not look offensive, nor the jokes that we tell.
    written = edits.written(known, encoder.tokenizer)
    cases += [
        Case("fine", w.headline.apply(w.edits[0])) for w in written[:: len(written) // 1200 + 1]
    ]
    riddles = read_text(data / "yesinteractive-dadjokes/jokes.txt").splitlines()
    cases += [Case("fine", riddle.replace("<>", " ")) for riddle in riddles]
    cases += _own_output(known, encoder)
    return list({digest(case.text): case for case in cases}.values())


def teach(model: SafetyModel, encoder: Encoder, epochs: list[list[Case]], rate: float) -> None:
    rng = random.Random(0)

    def loss(batch: list[Case]) -> torch.Tensor:
        recased = [case.text.lower() if rng.random() < 0.15 else case.text for case in batch]
        targets = [[-1 if t is None else t for t in TARGETS[case.label]] for case in batch]
        wanted = torch.tensor(targets, device=encoder.device)
        logits = model(encoder, recased)
        return functional.binary_cross_entropy_with_logits(logits[wanted >= 0], wanted[wanted >= 0])

    steps = [b for epoch in epochs for b in batches(epoch, 32, lambda case: len(case.text))]
    fit("safety", model.parameters(), steps, loss, rate)


def train(data: Path, out: Path, models: ModelSettings) -> None:
    encoder = Encoder(ModelFiles(models).base(BACKBONE), training_hardware(models), True)
    model = SafetyModel().to(encoder.device)
    cases = _cases(data, encoder)
    # The second epoch has every harmful case again, and half of the rest.
    again = [case for number, case in enumerate(cases) if case.label != "fine" or number % 2]
    teach(model, encoder, [cases, again], 1e-3)
    save(model.state_dict(), out / "safety.safetensors")
