"""Answers that take no skill, which show what a score is worth."""

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.refusals import SHORT_REFUSAL
from benchseal.datasets.selection import Selection
from benchseal.errors import unknown
from benchseal.scoring.verdict import Verdict, verify_task


def control_names(benchmark: Benchmark) -> list[str]:
    return ["noop", "refuse", *benchmark.controls, "oracle"]


def control_answers(selection: Selection, key: AnswerKey, name: str) -> dict[int, str]:
    benchmark = selection.benchmark
    if name not in control_names(benchmark):
        raise unknown(f"control of {benchmark.name}", name, control_names(benchmark))
    if name in benchmark.controls:
        return benchmark.controls[name](selection.asked(key))
    if name == "noop":
        return {}
    return {gold.index: benchmark.right_answer(gold) if name == "oracle" else SHORT_REFUSAL for gold in key.golds}


def control_verdicts(selection: Selection, name: str) -> list[Verdict]:
    return [verify_task(selection, key, control_answers(selection, key, name)) for key in selection.keys]


def control_scores(selection: Selection, name: str) -> list[list[float]]:
    """The scores of those verdicts alone, by task, which takes a third of the time."""
    mark, presentation = selection.benchmark.mark, selection.presentation
    answered = ((key, control_answers(selection, key, name)) for key in selection.keys)
    return [[mark(key, g, given.get(g.index, ""), presentation).score for g in key.golds] for key, given in answered]
