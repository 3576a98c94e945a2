"""Fit the weights of the lexical and hybrid searches on LoCoMo, and score them on conversations left out of the fit.

    python perf/retrieval_tuning.py [--hybrid]

`--hybrid` needs the requirements of that memory in this environment, and downloads its model.
The fit maximises the softmax probability of the evidence turns. It prints the weights to put in the source.
"""

import argparse
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchseal.base import locations
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.dataset import open_dataset
from benchseal.execution.harness.harness import load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.model_files import fetch_models

sys.path.insert(0, str(locations.HARNESSES))

from kit import memory, search, task

K = 10
Array = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Case:
    """One question: a row of signals for each turn, and each turn's share of the evidence."""

    task_id: str
    signals: Array
    evidence: Array

    def recall(self, weights: Array) -> float:
        return float(self.evidence[np.argsort(-(self.signals @ weights), kind="stable")[:K]].sum())


def sessions_of(key: AnswerKey) -> list[task.Session]:
    return [
        task.Session(session.id, session.date, tuple(task.Turn(**vars(turn)) for turn in session.turns))
        for session in key.conversation.sessions
    ]


def cases_of(key: AnswerKey, columns: Callable[[str], Sequence[Array]]) -> list[Case]:
    ids = [turn.id for turn in key.conversation.turns]
    return [
        Case(key.task_id, np.stack(columns(gold.question), axis=1), np.isin(ids, gold.evidence) / len(gold.evidence))
        for gold in key.golds
        if gold.answerable and gold.evidence
    ]


def lexical_cases(key: AnswerKey) -> list[Case]:
    index = search.Index(sessions_of(key))

    def columns(question: str) -> list[Array]:
        signals = {**index.traits, **index.signals(question)}
        table = np.zeros((len(search.WEIGHTS), len(index.turns)))
        for column, name in zip(table, search.WEIGHTS, strict=True):
            column[list(signals[name])] = list(signals[name].values())
        return list(table)

    return cases_of(key, columns)


def fit(cases: Sequence[Case]) -> Array:
    """Newton's method with short steps, and a unit ridge."""
    signals = np.concatenate([case.signals for case in cases])
    evidence = np.concatenate([case.evidence for case in cases])
    sizes = [len(case.evidence) for case in cases]
    starts = np.cumsum([0, *sizes[:-1]])
    weights = np.zeros(signals.shape[1])
    for _ in range(50):
        odds = np.exp(signals @ weights)
        chances = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
        weighted = signals * chances[:, None]
        means = np.add.reduceat(weighted, starts)
        curvature = signals.T @ weighted - means.T @ means + np.eye(len(weights))
        step = np.linalg.solve(curvature, (evidence - chances) @ signals - weights)
        weights += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.01:
            break
    return weights


def without(task_id: str, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.task_id != task_id]


def show(name: str, shipped: Mapping[str, float], cases: Sequence[Case], left_out: Sequence[float]) -> None:
    weights = np.array(list(shipped.values()))
    print(f"{name}: turn recall at {K} over {len(cases):,} questions")
    print(f"  with the weights in the source  {fmean(case.recall(weights) for case in cases):.3f}")
    print(f"  leave one conversation out      {fmean(left_out):.3f}")
    print(f"  fitted on all: {dict(zip(shipped, fit(cases).round(1).tolist(), strict=True))}")


def tune_hybrid(keys: Sequence[AnswerKey], lexical: Sequence[Case], lexical_folds: Mapping[str, Array]) -> None:
    from memory.memories import hybrid

    os.environ["BENCHSEAL_MODELS"] = str(fetch_models(with_memory(load_harness("memory"), "hybrid")))

    def hybrid_cases(key: AnswerKey) -> list[Case]:
        store = hybrid.History()
        for session in sessions_of(key):
            store.add(memory.Session.cut(session, "turn"))
        return cases_of(key, lambda question: list(store.signals(question).values()))

    cases = [case for key in keys for case in hybrid_cases(key)]
    left_out = []
    for task_id, lexical_weights in lexical_folds.items():
        # The first signal is the lexical score, which must not have seen this conversation either.
        fold = [
            replace(case, signals=np.column_stack([plain.signals @ lexical_weights, case.signals[:, 1:]]))
            for case, plain in zip(cases, lexical, strict=True)
        ]
        weights = fit(without(task_id, fold))
        left_out += [case.recall(weights) for case in fold if case.task_id == task_id]
    show("hybrid", hybrid.WEIGHTS, cases, left_out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hybrid", action="store_true")
    options = parser.parse_args()
    keys = open_dataset("locomo").keys
    cases = [case for key in keys for case in lexical_cases(key)]
    folds = {key.task_id: fit(without(key.task_id, cases)) for key in keys}
    show("lexical", search.WEIGHTS, cases, [case.recall(folds[case.task_id]) for case in cases])
    if options.hybrid:
        tune_hybrid(keys, cases, folds)


if __name__ == "__main__":
    main()
