"""Grades edits: how funny and how readable, from one pass.

The headline is encoded once. Each edit is a short branch off it: the new words and the token
after them, at the positions that they would have, blind to the words that they replace and to
the other branches. An edit then costs about four tokens where a whole text costs twenty.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from core.inference.encoder import MAX_TOKENS, Adapter, Encoder, Row, load_encoder, means
from core.inference.files import BACKBONE
from core.inference.holder import Holder
from core.inference.queue import InferenceQueue, estimate_tokens
from core.satire.headline import Edit, Headline, token_range

BRANCHES_A_ROW = 40  # attention grows with the square of a row's length


class Grades(NamedTuple):
    crowd: float  # as Humicroedit's judges would grade it, 0 to 3
    wit: float  # as our model labels would, 0 to 3
    readable: float  # a probability


class Trial(NamedTuple):
    headline: Headline
    edits: Sequence[Edit]


class FitnessModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.adapter = Adapter(range(3, 12), rank=16)
        self.norm = nn.LayerNorm(768)
        self.hidden = nn.Linear(6 * 768, 160)
        self.out = nn.Linear(160, len(Grades._fields))

    def forward(self, encoder: Encoder, trials: Sequence[Trial]) -> Tensor:
        """One row of raw outputs an edit."""
        rows: list[Row] = []
        runs: list[range] = []
        offset = 0
        for trial in trials:
            row, parts = _branched(encoder, trial)
            runs += [range(part.start + offset, part.stop + offset) for part in parts]
            rows.append(row)
            offset += len(row.ids)
        vectors = self.norm(encoder(rows, self.adapter))
        picks = torch.tensor([i for run in runs for i in run], device=vectors.device)
        pooled = means(vectors[picks], [len(run) for run in runs])
        whole, old, new, after = pooled.view(-1, 4, 768).unbind(1)
        features = torch.cat([whole, old, new, after, new * old / 2, new * whole / 2], dim=1)
        features = nn.functional.dropout(features, 0.1, self.training)
        outputs: Tensor = self.out(nn.functional.gelu(self.hidden(features)))
        return outputs


def _branched(encoder: Encoder, trial: Trial) -> tuple[Row, list[range]]:
    """The row, and four runs of it an edit: headline, old words, new words and next token."""
    view = trial.headline.view
    trunk = encoder.tokenizer.encode(view)
    ids, size, offsets = trunk.ids, len(trunk.ids), trunk.offsets
    positions = list(range(size))
    runs: list[range] = []
    for edit in map(trial.headline.agreed, trial.edits):
        old = token_range(offsets, (edit.start, edit.end))
        space = " " * (view[: edit.start][-1:] == " ")
        new = encoder.ids(space + trial.headline.viewed(edit), special=False) or [ids[-1]]
        new = new[: MAX_TOKENS + 1 - old.start]
        start = len(ids)
        ids += [*new, ids[old.stop]]
        positions += range(old.start, old.start + len(new) + 1)
        runs += [range(size), old, range(start, len(ids) - 1), range(len(ids) - 1, len(ids))]
    sees = np.zeros((len(ids), len(ids)), dtype=bool)
    sees[:, :size] = True
    for old, written in zip(runs[1::4], runs[2::4], strict=True):
        branch = slice(written.start, written.stop + 1)
        sees[branch, old.start : old.stop + 1] = False
        sees[branch, branch] = True
    return Row(ids, positions, sees), runs


@dataclass(frozen=True)
class Grade:
    weights: str = "fitness"

    def tokens(self, item: Trial) -> int:
        return estimate_tokens(item.headline.view) + 4 * len(item.edits)

    def run(self, holder: Holder, items: list[Trial]) -> list[list[Grades]]:
        model = holder.trained(FitnessModel, self.weights)
        raw = model(holder.model(load_encoder, BACKBONE), items).float()
        rows = iter(torch.cat([raw[:, :2].clamp(0, 3), raw[:, 2:].sigmoid()], dim=1).tolist())
        return [[Grades(*next(rows)) for _ in item.edits] for item in items]


async def grade(queue: InferenceQueue, headline: Headline, edits: Sequence[Edit]) -> list[Grades]:
    count = -(-len(edits) // BRANCHES_A_ROW)
    cuts = [len(edits) * i // count for i in range(count + 1)] if edits else []
    trials = [Trial(headline, edits[a:b]) for a, b in pairwise(cuts)]
    return [grades for row in await queue.run(Grade(), trials) for grades in row]


async def crowd_grade(queue: InferenceQueue, headline: Headline, edit: Edit) -> float:
    """Averages the fitness model with its own first stage, which knew only people's grades."""
    trial = Trial(headline, [edit])
    stages = [await queue.run(Grade(weights), [trial]) for weights in ("crowd", "fitness")]
    return fmean(grades.crowd for ((grades,),) in stages)
