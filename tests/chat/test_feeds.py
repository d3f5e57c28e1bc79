import asyncio
import gzip
from collections.abc import AsyncIterator

import pytest
from aiohttp import web

from core.chat.feeds import MAX_FEED_BYTES, FeedError, read_feed
from tests.doubles.loopback import Loopback, until
from tests.doubles.world import World

RSS = """<?xml version="1.0" encoding="ISO-8859-1"?>
<rss version="2.0"><channel><title>Daily @News</title>
<item><title>Old caf\xe9 reopens</title><pubDate>Mon, 01 Jan 2024 10:00:00 GMT</pubDate>
<link>javascript:alert(1)</link></item>
<item><title>Famous actor dies today</title></item>
<item><title><![CDATA[AT&amp;T buys <i>small</i> island]]></title><link>https://news.test/a b</link>
<pubDate>Tue, 02 Jan 2024 10:00:00 GMT</pubDate></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Atomic</title><entry>
<title>Why 3 &lt; 5 matters, café says</title><link href="https://atom.test/1"/></entry></feed>"""

PACKED = {
    "/packed": gzip.compress(ATOM.encode()),
    "/bomb": gzip.compress(b" " * 2 * MAX_FEED_BYTES),
    "/damaged": b"not gzip",
}
MOVED = {"/moved": "/packed", "/loop": "/loop"}


class Site(Loopback):
    async def answer(self, request: web.Request) -> web.StreamResponse:
        if request.path == "/hangs":
            self.record(request.path, {})
            await asyncio.Event().wait()
        if request.path in PACKED:
            return web.Response(body=PACKED[request.path], headers={"Content-Encoding": "gzip"})
        if request.path in MOVED:
            return web.Response(status=302, headers={"Location": MOVED[request.path]})
        pages = {
            "/rss": RSS.encode("latin-1"),
            "/page": b"<html>",
            "/huge": b" " * (MAX_FEED_BYTES + 1),
        }
        status, _ = self.record(request.path, {}) or (200 if request.path in pages else 404, {})
        return web.Response(
            status=status, body=pages.get(request.path), content_type="application/xml"
        )


@pytest.fixture
async def site() -> AsyncIterator[Site]:
    async with Site().serving() as site:
        yield site


async def test_headlines_come_newest_first_as_plain_text(site: Site) -> None:
    assert [(story.headline, story.link) for story in await read_feed(f"{site.url}/rss")] == [
        ("AT&T buys small island", "https://news.test/a%20b"),
        ("Old café reopens", ""),
        ("Famous actor dies today", ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_feed_can_be_a_file(tmp_path, encoding: str) -> None:
    (tmp_path / "feed.atom").write_text(ATOM, encoding)
    (story,) = await read_feed(tmp_path / "feed.atom")
    assert (story.headline, story.source) == ("Why 3 < 5 matters, café says", "Atomic")


async def test_a_feed_may_have_moved_and_be_packed(site: Site) -> None:
    (story,) = await read_feed(f"{site.url}/moved")
    assert story.headline == "Why 3 < 5 matters, café says"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'<!DOCTYPE feed [\n<!ENTITY a "b">\n]>{ATOM}', "XML entities"),
        (ATOM.replace("&lt;", "&#xD83D;"), "invalid character"),
        (ATOM.replace("&lt;", "&#99999999999;"), "invalid character"),
    ],
)
async def test_unsafe_xml_is_refused(tmp_path, text: str, cause: str) -> None:
    (tmp_path / "feed.atom").write_text(text, "utf-8")
    with pytest.raises(FeedError, match=cause):
        await read_feed(tmp_path / "feed.atom")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("page", "no RSS"),
        ("huge", "larger"),
        ("bomb", "larger"),
        ("damaged", "damaged"),
        ("loop", "302"),
        ("x?key=secret", "404"),
    ],
)
async def test_a_bad_feed_names_the_cause_and_not_its_key(
    site: Site, path: str, cause: str
) -> None:
    with pytest.raises(FeedError, match=cause) as raised:
        await read_feed(f"{site.url}/{path}")
    assert "secret" not in str(raised.value)


async def test_a_feed_that_hangs_holds_up_nobody_else(
    world: World, site: Site, monkeypatch
) -> None:
    monkeypatch.setattr("core.chat.feeds.FETCH_SECONDS", 600)
    limits = {"concurrent": 1, "shutdown_seconds": 0}
    async with world.bot("discord", feeds={"urls": [f"{site.url}/hangs"]}, limits=limits):
        waiting = await world.discord.start("satirize")
        await until(lambda: site.called("/hangs"))
        assert "What do you call" in (await world.discord.ask("joke", 8))["content"]
    assert "restarting" in waiting.shown["content"]


async def test_help_offers_the_news_only_where_there_are_feeds(world: World, site: Site) -> None:
    for urls in ([], [f"{site.url}/rss"]):
        async with world.bot("discord", feeds={"urls": urls}):
            assert ("from the news" in (await world.discord.ask("help"))["content"]) == bool(urls)


async def test_a_bare_command_takes_each_fit_headline_once_and_credits_it(
    world: World, site: Site
) -> None:
    feeds = {"urls": [f"{site.url}/missing", f"{site.url}/rss"], "refresh_minutes": 1e-9}
    async with world.bot("discord", feeds=feeds):
        first = await world.discord.ask("satirize")
        site.fail("/rss", 503)
        second, third = [await world.discord.ask("satirize") for _ in range(2)]
        another = await world.discord.press(first, "Another")
        await world.discord.ask("satirize", headline=f"Look at {site.url}/private now")
    assert (
        "Original from Daily \\@News <https://news.test/a%20b>"
        in first["content"] + second["content"]
    )
    assert "nothing fresh" in third["content"]
    assert "Original from" in another["content"]
    assert world.rows("SELECT DISTINCT input FROM replies WHERE source = 'ours' ORDER BY 1") == [
        ("AT&T buys small island",),
        ("Old café reopens",),
    ]
    assert not site.called("/private")
