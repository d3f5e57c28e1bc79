"""Turns what a member typed into a topic with handles."""

import heapq
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import regex

from core.inference.queue import InferenceQueue
from core.jokes.grammar import commonness, is_countable, singular
from core.jokes.meanings import Meanings, Vectors
from core.jokes.tables import Topic
from core.text import WORD

MAX_WORDS = 4  # a longer phrase cannot stand in a frame as it is
NEIGHBOURS = 5
NEAR = 0.55  # the least likeness at which a known topic lends its handles
RARE = 2.6  # below this Zipf frequency the sentence model places a word by its letters
TIED = 0.3  # the least likeness of a lent handle to the new topic
MAX_LENT = 12

_PREAMBLE = re.compile(
    r"^(?:(?:please|can you|could you|tell|give|make|me|us|a|an|another|one|some|something|"
    r"good|funny|dad|jokes?|puns?) )*(?:about|regarding|(?<=joke )on|(?<=pun )on) ",
    re.IGNORECASE,
)
_TRIMMINGS = re.compile(
    r"^(?:an?|the|my|our|your|some) |(?: (?:jokes?|puns?|please))+$", re.IGNORECASE
)
_TOKEN = regex.compile(WORD.pattern + r"(?:\+\+|#)?")
_PERSON = re.compile(r"(er|or|ist|ian|ant|ent|man|ess|maid|lady|guy|in-law|ee|ic|mum|ma|pa|ny|dy)$")
_LINKS = frozenset(re.findall(r"\w+", "a an the and or of in on at to for with my our your is are"))


def asked_for(typed: str) -> str:
    """ "Tell me a joke about CATS!" asks for "cats"."""
    words = " ".join(_TOKEN.findall(typed.replace("’", "'")))
    words = words.lower() if words.isupper() and len(words) > 3 else words
    return _TRIMMINGS.sub("", _PREAMBLE.sub("", words))


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKD", _TRIMMINGS.sub("", name).lower())
    return re.sub(r"[^\w+#]", "", plain)


def _spellings(phrase: str) -> tuple[str, ...]:
    lower = phrase.lower()
    return lower, singular(lower), lower + "s", re.sub("(?<=ic)s$", "", lower)  # mechanics


class Catalogue:
    def __init__(self, topics: Sequence[Topic], vectors: Vectors, meanings: Meanings) -> None:
        """`vectors` are those of the lower-case names. Of two topics with a name, the last wins."""
        self.topics, self._vectors, self._meanings = topics, vectors, meanings
        self._named = {_key(topic.character): topic for topic in topics if topic.character}
        self._named |= {_key(name): topic for topic in topics for name in topic.other_names}
        self._named |= {_key(topic.name): topic for topic in topics}
        self._listing: dict[str, list[Topic]] = defaultdict(list)
        for topic in topics:
            for handle in topic.handles:
                self._listing[handle].append(topic)

    def known(self, phrase: str) -> Topic | None:
        return next(filter(None, (self._named.get(_key(n)) for n in _spellings(phrase))), None)

    async def nearest(self, queue: InferenceQueue, phrase: str) -> list[Topic]:
        return _first(await self._likeness(queue, phrase))

    async def find(self, queue: InferenceQueue, phrase: str) -> Topic | None:
        """A known topic, or a new one made from its own words and its nearest known topics."""
        if topic := self.known(phrase):
            return _as_asked(topic, phrase)
        words, one = phrase.split(), singular(phrase.lower())
        likeness = await self._likeness(queue, phrase)
        inside = sorted(self._inside(words), key=lambda topic: -likeness[topic])
        if len(words) > MAX_WORDS:  # a sentence: joke about the topic that it names
            return next(iter(inside), None)
        is_name = len(words) > 1 and phrase.istitle()
        listing = [topic for topic in self._listing.get(one, ()) if likeness[topic] >= NEAR - 0.15]
        sure = [topic for topic in inside if likeness[topic] >= NEAR - 0.1 * (not is_name)]
        sure = sure or sorted(listing, key=lambda topic: -likeness[topic])[:1]
        if not sure and commonness(phrase) < 1.5:
            return None
        trusted = _first(likeness) if sure or commonness(one) >= RARE else []
        near = {topic: likeness[topic] for topic in trusted if likeness[topic] >= NEAR}
        # What is tied to one place, such as its cities, is not tied to the next.
        lenders = {topic: value for topic, value in near.items() if topic.kind != "place"}
        lent = await self._lent(queue, phrase, lenders, sure)
        own = [singular(word.lower()) for word in words if word.lower() not in _LINKS]
        handles = tuple(dict.fromkeys([*own[::-1], *lent]))
        head = self.known(words[-1]) if _LINKS.isdisjoint(words) and not is_name else None
        like = head or (next(iter(near), None) if len(words) == 1 else None)
        kind = like.kind if like else "subject"
        return _as_asked(Topic("", kind, "", (), handles), phrase)

    async def _likeness(self, queue: InferenceQueue, phrase: str) -> dict[Topic, float]:
        (vector,) = await self._meanings.of(queue, [phrase.lower()])
        return dict(zip(self.topics, (self._vectors @ vector).tolist(), strict=True))

    def _inside(self, words: list[str]) -> list[Topic]:
        spans = (words[at : at + size] for size in (3, 2, 1) for at in range(len(words) - size + 1))
        found = (self.known(" ".join(span)) for span in spans if span[0].lower() not in _LINKS)
        return list(dict.fromkeys(filter(None, found)))

    async def _lent(
        self, queue: InferenceQueue, phrase: str, near: dict[Topic, float], inside: list[Topic]
    ) -> list[str]:
        """Handles that several near topics share, or that lie close to the phrase themselves.

        The near topics' own names stay out: they are siblings, and a pun on one is off the topic.
        """
        votes: dict[str, float] = defaultdict(float)
        for topic, likeness in (near | dict.fromkeys(inside, 1.0)).items():
            for rank, handle in enumerate(topic.handles):
                votes[handle] += (likeness - NEAR + 0.1) * (1 - min(rank, 20) / 30)
        handles = [h for h in votes if h not in {topic.name.lower() for topic in near}]
        vectors = await self._meanings.of(queue, [phrase.lower(), *handles])
        ties = {
            handle: votes[handle] + 0.5 * float(likeness)
            for handle, likeness in zip(handles, vectors[1:] @ vectors[0], strict=True)
        }
        return sorted((h for h in ties if ties[h] >= TIED), key=lambda h: -ties[h])[:MAX_LENT]


def _first(likeness: dict[Topic, float]) -> list[Topic]:
    return heapq.nlargest(NEIGHBOURS, likeness, key=likeness.__getitem__)


def _as_asked(topic: Topic, phrase: str) -> Topic:
    """The topic under the name that was asked for, so that a joke on kittens has a kitten in it."""
    one = singular(phrase.lower())
    if {_key(topic.name), _key(topic.character)} & set(map(_key, _spellings(phrase))):
        return topic
    name = next((name for name in topic.other_names if _key(name) == _key(phrase)), phrase)
    if topic.name:
        topic = replace(topic, handles=(topic.name.lower(), *topic.handles))
    if topic.character:
        old = f"(?:the (?=[A-Z]))?{re.escape(topic.name)}"  # in the Netherlands, but in Holland
        return replace(topic, name=name, character=re.sub(old, lambda _: name, topic.character))
    if topic.kind == "place":
        return replace(topic, name=name)
    alive = _PERSON.search(one) if topic.kind == "person" else is_countable(one)
    if topic.kind == "subject" or one.endswith("ing") or not (alive or topic.kind == "thing"):
        return replace(topic, name=name, kind="subject", character=topic.name)
    name = name if name.lower() == one else one
    return replace(topic, name=name, character="" if alive else f"{name} (it)")
