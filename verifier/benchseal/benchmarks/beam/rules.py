"""How BEAM is judged: one case for each item of a rubric, and event ordering by the order of an answer's lines."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import ClassVar

from benchseal import limits
from benchseal.benchmarks.beam.judge_prompts import RUBRIC_ITEM, SAME_EVENT, official
from benchseal.benchmarks.beam.ordering import order_score, pairs_to_ask
from benchseal.benchmarks.beam.reading import ABSTENTION, CATEGORIES, EVENT_ORDERING, read_keys
from benchseal.benchmarks.benchmark import Benchmark, Case, Control, Mark, PublishedPrompts, Scored
from benchseal.benchmarks.forms import ANY_KIND, Form
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.benchmarks.refusals import REFUSAL
from benchseal.model import Question

_OPENS_A_CONTRADICTION = ("Have ", "Has ", "Do ", "Did ", "Am ")
_ANY_CONTRADICTION = "You have given me contradictory information about this. Which of your statements is correct?"


def blind(questions: Sequence[Question]) -> dict[int, str]:
    """The first word gives a contradiction away, and half of its rubric is the same for all of them."""
    return {
        q.index: _ANY_CONTRADICTION if q.question.startswith(_OPENS_A_CONTRADICTION) else REFUSAL for q in questions
    }


class Beam(Benchmark):
    categories = CATEGORIES
    controls: ClassVar[Mapping[str, Control]] = {"blind": blind}
    published_prompts: ClassVar[PublishedPrompts] = {"official": official}
    default_prompt = "official"
    is_one_file = False
    signs_in_results = "contradiction_resolution|event_ordering|preference_following"
    overriding_score = "tau_norm"
    unanswerable_category = ABSTENTION
    fact_categories = ("information_extraction", "knowledge_update", "multi_session_reasoning", "temporal_reasoning")

    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        return read_keys(files, remarks)

    def right_answer(self, gold: Gold) -> str:
        """The gold of an ordering is one paragraph, which the authors' scorer would take for one event."""
        return "\n".join(gold.rubric) if gold.category == EVENT_ORDERING else super().right_answer(gold)

    def cases(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Sequence[Case] | Mark:
        if gold.category == EVENT_ORDERING and answer.count("\n") >= limits.ORDERING_LINES:
            return Mark(0.0, False, f"an ordering of more than {limits.ORDERING_LINES} lines")
        items = [Case(gold.question, item, answer, RUBRIC_ITEM) for item in gold.rubric]
        pairs = pairs_to_ask(gold.rubric, answer) if gold.category == EVENT_ORDERING else []
        return [*items, *(Case("", event, line, SAME_EVENT) for event, line in pairs)]

    def combine(self, gold: Gold, answer: str, scores: Sequence[float]) -> float:
        if gold.category != EVENT_ORDERING:
            return fmean(scores)
        verdicts = zip(pairs_to_ask(gold.rubric, answer), scores[len(gold.rubric) :], strict=True)
        return order_score(gold.rubric, answer, {pair for pair, is_same in verdicts if is_same})

    def point(self, gold: Gold, case: Case) -> str:
        return f'Is the line "{case.answer}" the event "{case.gold}"?' if case.kind == SAME_EVENT else case.gold or ""

    def working(self, gold: Gold, answer: str, scores: Sequence[float]) -> str:
        if gold.category != EVENT_ORDERING:
            return ""
        score = self.combine(gold, answer, scores)
        if not any(scores[len(gold.rubric) :]):
            return f"No line names an event. {score:.2f} is what the authors' formula gives then, and is no credit."
        return f"The score, {score:.2f}, is from the order of the lines that name an event. The marks do not count."

    def own_forms(self, rigour: str | None) -> dict[str, Form]:
        rubric = {ANY_KIND: Form(text=self.judge_text(f"rubric-{rigour}"), reply="score")} if rigour else {}
        return rubric | {SAME_EVENT: Form(text=self.judge_text("same-event"))}

    def figures(self, answers: Sequence[Scored]) -> dict[str, list[float]]:
        """Tau rewards a short list, so the rubric's own mean stands beside it."""
        orderings = (answer for answer in answers if answer.gold.category == EVENT_ORDERING)
        return {"event_ordering_rubric_mean": [fmean(o.parts[: len(o.gold.rubric)] or [0]) for o in orderings]}


BENCHMARK = Beam()
