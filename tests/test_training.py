"""`wittiest train` on a few rows, and then the engine on what it wrote."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli import cli
from core.engine import open_engine
from core.errors import UsageError
from core.jokes.tables import shipped_topics
from core.settings import EngineSettings, ModelSettings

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
    "yesinteractive-dadjokes/jokes.txt": "Why did it?<>Because.",
}
VOTE = {"prompt": "Cat wins prize", "chosen": "Cat wins argument", "rejected": "Cat wins award"}


@pytest.fixture
def train(tmp_path, monkeypatch):
    for name, text in PUBLIC.items():
        path = tmp_path / "public" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith("gz") else text.encode())
    for name, rows in (
        ("edits/written.jsonl", 170),
        ("labels/round-4.jsonl", 6),
        ("safety/topics.txt", 9),
        ("jokes/puns-1.tsv", 9),
    ):
        lines = [line for line in (OURS / name).read_text().splitlines() if '"key"' not in line]
        (tmp_path / "data" / name).parent.mkdir(parents=True)
        (tmp_path / "data" / name).write_text("\n".join(lines[:rows]))
    shutil.copy(OURS / "phrases.txt", tmp_path / "data")
    (tmp_path / "config.toml").write_text("")
    monkeypatch.setattr("core.training.safety.shipped_topics", lambda: shipped_topics()[:4])
    monkeypatch.chdir(tmp_path)
    return lambda *more: CliRunner().invoke(
        cli, ["train", "--data", "public", *more], catch_exceptions=False
    )


async def test_retrained_weights_replace_the_shipped_ones(train, tmp_path):
    (tmp_path / "votes.jsonl").write_text(json.dumps(VOTE))
    for arguments in (["fitness", "--votes", "votes.jsonl"], ["proposer"], ["safety"]):
        assert train(*arguments).exit_code == 0
    written = {path.stem for path in (tmp_path / "weights").iterdir()}
    assert written == {"crowd", "fitness", "phrases", "proposer", "safety"}
    outcomes = []
    for weights in (None, tmp_path / "weights"):
        async with open_engine(EngineSettings(models=ModelSettings(weights=weights))) as engine:
            score = await engine.satire.score("Mayor opens bridge", "Mayor opens fridge")
            outcomes.append((engine.version, score))
    assert all(shipped != retrained for shipped, retrained in zip(*outcomes, strict=True))


def test_votes_consented_to_one_chat_never_train_the_shared_model(train, tmp_path):
    (tmp_path / "votes.jsonl").write_text(json.dumps(VOTE | {"scope": "this_community"}))
    with pytest.raises(UsageError, match="shared model"):
        train("fitness", "--votes", "votes.jsonl")
