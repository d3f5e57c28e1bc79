"""The failure that only a bot with remote workers can have."""

from core.errors import WittiestError


class NoWorkerError(WittiestError):
    """NATS is out of reach, or no worker is answering on it."""
