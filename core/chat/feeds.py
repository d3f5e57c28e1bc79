"""Headlines from the RSS and Atom feeds that the operator lists. No other address is fetched."""

import asyncio
import hashlib
import html
import io
import logging
import re
import time
import zlib
from contextlib import aclosing
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import feedparser
import httpx
from feedparser.encodings import convert_to_utf8

from core.chat.settings import FeedSettings
from core.errors import WittiestError
from core.files import read_text

log = logging.getLogger(__name__)

MAX_FEED_BYTES = 5 * 2**20
FETCH_SECONDS = 8.0
RETRY_SECONDS = 60.0
NEWEST = 100  # headlines kept from each feed
MAX_LINK = 400
MAX_REDIRECTS = 10

_ASKING = {"User-Agent": "Wittiest", "Accept-Encoding": "gzip"}
_UTF8 = {"content-type": "application/xml; charset=utf-8"}


class FeedError(WittiestError):
    """A feed cannot be read."""


@dataclass(frozen=True)
class Story:
    headline: str
    source: str
    link: str

    @property
    def key(self) -> str:
        return "feed:" + hashlib.sha256(self.headline.casefold().encode()).hexdigest()[:16]


class Feeds:
    def __init__(self, settings: FeedSettings) -> None:
        self.sources: tuple[str | Path, ...] = (*settings.urls, *settings.files)
        self._refresh_seconds = settings.refresh_minutes * 60
        self._stories: dict[str | Path, list[Story]] = {}
        self._due: dict[str | Path, float] = {}
        self._refreshing = asyncio.Lock()

    async def refresh(self) -> None:
        """Reads the feeds that are due. One that is down keeps its last headlines."""
        async with self._refreshing:
            now = time.monotonic()
            due = [source for source in self.sources if self._due.get(source, now) <= now]
            await asyncio.gather(*map(self._refresh, due))

    def stories(self) -> list[Story]:
        """The newest of each feed first."""
        ranks = zip_longest(*(self._stories.get(source, ()) for source in self.sources))
        return [story for story in chain.from_iterable(ranks) if story]

    async def _refresh(self, source: str | Path) -> None:
        try:
            self._stories[source] = await read_feed(source)
            pause = self._refresh_seconds
        except WittiestError as error:
            log.warning("%s", error)
            pause = min(RETRY_SECONDS, self._refresh_seconds)
        self._due[source] = time.monotonic() + pause


async def read_feed(source: str | Path) -> list[Story]:
    if isinstance(source, Path):
        name, headers = source.name, _UTF8
        data = (await asyncio.to_thread(read_text, source)).encode()
    else:
        name = _name(source)
        data, headers = await _download(source)
    if len(data) > MAX_FEED_BYTES:
        raise FeedError(f"The feed {name} is larger than {MAX_FEED_BYTES >> 20} MB.")
    if stories := await asyncio.to_thread(_parse, data, headers, name):
        return stories
    raise FeedError(f"The feed {name} holds no RSS or Atom headlines; check its address.")


def _name(url: str) -> str:
    """The host alone, as the rest of an address may hold a key."""
    return re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2]


async def _download(url: str) -> tuple[bytes, dict[str, str]]:
    """Unpacks and follows redirects itself, as httpx does both with no limit on size."""
    data = bytearray()
    try:
        async with (
            asyncio.timeout(FETCH_SECONDS),
            httpx.AsyncClient(headers=_ASKING) as client,
            aclosing(await _open(client, url)) as response,
        ):
            if not response.is_success:
                raise FeedError(f"The feed {_name(url)} answered {response.status_code}.")
            async for chunk in response.aiter_raw():
                data += chunk
                if len(data) > MAX_FEED_BYTES:
                    break
        if "gzip" in response.headers.get("content-encoding", "") and len(data) <= MAX_FEED_BYTES:
            data[:] = zlib.decompressobj(wbits=31).decompress(data, MAX_FEED_BYTES + 1)
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise FeedError(f"Cannot fetch the feed {_name(url)}: {type(error).__name__}.") from error
    except zlib.error as error:
        raise FeedError(f"The feed {_name(url)} is damaged: {error}.") from error
    return bytes(data), {"content-type": response.headers.get("content-type", "application/xml")}


async def _open(client: httpx.AsyncClient, url: str) -> httpx.Response:
    response = await client.send(client.build_request("GET", url), stream=True)
    for _ in range(MAX_REDIRECTS):
        if response.next_request:
            await response.aclose()
            response = await client.send(response.next_request, stream=True)
    return response


def _parse(data: bytes, headers: dict[str, str], name: str) -> list[Story]:
    data = convert_to_utf8(headers, data, {})
    if b"<!ENTITY" in data:
        raise FeedError(f"The feed {name} declares XML entities, which could fill the memory.")
    data = re.sub(rb"\n\s+", b"\n", data)  # feedparser is quadratic in leading blank lines
    try:
        parsed = feedparser.parse(io.BytesIO(data), response_headers=_UTF8)  # bytes could be a path
    except (ValueError, OverflowError) as error:
        raise FeedError(f"The feed {name} holds an invalid character code.") from error
    source = _title(parsed.feed)[:80] or name
    entries = sorted(
        parsed.entries,
        key=lambda entry: entry.get("published_parsed") or dict(entry).get("updated_parsed") or (),
        reverse=True,
    )
    stories = (Story(_title(entry), source, _link(entry.get("link", ""))) for entry in entries)
    return [story for story in stories if story.headline][:NEWEST]


def _title(node: Any) -> str:
    title = node.get("title", "")
    if "html" in node.get("title_detail", {}).get("type", ""):
        title = re.sub(r"</?[A-Za-z][^<>]*>", "", title)
    return " ".join(html.unescape(title).split())


def _link(url: str) -> str:
    url = quote(url, safe=":/?#&=%+,;~!$@")
    try:
        return url if urlsplit(url).scheme in ("http", "https") and len(url) <= MAX_LINK else ""
    except ValueError:
        return ""
