"""Trains the small part-of-speech tagger of the infill method on en_core_web_sm's tags."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.training import Example
from tqdm import tqdm

from core.errors import UsageError
from core.jokes.chunks import TAGGER, TAGGER_CONFIG
from core.settings import ModelSettings
from core.training.joke_corpus import public_jokes

TEACHER = "en_core_web_sm"
JOKES = 14_000
HELD_OUT = 500
EPOCHS = 3
BATCH = 32


def train(data: Path, out: Path, models: ModelSettings) -> None:
    try:
        teacher = spacy.load(TEACHER, exclude=["parser", "ner", "lemmatizer"])
    except OSError:
        raise UsageError(f"The tagger learns from spaCy's {TEACHER}; install it first.") from None
    spacy.util.fix_random_seed(0)
    rng = random.Random(0)
    student = spacy.blank("en")
    tagger = student.add_pipe("tagger", config=TAGGER_CONFIG)
    tagged = tqdm(teacher.pipe(public_jokes(data)[:JOKES]), desc="teacher", total=JOKES)
    examples = [_example(doc, student.vocab, rng) for doc in tagged]
    held_out, examples = examples[:HELD_OUT], examples[HELD_OUT:]
    optimiser = student.initialize(lambda: examples)
    for rate in tqdm([0.003 / 2**epoch for epoch in range(EPOCHS)], desc=TAGGER):
        optimiser.learn_rate = rate
        rng.shuffle(examples)
        for batch in spacy.util.minibatch(examples, BATCH):
            student.update(batch, sgd=optimiser, drop=0.1)
    tqdm.write(f"Agreement with the teacher: {student.evaluate(held_out)['tag_acc']:.1%}")
    out.mkdir(parents=True, exist_ok=True)
    tagger.to_disk(out / TAGGER, exclude=["vocab"])


def _example(doc: Any, vocab: Any, rng: random.Random) -> Any:
    """The teacher reads the text as written, and the student in one of four casings."""
    casings: list[Callable[[str], str]] = [str, str.lower, str.capitalize, str.upper]
    (recase,) = rng.choices(casings, [14, 4, 1, 1])
    words = [recase(token.text) for token in doc]
    spaces = [bool(token.whitespace_) for token in doc]
    tags = ["PDT" if token.tag_ == "PDT" else token.pos_ or "X" for token in doc]
    return Example(Doc(vocab, words, spaces), Doc(vocab, words, spaces, tags=tags))
