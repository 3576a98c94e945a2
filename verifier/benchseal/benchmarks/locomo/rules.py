"""How LoCoMo is asked and marked. docs/benchmarks.md states these rules in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.benchmark import ANSWERABLE, F1, Benchmark, Case, Control, Mark, PublishedPrompts
from benchseal.benchmarks.f1 import f1_by_parts
from benchseal.benchmarks.keys import AnswerKey, Gold, WrongGold
from benchseal.benchmarks.locomo.categories import ADVERSARIAL, CATEGORIES, MULTI_HOP, OPEN_DOMAIN, SINGLE_HOP, TEMPORAL
from benchseal.benchmarks.locomo.judge_prompts import mem0
from benchseal.benchmarks.locomo.presentation import (
    DATE_HINT,
    HARBOR,
    OPEN,
    OPTIONS_LEAD,
    blind,
    chosen_option,
    harbor_wording,
)
from benchseal.benchmarks.locomo.reading import note_quirks, read_keys
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.benchmarks.refusals import declines

_LETTERS = ("a", "b", "(a)", "(b)")


class Locomo(Benchmark):
    """Where the presentation is unknown, these are the rules of the paper's scorer."""

    categories = CATEGORIES
    presentations: ClassVar[Mapping[str, str]] = {
        **Benchmark.presentations,
        HARBOR: "gives adversarial questions two options",
    }
    marking = F1
    controls: ClassVar[Mapping[str, Control]] = {"blind": blind}
    published_prompts: ClassVar[PublishedPrompts] = {"mem0": mem0}
    wants_a_phrase = True
    is_numbered = True
    suffixes = (DATE_HINT, OPTIONS_LEAD)
    unanswerable_category = ADVERSARIAL
    list_categories = (MULTI_HOP,)
    date_categories = (TEMPORAL,)
    fact_categories = (MULTI_HOP, TEMPORAL, SINGLE_HOP)  # open-domain answers rest on knowledge of the world

    def label(self, group: str) -> str:
        return f"{group} (1-4)" if group == ANSWERABLE else f"{CATEGORIES.index(group) + 1} {group}"

    def read(self, files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
        return read_keys(files, remarks)

    def note_quirks(self, key: AnswerKey, remarks: Remarks) -> None:
        note_quirks(key, remarks)

    def wrong_golds(self, audit: Any, keys: Sequence[AnswerKey]) -> dict[tuple[str, int], WrongGold]:
        wrong = {}
        for entry in audit:
            if entry["error_type"] != "WRONG_CITATION":
                _, position, index = entry["question_id"].rsplit("_", 2)
                place = keys[int(position)].task_id, int(index.removeprefix("qa"))
                wrong[place] = WrongGold(as_text(entry.get("correct_answer")), entry["reasoning"])
        return wrong

    def wording(self, key: AnswerKey, gold: Gold, presentation: str) -> str:
        return harbor_wording(key, gold) if presentation == HARBOR else gold.question

    def keeps_order(self, presentation: str) -> bool:
        return presentation == HARBOR

    def right_answer(self, gold: Gold) -> str:
        """An open-domain gold gives its reason after a semicolon, which is not scored."""
        return gold.answer.split(";")[0].strip() if gold.category == OPEN_DOMAIN else super().right_answer(gold)

    def mark(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Mark:
        if not gold.answerable and presentation == HARBOR:
            answer = chosen_option(key, gold, answer)
        elif gold.answerable and presentation == OPEN and declines(answer):
            return Mark(0.0, True, "0 for declining an answerable question")
        elif gold.category == MULTI_HOP:
            return Mark(f1_by_parts(answer, gold.answer), declines(answer), "mean of each gold part's best F1")
        return super().mark(key, gold, answer, presentation)

    def explain(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> str:
        rule, _, rest = super().explain(key, gold, answer, presentation).partition(". ")
        if gold.answerable:
            return f"{rule}." if presentation == OPEN and declines(answer) else f"{rule}. {rest}"
        chosen = chosen_option(key, gold, answer) if presentation == HARBOR else answer
        read = "" if chosen.strip().lower() == answer.strip().lower() else f' It reads as the option "{chosen}".'
        return f"{rule}.{read} {rest}"

    def cases(self, key: AnswerKey, gold: Gold, answer: str, presentation: str) -> Sequence[Case] | Mark:
        if not gold.answerable and gold.trap and presentation == HARBOR and answer.strip().lower() in _LETTERS:
            declined = self.mark(key, gold, answer, presentation).declined
            return Mark(float(declined), declined, "an option's letter")
        return super().cases(key, gold, answer, presentation)


BENCHMARK = Locomo()
