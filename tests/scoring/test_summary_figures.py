"""What stands beside the means in every report: intervals, trials, answer length and errata."""

from dataclasses import replace

import pytest

from benchseal.benchmarks.benchmark import Case, Mark
from benchseal.benchmarks.registry import find_benchmark
from benchseal.judging.figures import judge_figures
from benchseal.judging.folder import JudgeOnRecord
from benchseal.judging.judge import Judge, Judgement, Place
from benchseal.judging.prompts import load_judge_prompt
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.sections import summary_blocks
from benchseal.scoring.summary import summarize
from support.results import marked, right


def test_every_mean_lies_in_its_interval(sample):
    report = summarize(*marked(sample, lambda gold: right(gold) if gold.index % 3 else "no"), "test")
    means = {name: group.mean for name, group in report.categories.items()} | {"answerable": report.answerable.mean}
    means |= {"question_micro_mean": report.question_micro_mean, "conversation_mean": report.conversation_mean}
    assert report.intervals.keys() == means.keys()
    assert all(low <= means[name] <= high and low < high for name, (low, high) in report.intervals.items())


def test_one_conversation_gives_no_interval_and_says_why(sample):
    report = summarize(*marked(sample, tasks=["conv-1"]), "test")
    assert set(report.intervals.values()) == {None}
    assert "One conversation gives no interval" in to_markdown(summary_blocks(report))


def test_an_unmeasured_task_leaves_no_interval(sample):
    lost = sample.keys[1].golds
    report = summarize(*marked(sample, lambda gold: None if gold in lost else "x"), "test")
    assert set(report.intervals.values()) == {None}


def test_trials_give_a_spread(sample):
    selection, perfect = marked(sample)
    _, empty = marked(sample, lambda gold: "")
    report = summarize(selection, [*perfect, *(verdict.model_copy(update={"trial": 2}) for verdict in empty)], "test")
    assert (report.question_micro_mean, report.spread.lowest, report.spread.highest) == (0.5, 0, 1)
    assert report.spread.standard_deviation == pytest.approx(0.5**0.5)
    assert summarize(selection, perfect, "test").spread is None


@pytest.fixture(scope="module")
def oracle(locomo):
    if not (locomo.path.parents[1] / "audit-errors.json").is_file():
        pytest.skip("needs the errata: run `benchseal data download`")
    selection, verdicts = marked(locomo)
    return summarize(selection, verdicts, "oracle"), selection, verdicts


def judged(oracle, passes):
    report, selection, verdicts = oracle
    judgements = {
        Case(marked.question, marked.gold, marked.answer).digest: Judgement(
            correct=passes(Place(verdict.task_id, verdict.trial, marked.index)), reply=""
        )
        for verdict in verdicts
        for marked in verdict.questions
    }
    judge = Judge(
        model="m", backend="openai", brief=load_judge_prompt("strict", find_benchmark("locomo")), judgements=judgements
    )
    return report.model_copy(update={"judges": judge_figures(selection, verdicts, [JudgeOnRecord(judge, [])]).results})


def test_the_score_is_given_with_and_without_the_wrong_golds(oracle):
    report = judged(oracle, lambda place: True)
    errata, (judge,) = report.errata, report.judges
    assert (errata.wrong_golds, errata.answerable.questions, report.answerable.questions) == (99, 1441, 1540)
    assert errata.ceilings["answerable"] == pytest.approx(0.9357, abs=5e-5)
    assert (judge.accuracy, judge.errata.accuracy.questions, judge.errata.judged_correct) == (1, 1441, 99)
    assert set(judge.errata.above_ceiling) == {"answerable", "multi-hop", "temporal", "open-domain", "single-hop"}
    assert "answerable 93.57%" in to_markdown(summary_blocks(report))


def test_a_judged_score_under_the_ceiling_is_not_flagged(oracle):
    report = judged(oracle, lambda place: place.number % 2 == 0)
    assert report.judges[0].errata.above_ceiling == ()
    assert 0 < report.judges[0].errata.judged_correct < 99
    assert "ceiling" not in to_markdown(summary_blocks(report))


def test_other_rules_on_the_same_data_get_their_own_controls_and_cross_check(sample, monkeypatch):
    class Lenient(type(sample.benchmark)):
        marking = sample.benchmark.marking
        rubric_categories = ("temporal",)

        def mark(self, key, gold, answer, presentation):
            return Mark(1.0)

    first = summarize(*marked(sample), "test")
    other = replace(sample, manifest=sample.manifest.model_copy(update={"benchmark": "lenient"}))
    monkeypatch.setattr(type(sample), "benchmark", Lenient())
    monkeypatch.setattr(Lenient, "scorer_sha256", "0" * 64)
    second = summarize(*marked(other), "test")
    assert [report.controls["noop"].question_micro_mean for report in (first, second)] == [0, 1]
    assert second.cross_check.questions == first.cross_check.questions - first.categories["temporal"].questions


def test_a_dataset_with_no_audit_has_no_errata(sample):
    assert summarize(*marked(sample), "test").errata is None
