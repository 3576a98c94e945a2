"""Findings are decided once, and gates and rankings obey them."""

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.scoring.comparison import compare
from benchseal.scoring.failures import mostly_failed
from benchseal.scoring.findings import MOCK, finding, no_sandbox
from benchseal.scoring.report import Failures
from benchseal.scoring.rollup import roll_up
from benchseal.scoring.summary import summarize
from support.results import marked, right

UNRANKING = [
    MOCK,
    no_sandbox(is_bundled=False),
    *(finding(code, "Wrong.") for code in ("mostly-failed", "judge-unsound", "verdicts-unbacked")),
]
HARMLESS = [no_sandbox(is_bundled=True), finding("foreign-text", "Wrong."), finding("partial", "Wrong.")]


@pytest.fixture(scope="module")
def perfect(sample):
    return summarize(*marked(sample), "perfect")


@pytest.fixture(scope="module")
def poor(sample):
    return summarize(*marked(sample, lambda gold: right(gold) if gold.index % 2 else "no"), "poor")


@pytest.mark.parametrize("fault", UNRANKING, ids=lambda fault: fault.code)
def test_a_gate_passes_only_if_both_sides_share_the_finding(poor, fault):
    faulty = poor.with_findings(fault)
    for a, b in ((faulty, poor), (poor, faulty)):
        gate = compare(a, b, max_drop=0.5)
        assert (gate.holds, fault.code in gate.reason) == (False, True)
        assert compare(a, b).holds  # without a gate there is nothing to pass
    assert compare(faulty, faulty, max_drop=0.5).outcome == "pass"


@pytest.mark.parametrize("fault", UNRANKING + HARMLESS, ids=lambda fault: f"{fault.code} {fault.unranks}")
def test_the_best_score_has_no_rank_with_such_a_finding(perfect, poor, fault):
    (ranking,) = roll_up({"best": perfect.with_findings(fault), "other": poor}).rankings
    ranks = [(entry.name, entry.rank) for entry in ranking.entries]
    assert ranks == ([("other", 1), ("best", None)] if fault in UNRANKING else [("best", 1), ("other", 2)])
    assert len(ranking.contrasts) == (fault in HARMLESS)


@pytest.mark.parametrize(("selection", "left_out"), [({}, None), ({"tasks": ["conv-1"]}, 20), ({"limit": 2}, 36)])
def test_any_question_that_is_left_out_makes_a_result_partial(sample, selection, left_out):
    found = summarize(*marked(sample, **selection), "test").findings
    assert [(one.code, one.count) for one in found] == ([("partial", left_out)] if left_out else [])


@pytest.mark.parametrize(("tasks", "is_partial"), [(["c3"], False), (["c0", "c1"], False), (["c0"], True)])
def test_a_whole_declared_pool_is_not_partial(ours, tasks, is_partial):
    assert summarize(*marked(open_dataset(str(ours)), tasks=tasks), "test").has("partial") == is_partial


@pytest.mark.parametrize(("failed", "no_ingest", "is_found"), [(5, False, False), (6, False, True), (0, True, True)])
def test_mostly_failed_is_more_than_half_or_every_ingest(failed, no_ingest, is_found):
    failures = Failures(questions=min(failed, 1), answers=failed, by_cause={}, attempts=1, nothing_asked=no_ingest)
    assert bool(list(mostly_failed(failures, 10))) == is_found


def test_a_report_lists_its_scores_and_is_one_line_at_a_prompt(perfect):
    own = {name: dict.fromkeys(task.scores, 0.5) for name, task in perfect.tasks.items()}
    report = perfect.model_copy(update={"own_verdicts": own}).with_findings(MOCK)
    scores = {score.id: score.overall.mean for score in report.scores()}
    assert (list(scores), scores["f1"], scores["verdicts"]) == (["f1", "verdicts", "cross-check"], 1, 0.5)
    assert repr(report) == (
        "<Report of perfect on the sample dataset: question-micro mean 1.000 over 40 questions; findings: mock>"
    )
    with pytest.raises(UsageError, match="temporal"):
        compare(report, report, on="temporl")
