"""Rules that hold on every platform, and the life of the running bot."""

import asyncio
import re
import resource
import signal
from contextlib import ExitStack, suppress

import httpx
import pytest

from bot.assemble import assemble
from core.chat.limits import FairLine, RateLimit
from core.chat.values import TERMINAL, Command, JokeOrder
from core.errors import BusyError, ModelError, UsageError, WittiestError
from tests.doubles import discord as discord_double
from tests.doubles import telegram as telegram_double
from tests.doubles.crowd import Crowd
from tests.doubles.loopback import free_port, until
from tests.doubles.world import World


async def test_a_burst_of_sixty_people_is_served_in_full_with_no_repeat(world: World) -> None:
    world.models.words = tuple(f"pie{number}" for number in range(60))
    async with world.bot("discord"):
        asked = [await world.discord.start("joke", user) for user in range(100, 160)]
        replies = [(await world.discord.result(exchange))["content"] for exchange in asked]
    assert {reply.split()[-1] for reply in replies} == {f"{w}!" for w in world.models.words}


async def test_no_repeat_after_expiry_and_a_restart_but_another_chat_is_apart(
    world: World, monkeypatch
) -> None:
    world.models.words = ("one", "two", "three")
    async with world.bot("telegram"):
        replies = [await world.telegram.ask("/joke") for _ in range(3)]
        await world.telegram.press(replies[1], "👎")
    monkeypatch.setattr("core.store.replies.RECENT_KEYS", 1)
    async with world.bot("telegram", storage={"keep_unvoted_days": 1e-9}):
        await world.expect("SELECT id FROM replies", (2,))
        assert "expired" in await world.telegram.press(replies[0], "👍")
        assert "run out" in (await world.telegram.ask("/joke"))["text"]
        assert "What do you call" in (await world.telegram.ask("/joke", chat=7))["text"]


async def test_a_full_line_says_busy_at_once_and_a_long_wait_ends(world: World) -> None:
    limits = {"concurrent": 1, "waiting": 1, "wait_seconds": 1}
    async with world.bot("discord", limits=limits):
        world.models.free.clear()
        running = await world.discord.start("joke")
        await until(lambda: world.models.requests)
        refused = [await world.discord.start("joke") for _ in range(2)]
        for exchange in refused:
            assert "busy" in (await world.discord.result(exchange))["content"]
        world.models.free.set()
        assert "What do you call" in (await world.discord.result(running))["content"]


async def test_the_line_takes_communities_and_then_people_in_turn() -> None:
    line, served = FairLine(lambda: 1, places=5, patience=100), []

    async def ask(community: str, user: int) -> None:
        with line.join(community, user) as turn:
            await asyncio.sleep(0)
            await turn
            served.append((community, user))

    asks = [*[("a", 1)] * 4, ("a", 2), ("b", 3), ("c", 4)]
    *_, last = await asyncio.gather(*(ask(*each) for each in asks), return_exceptions=True)
    assert served == [("a", 1), ("a", 1), ("b", 3), ("a", 2), ("a", 1), ("a", 1)]
    assert isinstance(last, BusyError)
    assert line.waiting == 0


@pytest.mark.parametrize(
    ("others", "seconds", "admitted"),
    [(0, 1, 65), (0, 0.2, 102), (50, 1, 3)],
    ids=["a burst, however slow", "twenty seconds of a flood", "no wait of many rounds"],
)
async def test_an_overloaded_line_is_kept_short(others, seconds, admitted) -> None:
    now = 0.0
    line = FairLine(lambda: 1, places=150, patience=120.5, clock=lambda: now)
    for _ in range(200):
        with line.join("a", 1):
            now += seconds
    with ExitStack() as tickets:
        for community in range(others):
            tickets.enter_context(line.join(str(community), 1))
        joined = 0
        with suppress(BusyError):
            while tickets.enter_context(line.join("a", joined)) is not None:
                joined += 1
    assert joined == admitted


def test_a_rate_limit_slides() -> None:
    now = 0.0
    limit = RateLimit(2, lambda: now)
    limit.spend("a")
    now = 10.0
    limit.spend("a")
    assert (limit.wait("a"), limit.wait("b")) == (50, 0)
    now = 60.0
    assert limit.wait("a") == 0


async def test_a_chat_has_its_own_rate_limit(world: World) -> None:
    async with world.bot("telegram", limits={"chat_per_minute": 1}):
        await world.telegram.ask("/joke", 7)
        assert "This chat is asking" in (await world.telegram.ask("/joke", 8))["text"]
        assert "What do you call" in (await world.telegram.ask("/joke", 8, 8))["text"]


async def test_a_stuck_model_gets_everyone_an_answer_and_ends_the_bot(world: World) -> None:
    with pytest.raises(ModelError, match="stuck"):
        async with world.bot("discord", "telegram", limits={"stuck_seconds": 2}) as serving:
            world.models.free.clear()
            exchange, message = await world.discord.start("joke"), world.telegram.say("/joke")
            await asyncio.wait([serving])
    assert "restarting" in exchange.shown["content"]
    assert "restarting" in world.telegram.answers[message]["text"]


@pytest.mark.parametrize(
    ("seconds", "grace", "answer"), [(0.5, 60, "What do"), (600, 0, "restart")]
)
async def test_sigterm_finishes_or_answers_what_is_pending_and_exits_0(
    world: World, seconds: float, grace: float, answer: str
) -> None:
    limits = {"shutdown_seconds": grace}
    async with world.bot_process("discord", "telegram", seconds=seconds, limits=limits) as bot:
        exchange, message = await world.discord.start("joke"), world.telegram.say("/joke")
        await until(lambda: exchange.acknowledged_at and world.telegram.called("sendChatAction"))
        bot.send_signal(signal.SIGTERM)
        assert await bot.wait() == 0
    assert answer in exchange.shown["content"]
    assert answer in world.telegram.answers[message]["text"]
    assert "Traceback" not in world.log.read_text()


async def test_a_confirmed_vote_survives_kill_9(world: World) -> None:
    async with world.bot_process("telegram") as bot:
        reply = await world.telegram.ask("/joke")
        for user in range(100, 140):
            world.telegram.tap(reply, "👍", user)
        await until(lambda: len(world.telegram.toasts) >= 10)
        bot.kill()
    assert world.rows("SELECT count(*) FROM votes")[0][0] >= len(world.telegram.toasts)
    assert world.rows("PRAGMA integrity_check") == [("ok",)]


async def test_no_token_reaches_the_log_and_a_401_stops_one_platform_only(world: World) -> None:
    telegram, log = world.telegram, world.log
    async with world.bot_process("discord", "telegram") as bot:
        await telegram.ask("/joke")
        telegram.fail("getUpdates", 409, description="Conflict: terminated by other getUpdates")
        await until(lambda: "another program uses this token" in log.read_text())
        await telegram.ask("/joke")
        telegram.token = "revoked"
        await until(lambda: "Telegram rejected the token (401)" in log.read_text())
        assert "What do you call" in (await world.discord.ask("joke"))["content"]
        assert bot.returncode is None
    for secret in (
        telegram_double.TOKEN.partition(":")[2],
        discord_double.TOKEN,
        "interaction-token",
    ):
        assert secret not in log.read_text()


async def test_it_ends_when_no_platform_will_have_it(world: World, caplog) -> None:
    with pytest.raises(UsageError, match="DISCORD_TOKEN"):
        async with world.bot() as serving:
            await serving
    world.discord.token = world.telegram.token = "revoked"
    with pytest.raises(WittiestError, match="No platform"):
        async with world.bot("discord", "telegram") as serving:
            await serving
    assert "Discord rejected the token" in caplog.text


async def test_a_platform_that_is_down_at_the_start_is_tried_again(world: World) -> None:
    world.telegram.fail("getMe", 502, description="Bad Gateway")
    async with world.bot("telegram"):
        assert "What do you call" in (await world.telegram.ask("/joke"))["text"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
async def test_a_full_disk_is_reported_and_survived(world: World) -> None:
    telegram, metrics = world.telegram, {"enabled": True, "port": free_port()}
    health = f"http://127.0.0.1:{metrics['port']}/health"
    async with world.bot_process("telegram", metrics=metrics) as bot, httpx.AsyncClient() as web:
        reply = await telegram.ask("/joke")
        await world.expect("SELECT count(message) FROM replies", (1,))
        for room, answer, toast, status in (
            (0, "cannot save", "cannot save", 503),
            (resource.RLIM_INFINITY, "What do you call", "Voted up", 200),
        ):
            resource.prlimit(bot.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            assert answer in (await telegram.ask("/joke"))["text"]
            assert toast in await telegram.press(reply, "👍")
            assert (await web.get(health)).status_code == status
    assert world.rows("PRAGMA integrity_check") == [("ok",)]


async def test_metrics_count_replies_refusals_votes_and_batches(world: World) -> None:
    port = free_port()
    async with (
        world.bot("telegram", metrics={"enabled": True, "port": port}),
        httpx.AsyncClient() as web,
    ):
        reply = await world.telegram.ask("/joke")
        await world.telegram.ask("/satirize Man dies")
        await world.telegram.press(reply, "👍")
        text = (await web.get(f"http://127.0.0.1:{port}/metrics")).text
    figures = dict(re.findall(r"^wittiest_(\S+) (\S+)$", text, re.MULTILINE))
    assert figures.items() >= {
        ('replies_total{platform="telegram"}', "1.0"),
        ('refusals_total{reason="tragedy"}', "1.0"),
        ('votes_total{by="button"}', "1.0"),
        ("request_seconds_count", "1.0"),
        ("batch_size_sum", "2.0"),
        ("queue_depth", "0.0"),
    }


async def test_a_changed_emoji_map_rescores_the_reactions_kept(world: World) -> None:
    async with world.bot("telegram"):
        reply = await world.telegram.ask("/joke")
        world.telegram.react(reply, "❤", user=8)
        world.telegram.react(reply, "😭", user=9)
        await world.expect_votes((9, 1))
    async with world.bot("telegram", reactions={"up": ["❤️"], "down": ["😭"]}):
        await world.expect_votes((8, 1), (9, -1))


async def test_a_word_blocked_later_leaves_the_best_list_and_a_list_of_words_is_refused(world):
    async with assemble(world.settings()) as parts:
        crowd = Crowd(parts.service, TERMINAL)
        await crowd.vote(await crowd.ask(JokeOrder(topic="coffee")), 2, True)
        assert (await crowd.do(Command("admin block-word", "coffee, tea"))).reason == "usage"
        assert "coffee" in crowd.text(await crowd.do(Command("best")))
        await crowd.do(Command("admin block-word", "coffee"))
        assert "coffee" not in crowd.text(await crowd.do(Command("best")))
