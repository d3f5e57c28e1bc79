"""What the database keeps, and what it lets go."""

from core.store.file import snapshot
from tests.doubles.loopback import until
from tests.doubles.telegram import ADMIN
from tests.doubles.world import World


async def test_a_reconnect_does_not_bring_back_a_forgotten_person_s_reaction(world: World) -> None:
    discord = world.discord
    async with world.bot("discord"):
        older, newer = [await discord.ask("joke") for _ in range(2)]
        await discord.react(older, "👎", 4)
        await discord.react(older, "👎", 4, "REMOVE")
        for user in (16, 6, 9):
            await discord.react(newer, "😂", user)
        await world.expect_votes((6, 1), (9, 1), (16, 1))
        await discord.ask("forget", 16)
        await world.expect_votes((6, 1), (9, 1))
    discord.reactors = {(int(newer["id"]), "😂"): [16, 6], (int(older["id"]), "👎"): [4]}
    async with world.bot("discord"):
        await world.expect_votes((4, -1), (6, 1))


async def test_a_blocked_person_can_take_a_reaction_back_but_add_none(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        reply = await telegram.ask("/joke")
        telegram.react(reply, "👎", user=8)
        await world.expect_votes((8, -1))
        await telegram.ask("/admin block-user 8", ADMIN)
        telegram.react(reply, "👍", user=8)
        await world.expect_votes()


async def test_someone_the_operator_blocked_loses_the_vote_they_swap(world: World) -> None:
    telegram = world.telegram
    async with world.bot("telegram"):
        reply = await telegram.ask("/joke")
        telegram.react(reply, "👎", user=8)
        await world.expect_votes((8, -1))
    async with world.bot("telegram", telegram={"blocked_users": [8]}):
        telegram.react(reply, "👍", user=8)
        await world.expect_votes()


async def test_forgotten_text_leaves_the_disk_even_if_someone_was_reading(
    world: World, monkeypatch
) -> None:
    def on_disk() -> bool:
        return b"zebras" in world.database.with_name("bot.db-wal").read_bytes()

    monkeypatch.setattr("bot.serve.EXPIRY_SECONDS", 0.5)
    async with world.bot("telegram"):
        with snapshot(world.database) as db:
            db.execute("SELECT * FROM replies").fetchall()
            await world.telegram.ask("/joke zebras")
            await world.telegram.ask("/forget")
            assert on_disk()
        await until(lambda: not on_disk())
