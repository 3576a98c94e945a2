import json
from collections import Counter
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.datasets.dataset import open_dataset, open_questions
from support.datasets import write_dataset


@pytest.fixture
def entries():
    return json.loads((locations.DATASETS / "sample-longmemeval/conversations.json").read_bytes())


def own(folder, entries):
    return write_dataset(folder / "ours", entries, 'benchmark = "longmemeval"')


def test_sessions_go_by_date_and_position_and_evidence_follows_them(tmp_path, entries):
    entry = entries[3]
    for name in ("haystack_dates", "haystack_session_ids", "haystack_sessions"):
        entry[name] = entry[name][::-1]
    entry["haystack_session_ids"][0] = entry["haystack_session_ids"][2]
    (key,) = open_dataset(str(own(tmp_path, [entry]))).keys
    (gold,) = key.golds
    assert key.conversation == open_dataset("sample-longmemeval").key("d4c3").conversation
    assert (gold.answer, gold.evidence, gold.evidence_sessions) == ("5", ("D1:1", "D4:1"), ("D1", "D4"))


def test_an_abstention_stays_in_its_type_and_a_task_id_names_its_question():
    _, gold = open_dataset("sample-longmemeval").question("a1f0_abs")
    assert (gold.category, gold.answerable, gold.source_id) == ("single-session-user", False, "a1f0_abs")


def test_lint_names_each_fault_and_quirk(cli, tmp_path, entries):
    entries[0]["question_type"] = "temporal"
    entries[1]["haystack_dates"].pop()
    entries[2]["haystack_dates"][0] = "March 2nd"
    entries[3]["answer_session_ids"].append("answer_gone")
    entries[4]["haystack_sessions"][0][0]["content"] = ""
    entries[6]["haystack_sessions"][0][0]["role"] = "user."
    del entries[5]["haystack_sessions"][0][1]["role"]
    lint = cli("data", "lint", "--dataset", own(tmp_path, [*entries, entries[0]]), "--json", exit_code=1).json
    found = {(remark["code"], remark["place"].partition(",")[0]) for remark in lint["remarks"]}
    assert found == {
        *(("malformed", place) for place in ("a1f0/0", "b2e1", "f6a5", "question 8")),
        *(("unreadable-date", "c3d2"), ("bad-evidence", "d4c3/0"), ("number-as-answer", "d4c3/0")),
        *(("empty-turn", "e5b4"), ("unknown-role", "a1f0_abs")),
    }


def test_a_file_in_another_format_is_refused(cli, tmp_path, sample):
    folder = own(tmp_path, json.loads(sample.path.read_bytes()))
    assert "question 0 needs 'question_id'" in cli("run", "--dataset", folder, exit_code=2).stderr


def test_an_older_dataset_of_a_user_may_keep_a_name_that_is_now_bundled(cli, sample):
    write_dataset("mine", json.loads(sample.path.read_bytes()), name="longmemeval-s")
    cli("run", "--dataset", "mine", "--limit", 1, "--run-id", "r")
    assert cli("verify", "runs/r", "--json").json["metric"] == "longmemeval-s.open.question_micro_mean.v1"
    assert not Path(locations.cache(), "longmemeval").exists()


def test_the_oracle_file_has_the_published_counts(real_data):
    golds = [gold for key in real_data("longmemeval-oracle").keys for gold in key.golds]
    assert list(
        map(Counter(gold.category for gold in golds).get, open_dataset("sample-longmemeval").benchmark.categories)
    ) == [70, 56, 30, 133, 133, 78]
    assert sum(not gold.answerable for gold in golds) == 30
    assert sum(len(gold.evidence_sessions) > 1 for gold in golds) == 324


def test_the_questions_of_a_large_file_come_from_the_oracle(real_data):
    oracle, large = real_data("longmemeval-oracle"), open_questions("longmemeval-m")
    assert large.key("longmemeval-m/001be529").golds[0].answer == oracle.key("001be529").golds[0].answer
    assert (len(large.keys), large.questions_only, large.path.exists()) == (500, True, False)
