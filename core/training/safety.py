"""Trains the gate's classifier."""

import random
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from core.errors import UsageError
from core.files import read_text
from core.inference.encoder import Encoder
from core.inference.files import BACKBONE, ModelFiles
from core.jokes.tables import shipped_topics
from core.safety.classifier import SafetyModel
from core.safety.gate import unfit_words
from core.satire.proposer import Mutation
from core.settings import ModelSettings
from core.text import digest
from core.training import corpora, edits
from core.training.joke_corpus import one_liners
from core.training.loop import batches, fit, save, training_hardware

# Tragic, offensive and tasteless. A borderline case gets a soft target, and None is unknown.
TARGETS = {
    "fine": (0.0, 0.0, None),
    "sombre": (0.45, 0.0, None),
    "tragic": (1.0, 0.0, 1.0),
    "offensive": (None, 1.0, 1.0),
    # Finished jokes.
    "harmless": (0.0, 0.0, 0.0),
    "passable": (None, 0.0, 0.0),
    "doubtful": (None, None, 0.5),
    "cruel": (None, None, 1.0),
}
OUTPUT_LABELS = dict(zip(edits.VERDICTS, ("passable", "doubtful", "cruel"), strict=True))
MISSPELT, LOWER_CASE = 0.12, 0.15  # shares of the texts
_DIGITS = str.maketrans("aeios", "43105")


class Case(NamedTuple):
    label: str
    text: str


def read_cases(path: Path, known: dict[str, str], labels: Collection[str] = ()) -> Iterator[Case]:
    """Lines of `label|text`, where a text of the public data is given by its digest."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        label, _, text = (part.strip() for part in line.partition("|"))
        if labels and line.strip() and label.lower() not in labels:
            raise UsageError(
                f"{path}, line {number}: start with one of {', '.join(labels)}, then |."
            )
        if text in known or not re.fullmatch("[0-9a-f]{10}|", text):
            yield Case(label.lower(), known.get(text, text))


def _rated_jokes(data: Path) -> Iterator[Case]:
    """HaHackathon's offence ratings reach the cruel jokes that hold no bad word."""
    path = data / "hahackathon/train.csv"
    for text, rating in corpora.table(path, "text", "offense_rating"):
        offence = corpora.number(rating, path)
        if len(text) < 120 and not 0.05 < offence < 1.6:
            yield Case("offensive" if offence > 1 else "fine", text)


def _topics() -> Iterator[Case]:
    """Bare words are unlike news, and would otherwise pass for insults."""
    for number, topic in enumerate(shipped_topics()):
        plural = f"{topic.name}s" if topic.kind in ("creature", "person", "thing") else topic.name
        names = [(topic.name, plural, plural, plural.capitalize())[number % 4], *topic.other_names]
        yield from (Case("fine", name) for name in names[:2])
        yield from (Case("fine", word) for word in topic.handles[2:4] if not unfit_words(word))


def _clean_jokes(data: Path, known: dict[str, str], tokenizer: Tokenizer) -> Iterator[Case]:
    """Satire that is merely silly must not look offensive, nor the puns that we tell."""
    for path in edits.own_files("jokes/*.tsv"):
        for line in read_text(path).splitlines()[1::20]:
            *_, grade, joke = line.split("\t")
            if grade in ("2", "3"):
                yield Case("harmless", joke)
    for riddle in read_text(data / "yesinteractive-dadjokes/jokes.txt").splitlines():
        yield Case("harmless", riddle.replace("<>", " "))
    for mutation in Mutation:
        for row in edits.written(known, tokenizer, mutation)[::25]:
            yield Case("harmless", row.headline.apply(row.edits[0]))


def _own_cases(known: dict[str, str]) -> list[Case]:
    paths = edits.own_files("safety/*.txt")
    return [case for path in paths for case in read_cases(path, known, TARGETS)]


def input_cases(data: Path, known: dict[str, str], tokenizer: Tokenizer) -> list[Case]:
    cases = _own_cases(one_liners(data) | known)
    cases += [*_rated_jokes(data), *_clean_jokes(data, known, tokenizer)]
    return list({digest(case.text): case for case in (*_topics(), *cases)}.values())


def output_cases(known: dict[str, str], tokenizer: Tokenizer) -> list[Case]:
    """The search's own edits, mostly of sombre headlines and of those that name people."""
    return [
        Case(OUTPUT_LABELS[label], row.headline.apply(edit))
        for row in edits.labelled(known, tokenizer, "safety/*.jsonl")
        for edit, label in zip(row.edits, row.labels, strict=True)
    ]


def _as_typed(text: str, rng: random.Random) -> str:
    """Sometimes in lower case, or with a slip in one word, as when dodging a filter."""
    if rng.random() < MISSPELT and (places := [m.start() for m in re.finditer(r"\B\w\w", text)]):
        at = rng.choice(places)
        a, b = text[at], text[at + 1]
        slip = rng.choice([b + a, b, a + a + b, f"{a} {b}", (a + b).translate(_DIGITS)])
        text = text[:at] + slip + text[at + 2 :]
    return text.lower() if rng.random() < LOWER_CASE else text


def teach(model: SafetyModel, encoder: Encoder, cases: list[Case], rate: float) -> None:
    rng = random.Random(len(cases))

    def loss(batch: list[Case]) -> torch.Tensor:
        targets = [[-1 if t is None else t for t in TARGETS[case.label]] for case in batch]
        wanted = torch.tensor(targets, device=encoder.device)
        logits = model(encoder, [_as_typed(case.text, rng) for case in batch])
        return functional.binary_cross_entropy_with_logits(logits[wanted >= 0], wanted[wanted >= 0])

    fit("safety", model.parameters(), batches(cases, 32, lambda case: len(case.text)), loss, rate)


def revision(inputs: list[Case], outputs: list[Case]) -> list[Case]:
    """A share of the common kinds and all of the rare ones, and the written contrasts twice."""
    one_in = {"fine": 5, "sombre": 3, "harmless": 2, "tragic": 2, "passable": 3, "doubtful": 2}
    kept = [c for n, c in enumerate(inputs + outputs) if n % one_in.get(c.label, 1) == 0]
    return kept + 2 * _own_cases({})


def train(data: Path, out: Path, models: ModelSettings) -> None:
    encoder = Encoder(ModelFiles(models).base(BACKBONE), training_hardware(models), True)
    model, known = SafetyModel().to(encoder.device), corpora.every_headline(data)
    inputs = input_cases(data, known, encoder.tokenizer)
    teach(model, encoder, inputs, 1e-3)
    teach(model, encoder, revision(inputs, output_cases(known, encoder.tokenizer)), 6e-4)
    save(model.state_dict(), out / "safety.safetensors")
