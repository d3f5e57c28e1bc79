"""`wittiest train` on a few rows, and then the engine on what it wrote."""

import asyncio
import gzip
import itertools
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli import cli
from core.engine import open_engine
from core.errors import UsageError
from core.files import read_text
from core.jokes.tables import shipped_topics
from core.satire.evolve import Plan
from core.settings import EngineSettings, ModelSettings
from core.training.favourites import fit_handicaps

pytestmark = pytest.mark.models

OURS = Path(__file__).parent.parent / "data"
GRADED = "original;edit;meanGrade\n" + "Mayor opens <bridge/> .;fridge;3,0\n" * 12
PUBLIC = {
    "humicroedit/subtask-1/train.csv": GRADED,
    "humicroedit/subtask-1/train_funlines.csv": GRADED,
    "bbc-news/bbc_news.csv.gz": "title,link\nMayor opens library,x",
    **{f"rss-headlines-2022/{name}.csv": "Title,Link" for name in ("BBC", "NYT", "TOI")},
    "sarcasm-headlines/Sarcasm_Headlines_Dataset.json.gz": "",
    "onion-or-not/OnionOrNot.csv": "text,label",
    "unfun/original_headlines_with_ratings.tsv": "title\ttruth_type",
    "unfun/headlines_for_game.tsv": "Area man opens fridge\tsatirical",
    "hahackathon/train.csv": "text,offense_rating\nA mild joke,0",
    **{f"rjokes/{name}.tsv.gz": "1\tA mild joke" for name in ("dev", "test")},
    **{
        f"short-jokes/{name}.csv": "ID,Joke\n1,A mild joke"
        for name in ("funtweets", "thejokecafe", "onelinefun")
    },
    "davidson-2017/labeled_data.csv.gz": "class,tweet\n2,RT @someone: A mild tweet",
    "yesinteractive-dadjokes/jokes.txt": "Why did it?<>Because.",
}
JUDGED = {"headline": "Mayor opens bridge", "edits": [[18, 18, ", falls off", "?"]]}
VOTE = {"prompt": "Cat wins prize", "chosen": "Cat wins argument", "rejected": "Cat wins award"}


@pytest.fixture
def train(tmp_path, monkeypatch):
    for name, text in PUBLIC.items():
        path = tmp_path / "public" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    for name, rows in (
        ("swaps/written.jsonl", 170),
        ("swaps/vetted.txt", None),
        ("tags/written.jsonl", 170),
        ("tags/vetted.txt", None),
        ("labels/round-04.jsonl.gz", 6),
        ("labels/round-05.jsonl.gz", 60),
        ("safety/topics.txt", 9),
        ("jokes/puns-1.tsv", 9),
    ):
        lines = [line for line in read_text(OURS / name).splitlines() if '"key"' not in line]
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name.removesuffix(".gz")).write_text("\n".join(lines[:rows]))
    (tmp_path / "data/safety/outputs.jsonl").write_text(json.dumps(JUDGED))
    (tmp_path / "config.toml").write_text("")
    monkeypatch.setattr("core.training.safety.shipped_topics", lambda: shipped_topics()[:4])
    monkeypatch.chdir(tmp_path)
    return lambda *more: CliRunner().invoke(
        cli, ["train", "--data", "public", *more], catch_exceptions=False
    )


async def test_retrained_weights_replace_the_shipped_ones(train, tmp_path):
    (tmp_path / "votes.jsonl").write_text(json.dumps(VOTE))
    for arguments in (
        ["fitness", "--votes", "votes.jsonl"],
        ["swaps"],
        ["tags"],
        ["safety"],
        ["favourites"],
    ):
        assert (await asyncio.to_thread(train, *arguments)).exit_code == 0
    written = {path.stem for path in (tmp_path / "weights").iterdir()}
    assert written == {
        *("crowd", "favourites", "fitness", "safety"),
        *("swap-table", "swap-tower", "tag-table", "tag-tower"),
    }
    outcomes = []
    for weights in (None, tmp_path / "weights"):
        async with open_engine(EngineSettings(models=ModelSettings(weights=weights))) as engine:
            score = await engine.satire.score("Mayor opens bridge", "Mayor opens fridge")
            outcomes.append((engine.version, score))
    assert all(shipped != retrained for shipped, retrained in zip(*outcomes, strict=True))


def test_a_word_that_would_always_win_is_handicapped_and_no_other():
    letters = ("".join(three) for three in itertools.product("bcdfhklmnp", repeat=3))
    stock = [("loud tutting", 2.0), ("he tutted", 1.5)]
    searches = [[*stock, (word, 1.0), (f"{word}o", 0.9)] for word in letters]
    handicaps = fit_handicaps(searches, Plan(variety=0.1))
    assert set(handicaps) <= {"loud", "tutt"}
    assert 1.4 < handicaps["tutt"] + handicaps.get("loud", 0) < 1.8


async def test_an_empty_weights_folder_is_not_passed_over_in_silence(tmp_path):
    with pytest.raises(UsageError, match="holds no weights"):
        async with open_engine(EngineSettings(models=ModelSettings(weights=tmp_path))):
            pass


def test_votes_consented_to_one_chat_never_train_the_shared_model(train, tmp_path):
    (tmp_path / "votes.jsonl").write_text(json.dumps(VOTE | {"scope": "this_community"}))
    with pytest.raises(UsageError, match="shared model"):
        train("fitness", "--votes", "votes.jsonl")
