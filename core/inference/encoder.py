"""A BERT or RoBERTa encoder for the default methods.

It stands in for the `transformers` classes, whose import alone takes longer than our whole cold
start, and does three things that they do not: it spends nothing on padding, runs its last layer
only on the tokens that are read, and lets many candidate edits share one headline's tokens.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from core.inference.files import reading
from core.inference.hardware import Hardware
from core.inference.holder import Holder
from core.inference.int8 import CALIBRATION_TEXT, quantise

MAX_TOKENS = 400


@dataclass(frozen=True)
class Row:
    """One sequence."""

    ids: Sequence[int]
    positions: Sequence[int] | None = None
    sees: NDArray[np.bool_] | None = None  # which tokens each token attends to; all, by default
    read: Sequence[int] | None = None  # the tokens whose output is wanted; all, by default


class Adapter(nn.Module):
    """Low-rank updates (Hu et al. 2022) to the four matrices of each of the top layers."""

    def __init__(self, layers: range, rank: int, width: int = 768) -> None:
        super().__init__()
        shapes = {"qkv": (1, 3), "mix": (1, 1), "up": (1, 4), "down": (4, 1)}
        self.left, self.right = nn.ParameterDict(), nn.ParameterDict()
        for layer in layers:
            for name, (ins, outs) in shapes.items():
                scale = (ins * width) ** -0.5
                self.left[f"{name}{layer}"] = torch.randn(ins * width, rank) * scale
                self.right[f"{name}{layer}"] = torch.zeros(rank, outs * width)

    def forward(self, key: str, x: Tensor, output: Tensor) -> Tensor:
        if key not in self.left:
            return output
        return output.addmm_(x @ self.left[key], self.right[key])


class _Batch:
    """Rows laid end to end, with the indices that spread them out for attention."""

    def __init__(self, rows: Sequence[Row], device: torch.device) -> None:
        self.shape = len(rows), max(len(row.ids) for row in rows)
        real = np.zeros(self.shape, dtype=bool)
        mask = np.ones((*self.shape, self.shape[1]), dtype=bool)  # rows, queries, keys
        ids: list[int] = []
        positions: list[int] = []
        read: list[int] = []
        for number, row in enumerate(rows):
            size = len(row.ids)
            read += [len(ids) + i for i in (range(size) if row.read is None else row.read)]
            ids += row.ids
            positions += row.positions or range(size)
            real[number, :size] = True
            if row.sees is not None:
                mask[number, :size, :size] = row.sees
        self.ids, self.positions, self.read, self.slots, self.gather = (
            torch.from_numpy(np.asarray(values, dtype=np.int64)).to(device)
            for values in (ids, positions, read, np.flatnonzero(real), real.cumsum() - 1)
        )
        self.mask = torch.from_numpy(mask & real[:, None, :])[:, None].to(device)


class _Layer(nn.Module):
    def __init__(self, weights: dict[str, Tensor], number: int, heads: int, eps: float) -> None:
        super().__init__()

        def pair(*names: str) -> list[Tensor]:
            stems = [f"encoder.layer.{number}.{name}" for name in names]
            found = [[weights[f"{stem}.{part}"] for stem in stems] for part in ("weight", "bias")]
            return [torch.cat(parts) if len(parts) > 1 else parts[0] for parts in found]

        self.number, self.heads = number, heads
        self.qkv = _linear(*pair(*(f"attention.self.{x}" for x in ("query", "key", "value"))))
        self.mix = _linear(*pair("attention.output.dense"))
        self.up = _linear(*pair("intermediate.dense"))
        self.down = _linear(*pair("output.dense"))
        self.first_norm = _norm(*pair("attention.output.LayerNorm"), eps=eps)
        self.second_norm = _norm(*pair("output.LayerNorm"), eps=eps)

    def forward(self, x: Tensor, batch: _Batch, adapter: Adapter | None, last: bool) -> Tensor:
        def project(name: str, x: Tensor) -> Tensor:
            output: Tensor = getattr(self, name)(x)
            return adapter(f"{name}{self.number}", x, output) if adapter else output

        spread = project("qkv", x)  # tokens, 3 * width
        if batch.shape[0] > 1:
            spread = spread.index_select(0, batch.gather)
        query, key, value = spread.view(*batch.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, batch.mask)
        slots = batch.slots[batch.read] if last else batch.slots
        mixed = mixed.transpose(1, 2).reshape(-1, x.shape[1]).index_select(0, slots)
        x = self.first_norm(project("mix", mixed) + (x[batch.read] if last else x))
        output: Tensor = self.second_norm(project("down", functional.gelu(project("up", x))) + x)
        return output


class Encoder(nn.Module):
    def __init__(self, folder: Path, hardware: Hardware, trainable: bool = False) -> None:
        super().__init__()
        with reading(folder):
            config = json.loads((folder / "config.json").read_text())
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            stored = load_file(folder / "model.safetensors")
            weights = {name.removeprefix("roberta."): value for name, value in stored.items()}
            eps, heads = config["layer_norm_eps"], config["num_attention_heads"]
            words, places, types, *norm = (
                weights[f"embeddings.{name}"]
                for name in (
                    "word_embeddings.weight",
                    "position_embeddings.weight",
                    "token_type_embeddings.weight",
                    "LayerNorm.weight",
                    "LayerNorm.bias",
                )
            )
            self.layers = nn.ModuleList(
                _Layer(weights, number, heads, eps) for number in range(config["num_hidden_layers"])
            )
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.encode_special_tokens = True  # a typed "<mask>" is only text
        first_place = 2 if config["model_type"] == "roberta" else 0
        self.words = nn.Embedding.from_pretrained(words.clone())
        self.places = nn.Embedding.from_pretrained(places[first_place:] + types[0])
        self.norm = _norm(*norm, eps=eps)
        self.device = hardware.device
        self.requires_grad_(False).to(hardware.device, hardware.dtype)
        if hardware.precision == "int8":
            quantise(self, lambda: self([Row(self.ids(CALIBRATION_TEXT))]), trainable)

    def ids(self, text: str, special: bool = True) -> list[int]:
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=special).ids
        return ids

    def forward(
        self, rows: Sequence[Row], adapter: Adapter | None = None, depth: int | None = None
    ) -> Tensor:
        """The vectors of the tokens that are read, row after row, after `depth` layers or all."""
        batch = _Batch(rows, self.device)
        x: Tensor = self.norm(self.words(batch.ids) + self.places(batch.positions))
        layers = list(self.layers)[:depth]
        for layer in layers:
            x = layer(x, batch, adapter, layer is layers[-1])
        return x


def load_encoder(holder: Holder, name: str) -> Encoder:
    return Encoder(holder.files.base(name), holder.hardware)


def means(vectors: Tensor, lengths: Sequence[int]) -> Tensor:
    """The mean of each run of consecutive vectors, and zero for an empty run."""
    ends = torch.tensor([0, *lengths], device=vectors.device).cumsum(0)
    sums = functional.pad(vectors.float().cumsum(0), (0, 0, 1, 0))[ends]
    return (sums.diff(dim=0) / ends.diff().clamp_min(1)[:, None]).to(vectors.dtype)


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)
    return layer


def _norm(weight: Tensor, bias: Tensor, *, eps: float) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(weight), eps)
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer
