import json
import re

from click.testing import CliRunner

from bench.judging import main


def test_sheets_are_blind_and_opposite_and_scored_against_the_key(tmp_path):
    for name, wins in (("ours", range(30)), ("rival", range(30, 40))):
        rows = [
            {"input": f"h{i}", "text": f"Witty {i}" if i in wins else f"DULL {i} ."}
            for i in range(40)
        ]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    CliRunner().invoke(
        main, ["pairs", str(tmp_path), f"{tmp_path}/ours.jsonl:{tmp_path}/rival.jsonl"]
    )
    picks = []
    for judge in (1, 2):
        sheet = (tmp_path / f"sheet-{judge}.txt").read_text()
        assert not re.search(r"ours|rival|DULL| \.", sheet)
        firsts = re.findall(r"^(\d+) .*\n  A: (\w+)", sheet, re.MULTILINE)
        picks.append({number: "A" if word == "witty" else "B" for number, word in firsts})
        (tmp_path / f"answers-{judge}.txt").write_text("\n".join(map(" ".join, picks[-1].items())))
    assert all(picks[0][number] != picks[1][number] for number in picks[0])
    report = CliRunner().invoke(main, ["score", str(tmp_path)]).output
    assert report == "ours against rival: 75.0% (59.8% to 85.8%), 40 items\n"
