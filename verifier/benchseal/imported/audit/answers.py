"""Checks on the answers themselves, for any result. docs/measurements.md says how the thresholds were set."""

import re
import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

from rapidfuzz.distance import OSA

from benchseal.benchmarks.benchmark import F1
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.imported.audit.cases import finding_about, quote
from benchseal.imported.questions import Slot, plain, words
from benchseal.judging.reasoning import has_reasoning, without_reasoning
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict

_FEWEST_CASES = 5
_LONG_GOLD_WORDS = 6
_LONG_GOLD_SHARE = 0.15
_KNOWN_ERROR_SHARE = 0.3
_FEWEST_TYPOS = 3
_STUFFED_PARTS = 12
_STUFFED_WORDS_PER_PART = 3
_STUFFED_SHARE = 0.03
_FEWEST_ERRORS = 3
_ERROR_SHARE = 0.01
# "[ERROR 402]", "openai.RateLimitError: ...", "Error generating an answer: ...", but not "Error handling came first."
_ERROR = re.compile(
    r"\W{0,9}(?:Traceback \(most|(?:\w{1,20} )?[\w.]{0,60}(?:error|exception)"
    r"(?:(?: \w{1,20}){0,4} ?[:\]>)]| \d{3}|\W*\Z))",
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_NOT_LETTERS = (string.punctuation + string.whitespace).encode()


@dataclass(frozen=True)
class Given:
    slot: Slot
    answer: str
    score: float
    right: str  # the part of the gold that is scored

    @property
    def copies_gold(self) -> bool:
        gold = self.slot.gold
        could_be = self.score > 0 and len(self.answer) < 2 * len(gold.answer) + 10
        return could_be and plain(self.answer) in (plain(gold.answer), plain(self.right))

    @property
    def case(self) -> tuple[str, str]:
        return self.slot.id, quote(self.answer)


def audit_answers(selection: Selection, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    slots = {
        (key.task_id, gold.index): Slot(key, gold) for key in selection.keys for gold in key.golds if gold.answerable
    }
    benchmark = selection.benchmark
    # A question counts once, by its best trial.
    best: dict[Slot, Given] = {}
    for verdict in verdicts:
        for question in verdict.questions:
            slot = slots.get((verdict.task_id, question.index))
            if slot and (slot not in best or question.score > best[slot].score):
                best[slot] = Given(slot, question.answer, question.score, benchmark.right_answer(slot.gold))
    yield from _errors(verdicts)
    yield from _reasoning(list(best.values()), selection)
    # A copy is told from a right answer by the conversation, and not at all where a right answer is one exact value.
    if benchmark.marking is F1 and not selection.dataset.questions_only:
        yield from _gold_matches(list(best.values()), load_errata(selection.dataset) or (), benchmark.date_categories)
    for category in benchmark.list_categories:
        yield from _comma_stuffing([given for given in best.values() if given.slot.gold.category == category], category)


def _errors(verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    answers = {question_id(v.task_id, given.index): given.answer for v in verdicts for given in v.questions}
    errors = [(question, quote(answer)) for question, answer in answers.items() if _ERROR.match(answer)]
    if len(errors) >= max(_FEWEST_ERRORS, _ERROR_SHARE * len(answers)):
        message = f"{len(errors):,} of {len(answers):,} answers are error messages, and are scored like any other."
        yield finding_about("error-answers", message, errors)


def _reasoning(answers: list[Given], selection: Selection) -> Iterator[Finding]:
    mark, presentation = selection.benchmark.mark, selection.presentation
    cases = [given for given in answers if has_reasoning(_CODE.sub("", given.answer))]
    bare = {g.slot: mark(g.slot.key, g.slot.gold, without_reasoning(g.answer), presentation).score for g in cases}
    if cases:
        yield finding_about(
            "reasoning-in-answers",
            f"{len(cases):,} of {len(answers):,} answers to answerable questions hold the model's reasoning, which is "
            f"scored with them. Their {selection.benchmark.marking.name} is "
            f"{fmean(given.score for given in answers):.3f} as they are, "
            f"and {fmean(bare.get(given.slot, given.score) for given in answers):.3f} without it.",
            (given.case for given in cases),
        )


def _gold_matches(
    answers: list[Given], wrong_golds: Collection[tuple[str, int]], dated: Collection[str]
) -> Iterator[Finding]:
    copies = [given for given in answers if given.copies_gold]
    if not copies:
        return
    unsaid = _in_own_words([given for given in answers if given.slot.gold.category not in dated])
    signs = {
        "long golds that the conversation does not contain": _often(unsaid, _LONG_GOLD_SHARE),
        "golds that the public audit found wrong": _often(
            [given for given in answers if (given.slot.key.task_id, given.slot.gold.index) in wrong_golds],
            _KNOWN_ERROR_SHARE,
        ),
    }
    facts = [f"{len(cases)} of {size} {kind}" for kind, (cases, size) in signs.items() if cases]
    shown = [cases for cases, _ in signs.values()]
    typos = {word: given for given in copies for word in _typos(given.slot)}
    if len(typos) >= (1 if facts else _FEWEST_TYPOS):
        facts.append(f"spellings that only the golds have ({', '.join(list(typos)[:5])})")
        shown.insert(0, list(typos.values()))
    if facts:
        yield finding(
            "gold-matches",
            f"{len(copies):,} of {len(answers):,} answers are the gold word for word, among them {'; '.join(facts)}.",
            len(copies),
            dict.fromkeys(": ".join(given.case) for cases in shown for given in cases[:2]),
            (given.slot.id for given in copies),
        )


def _often(answers: list[Given], share: float) -> tuple[list[Given], int]:
    """The copies among the answers, if they are more than this share of them."""
    copies = [given for given in answers if given.copies_gold]
    return copies if len(copies) >= max(_FEWEST_CASES, share * len(answers)) else [], len(answers)


def _in_own_words(answers: list[Given]) -> list[Given]:
    """Those whose gold is a sentence by the dataset's authors, which nobody could quote from the conversation."""
    found = []
    long = (given for given in answers if len(words(given.right)) >= _LONG_GOLD_WORDS)
    for _, of_one_task in groupby(long, lambda given: given.slot.key.task_id):
        listed = list(of_one_task)
        said = _letters(" ".join(f"{turn.text} {turn.caption or ''}" for turn in listed[0].slot.key.conversation.turns))
        found += [given for given in listed if _letters(given.right) not in said]
    return found


def _letters(text: str) -> bytes:
    """Quicker than `plain`, for whole conversations."""
    return text.encode().lower().translate(None, _NOT_LETTERS)


def _typos(slot: Slot) -> list[str]:
    """The words of a gold that are one slip away from a word of its evidence, and that nobody says."""
    turns = slot.key.conversation.turns
    cited = {word for turn in turns if turn.id in slot.gold.evidence for word in words(turn.text) if len(word) > 5}
    return [
        word
        for word in words(slot.gold.answer)
        if word.isalpha()
        and word not in cited
        and any(word[-1] == other[-1] and OSA.distance(word, other) == 1 for other in cited)
        and not any(word in turn.text.casefold() for turn in turns)
    ]


def _comma_stuffing(lists: list[Given], category: str) -> Iterator[Finding]:
    stuffed = [given for given in lists if _is_stuffed(given)]
    if len(stuffed) >= max(3, _STUFFED_SHARE * len(lists)):
        mean = sum(given.score for given in stuffed) / len(stuffed)
        yield finding_about(
            "comma-stuffing",
            f"{len(stuffed):,} of {len(lists):,} {category} answers list {_STUFFED_PARTS} or more short items "
            f"between commas, and score {mean:.3f}. The metric takes the best item and does not count the wrong ones.",
            ((g.slot.id, f"{quote(g.answer)} ({g.answer.count(',') + 1:,} items)") for g in stuffed),
        )


def _is_stuffed(given: Given) -> bool:
    short = sum(0 < len(part.split()) <= _STUFFED_WORDS_PER_PART for part in given.answer.split(","))
    return short >= max(_STUFFED_PARTS, 3 * (given.slot.gold.answer.count(",") + 1), given.answer.count(",") * 2 / 3)
