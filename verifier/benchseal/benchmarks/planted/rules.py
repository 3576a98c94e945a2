"""How planted facts are asked and marked. docs/benchmarks.md states these rules in words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from benchseal.benchmarks.benchmark import Benchmark, Control, Mark, Marking, Scored
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.planted.marking import mark_answer
from benchseal.benchmarks.planted.reading import ABSENT, CATEGORIES, JOINED, LITERAL, REWORDED, UPDATED, read_keys
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.model import Question

_COULD_BE_A_VALUE = re.compile(r"(?<=\s)(?:[A-Z][a-z]+|\d+)\b(?!')")


def blind(questions: Sequence[Question]) -> dict[int, str]:
    """Answers with a name or a number that a question gives away, and else declines."""
    return {q.index: found[0] if (found := _COULD_BE_A_VALUE.search(q.question)) else REFUSAL for q in questions}


class Planted(Benchmark):
    categories = CATEGORIES
    marking = Marking(
        "accuracy", "whether an answer gives the planted value and no rival, or declines if there is none"
    )
    controls: ClassVar[Mapping[str, Control]] = {"blind": blind}
    wants_a_phrase = True
    unanswerable_category = ABSENT
    fact_categories = (LITERAL, REWORDED, UPDATED, JOINED)

    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        return read_keys(files, remarks)

    def mark(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Mark:
        return mark_answer(gold, answer)

    def figures(self, answers: Sequence[Scored]) -> dict[str, list[float]]:
        updated = (one for one in answers if one.gold.category == UPDATED)
        return {"stale_share_of_updated": [mark_answer(one.gold, one.answer).stale for one in updated]}


BENCHMARK = Planted()
