import subprocess
import sys

import pytest

from benchseal.benchmarks.keys import Gold
from benchseal.benchmarks.locomo.presentation import options
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.datasets.selection import Selection
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import verify_task


def gold(category, answer="", trap=""):
    return Gold(0, "?", LOCOMO.categories[category - 1], answer, category != 5, trap)


@pytest.mark.parametrize(
    ("category", "expected", "answer", "score"),
    [
        (4, "The Running dogs", "dog, runs!", 1),
        (4, "red kite", "kite", 2 / 3),
        (4, "go go stop", "go", 0.5),
        (4, "1,200", "1200", 1),
        (4, "the", "the", 0),
        (2, "3 June 1999", "June 1999", 0.8),
        (3, "Yes; she said so", "yes", 1),
        (1, "oak, elm, ash", "ash, oak", 2 / 3),
        (1, "oak", "pine, fir, oak, yew", 1),
    ],
)
def test_f1(sample, category, expected, answer, score):
    assert LOCOMO.mark(sample.keys[0], gold(category, expected), answer, "harbor").score == pytest.approx(score)


def test_letters_count_only_in_harbor(sample):
    key, trapped = sample.keys[0], gold(5, trap="a kite")
    right = "ab"[options(key, trapped).index(REFUSAL)]
    wrong = "a" if right == "b" else "b"
    answers = [right, f" ({right.upper()}) ", wrong, "a kite", "", "It is NOT MENTIONED."]
    assert [LOCOMO.mark(key, trapped, answer, "harbor").score for answer in answers] == [1, 1, 0, 0, 0, 1]
    assert [LOCOMO.mark(key, trapped, answer, "open").score for answer in answers] == [0, 0, 0, 0, 0, 1]


def test_in_open_a_hedge_scores_nothing(sample):
    scores = [
        LOCOMO.mark(sample.keys[0], gold(1, "oak"), "oak, not mentioned", rules).score for rules in ("harbor", "open")
    ]
    assert scores == [1, 0]


def test_adversarial_rows_do_not_touch_the_answerable_mean(locomo):
    selection = Selection(locomo, locomo.keys, "harbor")
    verdicts = [
        verify_task(selection, key, {g.index: REFUSAL for g in key.golds if not g.answerable}) for key in locomo.keys
    ]
    report = summarize(selection, verdicts, "test")
    assert (report.answerable.questions, report.answerable.mean) == (1540, 0)
    assert report.question_micro_mean == pytest.approx(446 / 1986)
    assert (report.declined.answerable, report.declined.unanswerable) == (0, 1)


def test_an_unmeasured_task_leaves_no_mean(sample):
    selection, (first, second) = Selection(sample, sample.keys, "harbor"), sample.keys
    verdicts = [
        verify_task(selection, first, {gold.index: LOCOMO.right_answer(gold) for gold in first.golds}),
        verify_task(selection, second, None, reason="outage"),
    ]
    report = summarize(selection, verdicts, "test")
    assert not report.complete
    assert report.question_micro_mean is report.conversation_mean is report.answerable.mean is None
    assert [task.reward for task in report.tasks.values()] == [1, None]


def test_a_control_that_misses_its_score_fails(cli, monkeypatch):
    cli("control", "--oracle", "--dataset", "sample")
    monkeypatch.setattr("benchseal.benchmarks.benchmark.f1", lambda answer, gold: 0.999)
    for control in ("--oracle", "--noop"):
        assert "must score exactly" in cli("control", control, "--dataset", "sample", exit_code=1).stderr


def test_stemming_loads_none_of_the_rest_of_nltk_and_leaves_it_whole():
    code = (
        "import sys; from benchseal.benchmarks.f1 import stem; assert stem('dying') == 'die'; "
        "assert 'nltk' not in sys.modules and 'numpy' not in sys.modules; import nltk; assert nltk.word_tokenize"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
