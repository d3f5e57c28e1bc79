"""Running totals of what the chat service did, for the metrics."""

from bisect import bisect_left
from collections import Counter

LATENCY_BOUNDS = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0)


class Activity:
    def __init__(self) -> None:
        self.replies: Counter[str] = Counter()  # by platform
        self.refusals: Counter[str] = Counter()  # by reason
        self.votes: Counter[str] = Counter()  # by how they came
        self.latencies = [0] * (len(LATENCY_BOUNDS) + 1)
        self.seconds = 0.0

    def replied(self, platform: str, seconds: float) -> None:
        self.replies[platform] += 1
        self.latencies[bisect_left(LATENCY_BOUNDS, seconds)] += 1
        self.seconds += seconds
