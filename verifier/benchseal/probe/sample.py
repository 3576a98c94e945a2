"""Choose questions that cannot be answered once their evidence is gone, and take it out."""

from collections.abc import Sequence, Set
from dataclasses import replace
from math import inf

from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.f1 import tokens
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.datasets.sampling import shuffled
from benchseal.model import Conversation

_MOST_LEFT = 2 / 3


def draw(benchmark: Benchmark, keys: Sequence[AnswerKey], size: int, seed: int) -> list[AnswerKey]:
    """Keys narrowed to the sample, under the dataset's indexes and with the conversation whole."""
    places = {
        (key.task_id, gold.index): place
        for place, (key, gold) in enumerate(shuffled(keys, seed))
        if gold.answerable and gold.category in benchmark.fact_categories and gold.evidence
    }
    chosen: list[int] = []  # the earliest places so far, so that each conversation is read at most once
    for key in keys:
        last = max(chosen, default=0) if len(chosen) == size else inf
        if early := [gold for gold in key.golds if places.get((key.task_id, gold.index), inf) < last]:
            words = _words_by_turn(key)
            chosen += [places[key.task_id, gold.index] for gold in early if _is_gone(benchmark, gold, words)]
            chosen = sorted(chosen)[:size]
    narrowed = (
        replace(key, golds=tuple(gold for gold in key.golds if places.get((key.task_id, gold.index)) in chosen))
        for key in keys
    )
    return [key for key in narrowed if key.golds]


def without_evidence(key: AnswerKey) -> AnswerKey:
    def load() -> Conversation:
        gone, whole = {turn for gold in key.golds for turn in gold.evidence}, key.conversation
        sessions = (replace(s, turns=tuple(t for t in s.turns if t.id not in gone)) for s in whole.sessions)
        return replace(whole, sessions=tuple(session for session in sessions if session.turns))

    return replace(key, load=load)


def _words_by_turn(key: AnswerKey) -> dict[str, Set[str]]:
    return {
        turn.id: tokens(f"{session.date} {turn.speaker} {turn.text} {turn.caption or ''}").keys()
        for session in key.conversation.sessions
        for turn in session.turns
    }


def _is_gone(benchmark: Benchmark, gold: Gold, words_by_turn: dict[str, Set[str]]) -> bool:
    """Neither the question nor any other turn has most of the gold's words, or of an item of its list."""
    if words_by_turn.keys().isdisjoint(gold.evidence):  # there is nothing to take out
        return False
    left = [
        tokens(gold.question).keys(),
        *(words for turn, words in words_by_turn.items() if turn not in gold.evidence),
    ]
    parts = gold.answer.split(",") if gold.category in benchmark.list_categories else [gold.answer]
    items = [set(tokens(part)) for part in parts]
    if not all(items) or items[0] <= {"ye", "no"}:  # "yes", stemmed: a coin would get half of these
        return False
    return all(len(item & words) < _MOST_LEFT * len(item) for item in items for words in left)
