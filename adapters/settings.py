"""Each platform's settings, importable without its chat library."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from core.chat.settings import Access, WebAddress


def _token(secret: SecretStr) -> SecretStr:
    token = secret.get_secret_value().strip()
    if not re.fullmatch(r"[\w.:+=-]*", token, re.ASCII):
        raise ValueError("holds a space, quote or other stray character; paste the token alone")
    return SecretStr(token)


Token = Annotated[SecretStr, AfterValidator(_token)]


class DiscordSettings(Access):
    token: Token = SecretStr("")
    api_url: WebAddress = "https://discord.com/api/v10"
    gateway_url: str = Field(default="", pattern=r"^(wss?://\S+)?$")
    training_permitted: bool = False


class TelegramSettings(Access):
    token: Token = SecretStr("")
    api_url: WebAddress = "https://api.telegram.org"
