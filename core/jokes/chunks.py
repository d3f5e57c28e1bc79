"""Finds a joke's content chunks and chooses which to mask (Goel and Manatkar)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from core.inference.files import reading
from core.inference.queue import InferenceQueue, estimate_tokens
from core.inference.sentences import embed
from core.settings import JokeSettings

if TYPE_CHECKING:
    from core.inference.holder import Holder

TAGGER = "joke-tagger"
MASK = "[MASK]"


def _any(*tags: str, count: str) -> dict[str, Any]:
    return {"TAG": {"IN": list(tags)}, "OP": count}


_OPENING = [_any("PDT", count="?"), _any("DET", count="?")]
# The paper's three patterns, with at least one content word in each.
PATTERNS = {
    "adjective": [_any("ADV", count="*"), _any("ADJ", count="+")],
    "noun": [*_OPENING, _any("ADJ", count="*"), _any("NOUN", "PROPN", count="+")],
    "verb": [*_OPENING, _any("ADV", count="*"), _any("VERB", count="+")],
}


@dataclass(frozen=True)
class Chunk:
    start: int  # in characters
    end: int
    text: str
    pattern: str
    content_words: int
    weight: float = 0.0


def load_chunker(holder: "Holder") -> tuple[Any, Any]:
    import spacy
    from spacy.matcher import Matcher

    path = holder.files.trained(TAGGER)
    with reading(path):
        tagger = spacy.blank("en")
        tagger.add_pipe("tagger", config=TAGGER_CONFIG).from_disk(path, exclude=["vocab"])
    matcher = Matcher(tagger.vocab)
    for name, pattern in PATTERNS.items():
        matcher.add(name, [pattern])
    return tagger, matcher


TAGGER_CONFIG = {
    "model": {
        "@architectures": "spacy.Tagger.v2",
        "tok2vec": {
            "@architectures": "spacy.HashEmbedCNN.v2",
            "width": 64,
            "depth": 2,
            "embed_size": 2000,
            "window_size": 1,
            "maxout_pieces": 2,
            "subword_features": True,
            "pretrained_vectors": None,
        },
    }
}


@dataclass(frozen=True)
class FindChunks:
    """Of chunks that overlap, the longest is kept."""

    def tokens(self, item: str) -> int:
        return estimate_tokens(item)

    def run(self, holder: "Holder", items: list[str]) -> list[list[Chunk]]:
        from spacy.util import filter_spans

        tagger, matcher = holder.model(load_chunker)
        return [
            [
                Chunk(
                    span.start_char,
                    span.end_char,
                    span.text,
                    span.label_,
                    sum(token.tag_ not in ("DET", "PDT") for token in span),
                )
                for span in filter_spans(matcher(doc, as_spans=True))
                if span.text[0].isalnum()
            ]
            for doc in tagger.pipe(items)
        ]


async def weighed_chunks(queue: InferenceQueue, joke: str) -> list[Chunk]:
    """A chunk's weight is its share of how far deleting chunks moves the joke's embedding."""
    (chunks,) = await queue.run(FindChunks(), [joke])
    vectors = await embed(queue, [joke, *(joke[: c.start] + joke[c.end :] for c in chunks)])
    moves = (1 - vectors[1:] @ vectors[0]).clip(1e-6)
    return [
        Chunk(c.start, c.end, c.text, c.pattern, c.content_words, float(move / moves.sum()))
        for c, move in zip(chunks, moves, strict=True)
    ]


def to_mask(chunks: Sequence[Chunk], settings: JokeSettings) -> list[Chunk]:
    """The heaviest chunks, and always one, in the order of the text.

    `top` stops once n of the content words are masked. `share` stops before it would mask more
    than p of the weight.
    """
    wanted = settings.n * sum(chunk.content_words for chunk in chunks)
    masked: list[Chunk] = []
    for chunk in sorted(chunks, key=lambda chunk: -chunk.weight):
        if settings.masking == "top":
            full = sum(other.content_words for other in masked) >= wanted - 1e-6
        else:
            full = sum(other.weight for other in masked) + chunk.weight > settings.p + 1e-6
        if masked and full:
            break
        masked.append(chunk)
    return sorted(masked, key=lambda chunk: chunk.start)


def with_fillings(joke: str, masked: Sequence[Chunk], fillings: Sequence[str]) -> str:
    for chunk, filling in reversed(list(zip(masked, fillings, strict=True))):
        joke = joke[: chunk.start] + filling + joke[chunk.end :]
    return joke
