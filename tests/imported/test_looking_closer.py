"""`show` and `compare` on other people's files, and on the folders that `judge` makes of them."""

from pathlib import Path

import pytest

from benchseal.datasets.dataset import open_dataset
from support.judges import judge_by_words
from support.result_files import as_lines, save, true_mean


@pytest.fixture
def on_sample(cli):
    return lambda *arguments, **options: cli(*arguments, "--dataset", "sample", **options)


def test_show_prints_a_files_answer_with_its_own_verdict(on_sample, rows):
    said = on_sample("show", save("r.json", rows[:5]), "conv-1/1").stdout
    assert all(part in said for part in ("Something else", "own verdict: wrong", "Evidence"))
    assert "Recalled" not in said
    assert "did not ask conv-1/9" in on_sample("show", "r.json", "conv-1/9", exit_code=2).stderr


def test_two_files_are_compared_on_f1_or_on_their_own_verdicts(on_sample, sample, rows):
    a, b = save("a.json", rows), save("b.json", [row | {"prediction": "no idea", "correct": True} for row in rows])
    assert on_sample("compare", a, b, "--json").json["difference"] == pytest.approx(-true_mean(sample))
    found = on_sample("compare", a, b, "--on", "verdicts", "--html", "page.html", "--json").json
    failed = sum(not row["correct"] for row in rows if row["category"] != 5)
    assert (found["questions"], found["difference"]) == (32, pytest.approx(failed / 32))
    assert "judged differently" in " ".join(found["notes"])
    assert Path("page.html").stat().st_size


def test_files_are_compared_on_the_questions_that_both_have_but_never_gated_on_them(on_sample, rows):
    a, b = save("a.json", rows[:30]), save("b.json", rows[5:])
    found = on_sample("compare", a, b, "--json").json
    assert (found["questions"], found["difference"], found["measure"]) == (25, 0, "F1 over 25 questions")
    assert "questions differ" in on_sample("compare", a, b, "--max-drop", "0.1", exit_code=2).stderr


def test_a_file_beside_our_own_answers_needs_its_presentation(on_sample, rows):
    theirs, ours = save("a.json", rows[:20]), save("conv-1.json", {"0": "x"})
    assert "--presentation harbor" in on_sample("compare", theirs, ours, exit_code=2).stderr
    assert on_sample("compare", theirs, ours, "--presentation", "harbor", "--json").json["questions"] == 20


def test_judged_folders_keep_their_answers_and_both_kinds_of_verdict(cli, provider):
    provider.respond = judge_by_words
    golds, dataset = (
        [key.golds[0] for key in open_dataset("sample-longmemeval").keys],
        ("--dataset", "sample-longmemeval"),
    )
    for name, size in (("a", 8), ("b", 6)):
        rows = [
            {
                "question_id": gold.source_id,
                "hypothesis": gold.answer if name == "b" else "no idea",
                "label": name == "a",
            }
            for gold in golds[:size]
        ]
        flags = ("--judge-model", "gpt-4o-mini", "--judge-prompt", "strict", "--runs-root", name)
        cli("judge", save(f"{name}.jsonl", as_lines(rows)), *dataset, *flags)
    assert cli("compare", "a.jsonl", "b.jsonl", *dataset, "--json").json["difference"] == -1
    a, b = (next(Path(name).glob("judged-*")) for name in "ab")
    assert [cli("compare", a, b, *on, "--json").json["difference"] for on in ((), ("--on", "verdicts"))] == [1, -1]
    detail = cli("show", a, "a1f0", "--json").json
    assert (detail["answer"], detail["own_verdict"]) == ("no idea", 1)
    assert [judgement["correct"] for judgement in detail["judges"].values()] == [False]
