"""The real discord.py, against a stand-in on loopback."""

import asyncio
import logging
import re
import sqlite3
from contextlib import closing

import pytest
from discord import PartialMessage

from tests.doubles.discord import ADMIN, APPLICATION, CHANNEL, EPHEMERAL, GUILD, buttons
from tests.doubles.loopback import until
from tests.doubles.world import World

HEADLINE = "Mayor opens new library"


def private(message: dict) -> str:
    assert message["flags"] & EPHEMERAL
    return message["content"]


async def test_it_registers_its_commands_and_logs_an_invite(world: World, caplog) -> None:
    caplog.set_level(logging.INFO)
    async with world.bot("discord"):
        (commands,) = world.discord.called("PUT /applications")
    names = {"satirize", "joke", "best", "help", "privacy", "forget", "admin", "Satirize"}
    assert {command["name"] for command in commands} == names
    assert f"https://discord.com/oauth2/authorize?client_id={APPLICATION}" in caplog.text
    assert world.discord.identified[0]["intents"] == 13825  # none is privileged


async def test_a_reply_is_marked_as_satire_and_keeps_what_tuning_needs(world: World) -> None:
    async with world.bot("discord"):
        reply = await world.discord.ask("satirize", headline=HEADLINE, method="mlm")
        how = await world.discord.press(reply, "How")
    ((word, *kept),) = world.rows(
        "SELECT own_words, input, method, model_version, platform, source,"
        " json_array_length(result, '$.rivals') FROM replies JOIN details ON reply = id"
    )
    assert kept == [HEADLINE, "mlm", "v1", "discord", "typed", 2]
    assert not reply["flags"]
    assert reply["content"].splitlines() == [
        f"🎭 Satire, not news: **Mayor opens new {word}**",
        f"Original: {HEADLINE}",
        f"Changed: ~~library~~ → **{word}**",
    ]
    assert "Pareto front" in private(how)
    assert word in private(how)
    assert b"name7" not in world.database.read_bytes()


async def test_a_joke_takes_a_template_and_a_spoiler(world: World) -> None:
    async with world.bot("discord"):
        reply = await world.discord.ask("joke", topic="cats", like="Why? Because.", spoiler=True)
    assert re.fullmatch(r"What do you call cats\?\n\|\|A \w+!\|\|", reply["content"])
    (request,) = world.models.requests
    assert (request.method, request.like) == ("infill", "Why? Because.")


async def test_the_context_menu_takes_the_title_of_a_link(world: World) -> None:
    link = world.discord.message("wow https://news.test/a", 9, embeds=[{"title": HEADLINE}])
    async with world.bot("discord"):
        reply = await world.discord.menu(link)
        empty = await world.discord.menu(world.discord.message("", 9))
    assert f"Original: {HEADLINE}" in reply["content"]
    assert "no text" in private(empty)
    assert world.rows("SELECT source, author FROM replies") == [("quoted", "discord:9")]


async def test_declines_help_and_failures_are_seen_only_by_the_asker(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        assert "no laughing" in private(await discord.ask("satirize", headline="Man dies"))
        assert "went wrong" in private(await discord.ask("satirize", headline="Stocks crash"))
        assert "Give me a headline" in private(await discord.ask("satirize"))
        assert "/forget" in private(await discord.ask("help"))
        assert "never train on your text" in private(await discord.ask("privacy"))
        await until(lambda: all(message["flags"] for message in discord.messages.values()))


async def test_while_the_model_is_blocked_everyone_is_acknowledged_and_votes_work(
    world: World,
) -> None:
    discord = world.discord
    async with world.bot("discord"):
        earlier = await discord.ask("joke")
        world.models.free.clear()
        asked = [await discord.start("satirize", n, headline=f"Story {n} ends") for n in range(3)]
        await until(lambda: all(exchange.acknowledged_at for exchange in asked))
        assert "👍 1" in buttons(await discord.press(earlier, "👍"))
        assert "/joke" in private(await discord.ask("help"))
        assert not any(exchange.shown for exchange in asked)
        world.models.free.set()
        for number, exchange in enumerate(asked):
            assert f"Original: Story {number} ends" in (await discord.result(exchange))["content"]


async def test_an_overrun_and_a_failed_edit_are_answered_and_not_recorded(world: World) -> None:
    discord = world.discord
    world.models.words = ("only",)
    async with world.bot("discord", limits={"deadline_seconds": 0.2}):
        world.models.free.clear()
        assert "too long" in private(await discord.ask("joke"))
    async with world.bot("discord"):
        discord.fail("PATCH /webhooks", 400, code=200000, message="Blocked by AutoMod")
        assert "could not post" in private(await discord.ask("joke"))
        assert world.rows("SELECT * FROM replies") == []
        assert "A only!" in (await discord.ask("joke"))["content"]


async def test_markup_and_mentions_arrive_as_plain_characters(world: World) -> None:
    text = "@everyone <@&1> [a](https://x.test) [b](https://y.test) AT&T says 3 < 5, a_b *c [ end"
    async with world.bot("discord"):
        reply = await world.discord.ask("satirize", headline=text)
    original = reply["content"].splitlines()[1].removeprefix("Original: ")
    assert re.sub(r"\\(.)", r"\1", original) == text
    assert not re.search(r"(?<!\\)[@<\[*_]|(?<!\\)://", original)
    assert world.discord.called("PATCH /webhooks")[0]["allowed_mentions"] == {"parse": []}


async def test_a_person_has_one_vote_however_they_react(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        reply = await discord.ask("joke")
        for event in ["REMOVE", "ADD"] * 5 + ["ADD"]:
            await discord.react(reply, "👍", 8, event)
        for emoji in ("👍🏿", "👍"):
            await discord.react(reply, emoji, 9)
        await discord.react(reply, "👍", APPLICATION)
        await discord.react(reply, "👍", 50, bot=True)
        await discord.react(reply, "👍", 10, emoji_id="55")  # a custom emoji, named to deceive
        await discord.react(reply, "👎", 11, burst=True, type=1)
        await world.expect_votes((8, 1), (9, 1), (11, -1))
        await discord.press(reply, "👍", 8)
        await discord.react(reply, "👍", 9, "REMOVE")
        await world.expect("SELECT emoji FROM reactions WHERE user LIKE '%:9'", ("👍🏿",))
        await until(lambda: {"👍 2", "👎 1"} <= buttons(reply).keys())
        assert world.rows("SELECT emoji, value FROM reactions WHERE user LIKE '%:10'") == [
            ("custom:55", 0)
        ]
        await discord.react(reply, "👎", event="REMOVE_EMOJI")
        await world.expect_votes((8, 1), (9, 1))
        await discord.react(reply, "", event="REMOVE_ALL")
        await world.expect_votes((8, 1))  # by the button


async def test_a_reaction_to_the_placeholder_counts_for_the_reply(world: World) -> None:
    async with world.bot("discord"):
        world.models.free.clear()
        exchange = await world.discord.start("joke")
        await world.discord.react(await until(lambda: exchange.original), "😂")
        await world.discord.ask("help")
        world.models.free.set()
        await world.expect_votes((8, 1))


async def test_votes_work_after_a_restart_and_missed_ones_are_fetched(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        first, second, deleted = [await discord.ask("joke") for _ in range(3)]
        await discord.react(first, "👎", 5)
        await world.expect_votes((5, -1))
    discord.reactors = {(int(first["id"]), "🤣"): [6]}  # and 5 took theirs back
    del discord.messages[int(deleted["id"])]
    async with world.bot("discord"):
        await world.expect_votes((6, 1))
        await discord.press(second, "👎")
        await discord.react(second, "💀", 9)
        await world.expect("SELECT id, up, down FROM replies", (1, 1, 0), (2, 1, 1))


async def test_reactions_and_a_press_wait_for_another_process_to_unlock(world: World) -> None:
    async with world.bot("discord"):
        reply = await world.discord.ask("joke")
        await world.expect("SELECT count(message) FROM replies", (1,))
        with closing(sqlite3.connect(world.database)) as other:
            other.execute("BEGIN IMMEDIATE")
            for user in range(100, 300):
                await world.discord.react(reply, "😂", user)
            press = await world.discord.tap(reply, "👎")
            await until(lambda: press.acknowledged_at)
            assert "/joke" in private(await world.discord.ask("help"))
            assert not press.shown  # it is confirmed only once it is stored
        await world.discord.result(press)
        assert world.rows("SELECT up, down FROM replies") == [(200, 1)]


async def test_best_keeps_to_its_channel_and_loses_what_is_removed(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        here = await discord.ask("joke", topic="here")
        there = await discord.ask("joke", topic="there", channel_id=CHANNEL + 1)
        for reply in (here, there):
            await discord.press(reply, "👍")
        best = await discord.ask("best")
        assert "call here" in best["content"]
        assert "call there" not in best["content"]
        assert "Only whoever" in private(await discord.press(here, "Remove", 8))
        assert private(await discord.press(here, "Remove", 7)) == "Removed."
        assert int(here["id"]) not in discord.messages
        assert "Nothing here" in (await discord.ask("best"))["content"]
        await discord.emit("MESSAGE_DELETE", {key: there[key] for key in ("id", "channel_id")})
        await world.expect("SELECT count(*) FROM votes", (0,))


async def test_a_report_reaches_the_moderators_who_can_act_on_it(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        discord.fail("POST /channels", 403, code=50013, message="Missing Permissions")
        assert "cannot write" in private(await discord.ask("admin report-channel", ADMIN))
        await discord.ask("admin report-channel", ADMIN, channel=CHANNEL + 9)
        reply = await discord.ask("joke")
        assert "flagged" in private(await discord.press(reply, "Report"))
        (alert,) = await until(lambda: discord.called(f"POST /channels/{CHANNEL + 9}/")[1:])
        assert f"/channels/{GUILD}/{CHANNEL}/{reply['id']}" in alert["content"]
        assert "Reply 1" in private(await discord.ask("admin reports", ADMIN))
        await discord.ask("admin dismiss", ADMIN, reply=1)
        assert "No reply" in private(await discord.ask("admin reports", ADMIN))
        assert private(await discord.ask("admin remove", ADMIN, reply=1)) == "Removed."


async def test_a_report_falls_back_to_the_system_channel_without_its_text(world: World) -> None:
    discord = world.discord
    channel = {"id": "77", "type": 0, "name": "welcome", "position": 0}
    async with world.bot("discord"):
        guild = {"id": str(GUILD), "name": "Test", "unavailable": False, "member_count": 1}
        await discord.emit(
            "GUILD_CREATE", {**guild, "system_channel_id": "77", "channels": [channel]}
        )
        await discord.press(await discord.ask("joke", topic="cats"), "Report")
        (alert,) = await until(lambda: discord.called("POST /channels/77/"))
    assert "Reply 1" in alert["content"]
    assert "cats" not in alert["content"]


async def test_a_server_that_removes_the_bot_while_it_is_away_counts_as_left(world: World) -> None:
    discord, other = world.discord, GUILD + 1
    async with world.bot("discord"):
        await discord.emit("GUILD_CREATE", {"id": str(other), "name": "Other", "member_count": 1})
        for guild in (GUILD, other, None):
            await discord.ask("joke", guild=guild)
        await world.expect("SELECT count(*) FROM meta WHERE key LIKE 'member%'", (2,))
    async with world.bot("discord"):
        await world.expect(
            "SELECT id FROM communities WHERE left_at NOT NULL", (f"discord:{other}",)
        )


async def test_missed_reactions_are_fetched_again_if_one_comes_meanwhile(
    world: World, monkeypatch
) -> None:
    discord, fetching, reacted = world.discord, asyncio.Event(), asyncio.Event()
    async with world.bot("discord"):
        reply = await discord.ask("joke")
    discord.reactors = {(int(reply["id"]), "🤣"): [6]}
    fetch = PartialMessage.fetch

    async def slow_fetch(message: PartialMessage) -> object:
        fetching.set()
        await reacted.wait()
        return await fetch(message)

    monkeypatch.setattr(PartialMessage, "fetch", slow_fetch)
    async with world.bot("discord"):
        await until(fetching.is_set)
        await discord.react(reply, "😂", 8)
        await world.expect_votes((8, 1))
        reacted.set()
        await world.expect_votes((6, 1), (8, 1))


async def test_admins_and_nobody_else_set_the_rules(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        reply = await discord.ask("joke")
        assert "Only an admin" in private(await discord.ask("admin off"))
        await discord.ask("admin off", ADMIN)
        assert "turned off" in private(await discord.ask("joke"))
        assert not (await discord.ask("joke", guild=GUILD + 1))["flags"]
        await discord.ask("admin on", ADMIN)
        await discord.ask("admin add-channel", ADMIN)
        assert f"<#{CHANNEL}>" in private(await discord.ask("joke", channel_id=CHANNEL + 1))
        await discord.ask("admin block-word", ADMIN, word="Taxes")
        assert "no laughing" in private(await discord.ask("joke", topic="taxes"))
        await discord.ask("admin spoilers", ADMIN, choice="on")
        assert "||" in (await discord.ask("joke"))["content"]
        await discord.ask("admin block-user", ADMIN, user=8)
        assert "blocked you" in private(await discord.ask("joke", 8))
        assert "blocked you" in private(await discord.press(reply, "👍", 8))
        for user in (8, 9):
            await discord.react(reply, "👍", user)
        await world.expect_votes((9, 1))
        assert "Blocked users: 8" in private(await discord.ask("admin status", ADMIN))
        assert "not learned" in private(await discord.ask("admin taste", ADMIN))
        assert "forgotten" in private(await discord.ask("forget", 8))


@pytest.mark.parametrize(
    "lists",
    [
        {"blocked_users": [7]},
        {"allowed_users": [8]},
        {"blocked_chats": [GUILD]},
        {"allowed_chats": [5]},
    ],
)
async def test_the_operator_s_lists_are_obeyed(world: World, lists: dict) -> None:
    async with world.bot("discord", discord=lists):
        assert "not made me available" in private(await world.discord.ask("joke"))
        assert not (await world.discord.ask("joke", 8, channel_id=5, guild=None))["flags"]


async def test_another_is_rate_limited_and_never_repeats(world: World) -> None:
    world.models.words = ("one", "two")
    async with world.bot("discord", limits={"user_per_minute": 2}):
        first = await world.discord.ask("satirize", headline=HEADLINE)
        second = await world.discord.press(first, "Another")
        assert "run out" in private(await world.discord.press(first, "Another"))
        assert "faster than" in private(await world.discord.press(first, "Another"))
    assert first["content"] != second["content"]
    assert world.rows("SELECT reply, kind FROM flags") == [(1, "another")]
    # The second reply holds the first requester's words, so their /forget must find it.
    assert world.rows("SELECT author FROM replies") == [(None,), ("discord:7",)]


async def test_a_dropped_gateway_connection_is_resumed_with_nothing_lost(world: World) -> None:
    async with world.bot("discord"):
        reply = await world.discord.ask("joke")
        await world.discord.drop_connection()
        await world.discord.react(reply, "😂")
        await world.expect_votes((8, 1))
        assert "What do you call" in (await world.discord.ask("joke"))["content"]
    assert world.discord.resumes == 1


async def test_it_opens_as_many_shards_as_discord_asks_for(world: World, monkeypatch) -> None:
    async def at_once(*_, **__) -> None:
        """In place of the five seconds between two shards."""

    monkeypatch.setattr("discord.Client.before_identify_hook", at_once)
    world.discord.shards = 2
    async with world.bot("discord"):
        await until(lambda: len(world.discord.identified) == 2)
    assert [hello["shard"] for hello in world.discord.identified] == [[0, 2], [1, 2]]
