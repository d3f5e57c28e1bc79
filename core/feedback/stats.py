"""How many replies and votes there are, and how much of that may be learned from."""

import sqlite3
from dataclasses import dataclass

from core.feedback.permission import USABLE, Use, use_of


@dataclass(frozen=True)
class Stats:
    replies: int
    up: int
    down: int
    reactions: int  # raw ones, with or without a meaning
    communities: int
    platforms: dict[str, dict[str, int]]
    usable: dict[str, int]
    left_out: dict[str, int]


def count(db: sqlite3.Connection, permitted: bool) -> Stats:
    platforms = {
        platform: {"replies": replies, "up": up, "down": down}
        for platform, replies, up, down in db.execute(
            "SELECT platform, count(message), sum(up), sum(down)"
            " FROM replies NOT INDEXED GROUP BY 1"
        )
    }
    uses = dict.fromkeys(Use, 0)
    for (use,) in db.execute(
        f"SELECT {use_of('votes.user')} FROM replies CROSS JOIN votes ON reply = id",
        {"permitted": permitted},
    ):
        uses[use] += 1
    reactions, communities = db.execute(
        "SELECT (SELECT count(*) FROM reactions WHERE emoji != 'button'), count(*) FROM communities"
    ).fetchone()
    replies, up, down = (
        sum(totals[name] for totals in platforms.values()) for name in ("replies", "up", "down")
    )
    return Stats(
        replies,
        up,
        down,
        reactions,
        communities,
        platforms,
        usable={use.value: votes for use, votes in uses.items() if use in USABLE},
        left_out={use.value: votes for use, votes in uses.items() if use not in USABLE},
    )
