"""Turns a ranker's phrases into a table that is small and varied."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from core.satire.grammar import stems
from core.training.loop import save

MEANING_AXES = 48
COMMONEST = 0.008  # the share of the leading proposals that may hold any one word
PARAPHRASE = 0.88  # the likeness of two wordings of one joke
PROPOSED = 40


@dataclass(frozen=True)
class Table:
    phrases: list[str]
    keys: Tensor
    priors: Tensor
    meanings: Tensor

    def only(self, rows: Tensor) -> "Table":
        phrases = [self.phrases[row] for row in rows.tolist()]
        return Table(phrases, self.keys[rows], self.priors[rows], self.meanings[rows])

    def leaders(self, queries: Tensor, count: int) -> Tensor:
        count = min(count, len(self.phrases))
        scores = (torch.addmm(self.priors, part, self.keys.T) for part in queries.split(1000))
        return torch.cat([part.topk(count).indices for part in scores])

    def most_useful(self, queries: Tensor, size: int) -> "Table":
        """Those proposed most often, and then those with the best priors, without paraphrases."""
        uses = self.leaders(queries, PROPOSED).flatten().bincount(minlength=len(self.phrases))
        best = self.only((uses.log1p() / 4 + self.priors).argsort(descending=True)[: size * 3 // 2])
        repeats = [
            (part @ best.meanings[: 1000 * at + 1000].T).tril(1000 * at - 1).amax(1) > PARAPHRASE
            for at, part in enumerate(best.meanings.split(1000))
        ]
        return best.only((~torch.cat(repeats)).nonzero()[:size, 0])

    def levelled(self, queries: Tensor) -> "Table":
        """With lower priors for phrases that hold a word which would win too often."""
        words, phrase, word = stem_uses(self.phrases)
        near = self.leaders(queries, PROPOSED)
        rows = zip(queries, near, strict=True)
        fits, priors = torch.stack([self.keys[row] @ query for query, row in rows]), self.priors
        for _ in range(30):
            leaders = near.gather(1, (fits + priors[near]).topk(min(3, len(priors))).indices)
            wins = leaders.flatten().bincount(minlength=len(priors)) / leaders.numel()
            shares = torch.zeros(len(words)).index_add_(0, word, wins[phrase])
            excess = (shares / COMMONEST).clamp_min(1).log2()
            priors = priors - 0.02 * torch.zeros(len(priors)).index_add_(0, phrase, excess[word])
        return Table(self.phrases, self.keys, priors, self.meanings)

    def save(self, path: Path) -> None:
        axes = torch.pca_lowrank(self.meanings, q=min(MEANING_AXES, len(self.phrases)), niter=6)[2]
        text = torch.frombuffer(bytearray("\n".join(self.phrases).encode()), dtype=torch.uint8)
        meanings = (self.meanings - self.meanings.mean(0)) @ axes
        stored = _in_bytes("keys", self.keys) | _in_bytes("meanings", meanings)
        save(stored | {"priors": self.priors, "axes": axes, "text": text}, path)


def _in_bytes(name: str, matrix: Tensor) -> dict[str, Tensor]:
    step = matrix.abs().amax(0).clamp_min(1e-2) / 127
    return {name: (matrix / step).round().to(torch.int8), f"{name}.step": step}


def stem_uses(phrases: list[str]) -> tuple[list[str], Tensor, Tensor]:
    """The stems, and for each use of one the number of the phrase and that of the stem."""
    numbers: dict[str, int] = {}
    uses = [
        (i, numbers.setdefault(s, len(numbers))) for i, p in enumerate(phrases) for s in stems(p)
    ]
    phrase, stem = torch.tensor(uses).T
    return list(numbers), phrase, stem
