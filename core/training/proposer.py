"""Builds the proposer: its place tower, and the table of vetted phrases with their keys."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.files import read_text
from core.inference.encoder import Encoder
from core.inference.files import BACKBONE, SENTENCE_MODEL, ModelFiles
from core.safety.gate import group_words, unfit_words
from core.satire.headline import Edit, Headline
from core.satire.proposer import CUT_WEIGHT, FIT_WIDTH, TOPIC_WIDTH, PlaceTower
from core.settings import ModelSettings
from core.training import corpora, edits, towers
from core.training.loop import batches, fit, save, training_hardware
from core.training.towers import Example

RANKER_EPOCHS = 6
RECORD_DOUBT = 12  # a phrase's own labels count for half once it has this many


class Ranker(nn.Module):
    """Mixes what is known of a phrase into a key and a prior that predict its wit grade.

    A phrase suits a place if the phrase tower says so or if it was written for a like place, and
    suits a headline if it, or the headline it was written for, is on the same topic.
    """

    def __init__(self, fits: Tensor, topics: Tensor, traits: Tensor) -> None:
        super().__init__()
        self.fits, self.topics, self.traits = fits, topics, traits
        self.fit = _blend(FIT_WIDTH, 1.0, 0.8)
        self.topic = _blend(TOPIC_WIDTH, 0.1, 0.3)
        self.prior = nn.Sequential(nn.Linear(traits.shape[1], 64), nn.GELU(), nn.Linear(64, 1))
        nn.init.zeros_(self.prior.get_parameter("2.weight"))
        self.record = torch.zeros(len(fits))  # what the traits fail to explain

    def forward(self, phrases: Tensor) -> tuple[Tensor, Tensor]:
        keys = torch.cat([self.fit(self.fits[phrases]), self.topic(self.topics[phrases])], dim=1)
        traits = functional.dropout(self.traits[phrases], 0.2, self.training)
        return keys, self.prior(traits)[:, 0] + self.record[phrases]


def _blend(width: int, first: float, second: float) -> nn.Linear:
    layer = nn.Linear(2 * width, width, bias=False)
    layer.weight.data = torch.cat([first * torch.eye(width), second * torch.eye(width)], dim=1)
    return layer


def _bare(headline: Headline, edit: Edit) -> tuple[int, str] | None:
    """The span and the phrase, if the search could have cut there."""
    span = edit.start, edit.end
    return (headline.spans.index(span), edit.new) if span in headline.spans else None


def _examples(
    backbone: Encoder, small: Encoder, rows: Sequence[edits.Written], numbers: dict[str, int]
) -> tuple[list[Example], list[list[int]]]:
    """The examples, and for each the places in its row of the edits that it keeps."""
    readings = towers.read_all(backbone, small, [row.headline for row in rows])
    examples, kept = [], []
    for row, reading in zip(rows, readings, strict=True):
        bare = {
            i: b
            for i, e in enumerate(row.edits)
            if (b := _bare(row.headline, e)) and b[1] in numbers
        }
        examples.append(
            Example(reading, [b[0] for b in bare.values()], [numbers[b[1]] for b in bare.values()])
        )
        kept.append(list(bare))
    return examples, kept


@torch.no_grad()
def _queries(tower: PlaceTower, examples: list[Example]) -> tuple[Tensor, Tensor, Tensor]:
    """For each edit: its query, the log chance of its place, and its phrase."""
    queries, chances = [], []
    for start in range(0, len(examples), 256):
        places, sentences, chance = towers.edit_places(tower, examples[start : start + 256])
        queries.append(tower.queries(places, sentences))
        chances.append(chance)
    phrases = torch.tensor([phrase for example in examples for phrase in example.phrases])
    return torch.cat(queries), torch.cat(chances), phrases


def _fit_ranker(ranker: Ranker, tower: PlaceTower, examples: list[Example], wit: Tensor) -> None:
    queries, chances, phrases = _queries(tower, [e for e in examples if e.spans])

    def loss(rows: list[int]) -> Tensor:
        keys, priors = ranker(phrases[rows])
        base = CUT_WEIGHT * chances[rows]
        error = functional.mse_loss((queries[rows] * keys).sum(1) + priors + base, wit[rows])
        # Labels exist only near the top. A phrase meant for another headline is seldom good.
        strangers = queries[rows] @ keys.T + priors + base[:, None]
        return error + 0.3 * strangers.relu().square().mean()

    rows = range(len(phrases))
    steps = [b for seed in range(RANKER_EPOCHS) for b in batches(rows, 512, lambda _: 0, seed)]
    fit("ranker", ranker.parameters(), steps, loss, 2e-3)
    with torch.no_grad():
        keys, priors = ranker.eval()(phrases)
        misses = wit - (queries * keys).sum(1) - priors - CUT_WEIGHT * chances
        trials = torch.bincount(phrases, minlength=len(ranker.record))
        ranker.record.index_add_(0, phrases, misses - misses.mean()).div_(trials + RECORD_DOUBT)


def _away_from_home(
    labelled: list[edits.Labelled], written: list[edits.Written]
) -> list[edits.Labelled]:
    """Drops each phrase that was judged in the headline it was written for, which its key holds."""
    homes = {(row.headline.text, edit.new) for row in written for edit in row.edits}
    rows = []
    for row in labelled:
        away = [i for i, edit in enumerate(row.edits) if (row.headline.text, edit.new) not in homes]
        rows.append(
            edits.Labelled(
                row.headline, [row.edits[i] for i in away], [row.labels[i] for i in away]
            )
        )
    return rows


def vetting() -> dict[str, int]:
    """Each phrase's grade on its own: 0 is unfit or useless, 1 usable, 2 and 3 a punchline."""
    lines = (
        line for path in edits.own_files("phrases.txt") for line in read_text(path).splitlines()
    )
    return {line[2:]: int(line[0]) for line in lines}


def train(data: Path, out: Path) -> None:
    files, hardware = ModelFiles(ModelSettings()), training_hardware()
    backbone, small = (Encoder(files.base(name), hardware) for name in (BACKBONE, SENTENCE_MODEL))
    known = corpora.every_headline(data)
    written = edits.written(known, backbone.tokenizer)
    phrases = list(Counter(edit.new for row in written for edit in row.edits))
    numbers = {phrase: number for number, phrase in enumerate(phrases)}
    examples = [e for e in _examples(backbone, small, written, numbers)[0] if e.spans]
    meanings = towers.embed_all(small, phrases)
    features = towers.phrase_features(backbone, phrases, meanings)
    tower, fits = towers.train_towers(examples, features)

    queries, _, uses = _queries(tower, examples)
    counts = torch.bincount(uses, minlength=len(phrases))
    homes = torch.zeros(len(phrases), queries.shape[1]).index_add_(0, uses, queries)
    home_fits, home_topics = (homes / counts.clamp_min(1)[:, None]).split(
        [FIT_WIDTH, TOPIC_WIDTH], 1
    )
    vetted = vetting()
    grades = torch.tensor([vetted.get(phrase, 0) for phrase in phrases])
    traits = [meanings * 4, functional.one_hot(grades, 4) * 3, counts[:, None].log1p() * 2]
    ranker = Ranker(
        torch.cat([fits, home_fits], dim=1),
        torch.cat([tower.topics(meanings), home_topics], dim=1),
        torch.cat(traits, dim=1),
    )
    labelled = _away_from_home(edits.labelled(known, backbone.tokenizer), written)
    if labelled:
        judged, kept = _examples(backbone, small, labelled, numbers)
        wit = [
            edits.WIT[row.labels[i]] for row, own in zip(labelled, kept, strict=True) for i in own
        ]
        _fit_ranker(ranker, tower, judged, torch.tensor(wit))

    table = [
        number
        for number, phrase in enumerate(phrases)
        if grades[number] and counts[number] and not unfit_words(phrase) and not group_words(phrase)
    ]
    keys, priors = ranker.eval()(torch.tensor(table))
    text = bytearray("\n".join(phrases[number] for number in table).encode())
    stored = {"keys": keys, "priors": priors, "text": torch.frombuffer(text, dtype=torch.uint8)}
    save(tower.state_dict(), out / "proposer.safetensors")
    save(stored, out / "phrases.safetensors")
