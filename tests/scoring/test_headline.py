import pytest

from benchseal.errors import UsageError
from benchseal.rounds.run import estimate_rounds
from benchseal.running.plan import plan_run
from benchseal.scoring.rollup import rank_of, roll_up
from benchseal.scoring.summary import summarize
from benchseal.spec import RunSpec
from support.results import marked


@pytest.fixture
def judged(sample, monkeypatch):
    monkeypatch.setattr(type(sample.benchmark), "is_judged", True)
    return sample


def test_equal_scores_share_a_rank_and_no_score_comes_last():
    scores = [0.5, None, 0.9, 0.5, 0.0]
    assert [rank_of(score, scores) for score in scores] == [2, 5, 1, 2, 4]


def test_f1_does_not_rank_a_judged_result_that_has_no_judge(judged):
    selection, verdicts = marked(judged)
    report = summarize(selection, verdicts, "perfect")
    assert report.question_micro_mean == 1
    assert roll_up({"a": report, "b": report}).rankings[0].contrasts == ()


def test_f1_does_not_choose_a_round_of_a_judged_benchmark(judged):
    plan = plan_run(RunSpec(dataset="sample", harness="memory", memory="lexical", rounds=1, sandbox="none"))
    with pytest.raises(UsageError, match="must choose the round"):
        estimate_rounds(plan)
