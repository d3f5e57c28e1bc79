"""Tunes a masked language model on a set of texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from torch.nn import functional

from core.inference.files import ModelFiles
from core.inference.pretrained import Kind, mask_logits, open_base, padded, place, with_adapter
from core.settings import ModelSettings
from core.training.loop import batches, fit, save, training_hardware

MAX_TOKENS = 64


def start_tuning(base: str, kind: Kind, models: ModelSettings) -> tuple[Any, Any]:
    hardware = training_hardware(models)
    tokenizer, model = open_base(ModelFiles(models).base(base), kind, new_head=True)
    model = with_adapter(model, kind).eval()
    place(model, tokenizer, hardware, trainable=True)
    return tokenizer, model


def save_adapter(model: Any, path: Path) -> None:
    save(peft.get_peft_model_state_dict(model, save_embedding_layers=False), path)


def train_masked_lm(
    texts: Sequence[str], base: str, out_file: Path, minutes: float, models: ModelSettings
) -> None:
    tokenizer, model = start_tuning(base, "masked", models)
    device = next(model.parameters()).device
    special = torch.tensor(tokenizer.all_special_ids, device=device)

    def loss(batch: list[str]) -> torch.Tensor:
        rows = tokenizer(batch, truncation=True, max_length=MAX_TOKENS)["input_ids"]
        inputs = padded(tokenizer, rows, device)
        ids = inputs["input_ids"]
        draw = torch.rand(ids.shape, device=device).masked_fill(torch.isin(ids, special), 1)
        hidden = (draw < 0.15) | (draw == draw.min())
        inputs["input_ids"] = ids.masked_fill(hidden, tokenizer.mask_token_id)
        return functional.cross_entropy(mask_logits(model, inputs, hidden), ids[hidden])

    fit(out_file.stem, model.parameters(), batches(texts, 32, len), loss, 5e-4, minutes)
    save_adapter(model, out_file)
