"""The cross-check of a whole result.

Stored reports are checked against it, so a change to what the rules accept needs an edition.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import Gold
from benchseal.datasets.selection import Selection
from benchseal.scoring.crosscheck.rules import Transcript, check
from benchseal.scoring.tables import Scores
from benchseal.scoring.verdict import Verdict

_MOST_REMEMBERED = 10_000  # attempts
_remembered: dict[object, dict[str, bool | None]] = {}


def cross_check(selection: Selection, verdicts: Sequence[Verdict]) -> Scores:
    """1 for a right answer, as a mean over trials. What it cannot mark is left out."""
    marks: dict[str, dict[str, list[bool | None]]] = {key.task_id: defaultdict(list) for key in selection.keys}
    for verdict in verdicts:
        for index, is_right in check_attempt(selection, verdict).items():
            marks[verdict.task_id][index].append(is_right)
    return {
        task_id: {index: fmean(map(bool, own)) for index, own in by_index.items() if None not in own}
        for task_id, by_index in marks.items()
    }


def has_answer(benchmark: Benchmark, gold: Gold) -> bool:
    return gold.answerable and not gold.rubric and gold.category not in benchmark.rubric_categories


def check_attempt(selection: Selection, verdict: Verdict) -> dict[str, bool | None]:
    """By question index. It is remembered, so that a run can do this while it waits for its model."""
    identity = selection.dataset.ref, verdict.task_id, [(q.index, q.answer) for q in verdict.questions]
    if (marks := _remembered.get(digest := sha256(repr(identity)))) is not None:
        return marks
    key = selection.dataset.key(verdict.task_id)
    # Where each question has a history of its own, reading them all would take far longer than the marking.
    transcript = Transcript(lambda: (turn.text for turn in key.conversation.turns)) if len(key.golds) > 1 else None
    marks = {
        str(gold.index): check(gold.question, gold.answer, given.answer, transcript).right
        for given in verdict.questions
        if has_answer(selection.benchmark, gold := key.golds[given.index])
    }
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    _remembered[digest] = marks
    return marks
