"""Tell which field holds what, by comparing a sample of the rows with the answer key."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from benchseal.datasets.presentation import declines
from benchseal.errors import UsageError, unknown
from benchseal.model import Value
from benchseal.submissions.results import names
from benchseal.submissions.results.names import as_answer, as_number, as_share, tokens
from benchseal.submissions.results.questions import Questions, Slot, plain, words
from benchseal.submissions.results.rows import Row

_SAMPLED_ROWS = 400
_READ_CHARACTERS = 2000
_MOST = 0.5
_NOT_A_VERDICT = names.vocabulary("f1 bleu rouge recall precision exact em hit retrieval evidence error abstained bert")
_VERDICT_WORDS = (
    names.JUDGE | {"llm", "j"},
    names.vocabulary("correct correctness accuracy acc passed"),
    names.vocabulary("score label result pass"),
)
_JUDGES_REMARKS = ("gold answer", "generated answer", "ground truth", "expected answer", "predicted answer")


class Fields(Value):
    """Dotted paths within a row."""

    question: str | None = None
    prediction: str | None = None
    also_plausible: tuple[str, ...] = ()  # as the prediction
    gold: str | None = None
    category: str | None = None
    verdicts: tuple[str, ...] = ()  # one for each pass of the file's own judge
    f1: str | None = None


@dataclass(frozen=True)
class Column:
    """The sampled cells of one field that are not empty, each with the question of its row."""

    name: str
    cells: list[tuple[Any, Slot]]

    def share(self, test: Callable[[Any, Slot], object]) -> float:
        return sum(bool(test(value, slot)) for value, slot in self.cells) / max(len(self.cells), 1)

    @property
    def answerable(self) -> "Column":
        return Column(self.name, [(value, slot) for value, slot in self.cells if slot.gold.answerable])


def choose_fields(rows: Sequence[Row], question: str | None, questions: Questions, prediction: str | None) -> Fields:
    """`prediction` is the user's own choice, if they made one."""
    columns = [column for column in _sample(rows, questions) if column.name != question]
    by_name = {column.name.casefold(): column.name for column in columns}
    if prediction is not None:
        if prediction.casefold() not in by_name:
            raise unknown("field", prediction, by_name.values())
        prediction = prediction if prediction in by_name.values() else by_name[prediction.casefold()]
    gold = _gold([column for column in columns if column.name != prediction])
    others: list[str] = []
    if prediction is None:
        prediction, *others = _predictions([column for column in columns if column.name != gold]) or [""]
    return Fields(
        question=question,
        prediction=prediction or None,
        also_plausible=tuple(others),
        gold=gold,
        category=_category(columns),
        verdicts=_verdicts([column for column in columns if column.name not in (gold, prediction)], prediction),
        f1=_f1(columns, prediction),
    )


def is_gold(value: object, slot: Slot) -> bool:
    """The same words, with or without the reason that follows a semicolon."""
    gold = slot.gold.answer
    given = plain(as_answer(int(value) if isinstance(value, float) and value.is_integer() else value)[: len(gold) * 4])
    return given in (plain(gold), plain(gold.partition(";")[0]))


def _sample(rows: Sequence[Row], questions: Questions) -> list[Column]:
    known = [(row, found[0]) for row in rows if (found := questions.find(row.question))]
    columns: dict[str, Column] = {}
    for row, slot in known[:: len(known) // _SAMPLED_ROWS + 1]:
        for name, value in row.cells.items():
            column = columns.get(name) or columns.setdefault(name, Column(name, []))
            if value not in (None, "", []):
                column.cells.append((value, slot))
    return list(columns.values())


def _gold(columns: list[Column]) -> str | None:
    """The field that repeats the key, unless its name says that it is a prediction."""
    ranked = []
    for column in columns:
        share, rank = column.answerable.share(is_gold), names.prediction_rank(column.name) or 0
        is_named = names.names_gold(column.name)
        could_be = rank < 2 or tokens(column.name.rpartition(".")[2])[-1:] in (("answer",), ("answers",))
        is_plain = len(tokens(column.name.rpartition(".")[2])) <= 1
        if (share > _MOST and could_be and rank < 2.5) or (is_named and _overlap(column) > 0.2):
            ranked.append((is_named, share > 0.9, is_plain, share, column.name))
    if not ranked:
        return None
    is_named, is_exact, _, _, name = max(ranked)
    # Alone, a field that is often but not always right is a good system's answers.
    rivals = (column for column in columns if column.name != name and (_rank(column) or 0) >= 1)
    return name if is_named or is_exact or any(rivals) else None


def _predictions(columns: list[Column]) -> list[str]:
    """The plausible fields, best first."""
    ranks: dict[str, float] = {}
    seen = set()
    for rank, column in sorted(((_rank(column) or 0, column) for column in columns), key=lambda pair: -pair[0]):
        content = tuple(as_answer(value).strip() for value, _ in column.cells)
        if rank and content not in seen:
            seen.add(content)
            ranks[column.name] = rank
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1:
        raise UsageError(
            f"The predictions could be in {' or '.join(map(repr, best[:8]))}. "
            f"Say which, as in --prediction-field '{best[0]}'."
        )
    return list(ranks)


def _rank(column: Column) -> float | None:
    rank = names.prediction_rank(column.name)
    if rank is None or column.share(lambda value, _: _is_figure(value)) > _MOST:
        return None
    if rank >= 2.5 or not column.cells:
        return rank if column.cells else None
    if column.share(_repeats_question) > _MOST or column.share(_judges) > _MOST:
        return None
    if rank >= 1.5:
        return rank
    answers_the_question = _overlap(column) - _overlap(_mismatched(column)) > 0.02
    declines_often = column.share(lambda value, _: declines(as_answer(value))) > _MOST
    return rank if (answers_the_question or declines_often) and column.share(_quotes_turns) <= _MOST else None


def _is_figure(value: object) -> bool:
    if isinstance(value, list):
        return all(as_number(item) is not None for item in value)
    return as_number(value) is not None or (as_share(value) is not None and plain(str(value)) not in ("yes", "no"))


def _repeats_question(value: object, slot: Slot) -> bool:
    return plain(as_answer(value)[:_READ_CHARACTERS]) == plain(slot.gold.question)


def _judges(value: object, _: Slot) -> bool:
    text = as_answer(value)[:_READ_CHARACTERS].lower()
    return any(remark in text for remark in _JUDGES_REMARKS)


def _quotes_turns(value: object, slot: Slot) -> bool:
    text = as_answer(value)[:_READ_CHARACTERS]
    return len(text) == _READ_CHARACTERS or any(
        len(turn.text) > 30 and turn.text[:60] in text for turn in slot.key.conversation.turns
    )


def _overlap(column: Column) -> float:
    """The mean F1 against the gold, without stemming."""
    scores = []
    for value, slot in column.answerable.cells:
        given, gold = Counter(words(as_answer(value)[:_READ_CHARACTERS])), Counter(words(slot.gold.answer))
        scores.append(2 * (given & gold).total() / max(given.total() + gold.total(), 1))
    return sum(scores) / max(len(scores), 1)


def _mismatched(column: Column) -> Column:
    """Each cell against another row's question: what overlap comes by chance."""
    slots = [slot for _, slot in column.cells]
    shifted = slots[len(slots) // 2 :] + slots[: len(slots) // 2]
    return Column(column.name, [(value, slot) for (value, _), slot in zip(column.cells, shifted, strict=True)])


def _category(columns: list[Column]) -> str | None:
    def fit(column: Column) -> tuple[float, float]:
        right = column.share(lambda value, slot: names.category_by_number(value) is slot.gold.category)
        return right, column.share(lambda value, _: names.category_by_name(value) or names.category_by_number(value))

    named = [column for column in columns if {"category", "cat", "type"} & set(tokens(column.name))]
    best = max(named, key=fit, default=None)
    return best.name if best and max(fit(best)) > _MOST else None


def _verdicts(columns: list[Column], prediction: str) -> tuple[str, ...]:
    def standing(column: Column) -> tuple[int, int]:
        found = set(tokens(column.name))
        tier = next((-tier for tier, wanted in enumerate(_VERDICT_WORDS) if found & wanted), -len(_VERDICT_WORDS))
        return _kinship(column.name, prediction), tier

    def is_verdict(column: Column) -> bool:
        found = set(tokens(column.name))
        if found & _NOT_A_VERDICT or not any(found & wanted for wanted in _VERDICT_WORDS):
            return False
        return column.share(lambda value, _: as_share(value) in (0, 0.5, 1) or _is_passes(value)) > 0.9

    found = [column for column in columns if is_verdict(column)]
    if not found:
        return ()
    pattern = _without_numbers(max(found, key=standing).name)
    best = max(map(standing, found))
    return tuple(c.name for c in found if _without_numbers(c.name) == pattern and standing(c) == best)


def _is_passes(value: object) -> bool:
    return isinstance(value, list) and all(as_share(item) in (0, 1) for item in value)


def _without_numbers(name: str) -> list[str]:
    return [token for token in tokens(name) if not token.isdecimal()]


def _f1(columns: list[Column], prediction: str) -> str | None:
    found = [
        column.name
        for column in columns
        if "f1" in tokens(column.name)
        and not {"bert", "bertscore", "rouge", "retrieval", "evidence"} & set(tokens(column.name))
        and column.share(lambda value, _: as_share(value) is not None) > 0.9
    ]
    return max(found, key=lambda name: _kinship(name, prediction), default=None)


def _kinship(name: str, prediction: str) -> int:
    """With several systems in a row, a verdict belongs to the prediction whose name it shares."""
    return len(set(tokens(name)) & set(tokens(prediction)) - {"llm", "answer"})
