"""GALMET's two models, as work for the queue. A text is a tuple of token ids."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from core.errors import ModelError
from core.inference.files import BACKBONE
from core.inference.holder import Holder
from core.inference.pretrained import load_pretrained, mask_logits, padded
from core.inference.queue import estimate_tokens

Tokens = tuple[int, ...]

CHOICES = 200  # the tail beyond these is mostly scraps of bytes


class Gap(NamedTuple):
    before: Tokens
    after: Tokens


class Fillers(NamedTuple):
    tokens: list[int]
    chances: list[float]


def _masked_model(holder: Holder, name: str) -> tuple[Any, Any]:
    adapter = None if name else "galmet-masked"
    return holder.model(load_pretrained, "masked", name or BACKBONE, adapter)


@dataclass(frozen=True)
class Tokenizer:
    """Hands over the masked model's tokenizer, whose tokens are the genes."""

    model: str

    def tokens(self, item: None) -> int:
        return 1

    def run(self, holder: Holder, items: list[None]) -> list[Any]:
        return [_masked_model(holder, self.model)[0].backend_tokenizer] * len(items)


@dataclass(frozen=True)
class FillGap:
    model: str

    def tokens(self, item: Gap) -> int:
        return len(item.before) + len(item.after) + 3

    def run(self, holder: Holder, items: list[Gap]) -> list[Fillers]:
        tokenizer, model = _masked_model(holder, self.model)
        first, mask, last = tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id
        rows = [[first, *gap.before, mask, *gap.after, last] for gap in items]
        inputs = padded(tokenizer, rows, holder.hardware.device)
        logits = mask_logits(model, inputs, inputs["input_ids"] == mask)
        logits[:, tokenizer.all_special_ids] = -torch.inf
        chances, tokens = logits.softmax(-1).topk(min(CHOICES, logits.shape[1]))
        return list(map(Fillers, tokens.tolist(), chances.tolist()))


@dataclass(frozen=True)
class Rate:
    model: str

    def tokens(self, item: str) -> int:
        return estimate_tokens(item)

    def run(self, holder: Holder, items: list[str]) -> list[float]:
        adapter = None if self.model else "galmet-regression"
        tokenizer, model = holder.model(
            load_pretrained, "regression", self.model or BACKBONE, adapter
        )
        rows = tokenizer(items, truncation=True)["input_ids"]
        logits = model(**padded(tokenizer, rows, holder.hardware.device)).logits.float()
        if logits.shape[1] > 2:
            raise ModelError("galmet.regression_model must have one output, or two classes.")
        scores: list[float] = (logits if logits.shape[1] == 1 else logits.softmax(1))[
            :, -1
        ].tolist()
        return scores
