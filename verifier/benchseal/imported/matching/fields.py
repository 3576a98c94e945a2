"""Tell which field holds what, by comparing a sample of the rows with the answer key."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from benchseal.benchmarks.refusals import declines
from benchseal.errors import UsageError, unknown
from benchseal.imported import names
from benchseal.imported.categories import Categories
from benchseal.imported.names import Rank, as_answer, as_number, as_share, tokens
from benchseal.imported.questions import Questions, Slot, plain, words
from benchseal.imported.reading.rows import Row, Sheet
from benchseal.model import Value

_SAMPLED_ROWS = 400
_READ_CHARACTERS = 2000
_MOST = 0.5
_NEARLY_ALL = 0.9
_OVERLAP_ABOVE_CHANCE = 0.02
_NOT_A_VERDICT = names.vocabulary("f1 bleu rouge recall precision exact em hit retrieval evidence error abstained bert")
_NO_VERDICT = ("", "n a", "na", "nan", "none", "null")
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
    overriding_score: str | None = None  # counts in place of the verdicts, in the rows that have it
    f1: str | None = None


@dataclass(frozen=True)
class Column:
    """The sampled cells of one field that are not empty, each with the question of its row."""

    name: str
    cells: list[tuple[Any, Slot]]
    is_rare: bool = False  # most rows have no such field

    def share(self, test: Callable[[Any, Slot], object]) -> float:
        by_task = sorted(self.cells, key=lambda cell: cell[1].key.task_id)  # a test may read the conversation
        return sum(bool(test(value, slot)) for value, slot in by_task) / max(len(self.cells), 1)

    @property
    def answerable(self) -> "Column":
        return Column(self.name, [(value, slot) for value, slot in self.cells if slot.gold.answerable])


def choose_fields(sheets: Sequence[Sheet], questions: Questions, prediction: str | None) -> Fields:
    """`prediction` is the user's own choice, if they made one."""
    if not (rows := [row for sheet in sheets for row in sheet.rows]):
        return Fields()
    question, by_id = next((sheet.question_field, sheet.by_id) for sheet in sheets if sheet.rows)
    columns = [column for column in _sample(rows) if column.name != question]
    by_name = {column.name.casefold(): column.name for column in columns}
    if prediction is not None:
        if prediction.casefold() not in by_name:
            raise unknown("field", prediction, by_name.values())
        prediction = prediction if prediction in by_name.values() else by_name[prediction.casefold()]
    # An id with one text is how answers are handed in, and no copy of the dataset, however right they are.
    gold = None if by_id and len(columns) == 1 else _gold([column for column in columns if column.name != prediction])
    others: list[str] = []
    if prediction is None:
        prediction, *others = _predictions(_without_golds(columns, gold)) or [""]
    rest = [column for column in columns if column.name not in (gold, prediction)]
    overriding = (column.name for column in rest if column.name.split(".")[-1] == questions.benchmark.overriding_score)
    return Fields(
        question=question,
        prediction=prediction or None,
        also_plausible=tuple(others),
        gold=gold,
        category=_category(columns, questions.categories),
        verdicts=_verdicts(rest, prediction, has_rubrics=any(s.gold.rubric for s in questions.slots)),
        overriding_score=next(overriding, None),
        f1=_f1(columns, prediction),
    )


def is_gold(value: object, slot: Slot) -> bool:
    """The same words, with or without the reason that follows a semicolon; or else the whole rubric."""
    gold, rubric = slot.gold.answer, " ".join(slot.gold.rubric)
    text = as_answer(int(value) if isinstance(value, float) and value.is_integer() else value)
    return plain(text[: len(gold + rubric) * 4]) in map(plain, (gold, gold.partition(";")[0], rubric or gold))


def _sample(rows: Sequence[Row]) -> list[Column]:
    """At random and for each field apart, so that no pattern of blanks can hide one."""
    known = [row for row in rows if row.slots]
    uses = Counter(name for row in known for name in row.cells)
    columns = {name: Column(name, [], is_rare=number < _MOST * len(known)) for name, number in uses.items()}
    Random(0).shuffle(known)
    for row in known:
        for name, value in row.cells.items():
            if len(cells := columns[name].cells) < _SAMPLED_ROWS and value not in (None, "", []):
                cells.append((value, row.slots[0]))
    return list(columns.values())


def _without_golds(columns: list[Column], gold: str | None) -> list[Column]:
    """Each kind of question may keep its gold under another name, so a field that only ever stands in for it is one."""
    covered = {slot.gold.category for column in columns if column.name == gold for _, slot in column.cells}

    def stands_in(column: Column) -> bool:
        is_apart = bool(covered) and covered.isdisjoint(slot.gold.category for _, slot in column.answerable.cells)
        return is_apart and column.share(is_gold) > _NEARLY_ALL

    return [column for column in columns if column.name != gold and not stands_in(column)]


def _gold(columns: list[Column]) -> str | None:
    """The field that repeats the key, unless it is more likely a prediction that does."""
    ranked = []
    for column in columns:
        share, rank = column.answerable.share(is_gold), names.prediction_rank(column.name)
        is_named = names.names_gold(column.name)
        if (share > _MOST and rank < Rank.PREDICTION) or (is_named and _overlap(column) > _MOST / 2):
            could_be = rank < Rank.DRAFT or (rank is Rank.ANSWER and "answer" in column.name.casefold())
            ranked.append((is_named, share > _NEARLY_ALL, could_be, share, -len(column.name), column.name))
    if not ranked:
        return None
    is_named, is_exact, could_be, *_, name = max(ranked)
    if is_named or (is_exact and could_be):
        return name
    # With no other answers beside it, a field that is often right is a good system's answers.
    weakest = Rank.SILENT if could_be else Rank.ANSWER
    return name if any(_rank(column) >= weakest for column in columns if column.name != name) else None


def _predictions(columns: list[Column]) -> list[str]:
    """The plausible fields, best first."""
    ranks: dict[str, Rank] = {}
    seen = set()
    for rank, column in sorted(((_rank(column), column) for column in columns), key=lambda pair: -pair[0]):
        content = tuple(as_answer(value).strip() for value, _ in column.cells)
        if rank and content not in seen:
            seen.add(content)
            ranks[column.name] = rank
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if best and (parent := names.map_of_systems(best[0])):
        # A system that only ever declines is one of them too, though its answers overlap no gold.
        texts = (column for column in columns if column.share(lambda value, _: not _is_figure(value)) > _MOST)
        best = list(dict.fromkeys([*(c.name for c in texts if names.map_of_systems(c.name) == parent), *best]))
    if len(best) > 1:
        raise UsageError(
            f"The predictions could be in {' or '.join(map(repr, best[:8]))}. "
            f"Say which, as in --prediction-field '{best[0]}'."
        )
    return list(ranks)


def _rank(column: Column) -> Rank:
    """The rank of its name, if its content bears that out."""
    rank = names.prediction_rank(column.name)
    if not (rank and column.cells) or column.share(lambda value, _: _is_figure(value)) > _NEARLY_ALL:
        return Rank.OTHER
    if rank is Rank.SILENT and column.is_rare:
        return Rank.OTHER
    if rank < Rank.PREDICTION and max(column.share(_repeats_question), column.share(_judges)) > _MOST:
        return Rank.OTHER
    if names.ends_as_answer(column.name):
        return rank
    chance = _overlap(_mismatched(column)) if len(column.cells) > 1 else 0
    answers = _overlap(column) - chance > _OVERLAP_ABOVE_CHANCE or column.share(_declines) > _MOST
    return rank if answers and (rank > Rank.SILENT or column.share(_quotes_turns) <= _MOST) else Rank.OTHER


def _declines(value: object, _: Slot) -> bool:
    return declines(as_answer(value))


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


def _category(columns: list[Column], categories: Categories) -> str | None:
    def fit(column: Column) -> tuple[float, float]:
        right = column.share(lambda value, slot: categories.by_number(value) == slot.gold.category)
        return right, column.share(lambda value, _: categories.by_name(value) or categories.by_number(value))

    named = [column for column in columns if {"category", "cat", "type"} & set(tokens(column.name))]
    best = max(named, key=fit, default=None)
    return best.name if best and max(fit(best)) > _MOST else None


def _verdicts(columns: list[Column], prediction: str, has_rubrics: bool) -> tuple[str, ...]:
    """A rubric gives any share as its score, which stands higher in the row than the scores of its items."""

    def standing(column: Column) -> tuple[int, int, int]:
        found = set(tokens(column.name))
        tier = next((-tier for tier, wanted in enumerate(_VERDICT_WORDS) if found & wanted), -len(_VERDICT_WORDS))
        depth = -column.name.count(".") if has_rubrics else 0
        return _kinship(column.name, prediction), depth, tier

    def is_score(value: object, _: Slot) -> bool:
        return (share := as_share(value)) in (0, 0.5, 1) or _is_passes(value) or (has_rubrics and share is not None)

    def is_verdict(column: Column) -> bool:
        found = set(tokens(column.name))
        if found & _NOT_A_VERDICT or not any(found & wanted for wanted in _VERDICT_WORDS):
            return False
        given = [(value, slot) for value, slot in column.cells if plain(str(value)) not in _NO_VERDICT]
        return Column(column.name, given).share(is_score) > _NEARLY_ALL

    found = [column for column in columns if is_verdict(column)]
    if not found:
        return ()
    # Where a pass mark stands beside the rubric's score, the score says more.
    level = [column for column in found if has_rubrics and standing(column)[:2] == max(map(standing, found))[:2]]
    found = [column for column in level if column.share(lambda value, _: as_share(value) not in (0, 1))] or found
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
        and column.share(lambda value, _: as_share(value) is not None) > _NEARLY_ALL
    ]
    return max(found, key=lambda name: _kinship(name, prediction), default=None)


def _kinship(name: str, prediction: str) -> int:
    """With several systems in a row, a verdict belongs to the prediction whose name it shares."""
    return len(set(tokens(name)) & set(tokens(prediction)) - {"llm", "answer"})
