"""What every benchmark owes the rest of benchseal, tried on its own small invented dataset."""

import json
from dataclasses import replace

import pytest

from benchseal.benchmarks.benchmark import Mark
from benchseal.benchmarks.registry import benchmark_names
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import bundled_names, find_manifest
from benchseal.datasets.selection import Selection
from benchseal.execution.task_files import files_without_questions, questions_file

SAMPLES = {find_manifest(name)[0].benchmark: name for name in bundled_names() if name.startswith("sample")}


@pytest.fixture(params=benchmark_names())
def dataset(request):
    return open_dataset(SAMPLES[request.param])


def harness_input(dataset, key):
    task, _ = Selection(dataset, (key,), "open").hand_out(key, seed=1)
    return files_without_questions(task, {}) | questions_file(task.questions)


def test_the_sample_has_every_category_and_lints_clean(cli, dataset):
    lint = cli("data", "lint", "--dataset", dataset.ref.name, "--json").json
    assert list(lint["categories"]) == list(dataset.benchmark.categories)
    assert all(lint["categories"].values())
    assert [gold.index for key in dataset.keys for gold in key.golds] == [
        index for key in dataset.keys for index in range(len(key.golds))
    ]


def test_what_a_harness_gets_does_not_depend_on_the_key(dataset):
    for key in dataset.keys:
        hidden = {"answer": "x", "trap": "y", "answerable": True, "category": "z", "rubric": ("r",), "source_id": "s"}
        blank = {"cited": (), "evidence": (), "evidence_sessions": ()}
        other = replace(key, golds=tuple(replace(gold, **hidden, **blank) for gold in key.golds))
        assert harness_input(dataset, other) == harness_input(dataset, key)


def test_a_harness_gets_the_dates_and_none_of_the_datas_own_marks(dataset):
    marks = ("answer_", "has_answer", "_abs", "question_type", "main_question", "rubric", *dataset.benchmark.categories)
    for key in dataset.keys:
        files = harness_input(dataset, key)
        assert [mark for mark in marks if any(mark.encode() in content for content in files.values())] == []
        assert all(session.date.encode() in files["conversation.md"] for session in key.conversation.sessions)
        assert {entry.get("date") for entry in json.loads(files["questions.json"])} == {g.date for g in key.golds}


@pytest.mark.parametrize(("control", "score"), [("--noop", 0), ("--oracle", 1)])
def test_the_two_known_controls_get_their_marks(cli, dataset, control, score):
    report = cli("control", control, "--dataset", dataset.ref.name, "--json").json
    assert report["question_micro_mean"] == score
    assert report["headline"]["value"] == (None if dataset.benchmark.is_judged else score)


def test_a_judge_that_accepts_only_the_golds_own_words_passes_the_oracle(dataset):
    benchmark = dataset.benchmark
    for key in dataset.keys:
        for gold in key.golds:
            cases = benchmark.cases(key, gold, answer := benchmark.right_answer(gold), "open")
            if isinstance(cases, Mark):
                assert cases.score == 1
            else:
                scores = [float(bool(case.question) or case.gold == case.answer) for case in cases]
                assert benchmark.combine(gold, answer, scores) == pytest.approx(1)


def test_a_presentation_of_another_benchmark_is_refused(cli):
    assert "Choose from: open" in cli("run", "--dataset", "sample-beam", "--presentation", "harbor", exit_code=2).stderr
