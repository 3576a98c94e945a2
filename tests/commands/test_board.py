import json
import zipfile
from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from support.result_files import prediction, save
from support.results import write_report


@pytest.fixture
def board(cli):
    return lambda: cli("board", "all", "--dataset", "sample", "--json").json


def names(ranking):
    return [(row["name"], row["rank"]) for row in ranking["rows"]]


def test_unlike_results_are_never_ranked_together(board, sample, rows):
    save("all/good.json", rows)
    save("all/same.json", rows)
    save("all/poor.json", [row | {"prediction": "no idea"} for row in rows])
    save("all/answerable.json", [row for row in rows if row["category"] != 5])
    for key in sample.keys:
        save(f"all/ours/{key.sample_id}.json", {gold.index: prediction(gold) for gold in key.golds})
    harbor, unknown, answerable = board()["rankings"]
    assert [name for name in names(unknown) if name[1]] == [("good.json", 1), ("same.json", 1), ("poor.json", 3)]
    assert (harbor["metric"], harbor["rows"][0]["name"]) == ("sample.harbor.question_micro_mean.v1", "oracle control")
    assert {name for name, rank in names(harbor) if rank} == {"ours"}
    assert (answerable["ranked_by"], answerable["questions"]) == ("answerable", 32)
    assert answerable["rows"][1]["findings"][0]["code"] == "dropped-category"


def test_what_cannot_be_ranked_is_listed_with_its_reason(board, rows, tmp_path):
    save("all/good.json", rows)
    save("all/broken.json", "{")
    save("all/broken.zip", "not a zip")
    save("all/part.json", rows[:5])
    save("all/summary.json", {"accuracy": 0.99})
    result = board()
    reasons = {entry["name"]: entry["reason"] for entry in result["unranked"]}
    assert list(reasons) == ["broken.json", "broken.zip", "part.json", "summary.json"]
    assert reasons["broken.json"].startswith("broken.json, line 1")
    assert "5 of the 32" in reasons["part.json"]
    assert ("good.json", 1) in names(result["rankings"][0])


def test_names_stay_text_on_both_pages(board, rows):
    save("all/<img src=x>|[a](b).json", rows)
    board()
    html, markdown = Path("board/board.html").read_text(), Path("board/board.md").read_text()
    assert "&lt;img src=x&gt;" in html
    assert "<img" not in html + markdown
    assert r"\|\[a\](b).json" in markdown


def test_an_empty_folder_is_an_error(cli):
    Path("all").mkdir()
    assert "holds no bundles" in cli("board", "all", exit_code=2).stderr


def test_runs_and_bundles_are_verified_audited_and_ranked(cli, board):
    ran = cli("run", "--dataset", "sample", "--sandbox", "none", "--runs-root", "all", "--run-id", "one", "--json").json
    cli("pack", "all/one", "--output", "all/packed.zip")
    for path in ("all/one", "all/packed.zip"):
        report = cli("verify", path, "--claim", f"{ran['question_micro_mean']:.3f}", "--json").json
        assert report["claimed"]["claim_matches"] == "the question-micro mean"
    cli("verify", "all/one", "--claim", "0.999", exit_code=1)

    with zipfile.ZipFile("all/packed.zip") as packed, zipfile.ZipFile("all/edited.zip", "w") as edited:
        for name in packed.namelist():
            edited.writestr(name, '{"12": "larch"}' if name.endswith("answers.json") else packed.read(name))
    assert "does not hold" in cli("verify", "all/edited.zip", exit_code=1).stdout
    result = board()
    ranked = [(row["name"], row["level"], row["cost_usd"]) for row in result["rankings"][0]["rows"] if row["rank"]]
    assert ranked == [("one", "rescored", 0), ("packed.zip", "rescored", 0)]
    assert [(entry["name"], entry["reason"][:14]) for entry in result["unranked"]] == [("edited.zip", "It was changed")]


def test_other_tools_files_are_not_ordered_by_brevity(board, rows):
    rows = [row for row in rows if row["category"] != 5]
    answers = {
        "wordy": lambda n, gold: f"{gold}. That is what I was able to find when I looked through all that they said.",
        "brief": lambda n, gold: gold if n % 3 else "oak",
        "selective": lambda n, gold: gold if n % 2 else "不知道",
    }
    for name, answer in answers.items():
        save(f"all/{name}.json", [row | {"prediction": answer(n, row["gold"])} for n, row in enumerate(rows)])
    (table,) = board()["rankings"]
    wordy, brief, selective = (row for row in table["rows"] if row["rank"])
    assert [row["name"] for row in (wordy, brief, selective)] == [f"{name}.json" for name in answers]
    assert (table["ordered_by"], wordy["rank"], selective["cross_check"]["accuracy"]) == ("cross_check", 1, 1)
    assert wordy["score"] < brief["score"]
    assert f"{wordy['own_accuracy']:.1%}" in Path("board/board.md").read_text(encoding="utf-8")


def test_only_the_dataset_chooses_the_questions(cli, board, sample):
    save("all/one/conv-1.json", {gold.index: prediction(gold) for gold in sample.keys[0].golds})
    (entry,) = board()["unranked"]
    assert (entry["reason"], entry["score"] > 0) == ("It has 20 of the 40 questions.", True)


def test_a_files_own_verdicts_are_shown_and_never_rank_it(cli):
    golds = [gold for key in open_dataset("sample-longmemeval").keys for gold in key.golds]
    labelled = [
        {"question_id": gold.source_id, "hypothesis": gold.answer, "autoeval_label": {"label": bool(number)}}
        for number, gold in enumerate(golds)
    ]
    save("all/beta.jsonl.eval-results-gpt-4o", "\n".join(map(json.dumps, labelled)))
    result = cli("board", "all", "--dataset", "sample-longmemeval", "--json").json
    (entry,) = result["unranked"]
    assert (result["rankings"], entry["reason"], entry["score"]) == ([], "No judge has read all its answers.", None)
    assert "87.5%" in Path("board/board.md").read_text()


@pytest.mark.parametrize("answers", [{}, {"conv-1": {"1": {"0": "a"}}}, {"sample/conv-1": {"1000": {"0": "a"}}}])
def test_a_damaged_judged_folder_costs_only_its_own_row(board, sample, rows, answers):
    save("all/good.json", rows)
    Path("all/odd/judges").mkdir(parents=True)
    write_report("all/odd/report.json", sample)
    save("all/odd/judged-answers.json", {"format": 1, "answers": answers})
    result = board()
    assert ("good.json", 1) in names(result["rankings"][0])
    assert "judged-answers.json" in result["unranked"][0]["reason"]
