"""The two models of the GALMET paper, on the paper's mix of data."""

import random
import string
from pathlib import Path

import torch
from torch.nn import functional

from core.inference.files import BACKBONE
from core.inference.pretrained import padded
from core.settings import ModelSettings
from core.text import digest
from core.training import corpora
from core.training.loop import batches, fit
from core.training.masked import MAX_TOKENS, save_adapter, start_tuning, train_masked_lm

MASKED_MINUTES = 4
REGRESSION_MINUTES = 7
TEST_TEXTS = 1500

Rated = tuple[str, float]


def rated_headlines(data: Path) -> tuple[list[Rated], list[Rated]]:
    """Training and test texts, rated 0 to 1, each in a random casing.

    Casing would otherwise give the source away. Edits stay on the side of their headline.
    """
    rows = [
        (edit.headline, edit.text, edit.grade / 3)
        for name in corpora.HUMICROEDIT_TRAINING
        for edit in corpora.humicroedit(data, name)
    ]
    rows += corpora.unfunned(data)
    rows += [(text, text, label) for text, label in corpora.by_source(data)]
    rng = random.Random(0)
    sides: tuple[list[Rated], list[Rated]] = [], []
    for source, text, label in {digest(row[1]): row for row in reversed(rows)}.values():
        (cased,) = rng.choices(
            [text, text.lower(), string.capwords(text), text.upper()], [3, 3, 3, 1]
        )
        sides[corpora.split_of(source) == "final"].append((cased, label))
    return sides[0], rng.sample(sides[1], min(TEST_TEXTS, len(sides[1])))


def train_masked(data: Path, out: Path, models: ModelSettings) -> None:
    texts = [text for text, _ in rated_headlines(data)[0]]
    train_masked_lm(texts, BACKBONE, out / "galmet-masked.safetensors", MASKED_MINUTES, models)


def train_regression(data: Path, out: Path, models: ModelSettings) -> None:
    training, test = rated_headlines(data)
    tokenizer, model = start_tuning(BACKBONE, "regression", models)
    device = next(model.parameters()).device

    def predict(batch: list[Rated]) -> tuple[torch.Tensor, torch.Tensor]:
        texts, labels = zip(*batch, strict=True)
        rows = tokenizer(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        logits = model(**padded(tokenizer, rows, device)).logits[:, 0]
        return logits, torch.tensor(labels, device=device)

    def length(row: Rated) -> int:
        return len(tokenizer.tokenize(row[0]))

    fit(
        "galmet-regression",
        model.parameters(),
        batches(training, 24, length),
        lambda batch: functional.mse_loss(*predict(batch)),
        5e-4,
        REGRESSION_MINUTES,
    )
    save_adapter(model, out / "galmet-regression.safetensors")
    with torch.no_grad():
        guesses, truths = map(torch.cat, zip(*map(predict, batches(test, 48, length)), strict=True))
    error = functional.mse_loss(guesses, truths)
    print(f"{len(test)} held-out texts: MSE {error:.4f}, R² {1 - error / truths.var():.3f}")
