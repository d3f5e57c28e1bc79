"""The gate's model: an adapter on the shared backbone, with one output for each kind of harm."""

import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import regex
import torch
from torch import Tensor, nn

from core.casing import true_case
from core.inference.encoder import Adapter, Encoder, Row, load_encoder, means
from core.inference.files import BACKBONE
from core.inference.holder import Holder
from core.inference.queue import estimate_tokens
from core.safety.words import plain

DEPTH = 10  # the top two layers of the backbone only predict tokens

_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_ILLEGIBLE = regex.compile(r"[^ -~£€‘’“”–—]")


class Harms(NamedTuple):
    tragic: float
    offensive: float  # hateful, sexual or harassing
    tasteless: float  # as a joke of ours: a cruel pairing, or light made of suffering


def _legible(text: str) -> str:
    """Names the first few emoji. The rest could push the words past the model's last token."""
    named = _EMOJI.sub(lambda m: f" {unicodedata.name(m[0], '').lower()} ", plain(text), count=6)
    return " ".join(_ILLEGIBLE.sub(" ", named).split())


class SafetyModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.adapter = Adapter(range(3, DEPTH), rank=12)
        self.head = nn.Sequential(nn.LayerNorm(768), nn.Linear(768, len(Harms._fields)))

    def forward(self, encoder: Encoder, texts: list[str]) -> Tensor:
        rows = [Row(encoder.ids(true_case(_legible(text), encoder.tokenizer))) for text in texts]
        vectors = encoder(rows, self.adapter, DEPTH)
        logits: Tensor = self.head(means(vectors, [len(row.ids) for row in rows]))
        return logits


@dataclass(frozen=True)
class Classify:
    def tokens(self, item: str) -> int:
        return estimate_tokens(item)

    def run(self, holder: Holder, items: list[str]) -> list[Harms]:
        logits = holder.trained(SafetyModel, "safety")(holder.model(load_encoder, BACKBONE), items)
        return [Harms(*row) for row in torch.sigmoid(logits.float()).tolist()]
