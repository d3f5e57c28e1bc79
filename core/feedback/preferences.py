"""Turns one community's usable votes into weighted opinions of its replies."""

import json
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass

from core.feedback.permission import USABLE, Use, use_of

WEAK = 0.25  # the weight of "another", and of a reply that drew no vote, beside a vote's 1
# Nobody's signals weigh more in all than this many times the mean of the next ten people's...
CAP_FACTOR = 3
RUNNERS_UP = 10
# ...though anyone may reach this, which is half of the least that tuning accepts.
CAP_FLOOR = 25.0

_SIGNALS = f"""
    WITH signals(reply, user, kind, use) AS (
        SELECT id, user, iif(value > 0, 'up', 'down'), {use_of("votes.user")}
        FROM replies CROSS JOIN votes ON reply = id WHERE community = :community
        UNION ALL
        SELECT id, user, 'another', {use_of("flags.user")}
        FROM replies CROSS JOIN flags ON reply = id AND flags.kind = 'another'
        WHERE community = :community
            AND NOT EXISTS (SELECT 1 FROM votes WHERE reply = id AND votes.user = flags.user)
        UNION ALL
        SELECT * FROM (
            SELECT id, requester, 'silence', {use_of("replies.requester")} FROM replies
            WHERE community = :community AND up + down = 0
                AND NOT EXISTS (SELECT 1 FROM flags WHERE reply = id)
            ORDER BY id DESC LIMIT :silences
        )
    )
    SELECT * FROM signals WHERE use IN ({", ".join(f"'{use}'" for use in USABLE)})
"""
# What each kind of signal says of a reply, and how firmly.
_MEANING = {"up": (1, 1.0), "down": (-1, 1.0), "another": (-1, WEAK), "silence": (0, WEAK)}


@dataclass(frozen=True, slots=True)
class Opinion:
    """What a community made of one reply. It names nobody."""

    reply: int
    kind: str
    method: str
    model_version: str
    source: str
    score: float  # the shipped models' own
    own_words: str
    input: str | None  # these two are None where only the bot's own words may be used
    text: str | None
    up: int
    down: int
    another: int
    liking: float  # from -1 to 1
    weight: float
    vote_weight: float  # the part of `weight` that comes from votes


def opinions(
    db: sqlite3.Connection, community: str, permitted: bool, silences: int = 0
) -> list[Opinion]:
    """Oldest first. `silences` adds that many of the newest unvoted replies, as lukewarm: where
    people only ever laugh or say nothing, they are all there is to compare with."""
    names = {"community": community, "permitted": permitted, "silences": silences}
    signals: dict[int, list[tuple[str, str]]] = defaultdict(list)
    whole: set[int] = set()
    # Votes are capped apart from weak signals, so that asking a lot costs nobody their say.
    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    for reply, user, kind, use in db.execute(_SIGNALS, names):
        signals[reply].append((user, kind))
        counts[kind in ("up", "down")][user] += 1
        if use == Use.WHOLE:
            whole.add(reply)
    shares = {firm: _shares(counts[firm], counts[True]) for firm in counts}
    rows = db.execute(
        "SELECT id, kind, method, model_version, source, score, own_words, input, text"
        " FROM replies WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
        (json.dumps(list(signals)),),
    )
    return [_opinion(row, signals[row["id"]], shares, row["id"] in whole) for row in rows]


def _shares(counts: Counter[str], votes: Counter[str]) -> dict[str, float]:
    """What each of a person's signals counts for. Someone who is alone needs no cap."""
    if len(counts.keys() | votes.keys()) <= 1:
        return dict.fromkeys(counts, 1.0)
    runners_up = [count for _, count in (votes or counts).most_common(RUNNERS_UP + 1)[1:]]
    cap = max(CAP_FLOOR, CAP_FACTOR * sum(runners_up) / max(1, len(runners_up)))
    return {user: min(1.0, cap / count) for user, count in counts.items()}


def _opinion(
    row: sqlite3.Row,
    signals: list[tuple[str, str]],
    shares: dict[bool, dict[str, float]],
    whole: bool,
) -> Opinion:
    total = weight = vote_weight = 0.0
    for user, kind in signals:
        value, firmness = _MEANING[kind]
        is_vote = firmness == 1
        share = firmness * shares[is_vote][user]
        total += value * share
        weight += share
        vote_weight += is_vote * share
    kinds = [kind for _, kind in signals]
    reply, kind, method, version, source, score, own_words, given, text = row
    return Opinion(
        reply,
        kind,
        method,
        version,
        source,
        score,
        own_words,
        given if whole else None,
        text if whole else None,
        up=kinds.count("up"),
        down=kinds.count("down"),
        another=kinds.count("another"),
        liking=total / weight,
        weight=weight,
        vote_weight=vote_weight,
    )
