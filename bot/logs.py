"""Logging that cannot leak a token."""

import logging
import re
import sys
from collections.abc import Iterable
from types import TracebackType
from urllib.parse import quote

from aiohttp import ClientError

# Discord puts an interaction's own short-lived token into its addresses and events.
_INTERACTION_TOKEN = re.compile(
    r"(/(?:webhooks|interactions)/\d+/|['\"]token['\"]: ?['\"])[^/\s'\"?]+"
)
# At DEBUG these would log every address, or whatever people wrote.
_TALKATIVE = {
    "httpx": logging.WARNING,
    "httpx2": logging.WARNING,
    "httpcore": logging.WARNING,
    "aiosqlite": logging.WARNING,
    "discord": logging.INFO,
    "telegram": logging.INFO,
}


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[token]").replace(quote(secret), "[token]")
    return _INTERACTION_TOKEN.sub(r"\1[token]", text)


class Redacting(logging.Formatter):
    """It cleans the finished line, so tracebacks are covered."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        self._secrets = sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record), self._secrets)


def _in_one_line(record: logging.LogRecord) -> bool:
    """In an outage, discord.py logs a whole traceback for each attempt to reconnect."""
    if record.exc_info and isinstance(error := record.exc_info[1], OSError | ClientError):
        record.msg, record.args = "%s (%s)", (record.getMessage(), error)
        record.exc_info = None
    return True


def start_logging(level: str, secrets: Iterable[str]) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(secrets))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    for name, floor in _TALKATIVE.items():
        logging.getLogger(name).setLevel(max(floor, logging.root.level))
    logging.getLogger("discord.shard").addFilter(_in_one_line)
    sys.excepthook = _log_crash


def _log_crash(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    logging.critical("Wittiest crashed", exc_info=(kind, error, traceback))
