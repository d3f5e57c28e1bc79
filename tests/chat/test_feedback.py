"""From votes to exports and tastes."""

import asyncio
import json
import random
from collections.abc import AsyncIterator

import pytest

from bot.assemble import Parts, assemble, terminal_taste
from core.chat.values import TERMINAL, Action, Command, JokeOrder, Place, Press, SatireOrder
from core.errors import BusyError
from core.feedback.export import export_rows
from core.feedback.stats import count
from core.requests import Declined, Reason
from core.store.file import snapshot
from tests.doubles.crowd import Crowd, noisy
from tests.doubles.loopback import until
from tests.doubles.telegram import ADMIN, GROUP
from tests.doubles.world import World

DISCORD, TELEGRAM = Place("discord", 20, 30), Place("telegram", GROUP)
LIMITS = {"user_per_minute": 10**6, "chat_per_minute": 10**6}
HEADLINES = [f"Story number {number} ends" for number in range(1000)]


@pytest.fixture
async def parts(world: World, monkeypatch) -> AsyncIterator[Parts]:
    monkeypatch.setattr("core.chat.maker.Random", lambda: random.Random(0))
    async with assemble(world.settings(limits=LIMITS)) as parts:
        async with parts.store.database.turn():
            # These tests make thousands of commits, and none of them is about a power cut.
            await parts.store.database._writer.execute("PRAGMA synchronous = OFF")
        yield parts


def likes(family: str):
    return lambda reply: reply.result.own_words.startswith(family)


def exported(parts: Parts, permitted: bool = False) -> list[dict]:
    with snapshot(parts.store.database.path) as db:
        return list(export_rows(db, permitted))


def left_out(parts: Parts) -> dict[str, int]:
    with snapshot(parts.store.database.path) as db:
        return {reason: votes for reason, votes in count(db, False).left_out.items() if votes}


async def share(crowd: Crowd, family: str) -> float:
    replies = [await crowd.ask(SatireOrder(headline=headline)) for headline in HEADLINES[-80:]]
    return sum(map(likes(family), replies)) / len(replies)


async def test_export_pairs_replies_to_one_headline_and_counts_another_weakly(parts: Parts) -> None:
    crowd = Crowd(parts.service, Place("terminal", 987654))
    first = await crowd.ask(SatireOrder(headline="Dog bites man"), 123456)
    second = (await crowd.do(Press(Action.ANOTHER, first.id), 123456)).reply
    await crowd.vote(second, 123456, True)
    for topic, liked in (("cats", True), ("dogs", False)):
        await crowd.vote(await crowd.ask(JokeOrder(topic=topic)), 123456, liked)
    await crowd.ask(JokeOrder(topic="unvoted"))
    *totals, satire, joke = rows = exported(parts)
    assert [(row["up"], row["down"], row["another"], row["weight"]) for row in totals] == [
        (0, 0, 1, 0.25),
        (1, 0, 0, 1),
        (1, 0, 0, 1),
        (0, 1, 0, 1),
    ]
    assert (satire["prompt"], satire["chosen"], satire["rejected"]) == (
        "Dog bites man",
        second.result.text,
        first.result.text,
    )
    assert (joke["prompt"], joke["chosen_input"], joke["same_input"]) == (
        "Tell a joke.",
        "cats",
        False,
    )
    assert not any(number in json.dumps(rows) for number in ("123456", "987654"))


async def test_discord_gives_only_the_bot_s_own_words_unless_permitted(
    parts: Parts, world: World
) -> None:
    crowd = Crowd(parts.service, DISCORD)
    await crowd.teach([f"Secret {number} ends" for number in range(60)], likes("pie"))
    ours = await crowd.ask(JokeOrder())
    await crowd.vote(ours, 1, True)
    await parts.tuner.run()
    assert "Secret" not in json.dumps(exported(parts)) + " ".join(world.models.embedded)
    assert [row["text"] for row in exported(parts) if row.get("text")] == [ours.result.text]
    assert "Secret" in json.dumps(exported(parts, permitted=True))


async def test_telegram_gives_only_what_everyone_involved_agreed_to_in_that_chat(
    parts: Parts,
) -> None:
    crowd, elsewhere = Crowd(parts.service, TELEGRAM), Crowd(parts.service, Place("telegram", -2))
    voter, requester, author = 1, 2, 3
    await crowd.vote(
        await crowd.ask(SatireOrder(headline="A b", author=author), requester), voter, True
    )
    for user, role in ((voter, "voter"), (requester, "requester"), (author, "author")):
        await elsewhere.do(Press(Action.OPTIN), user)
        assert (exported(parts), left_out(parts)) == ([], {f"{role}_not_opted_in": 1})
        await crowd.do(Press(Action.OPTIN), user)
    assert [(row["up"], row["scope"]) for row in exported(parts)] == [(1, "this_community")]
    await crowd.do(Press(Action.OPTOUT), author)
    assert exported(parts) == []


@pytest.mark.parametrize("place", [TERMINAL, DISCORD, TELEGRAM], ids=lambda place: place.platform)
async def test_a_planted_taste_is_learned_there_and_nowhere_else(
    parts: Parts, world: World, place: Place
) -> None:
    crowd = Crowd(parts.service, place)
    await crowd.teach(HEADLINES[:250], noisy(likes("pie"), 0.2, random.Random(0)))
    (outcome,) = await parts.tuner.run()
    assert (outcome.verdict, outcome.after > outcome.before) == ("switched", True)
    assert await share(crowd, "pie") > 2 / 8  # one family in eight, untuned
    assert "Likes: pie" in crowd.text(await crowd.do(Command("admin taste")))
    await Crowd(parts.service, Place(place.platform, 99)).ask(JokeOrder())
    assert world.models.requests[-1].taste is None
    assert bool(await terminal_taste(parts.settings, "v1")) == (place == TERMINAL)


async def test_laughter_alone_teaches_a_taste(parts: Parts) -> None:
    crowd = Crowd(parts.service, DISCORD)
    for number, headline in enumerate(HEADLINES[:250]):
        reply = await crowd.ask(SatireOrder(headline=headline), number % 10)
        for user in range(3) if likes("cat")(reply) else ():
            await crowd.vote(reply, user, True)
    (outcome,) = await parts.tuner.run()
    assert outcome.layer.likes[0].startswith("cat")


async def test_random_votes_and_too_few_change_nothing(parts: Parts) -> None:
    rng = random.Random(1)
    for chat, votes in ((1, 30), (2, 200)):
        await Crowd(parts.service, Place("discord", chat)).teach(
            HEADLINES[:votes], lambda _: rng.random() < 0.5
        )
    few, chance = await parts.tuner.run()
    assert (few.verdict, few.needed, chance.verdict) == ("too_few", 20, "chance")
    assert await parts.store.tastes.current("discord:2") is None
    assert await parts.tuner.run(changed_only=True) == []


async def test_one_account_voting_a_thousand_times_does_not_outweigh_ten(parts: Parts) -> None:
    crowd = Crowd(parts.service, DISCORD)
    await crowd.teach(HEADLINES[:300], likes("pie"))
    await crowd.teach(HEADLINES, lambda reply: not likes("pie")(reply), voters=[666])
    (outcome,) = await parts.tuner.run()
    assert outcome.votes == 300 + 90
    assert all(word.startswith("pie") for word in outcome.layer.likes)


async def test_a_guest_s_another_does_not_outweigh_the_only_voter(parts: Parts) -> None:
    crowd = Crowd(parts.service, DISCORD)
    await crowd.teach(HEADLINES[:30], likes("pie"), voters=[1])
    reply = await crowd.ask(JokeOrder(), 2)
    for _ in range(150):
        reply = (await crowd.do(Press(Action.ANOTHER, reply.id), 2)).reply
    weights = [row["weight"] for row in exported(parts) if row["row"] == "reply"]
    assert sum(weights) == pytest.approx(30 + 25 / 4, abs=0.01)


@pytest.fixture
async def taught(parts: Parts) -> Crowd:
    crowd = Crowd(parts.service, TELEGRAM)
    await crowd.teach(HEADLINES[:200], likes("pie"))
    return crowd


async def test_a_better_layer_replaces_the_old_and_rollback_undoes_it(
    parts: Parts, taught: Crowd
) -> None:
    (first,) = await parts.tuner.run()
    assert (await parts.tuner.run())[0].verdict == "nothing_new"
    await taught.teach(HEADLINES[200:600], lambda reply: not likes("pie")(reply))
    (second,) = await parts.tuner.run()
    assert second.before < 0.5 < second.after
    for expected in (first.layer, None):
        assert await parts.store.tastes.roll_back(None) == [TELEGRAM.community]
        assert await parts.store.tastes.current(TELEGRAM.community) == expected


async def test_an_interrupted_or_unreadable_run_changes_nothing(
    parts: Parts, taught: Crowd, world: World, monkeypatch
) -> None:
    asked = len(world.models.requests)
    world.models.free.clear()
    tuning = asyncio.create_task(parts.tuner.run())
    await until(lambda: len(world.models.requests) > asked)
    tuning.cancel()
    world.models.free.set()
    make = world.models.make

    async def spoiled(request):
        return (
            Declined(reason=Reason.NOTHING_GOOD, message="")
            if request.taste
            else await make(request)
        )

    monkeypatch.setattr(world.models, "make", spoiled)
    assert (await parts.tuner.run(changed_only=True))[0].verdict == "unreadable"
    assert world.rows("SELECT * FROM tastes") == []


async def test_a_layer_for_older_weights_is_refitted_and_never_applied(
    parts: Parts, taught: Crowd, world: World
) -> None:
    await parts.tuner.run()
    world.models.version = "v2"
    await taught.ask(JokeOrder())
    assert world.models.requests[-1].taste is None
    await parts.tuner.run(changed_only=True)
    await taught.ask(JokeOrder())
    assert world.models.requests[-1].taste.model_version == "v2"


async def test_the_forgotten_leave_exports_and_the_taste_at_the_next_run(
    parts: Parts, taught: Crowd
) -> None:
    await parts.tuner.run()
    for user in range(1, 11):
        await taught.do(Command("forget"), user)
    (outcome,) = await parts.tuner.run(changed_only=True)
    assert (exported(parts), outcome.dropped) == ([], True)
    assert await parts.store.tastes.roll_back(None) == []


async def test_a_withdrawn_taste_goes_even_if_tuning_is_off(
    parts: Parts, taught: Crowd, world: World
) -> None:
    assert (await parts.tuner.run())[0].layer
    await taught.do(Command("forget"), 1)
    async with world.bot("telegram", tuning={"every_hours": 1e-5, "automatic": False}):
        await world.expect("SELECT count(*) FROM tastes", (0,))


async def test_a_community_that_fails_costs_the_others_nothing_and_is_tried_again(
    parts: Parts, taught: Crowd, world: World, monkeypatch
) -> None:
    await Crowd(parts.service, DISCORD).teach(HEADLINES[:200], likes("cat"))
    embed = world.models.embed

    async def busy_once(texts):
        monkeypatch.setattr(world.models, "embed", embed)
        raise BusyError("No room.")

    monkeypatch.setattr(world.models, "embed", busy_once)
    failed, switched = await parts.tuner.run(changed_only=True)
    assert (failed.sentence, switched.verdict) == ("discord:20: Not tuned: No room.", "switched")
    (again,) = await parts.tuner.run(changed_only=True)
    assert (again.community, again.verdict) == ("discord:20", "switched")


async def test_the_running_bot_tunes_by_itself(taught: Crowd, world: World) -> None:
    async with world.bot("telegram", tuning={"every_hours": 1e-5}):
        await world.expect("SELECT count(layer) FROM tastes", (1,))
        assert "Likes: pie" in (await world.telegram.ask("/admin taste", ADMIN))["text"]
