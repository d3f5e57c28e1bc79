"""Where the work queue is. Importable without the `nats` extra."""

import ipaddress
from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, model_validator

from core.requests import Value


class NatsSettings(Value):
    url: str = Field(default="", pattern=r"^((nats|tls)://[^\s/@]+)?$")
    token: SecretStr = SecretStr("")
    name: str = Field(default="wittiest", pattern=r"^[A-Za-z0-9_-]{1,32}$")
    heartbeat_seconds: float = Field(default=0.5, gt=0, le=60)

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if self.url and not self.token and not _is_loopback(urlsplit(self.url).hostname or ""):
            raise ValueError("needs a token, as its url is not on this machine; set nats.token")
        return self


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
