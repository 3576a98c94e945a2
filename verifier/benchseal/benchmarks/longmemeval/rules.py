"""How LongMemEval is judged: one case for each answer, with a prompt for each type of question."""

from collections.abc import Iterator, Sequence

from benchseal.benchmarks.benchmark import Benchmark, Case, Mark
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.longmemeval.reading import CATEGORIES, PREFERENCE, read_keys
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.model import Turn

ABSTENTION = "abstention"


class LongMemEval(Benchmark):
    categories = CATEGORIES
    rubric_categories = (PREFERENCE,)
    fact_categories = tuple(category for category in CATEGORIES if category != PREFERENCE)

    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        return read_keys(files, remarks)

    def cases(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Sequence[Case] | Mark:
        """The gold of an abstention says why there is no answer, and that of a preference is a rubric."""
        return [Case(gold.question, gold.answer, answer, gold.category if gold.answerable else ABSTENTION)]

    def is_official_evidence(self, turn: Turn) -> bool:
        """The authors index only what the user said."""
        return turn.speaker == "user"


BENCHMARK = LongMemEval()
