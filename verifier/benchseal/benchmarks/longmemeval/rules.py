"""How LongMemEval is judged: one case for each answer, with a prompt for each type of question."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import ClassVar

from benchseal.benchmarks.benchmark import Benchmark, Case, Mark, PublishedPrompts, Scored
from benchseal.benchmarks.forms import Form
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.longmemeval.judge_prompts import ABSTENTION, official
from benchseal.benchmarks.longmemeval.reading import CATEGORIES, PREFERENCE, read_keys
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.model import Turn


class LongMemEval(Benchmark):
    categories = CATEGORIES
    published_prompts: ClassVar[PublishedPrompts] = {"official": official}
    default_prompt = "official"
    signs_in_results = (
        r"single[-_]session[-_](user|assistant|preference)|knowledge-update|autoeval_label"
        r'|"question_id":\s*"[0-9a-f]{8}"|\bgpt4_[0-9a-f]{8}\b|\b[0-9a-f]{8}_abs\b'
    )
    rubric_categories = (PREFERENCE,)
    fact_categories = tuple(category for category in CATEGORIES if category != PREFERENCE)

    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        return read_keys(files, remarks)

    def cases(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Sequence[Case] | Mark:
        """The gold of an abstention says why there is no answer, and that of a preference is a rubric."""
        return [Case(gold.question, gold.answer, answer, gold.category if gold.answerable else ABSTENTION)]

    def own_forms(self, rigour: str | None) -> dict[str, Form]:
        preference = {PREFERENCE: Form(text=self.judge_text(f"preference-{rigour}"))} if rigour else {}
        return preference | {ABSTENTION: Form(text=self.judge_text("abstention"))}

    def figures(self, answers: Sequence[Scored]) -> dict[str, list[float]]:
        """An abstention also counts within its type."""
        by_type = ([answer.score for answer in answers if answer.gold.category == name] for name in CATEGORIES)
        return {
            "type_averaged_accuracy": [fmean(scores) for scores in by_type if scores],
            "abstention_accuracy": [answer.score for answer in answers if not answer.gold.answerable],
        }

    def is_official_evidence(self, turn: Turn) -> bool:
        """The authors index only what the user said."""
        return turn.speaker == "user"


BENCHMARK = LongMemEval()
