"""The cross-check of a whole result.

Stored reports are checked against it, so a change to what the rules accept needs an edition.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.selection import Selection
from benchseal.scoring.crosscheck.rules import Transcript, check
from benchseal.scoring.tables import Scores
from benchseal.scoring.verdict import Verdict


def cross_check(selection: Selection, verdicts: Sequence[Verdict]) -> Scores:
    """1 for a right answer, as a mean over trials. What it cannot mark is left out."""
    by_task = defaultdict(list)
    for verdict in verdicts:
        by_task[verdict.task_id].append(verdict)
    return {key.task_id: _marks(selection, key, by_task[key.task_id]) for key in selection.keys}


def has_answer(benchmark: Benchmark, gold: Gold) -> bool:
    return gold.answerable and not gold.rubric and gold.category not in benchmark.rubric_categories


def _marks(selection: Selection, key: AnswerKey, trials: Sequence[Verdict]) -> dict[str, float]:
    golds = {gold.index: gold for gold in key.golds if has_answer(selection.benchmark, gold)}
    # Where each question has a history of its own, reading them all would take far longer than the marking.
    is_shared = len(selection.dataset.key(key.task_id).golds) > 1
    transcript = Transcript(partial(_said, key)) if is_shared else None
    marks = defaultdict(list)
    for given in (given for verdict in trials for given in verdict.questions):
        if gold := golds.get(given.index):
            marks[str(gold.index)].append(check(gold.question, gold.answer, given.answer, transcript).right)
    return {index: fmean(map(bool, own)) for index, own in marks.items() if None not in own}


def _said(key: AnswerKey) -> Iterator[str]:
    return (turn.text for turn in key.conversation.turns)
