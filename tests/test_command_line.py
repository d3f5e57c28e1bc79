"""The installed command, in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

from bot.commands.lines import read_rows
from core.errors import UsageError
from core.inference.files import SENTENCE_MODEL, ModelFiles
from core.settings import ModelSettings

HEADLINE = "Council approves plan to tackle potholes"


@pytest.fixture
def wittiest(tmp_path):
    def run(*arguments, settings="", typed=None, **environment):
        (tmp_path / "config.toml").write_text(f'[storage]\npath = "votes.db"\n{settings}')
        done = subprocess.run(
            [Path(sys.executable).with_name("wittiest"), *arguments],
            cwd=tmp_path, input=typed, capture_output=True, text=True, env=os.environ | environment,
        )  # fmt: skip
        assert "Traceback" not in done.stderr
        return done

    return run


def objects(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.models
def test_plain_output_shows_the_change_the_front_and_the_plot(wittiest, tmp_path):
    done = wittiest("satirize", HEADLINE, "--seed", "1", "--explain", "--plot", "search.png")
    text, change, *front = done.stdout.splitlines()
    old, _, new = change.strip().removeprefix("added: ").rpartition(" -> ")
    assert old in HEADLINE
    assert new in text
    assert front[-1].endswith(text)
    assert (tmp_path / "search.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.models
def test_a_file_is_answered_in_order_and_a_declined_line_is_a_result(wittiest):
    lines = [HEADLINE, "https://example.org", "Scientists discover a new species of frog"]
    rows = objects(wittiest("satirize", "--file", "-", "--json", typed="\n\n".join(lines)))
    assert [row["input"] for row in rows] == lines
    assert [row["text"] is None for row in rows] == [False, True, False]
    assert "link" in rows[1]["reason"]
    assert set(rows[0]["front"][0]) == {"distance", "score", "text"}
    assert all(row["method"] == "evolve" and row["seconds"] >= 0 for row in rows)


@pytest.mark.models
def test_a_run_of_jokes_has_no_repeat(wittiest):
    rows = objects(wittiest("joke", "about", "Cats", "--count", "30", "--json"))
    assert len({row["punchline"] for row in rows}) == 30  # far enough to use a handle twice


@pytest.mark.models
def test_score_reads_pairs_and_names_a_line_that_is_not_one(wittiest):
    typed = f"{HEADLINE}\t{HEADLINE.replace('potholes', 'ducks')}\n{HEADLINE}\n"
    scored, refused = objects(wittiest("score", "--file", "-", "--json", typed=typed))
    assert 0 < scored["score"] < 3
    assert "tab" in refused["reason"]


@pytest.mark.models
def test_galmet_runs_on_the_operators_own_two_models(wittiest, tmp_path):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        ModelFiles(ModelSettings()).base(SENTENCE_MODEL)
    )
    shape = transformers.BertConfig(hidden_size=24, num_hidden_layers=1, intermediate_size=24)
    for name, kind in (("fill", "BertForMaskedLM"), ("rate", "BertForSequenceClassification")):
        getattr(transformers, kind)(shape).save_pretrained(tmp_path / name)
        tokenizer.save_pretrained(tmp_path / name)
    settings = '[galmet]\nmasked_model = "./fill"\nregression_model = "./rate"\ngenerations = 1'
    (row,) = objects(
        wittiest(
            "satirize", HEADLINE, "--method", "galmet", "--seed", "1", "--json", settings=settings
        )
    )
    assert row["text"].islower()  # only this tokenizer would lower-case it
    assert row["front"][-1]["score"] == pytest.approx(0.5, abs=0.05)


def test_a_single_declined_input_exits_1_with_one_sentence(wittiest):
    done = wittiest("satirize", "")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "empty" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [["satirize"], ["satirize", "x", "--method", "other"], ["score", "only one"],
     ["joke", "--method", "pun", "--like", "x"], ["satirize", "--file", "absent.txt"]],
)  # fmt: skip
def test_a_wrong_call_exits_2(wittiest, arguments):
    assert wittiest(*arguments).returncode == 2


def test_a_missing_model_without_a_network_is_named(wittiest, tmp_path):
    done = wittiest("satirize", HEADLINE, HF_HUB_CACHE=str(tmp_path / "empty"), HF_HUB_OFFLINE="1")
    assert done.returncode == 1
    assert "roberta-base is not on this machine" in done.stderr


def test_a_damaged_weights_file_is_named(wittiest, tmp_path):
    (tmp_path / "safety.safetensors").write_bytes(b"half a file")
    done = wittiest("satirize", HEADLINE, settings='[models]\nweights = "."')
    assert done.returncode == 1
    assert "safety.safetensors is damaged" in done.stderr


LINES = ["Café wins £5, says “owner”", 'Mayor says "no"']


@pytest.mark.parametrize(
    "saved",
    [
        "\n".join(LINES).encode(),
        "\r\n".join(["Headline", *LINES, "", ","]).encode("utf-8-sig"),
        "\n".join(["My list", "Date\tTitle", *(f"today\t{line}" for line in LINES)]).encode(),
        "\r\n".join(LINES).encode("utf-16"),
        "\r\n\r\n".join(LINES).encode("cp1252"),
        "\r".join(LINES).encode(),
        "\n".join('"' + line.replace('"', '""') + '"' for line in LINES).encode(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "list.txt").write_bytes(saved)
    assert read_rows(tmp_path / "list.txt") == [[line] for line in LINES]


def test_a_file_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "list.xlsx").write_bytes(b"PK\x03\x04\x00\x00\x08\x00\x00\x00\x81")
    with pytest.raises(UsageError, match="not a text file"):
        read_rows(tmp_path / "list.xlsx")
