"""Choose questions that cannot be answered once their evidence is gone, and take it out."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

from benchseal.benchmarks.keys import AnswerKey, Category, Gold
from benchseal.benchmarks.locomo.metric import tokens
from benchseal.datasets.sampling import shuffled

# Open-domain answers rest on knowledge of the world, and options give adversarial ones away.
_CATEGORIES = (Category.MULTI_HOP, Category.TEMPORAL, Category.SINGLE_HOP)
_MOST_LEFT = 2 / 3


def draw(keys: Sequence[AnswerKey], size: int, seed: int) -> list[AnswerKey]:
    """Keys narrowed to the sample, under the dataset's indexes and with the conversation whole."""
    words = {key.task_id: _words_by_turn(key) for key in keys}
    chosen: dict[str, list[Gold]] = defaultdict(list)
    wanted = size
    for key, gold in shuffled(keys, seed):
        if wanted and gold.category in _CATEGORIES and gold.evidence and _is_gone(gold, words[key.task_id]):
            chosen[key.task_id].append(gold)
            wanted -= 1
    narrowed = (replace(key, golds=tuple(sorted(chosen[key.task_id], key=lambda g: g.index))) for key in keys)
    return [key for key in narrowed if key.golds]


def without_evidence(key: AnswerKey) -> AnswerKey:
    gone = {turn for gold in key.golds for turn in gold.evidence}
    sessions = (replace(s, turns=tuple(t for t in s.turns if t.id not in gone)) for s in key.conversation.sessions)
    return replace(key, conversation=replace(key.conversation, sessions=tuple(s for s in sessions if s.turns)))


def _words_by_turn(key: AnswerKey) -> dict[str, Set[str]]:
    return {
        turn.id: tokens(f"{session.date} {turn.speaker} {turn.text} {turn.caption or ''}").keys()
        for session in key.conversation.sessions
        for turn in session.turns
    }


def _is_gone(gold: Gold, words_by_turn: dict[str, Set[str]]) -> bool:
    """Neither the question nor any other turn has most of the gold's words, or of an item of its list."""
    left = [
        tokens(gold.question).keys(),
        *(words for turn, words in words_by_turn.items() if turn not in gold.evidence),
    ]
    parts = gold.answer.split(",") if gold.category is Category.MULTI_HOP else [gold.answer]
    items = [set(tokens(part)) for part in parts]
    if not all(items) or items[0] <= {"ye", "no"}:  # "yes", stemmed: a coin would get half of these
        return False
    return all(len(item & words) < _MOST_LEFT * len(item) for item in items for words in left)
