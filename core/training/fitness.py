"""Trains the fitness model, on people's graded edits and on labels of the search's own output."""

import glob
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import nan
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from core.errors import UsageError
from core.files import read_text
from core.inference.encoder import Encoder
from core.inference.files import BACKBONE, ModelFiles
from core.satire.fitness import FitnessModel, Grades, Trial
from core.satire.headline import Edit, edit_between, headline_of
from core.settings import ModelSettings
from core.text import tidy
from core.training import corpora, edits
from core.training.loop import batches, fit, save, training_hardware

RATE = 6e-4
VOTED_WIT = {"chosen": 2.0, "rejected": 0.5}
PASSED_OVER = 6
FUNLINES_SHIFT = -0.3  # its players graded higher than Humicroedit's judges


@dataclass(frozen=True)
class Lesson:
    trial: Trial
    targets: list[Grades]  # nan where nothing is known


def crowd_lessons(data: Path, name: str, encoder: Encoder, shift: float = 0) -> list[Lesson]:
    by_headline = defaultdict(list)
    for row in corpora.humicroedit(data, name):
        by_headline[row.headline].append(row)
    return [
        Lesson(
            Trial(
                headline_of(text, encoder.tokenizer),
                [Edit(r.start, r.end, r.new) for r in rows],
            ),
            [Grades(row.grade + shift, nan, nan) for row in rows],
        )
        for text, rows in by_headline.items()
    ]


def labelled_lessons(rows: Sequence[edits.Labelled]) -> list[Lesson]:
    """Of the many edits that a judge passed over, a few teach as much as all."""
    rng = Random(0)
    lessons = []
    for row in rows:
        passed = [i for i, label in enumerate(row.labels) if label == "-"]
        dropped = set(rng.sample(passed, max(0, len(passed) - PASSED_OVER)))
        kept = [i for i in range(len(row.edits)) if i not in dropped]
        trial = Trial(row.headline, [row.edits[i] for i in kept])
        lessons.append(Lesson(trial, [_targets(row.labels[i]) for i in kept]))
    return lessons


def _targets(label: str) -> Grades:
    return Grades(nan, edits.WIT[label], nan if label == "-" else label != "b")


def voted_lessons(path: Path, encoder: Encoder) -> list[Lesson]:
    """The edits in an export's preference pairs, but for those consented to one chat only."""
    lessons = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        try:
            row = json.loads(line) if line.strip() else {}
            if row.get("kind", "satire") != "satire" or row.get("scope", "any") != "any":
                continue
            for side, wit in VOTED_WIT.items():
                texts = [
                    tidy(t or "")
                    for t in (row.get(f"{side}_input", row.get("prompt")), row.get(side))
                ]
                original, edited = (headline_of(text, encoder.tokenizer) for text in texts)
                if edit := edit_between(original, edited):
                    lessons.append(Lesson(Trial(original, [edit]), [Grades(nan, wit, nan)]))
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise UsageError(f"{path}, line {number}: not a row of a JSON Lines export.") from None
    if not lessons:
        raise UsageError(
            f"{path} has no pair of whole headlines that a shared model may learn from."
        )
    return lessons


def loss_of(model: FitnessModel, encoder: Encoder, batch: list[Lesson]) -> Tensor:
    outputs = model(encoder, [lesson.trial for lesson in batch])
    targets = torch.tensor([t for lesson in batch for t in lesson.targets], device=outputs.device)
    known, targets = ~targets.isnan(), targets.nan_to_num()
    squares = (outputs[:, :2] - targets[:, :2]).square()
    entropies = functional.binary_cross_entropy_with_logits(
        outputs[:, 2:], targets[:, 2:], reduction="none"
    )
    errors = torch.cat([squares, entropies], dim=1) * known
    weights = outputs.new_tensor(Grades(crowd=1.0, wit=0.5, readable=0.5))
    total: Tensor = (weights * errors.sum(0) / known.sum(0).clamp_min(16)).sum()
    # The search keeps only the best of a headline's edits, so their order matters most.
    sizes = [len(lesson.targets) for lesson in batch]
    for wit, wanted in zip(outputs[:, 1].split(sizes), targets[:, 1].split(sizes), strict=True):
        if wanted.max() > wanted.min():
            total = (
                total + functional.cross_entropy(2 * wit, (2 * wanted).softmax(0)) / len(batch) / 2
            )
    return total


def teach(model: FitnessModel, encoder: Encoder, lessons: list[Lesson], rate: float) -> None:
    steps = batches(lessons, 12, lambda lesson: len(lesson.trial.edits))
    model.train()
    fit("fitness", model.parameters(), steps, lambda batch: loss_of(model, encoder, batch), rate)
    model.eval()


def train(data: Path, out: Path, models: ModelSettings, votes: Path | None = None) -> None:
    encoder = Encoder(ModelFiles(models).base(BACKBONE), training_hardware(models), True)
    voted = voted_lessons(votes, encoder) if votes else []
    known = corpora.every_headline(data)
    crowd = crowd_lessons(data, "train", encoder)
    both_crowds = crowd + crowd_lessons(data, "train_funlines", encoder, FUNLINES_SHIFT)
    rounds = (f"labels/{glob.escape(path.name)}" for path in edits.own_files(edits.LABELS))
    *early, last = (labelled_lessons(edits.labelled(known, encoder.tokenizer, r)) for r in rounds)
    model = FitnessModel().to(encoder.device)
    teach(model, encoder, both_crowds, RATE)
    save(model.state_dict(), out / "crowd.safetensors")
    # The last round was drawn from the finished search, so it has the last word.
    for lessons in (*early, last + both_crowds + voted):
        teach(model, encoder, lessons, RATE)
    save(model.state_dict(), out / "fitness.safetensors")
