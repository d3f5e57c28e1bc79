"""`wittiest chat`, `check`, `votes`, `backup` and `tune`, as their own processes."""

import asyncio
import csv
import json
import signal
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from bot.assemble import terminal_taste
from core.store import file
from core.store.file import StoreError, prepare
from tests.doubles.processes import ROOT, SMALL, environment
from tests.doubles.world import World

PIPE = asyncio.subprocess.PIPE


async def start(config: Path, *arguments: str | Path) -> asyncio.subprocess.Process:
    command = (*SMALL, *arguments, "--config", config)
    return await asyncio.create_subprocess_exec(
        *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=ROOT, env=environment()
    )


async def wittiest(config: Path, *arguments: str | Path, given: str = "", status: int = 0) -> str:
    """Gives standard output, with standard error if it failed."""
    child = await start(config, *arguments)
    out, err = await child.communicate(given.encode(errors="surrogateescape"))
    assert (child.returncode, b"Traceback" in err) == (status, False), err
    return (out + err if status else out).decode()


async def test_chat_answers_each_line_with_one_object_and_has_no_rate_limit(world: World) -> None:
    config = world.config(limits={"user_per_minute": 1, "chat_per_minute": 1})
    lines = [
        "😂",
        "Dog bites man",
        "👍🏽",
        "👎",
        "😂😂 😂",
        "/another",
        "/down",
        "🍕",
        "",
        "/how",
        "/best",
    ]
    lines += ["/satirize Man dies", "/jokes", "/joke \udcff\x1b[2Jcats", "/remove", "/up", "/admin"]
    lines += ["thanks!", "/admin report-channel"]
    answers = (await wittiest(config, "chat", "--json", given="\r\n".join(lines))).splitlines()
    said = dict(enumerate(map(json.loads, answers)))
    assert len(said) == len(lines)
    assert {number: answer["reason"] for number, answer in said.items() if not answer["text"]} == {
        0: "no_reply",
        7: "usage",
        8: "empty",
        11: "tragedy",
        12: "usage",
        15: "no_reply",
        17: "usage",
        18: "usage",
    }
    assert {"input", "text", "method", "seconds", "front"} <= said[1].keys()
    assert [(said[n]["up"], said[n]["down"]) for n in (2, 3, 4, 6)] == [
        (1, 0),
        (0, 1),
        (1, 0),
        (0, 1),
    ]
    assert said[1]["text"] in said[10]["text"]
    assert "Did you mean /joke?" in json.dumps(said[12])
    assert "Spoilers are off" in said[16]["text"]
    assert "\x1b" not in said[13]["message"]
    assert stat.S_IMODE(world.database.stat().st_mode) == 0o600

    assert (
        await wittiest(config, "chat", given="/unreact\n/up\n/quit\n/joke")
        == "👍 0 👎 1\n👍 1 👎 0\n"
    )
    stats = json.loads(await wittiest(config, "votes", "stats", "--json"))
    assert (stats["replies"], stats["up"], stats["down"]) == (2, 2, 0)
    assert "needs 50, so 48 more" in await wittiest(config, "tune")


async def test_chat_ends_cleanly_on_a_signal_while_it_waits_for_a_line(world: World) -> None:
    child = await start(world.config(), "chat")
    child.stdin.write(b"/joke\n")
    assert b"What do you call" in await child.stdout.readline()
    child.send_signal(signal.SIGINT)
    assert await child.wait() == 0
    child.stdin.close()
    assert await child.stderr.read() == b""


async def test_backup_and_export_work_while_the_bot_runs_and_spare_other_files(
    world: World,
) -> None:
    copy, sheet = world.folder / "copy.db", world.folder / "votes.csv"
    async with world.bot("telegram"):
        config = world.folder / "config.toml"
        await world.telegram.ask("/optin")
        reply = await world.telegram.ask('/satirize =HYPERLINK("x"), café;=1+1; says')
        await world.telegram.press(reply, "👍", 7)
        await wittiest(config, "backup", copy)
        assert "--force" in await wittiest(config, "backup", copy, status=2)
        refusal = await wittiest(
            config, "votes", "export", world.database, "--format=csv", status=2
        )
        sheet.write_text("mine")
        assert "--force" in await wittiest(config, "votes", "export", sheet, status=2)
        assert sheet.read_text() == "mine"
        await wittiest(config, "votes", "export", sheet, "--force")
    assert "own database" in refusal
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("SELECT up FROM replies").fetchall() == [(1,)]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (copy, sheet)} == {0o600}
    (row,) = csv.DictReader(sheet.read_text("utf-8-sig").splitlines())
    assert (row["input"], row["up"]) == ("'=HYPERLINK(\"x\"), café;'=1+1; says", "1")


async def test_commands_with_other_settings_spare_the_bot_s_votes_and_replies(world: World) -> None:
    async with world.bot("telegram", reactions={"up": ["🔥"]}, storage={"keep_unvoted_days": 90}):
        await world.telegram.ask("/joke")
        world.telegram.react(await world.telegram.ask("/joke"), "🔥", user=8)
        await world.expect_votes((8, 1))
    await wittiest(world.config(), "chat", given="/joke")
    world.rows("UPDATE replies SET created_at = created_at - 60 * 86400")
    await wittiest(world.config(), "tune")
    await wittiest(world.config(), "chat")
    assert world.rows("SELECT id, up FROM replies ORDER BY id") == [(1, 0), (2, 1)]


async def test_reading_commands_create_no_database(world: World) -> None:
    config = world.config()
    assert "In all: 0 replies" in await wittiest(config, "votes", "stats")
    assert "no database" in await wittiest(config, "votes", "export", "-", status=1)
    assert "names a folder" in await wittiest(config, "backup", f"{world.folder}/new/", status=2)
    assert await terminal_taste(world.settings(), "v1") is None
    assert not world.database.exists()


async def test_check_says_what_to_fix(world: World) -> None:
    config = world.config("discord", "telegram")
    assert "oauth2/authorize" in await wittiest(config, "check")
    world.telegram.token = "revoked"
    world.database.write_text("This is not a database, though it is long enough to look at.")
    report = await wittiest(config, "check", status=1)
    assert [line.split()[1] for line in report.splitlines() if line.startswith("FAIL")] == [
        "database:",
        "telegram:",
    ]
    assert "loopback-telegram-token" not in report
    assert "set chat.privacy_url" in report
    assert not world.telegram.called("getUpdates")


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 0", "another program")],
)
async def test_a_database_that_is_not_for_this_version_is_refused_untouched(
    world: World, change: str, message: str
) -> None:
    prepare(world.database)
    world.rows("PRAGMA journal_mode = DELETE")
    world.rows(change)
    before = world.database.read_bytes()
    assert message in await wittiest(world.config(), "chat", status=1)
    assert await terminal_taste(world.settings(), "v1") is None
    assert world.database.read_bytes() == before


def test_a_migration_applies_whole_or_not_at_all(tmp_path: Path, monkeypatch) -> None:
    path, first = tmp_path / "bot.db", file.migrations()
    prepare(path)
    monkeypatch.setattr(file, "migrations", lambda: [*first, "CREATE TABLE a (b);\nNONSENSE;\n"])
    with pytest.raises(StoreError):
        prepare(path)
    monkeypatch.setattr(file, "migrations", lambda: [*first, "CREATE TABLE a (b);\n"])
    prepare(path)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (len(first) + 1,)
