"""The real python-telegram-bot, against a stand-in on loopback."""

import time

import pytest

from adapters.telegram.render import WORD_JOINER
from tests.doubles.loopback import until
from tests.doubles.telegram import ADMIN, BOT, GROUP, buttons, person, room
from tests.doubles.world import World

HEADLINE = "Mayor opens new library"


def membership(old: str, new: str) -> dict:
    members = {
        f"{age}_chat_member": {"user": BOT, "status": s} for age, s in (("old", old), ("new", new))
    }
    return {"chat": room(GROUP), "from": person(ADMIN), "date": 1, **members}


async def test_it_registers_its_menu_and_greets_a_group(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        telegram.push(my_chat_member=membership("left", "member"))
        (greeting,) = await until(lambda: list(telegram.sent.values()))
        assert "/joke@witty_bot" in (await telegram.ask("/help"))["text"]
    assert "only where I am an admin" in greeting["text"]
    assert "satirize" in [c["command"] for c in telegram.called("setMyCommands")[0]["commands"]]
    assert all(
        "message_reaction" in poll["allowed_updates"] for poll in telegram.called("getUpdates")
    )


async def test_a_headline_can_be_typed_replied_to_captioned_or_just_sent(world: World) -> None:
    telegram = world.telegram
    post = telegram.message(None, 9, caption=f"{HEADLINE}\nAnd the rest of a long post")
    forwarded = {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}
    async with world.bot("telegram"):
        replies = [
            await telegram.ask(f"/satirize@witty_bot —method galmet {HEADLINE}"),
            await telegram.ask("/satirize", reply_to_message=post),
            await telegram.ask(HEADLINE, chat=7),
            await telegram.ask(HEADLINE, chat=7, forward_origin=forwarded),
        ]
        again = await telegram.ask("/satirize", 8, reply_to_message=replies[1])
    for reply in replies:
        assert reply["text"].startswith("🎭 Satire, not news: Mayor opens new ")
        assert f"Original: {HEADLINE}\n" in reply["text"]
    assert again["text"].count("Satire, not news") == 1
    assert world.rows("SELECT method, source, author FROM replies") == [
        ("galmet", "typed", None),
        ("evolve", "quoted", "telegram:9"),
        ("evolve", "typed", None),
        ("evolve", "quoted", "telegram:0"),
        ("evolve", "quoted", "telegram:9"),
    ]
    assert b"long post" not in world.database.read_bytes()


async def test_it_ignores_what_is_not_a_fresh_command_for_it(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        telegram.push(edited_message=telegram.message("/joke", edit_date=1))
        for text in ("/joke@other_bot", "/weather", "just chatting"):
            telegram.say(text)
        telegram.say("/joke", date=int(time.time()) - 3600)
        await telegram.ask("/joke")
    assert len(telegram.sent) == 1


async def test_a_topic_and_a_deleted_command_are_still_answered(world: World) -> None:
    telegram = world.telegram
    opening = telegram.message(None, forum_topic_created={"name": "News", "icon_color": 1})
    topic = {"message_thread_id": 55, "is_topic_message": True, "reply_to_message": opening}
    async with world.bot("telegram"):
        assert "Give me a headline" in (await telegram.ask("/satirize", **topic))["text"]
        world.models.free.clear()
        asked = telegram.say("/joke cats --spoiler", **topic)
        await until(lambda: telegram.called("sendChatAction"))
        telegram.deleted.add(asked)
        world.models.free.set()
        reply = await telegram.answer_to(asked)
    assert reply["message_thread_id"] == 55
    (spoiler,) = reply["entities"]
    assert (spoiler["type"], spoiler["offset"]) == ("spoiler", len("What do you call cats?\n"))


async def test_while_the_model_is_blocked_everyone_is_acknowledged_and_votes_work(
    world: World,
) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        earlier = await telegram.ask("/joke")
        world.models.free.clear()
        asked = {chat: telegram.say(f"Story {chat} ends", chat, chat) for chat in (11, 12, 13)}
        await until(lambda: {c["chat_id"] for c in telegram.called("sendChatAction")} >= set(asked))
        assert await telegram.press(earlier, "👍") == "Voted up."
        assert "/joke" in (await telegram.ask("/help"))["text"]
        world.models.free.set()
        for chat, message in asked.items():
            assert f"Story {chat} ends" in (await telegram.answer_to(message))["text"]


async def test_mentions_commands_and_links_arrive_as_plain_characters(world: World) -> None:
    text = "@name /start [a](https://x.test) <b>AT&T says 3 < 5, a_b *c [ end"
    async with world.bot("telegram"):
        reply = await world.telegram.ask(f"/satirize {text}")
    assert f"Original: {text}\n" in reply["text"].replace(WORD_JOINER, "")
    assert not any(live in reply["text"] for live in ("@name", "/start", "://", "x.test"))
    assert "parse_mode" not in reply
    assert reply["link_preview_options"] == {"is_disabled": True}


async def test_a_reaction_is_replaced_and_withdrawn_and_buttons_need_no_admin(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        reply = await telegram.ask("/joke")
    async with world.bot("telegram"):
        for emoji, votes in ((["🤣"], [(8, 1)]), (["👎"], [(8, -1)]), ([], [])):
            telegram.react(reply, *emoji)
            await world.expect_votes(*votes)
        telegram.react({**reply, "chat": room(GROUP - 1)}, "👎")  # the same number, another chat
        telegram.react(reply, "🔥", "😁")
        for _ in range(2):
            await telegram.press(reply, "👍")
        await until(lambda: "👍 1" in buttons(reply))
        await world.expect_votes((8, 1))
    assert world.rows("SELECT emoji FROM reactions ORDER BY id") == [("🔥",), ("😁",), ("button",)]
    assert len(telegram.sent) == 1  # the restart repeated no command


async def test_forged_button_data_reaches_no_other_chat_s_reply(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        await telegram.ask("/joke secrets")
        own = await telegram.ask("/joke", 8, 8)
        for data in ("w:how:1", "w:up:1", "w:remove:1", "w:up:999"):
            assert "expired" in await telegram.press(own, "", data=data)
        assert "no longer works" in await telegram.press(own, "", data="w:up:" + "9" * 40)
    assert world.rows("SELECT up FROM replies") == [(0,), (0,)]


async def test_forget_deletes_requests_votes_and_quotes(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        await telegram.ask("/satirize Aardvark wins prize", 9)
        quote = await telegram.ask(
            "/satirize", reply_to_message=telegram.message("Zebra quits job", 9)
        )
        kept = await telegram.ask("/joke")
        for user in (8, 9):
            await telegram.press(kept, "👍", user)
        await telegram.ask("/optin", 9)
        assert "Replies: 2, votes: 1" in (await telegram.ask("/forget", 9, 9))["text"]
        await until(lambda: quote["message_id"] in telegram.deleted)
    assert world.rows("SELECT id, up FROM replies") == [(3, 1)]
    stored = b"".join(path.read_bytes() for path in world.folder.glob("bot.db*"))
    assert not any(trace in stored for trace in (b"Aardvark", b"Zebra", b"telegram:9"))


async def test_opting_in_takes_one_tap_and_can_be_withdrawn(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        assert "opted in" in await telegram.press(await telegram.ask("/joke"), "Learn from")
        assert world.rows("SELECT * FROM consents") == [(f"telegram:{GROUP}", "telegram:8")]
        assert "opted out" in await telegram.press(await telegram.ask("/privacy", 8), "Stop")
        anonymous = await telegram.ask("/optin", sender_chat=room(GROUP))
    assert "Only a person" in anonymous["text"]
    assert world.rows("SELECT * FROM consents") == []


async def test_admins_are_checked_and_hear_of_reports(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        quote = await telegram.ask("/satirize", reply_to_message=telegram.message(HEADLINE, 9))
        await telegram.press(quote, "Report")
        await until(lambda: [m for m in telegram.sent.values() if m["chat_id"] == ADMIN])
        await until(lambda: "🚩 Reported (1)" in buttons(quote))
        assert await telegram.press(quote, "Remove", 9) == "Removed."
        assert "Only an admin" in (await telegram.ask("/admin off"))["text"]
        await telegram.ask("/admin block-user", ADMIN, reply_to_message=telegram.message("hi", 9))
        assert "blocked you" in (await telegram.ask("/joke", 9))["text"]
        await telegram.ask("/admin off", sender_chat=room(GROUP))  # an anonymous admin
        assert "turned off" in (await telegram.ask("/best"))["text"]
    assert quote["message_id"] in telegram.deleted


async def test_a_group_that_becomes_a_supergroup_keeps_its_rules_and_votes(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        await telegram.press(await telegram.ask("/joke cats", chat=-5), "👍")
        await telegram.ask("/admin block-word dogs", ADMIN, -5)
        telegram.fail(
            "sendMessage", 400, description="Bad Request", parameters={"migrate_to_chat_id": GROUP}
        )
        telegram.say("/joke", chat=-5)
        assert (await telegram.answer_to(0))["chat_id"] == GROUP
        telegram.say(None, migrate_from_chat_id=-5)
        assert "cats" in (await telegram.ask("/best"))["text"]
        assert "no laughing" in (await telegram.ask("/joke dogs"))["text"]


async def test_a_429_is_waited_out(world: World) -> None:
    async with world.bot("telegram"):
        world.telegram.fail(
            "sendMessage", 429, description="Too Many", parameters={"retry_after": 1}
        )
        assert "What do you call" in (await world.telegram.ask("/joke"))["text"]
    assert len(world.telegram.called("sendMessage")) == 2


@pytest.mark.parametrize("command", ["/joke", "/optin"])
async def test_one_person_cannot_flood_a_group_and_can_still_opt_out(
    world: World, command: str
) -> None:
    telegram = world.telegram
    async with world.bot("telegram", limits={"user_per_minute": 1}):
        await telegram.ask("/optin")
        for text in [command] * 30 + ["/optout"] * 30:
            telegram.say(text)
        assert "What do you call" in (await telegram.ask("/joke", 8))["text"]
    assert len(telegram.sent) == 7
    assert sum("too many commands" in sent["text"] for sent in telegram.sent.values()) == 1
    assert world.rows("SELECT * FROM consents") == []


async def test_a_chat_s_tallies_are_redrawn_one_at_a_time(world: World, monkeypatch) -> None:
    telegram = world.telegram
    monkeypatch.setattr("core.chat.outlets.REDRAW_SECONDS", 0.2)
    async with world.bot("telegram"):
        replies = [await telegram.ask("/joke") for _ in range(2)]
        await world.expect("SELECT count(message) FROM replies", (2,))
        for reply in replies:
            telegram.tap(reply, "👍")
        await until(lambda: all("👍 1" in buttons(reply) for reply in replies))
    first, second = (call.at for call in telegram.calls if call.name == "editMessageReplyMarkup")
    assert second - first > 0.5


async def test_an_unreadable_update_is_skipped(world: World) -> None:
    async with world.bot("telegram"):
        world.telegram.push(callback_query={"id": "lacks its other fields"})
        assert "/joke" in (await world.telegram.ask("/help"))["text"]


async def test_a_request_that_outlasts_a_change_of_id_leaves_the_rules(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        await telegram.ask("/admin block-word dogs", ADMIN, -5)
        world.models.free.clear()
        telegram.say("/joke", chat=-5)
        await until(lambda: world.models.requests)
        telegram.say(None, chat=-5, migrate_to_chat_id=GROUP)
        await world.expect("SELECT id FROM communities", (f"telegram:{GROUP}",))
        telegram.fail(
            "sendMessage", 400, description="Bad Request", parameters={"migrate_to_chat_id": GROUP}
        )
        world.models.free.set()
        assert "Voted" in await telegram.press(await telegram.answer_to(0), "👍")
        assert "no laughing" in (await telegram.ask("/joke dogs"))["text"]


@pytest.mark.parametrize("user", [7, 9])
async def test_forget_takes_down_every_quote_and_drops_open_requests(
    world: World, user: int
) -> None:
    telegram = world.telegram
    post = telegram.message(HEADLINE, 9)
    async with world.bot("telegram"):
        asked = [telegram.say("/satirize", reply_to_message=post) for _ in range(52)]
        quotes = {(await telegram.answer_to(each))["message_id"] for each in asked}
        world.models.free.clear()
        pending = telegram.say("/satirize", reply_to_message=post)
        await telegram.ask("/forget", user)
        world.models.free.set()
        assert "dropped" in (await telegram.answer_to(pending))["text"]
        await until(lambda: quotes <= telegram.deleted)
    assert world.rows("SELECT * FROM replies") == []


async def test_votes_and_forget_take_effect_in_the_order_sent(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        reply = await telegram.ask("/joke")
        await world.expect("SELECT count(message) FROM replies", (1,))
        telegram.tap(reply, "👍", 8)
        telegram.react(reply, "👎", user=8)
        for label in ("👍", "Report"):
            telegram.tap(reply, label, 9)
        await telegram.ask("/forget", 9)
    assert world.rows("SELECT user, value FROM votes") == [("telegram:8", -1)]
    assert world.rows("SELECT * FROM flags") == []


async def test_a_reported_text_is_repeated_only_in_private(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        reply = await telegram.ask("/joke cats")
        telegram.fail("sendMessage", 403, description="Forbidden: bot can't initiate conversation")
        await telegram.press(reply, "Report")
        public = [await telegram.answer_to(0), await telegram.ask("/admin reports", ADMIN)]
    assert "cats" in telegram.called("sendMessage")[1]["text"]  # tried on the admin
    for message in public:
        assert f"https://t.me/c/1/{reply['message_id']}" in message["text"]
        assert "cats" not in message["text"]


async def test_blocking_by_a_reply_to_a_forward_blocks_whoever_forwarded_it(world: World) -> None:
    origin = {"type": "user", "date": 1, "sender_user": person(5)}
    spam = world.telegram.message("hi", 9, forward_origin=origin)
    async with world.bot("telegram"):
        answer = await world.telegram.ask("/admin block-user", ADMIN, reply_to_message=spam)
    assert "User 9 is now blocked" in answer["text"]


async def test_someone_the_operator_blocks_can_take_a_reaction_back(world: World) -> None:
    async with world.bot("telegram"):
        reply = await world.telegram.ask("/joke")
        world.telegram.react(reply, "👎")
        await world.expect_votes((8, -1))
    async with world.bot("telegram", telegram={"blocked_users": [8]}):
        world.telegram.react(reply)
        await world.expect_votes()


async def test_satirizing_our_own_joke_keeps_its_source_and_its_spoiler(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        for command, answer in (("/joke", "Satire"), ("/joke --spoiler", "hidden punchline")):
            joke = await telegram.ask(command)
            await world.expect("SELECT count(*) FROM replies WHERE message IS NULL", (0,))
            assert answer in (await telegram.ask("/satirize", reply_to_message=joke))["text"]
    assert world.rows("SELECT source FROM replies WHERE kind = 'satire'") == [("ours",)]


async def test_a_chat_that_the_bot_left_is_deleted_in_time(world: World) -> None:
    async with world.bot("telegram"):
        await world.telegram.press(await world.telegram.ask("/joke"), "👍")
        world.telegram.push(my_chat_member=membership("member", "left"))
        await world.expect("SELECT count(left_at) FROM communities", (1,))
    async with world.bot("telegram", storage={"keep_unvoted_days": 1e-9}):
        await world.expect("SELECT count(*) FROM communities", (0,))
    assert world.rows("SELECT * FROM votes") == world.rows("SELECT * FROM seen") == []
