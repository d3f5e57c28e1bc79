"""Refills a template's masks with a DistilBERT tuned on jokes."""

from dataclasses import dataclass

from core.inference.holder import Holder
from core.inference.pretrained import load_pretrained, mask_logits, padded
from core.inference.queue import estimate_tokens
from core.jokes.chunks import MASK

BASE = "distilbert/distilbert-base-uncased"
ADAPTER = "joke-infiller"
CHOICES = 40
MAX_TOKENS = 512


@dataclass(frozen=True)
class FillFirstMask:
    """The likeliest whole words for a template's first mask, best first."""

    def tokens(self, item: str) -> int:
        return estimate_tokens(item)

    def run(self, holder: Holder, items: list[str]) -> list[list[str]]:
        tokenizer, model = holder.model(load_pretrained, "masked", BASE, ADAPTER)
        rows = []
        for template in items:
            first, *rest = tokenizer(template.split(MASK), add_special_tokens=False)["input_ids"]
            ids = first + [token for part in rest for token in (tokenizer.mask_token_id, *part)]
            rows.append([tokenizer.cls_token_id, *ids[: MAX_TOKENS - 2], tokenizer.sep_token_id])
        inputs = padded(tokenizer, rows, holder.hardware.device)
        masks = inputs["input_ids"] == tokenizer.mask_token_id
        logits = mask_logits(model, inputs, masks & (masks.cumsum(dim=1) == 1))
        ranked = map(tokenizer.convert_ids_to_tokens, logits.topk(CHOICES).indices.tolist())
        return [[word for word in words if word.isalpha() and word.isascii()] for words in ranked]
