import subprocess
import sys

import pytest

from benchseal.benchmarks.keys import Category, Gold
from benchseal.benchmarks.locomo.metric import mark
from benchseal.benchmarks.locomo.presentation import REFUSAL, options
from benchseal.scoring.controls import oracle
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import Selection, verify_task


def gold(category, answer="", trap=""):
    return Gold(0, "?", Category(category), answer, trap, (), ())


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
    assert mark(sample.keys[0], gold(category, expected), answer, "harbor").score == pytest.approx(score)


def test_letters_count_only_in_harbor(sample):
    key, trapped = sample.keys[0], gold(5, trap="a kite")
    right = "ab"[options(key, trapped).index(REFUSAL)]
    wrong = "a" if right == "b" else "b"
    answers = [right, f" ({right.upper()}) ", wrong, "a kite", "", "It is NOT MENTIONED."]
    assert [mark(key, trapped, answer, "harbor").score for answer in answers] == [1, 1, 0, 0, 0, 1]
    assert [mark(key, trapped, answer, "open").score for answer in answers] == [0, 0, 0, 0, 0, 1]


def test_in_open_a_hedge_scores_nothing(sample):
    scores = [mark(sample.keys[0], gold(1, "oak"), "oak, not mentioned", rules).score for rules in ("harbor", "open")]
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
        verify_task(selection, first, oracle(None, first)),
        verify_task(selection, second, None, reason="outage"),
    ]
    report = summarize(selection, verdicts, "test")
    assert not report.complete
    assert report.question_micro_mean is report.conversation_mean is report.answerable.mean is None
    assert [task.reward for task in report.tasks.values()] == [1, None]


def test_a_control_that_misses_its_score_fails(cli, monkeypatch):
    cli("control", "--oracle", "--dataset", "sample")
    monkeypatch.setattr("benchseal.benchmarks.locomo.metric.f1", lambda answer, gold: 0.999)
    for control in ("--oracle", "--noop"):
        assert "must score exactly" in cli("control", control, "--dataset", "sample", exit_code=1).stderr


def test_the_stemmer_loads_alone_and_leaves_nltk_whole_for_others():
    program = """
import sys
from benchseal.scoring.stemmer import stem
assert stem("dying") == "die" and "nltk" not in sys.modules
import nltk
assert nltk.PorterStemmer().stem("generously") == stem("generously") == "gener"
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
