"""The verifier against scores that the paper's own scorer gave."""

import json
from pathlib import Path

import pytest

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.benchmarks.locomo.presentation import options
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.datasets.selection import Selection
from benchseal.scoring.controls import control_verdicts
from benchseal.scoring.summary import means
from benchseal.scoring.verdict import verify_task


def test_the_sample_dataset(sample):
    """Each row is a question's id, a model-written answer and its score.

    The scores come from `eval_question_answering` in task_eval/evaluation.py of snap-research/locomo at commit 9228632,
    run unchanged with NLTK 3.10.4, and rounded to 12 places. Its import of BERTScore, which these rules do not use, was
    given an empty module, and adversarial rows an empty `answer`. Never make them with benchseal.
    """
    rows = json.loads(Path(__file__).with_name("sample-scores.json").read_bytes())
    assert len({question_id for question_id, _, _ in rows}) == sum(len(key.golds) for key in sample.keys)
    for question_id, answer, expected in rows:
        key, gold = sample.question(question_id)
        verdict = verify_task(Selection(sample, (key,), UNKNOWN), key, {gold.index: answer})
        assert verdict.questions[gold.index].score == pytest.approx(expected, abs=1e-9), (question_id, answer)


def test_awkward_answers(locomo, reference):
    golden = json.loads((reference / "golden/awkward-answers.json").read_bytes())
    selection = Selection(locomo, locomo.keys, "harbor")
    for key in locomo.keys:
        answers = {int(index): as_text(value) for index, value in golden[key.task_id]["answers"].items()}
        scores = {str(question.index): question.score for question in verify_task(selection, key, answers).questions}
        assert scores == pytest.approx(golden[key.task_id]["scores"], abs=1e-9)


def test_constant_answers(locomo, reference):
    selection = Selection(locomo, locomo.keys, "harbor")
    for answer, expected in json.loads((reference / "golden/constant-answers.json").read_bytes()).items():
        verdicts = [verify_task(selection, key, dict.fromkeys(range(len(key.golds)), answer)) for key in locomo.keys]
        assert means(verdicts).model_dump(exclude_none=True) == pytest.approx(expected, abs=1e-9)


def test_refusal_letters(locomo, reference):
    letters = {
        key.task_id: {str(g.index): "ab"[options(key, g).index(REFUSAL)] for g in key.golds if not g.answerable}
        for key in locomo.keys
    }
    assert letters == json.loads((reference / "golden/refusal-option.json").read_bytes())


def test_scores_stored_by_the_papers_scorer(locomo, reference):
    ours, theirs = [], []
    for sample in json.loads((reference / "results/paper-format.json").read_bytes()):
        key = locomo.key(sample["sample_id"])
        for gold, row in zip(key.golds, sample["qa"], strict=True):
            ours.append(LOCOMO.mark(key, gold, as_text(row["honcho_prediction"]), "unknown").score)
            theirs.append(row["honcho_f1"])
    assert len(ours) == 1986
    assert ours == pytest.approx(theirs, abs=0.0005 + 1e-9)


@pytest.mark.parametrize(
    ("presentation", "control", "expected", "tolerance"),
    [
        ("harbor", "noop", 0, 0),
        ("harbor", "oracle", 1, 0),
        ("harbor", "refuse", 0.225969, 1e-6),
        ("harbor", "blind", 0.461, 1e-3),
        ("open", "noop", 0, 0),
        ("open", "oracle", 1, 0),
        ("open", "refuse", 0.224572, 1e-6),
        ("open", "blind", 0.224572, 1e-6),
    ],
)
def test_controls(locomo, presentation, control, expected, tolerance):
    verdicts = control_verdicts(Selection(locomo, locomo.keys, presentation), control)
    assert means(verdicts).question_micro_mean == pytest.approx(expected, abs=tolerance)
