import logging
import re
import sys
from pathlib import Path

import pytest

from bot.logs import redact, start_logging
from bot.settings import ENVIRONMENT, Settings, load_settings, setting_keys
from core.errors import UsageError

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
    for variable in ENVIRONMENT:
        monkeypatch.delenv(variable, raising=False)


def written(text: str, name: str = "config.toml", encoding: str = "utf-8") -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)
    return path


def test_the_example_gives_the_defaults_and_explains_every_key() -> None:
    assert load_settings(EXAMPLE) == Settings()
    sections = re.findall(r"^\[(\w+)]\n(.*?)(?=^\[|\Z)", EXAMPLE.read_text("utf-8"), re.M | re.S)
    explained = {
        f"{section}.{key}"
        for section, body in sections
        for key in re.findall(r"^# .*\n(?:# )?(\w+) = ", body, re.M)
    }
    assert explained == set(setting_keys())


def test_the_example_s_suggestions_are_valid() -> None:
    switched_on = re.sub(r"^# (?=\w+ = |    \"|])", "", EXAMPLE.read_text("utf-8"), flags=re.M)
    assert load_settings(written(switched_on)).feeds.urls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '[discord]\ntokn = "secret"',
            "discord.tokn is not a setting; did you mean discord.token?",
        ),
        ('device = "cpu"', "did you mean models.device?"),
        (
            "[galmet]\npopulation = 0",
            "galmet.population must be greater than or equal to 2 (got 0)",
        ),
        ('[models]\ndevice = "gpu"', 'models.device must be "auto", "cpu"'),
        ('[chat]\njoke_method = "puns"', "chat.joke_method must be 'pun' or 'infill'"),
        ('[telegram]\ntoken = "my secret"', "telegram.token holds a space"),
        ('telegram = "secret"', "telegram must be a section"),
        ('[feeds]\nurls = "https://a.test"', "feeds.urls must be a list"),
        ('[reactions]\nup = ["👎🏽"]', "reactions has 👎 in both"),
        ('[reactions]\nup = ["lol"]', "reactions.up must be one emoji"),
        ("[limits]\nwait_seconds = nan", "limits.wait_seconds must"),
        ('[nats]\nurl = "nats://queue.test:4222"', "set nats.token"),
        ('[nats]\nurl = "nats://me:secret@localhost"', "no password in it"),
        ("[discord]\ntoken = secret", "not valid TOML: Invalid value (at line 2"),
    ],
)
def test_a_mistake_names_the_key_and_the_fix_but_no_secret(text: str, message: str) -> None:
    with pytest.raises(UsageError, match=re.escape(message)) as raised:
        load_settings(written(text))
    assert "secret" not in str(raised.value)


def test_the_file_is_the_named_one_then_the_local_one_then_the_user_s() -> None:
    written('[chat]\ncontact = "user"', "home/wittiest/config.toml")
    assert load_settings(None).chat.contact == "user"
    written('[chat]\ncontact = "local"', encoding="utf-16")
    assert load_settings(None).chat.contact == "local"
    with pytest.raises(UsageError, match=r"Cannot read missing\.toml"):
        load_settings(Path("missing.toml"))


def test_paths_are_relative_to_the_file(tmp_path: Path) -> None:
    text = '[storage]\npath = "a.db"\n[feeds]\nfiles = ["~/f"]\n[galmet]\nmasked_model = "./m"'
    settings = load_settings(written(text, "bot/settings.toml"))
    assert settings.storage.path == tmp_path / "bot/a.db"
    assert settings.feeds.files == (Path.home() / "f",)
    assert settings.galmet.masked_model == str(tmp_path / "bot/m")


def test_a_token_in_the_environment_wins_and_is_never_shown(monkeypatch) -> None:
    monkeypatch.setenv("TELEGRAM_TOKEN", " 1:secret\n")
    monkeypatch.setenv("DISCORD_TOKEN", "")
    settings = load_settings(written('[telegram]\ntoken = "1:old"\n[discord]\ntoken = "kept"'))
    assert settings.secrets == ["kept", "1:secret"]
    assert "secret" not in repr(settings)
    assert redact("/bot1:secret/ /bot1%3Asecret/", settings.secrets) == "/bot[token]/ /bot[token]/"


def test_an_outage_is_logged_in_one_line_and_a_fault_in_full(capsys, monkeypatch) -> None:
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    start_logging("warning", [])
    for error in (ConnectionResetError("100% gone"), KeyError("op")):
        logging.getLogger("discord.shard").error("Retrying in %ss", 2, exc_info=error)
    outage, fault, traceback = capsys.readouterr().err.splitlines()
    assert outage.endswith("Retrying in 2s (100% gone)")
    assert (fault[-14:], traceback) == ("Retrying in 2s", "KeyError: 'op'")
