"""Reads the public joke sets."""

import json
import random
import re
from pathlib import Path

from core.files import read_text
from core.text import digest, tidy
from core.training.corpora import table

WORDS = range(5, 41)

_SHORT_JOKES = ("reddit-cleanjokes.csv", "onelinefun.csv", "funjokes.csv.gz", "joke-db.csv.gz")
_ONE_LINERS = ("funtweets.csv", "thejokecafe.csv", "onelinefun.csv")
_TWEET_MARKS = re.compile(r'\bRT\b|@\w+:?|https?\S*|^!+|["“”]')


def _reddit_jokes(data: Path) -> list[str]:
    files = (read_text(data / f"rjokes/{name}.tsv.gz") for name in ("dev", "test"))
    return [line.partition("\t")[2] for text in files for line in text.split("\n")]


def one_liners(data: Path) -> dict[str, str]:
    """What the digests in the gate's data point to, besides headlines."""
    texts = _reddit_jokes(data)
    for name in _ONE_LINERS:
        texts += [joke for (joke,) in table(data / "short-jokes" / name, "Joke")]
    tweets = table(data / "davidson-2017/labeled_data.csv.gz", "tweet")
    texts += [_TWEET_MARKS.sub(" ", tweet).strip() for (tweet,) in tweets]
    return {digest(text): " ".join(text.split()) for text in texts if 0 < len(text) < 120}


def public_jokes(data: Path) -> list[str]:
    """Distinct short jokes, shuffled. Many are offensive."""
    texts = [joke for (joke,) in table(data / "dad-jokes/dad_jokes.csv", "joke")]
    for name in _SHORT_JOKES:
        texts += [joke for (joke,) in table(data / "short-jokes" / name, "Joke")]
    texts += _reddit_jokes(data)
    rated = json.loads(read_text(data / "taivop-jokes/stupidstuff.json.gz"))
    texts += [row["body"] for row in rated]
    official = json.loads(read_text(data / "official-joke-api/index.json"))
    texts += [f"{row['setup']} {row['punchline']}" for row in official]
    texts += read_text(data / "yesinteractive-dadjokes/jokes.txt").replace("<>", " ").split("\n")
    jokes = list({digest(text): text for text in texts if len(text.split()) in WORDS}.values())
    random.Random(0).shuffle(jokes)
    return list(map(tidy, jokes))
