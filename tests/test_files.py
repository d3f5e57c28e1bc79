"""Files as people save them give the right values, or one sentence that names the cause."""

import gzip
from pathlib import Path

import pytest

from bot.commands.lines import read_rows
from bot.settings import load_settings
from core.errors import UsageError
from core.files import named_columns, read_text
from core.jokes.tables import read_topics
from core.jokes.templates import read_jokes
from core.satire.headline import Edit, Headline
from core.training import corpora, edits

TABLE = 'title,grade\n"Café opens, again","1,5"\n'
PACKED = gzip.compress(TABLE.encode())
ROW = '{"headline": "Dog bites man", "edits": [[10, 13, "taxman", "x"]]}'


def saved(name: str, data: str | bytes) -> Path:
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(edits, "headline_of", lambda text, _: Headline(text, text))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", TABLE.replace("\n", "\r\n").encode("cp1252")),
        ("a.csv", "Our grades;\nGrade;Title\n;\n1,5; Café opens, again \n".encode("utf-16")),
        ("a.csv", 'id, title, grade\n1, "Café opens, again", 1.5\n'),
        ("a.tsv", '"title"\t"grade"\n"Café opens, again"\t"1.5"\n'),
        ("a.csv.gz", gzip.compress(TABLE.encode("utf-8-sig"), mtime=0)),
    ],
)
def test_a_table_reads_alike_however_saved(name, data):
    path = saved(name, data)
    ((title, grade),) = corpora.table(path, "title", "grade")
    assert (title, corpora.number(grade, path)) == ("Café opens, again", 1.5)


@pytest.mark.parametrize("title", ['"Never" says mayor', '"Never says mayor'])
def test_a_stray_quote_is_text_and_swallows_no_row(title):
    assert named_columns(f"id,title\n1,{title}\n2,Dog bites", ["title"]) == [[title], ["Dog bites"]]


@pytest.mark.parametrize("read", [read_rows, read_jokes, lambda path: corpora.table(path, "title")])
def test_a_cell_is_never_cut_at_an_unquoted_comma(read):
    with pytest.raises(UsageError, match=r"a\.csv, line 3: more cells"):
        read(saved("a.csv", "title,joke\n\nCafé opens, again,Why?\n"))


def test_a_header_alone_is_an_empty_list():
    with pytest.raises(UsageError, match="is empty"):
        read_rows(saved("a.csv", "id,headline\n"))


def test_a_topic_takes_in_no_loose_accent_and_no_further_column():
    (topic,) = read_topics(saved("a.txt", "cafe\u0301|place|||bean,mug|ask Sam"))
    assert (topic.name, topic.handles) == ("café", ("bean", "mug"))


@pytest.mark.parametrize("cell", ["nan", "inf", "#DIV/0!", ""])
def test_a_grade_is_a_finite_number(cell):
    with pytest.raises(UsageError, match="where a number belongs"):
        corpora.number(cell, Path("a.csv"))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", b"a" * 2000, "larger than"),
        ("a.gz", gzip.compress(b"a" * 2000), "larger than"),
        ("a.gz", PACKED[:-9], "damaged"),
        ("a.gz", PACKED[:10] + b"\xff" * 9, "damaged"),
        ("a.gz", TABLE, "damaged"),
    ],
    ids=["large", "bomb", "cut", "corrupt", "unpacked"],
)
def test_a_huge_or_damaged_file_is_refused(monkeypatch, name, data, cause):
    monkeypatch.setattr("core.files.MAX_FILE_BYTES", 1000)
    with pytest.raises(UsageError, match=cause):
        read_text(saved(name, data))


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a." * 500 + "a = 1"], ids=["list", "key"])
def test_deeply_nested_settings_are_refused(text):
    with pytest.raises(UsageError, match="nested too deeply"):
        load_settings(saved("config.toml", text))


@pytest.mark.parametrize("base", "xob")
def test_an_endless_number_is_refused(base):
    with pytest.raises(UsageError, match="1,000 digits"):
        load_settings(saved("config.toml", f"[metrics]\nport = 0{base}{'1' * 20_000}"))


@pytest.mark.parametrize("folder", ["labels", "safety"])
def test_own_labels_may_have_blank_lines_and_unknown_digests(folder):
    text = f'{ROW}\r\n \r\n{{"key": "0123456789", "edits": []}}\r\n\r\n'
    saved(f"data/{folder}/own.jsonl", text.encode("utf-8-sig"))
    (row,) = edits.labelled({}, None, f"{folder}/*.jsonl")
    assert (row.edits, row.labels) == ([Edit(10, 13, "taxman")], ["x"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("}", "", "Invalid JSON"),
        pytest.param("[[", "[" * 5000, "Invalid JSON", id="nested"),
        ('"edits"', '"edit"', "edits .*required"),
        ('"headline"', '"title"', 'needs a "headline" or a "key"'),
        ("13", "14", "headline's 13 characters"),
        ("10", "-1", "not a span"),
        ("10", '"10"', r"must be \[start"),
        (', "x"', "", r"must be \[start"),
        ('"x"', '"f"', "label that is not one of b, x"),
    ],
)
def test_a_bad_training_row_is_named_by_file_and_line(old, new, cause):
    saved("data/labels/own.jsonl", f"{ROW}\n\n{ROW.replace(old, new)}")
    with pytest.raises(UsageError, match=rf"own\.jsonl, line 3: .*{cause}"):
        edits.labelled({}, None)


def test_a_headline_with_commas_is_no_header_and_a_quoted_header_cell_is_one_cell(tmp_path):
    lines = ["Mayor opens bridge", "City win league, title, and cup", "Dog bites man"]
    (path := tmp_path / "list.txt").write_text("\n".join(lines))
    assert read_rows(path) == [[line] for line in lines]
    path.write_text('"Date, UTC",headline\n1 May,Dog bites man')
    assert read_rows(path) == [["Dog bites man"]]
