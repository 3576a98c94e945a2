"""Tell which field holds what, by comparing a sample of the rows with the answer key."""

from collections import Counter
from collections.abc import Sequence

from benchseal.benchmarks.refusals import declines
from benchseal.errors import UsageError, unknown
from benchseal.imported import names
from benchseal.imported.categories import Categories
from benchseal.imported.matching.columns import MOST, NEARLY_ALL, READ_CHARACTERS, Column, sample_columns
from benchseal.imported.matching.marks import f1_field, verdict_fields
from benchseal.imported.names import Rank, as_answer, as_number, as_share, tokens
from benchseal.imported.questions import Questions, Slot, plain, words
from benchseal.imported.reading.rows import Row, Sheet
from benchseal.model import Value

_OVERLAP_ABOVE_CHANCE = 0.02
_JUDGES_REMARKS = ("gold answer", "generated answer", "ground truth", "expected answer", "predicted answer")


class Fields(Value):
    """Dotted paths within a row."""

    question: str | None = None
    prediction: str | None = None
    also_plausible: tuple[str, ...] = ()  # as the prediction
    gold: str | None = None
    category: str | None = None
    verdicts: tuple[str, ...] = ()  # one for each pass of the file's own judge
    votes: tuple[str, ...] = ()  # the passes, where the file gives a final verdict too
    overriding_score: str | None = None  # counts in place of the verdicts, in the rows that have it
    f1: str | None = None

    def is_stub(self, row: Row) -> bool:
        """Whether the row has neither an answer nor a verdict, as where questions are listed before results."""
        return all(row.cells.get(name or "") in (None, "") for name in (self.prediction, *self.verdicts))


def choose_fields(sheets: Sequence[Sheet], questions: Questions, prediction: str | None) -> Fields:
    """`prediction` is the user's own choice, if they made one."""
    if not (rows := [row for sheet in sheets for row in sheet.rows]):
        return Fields()
    question, by_id = next((sheet.question_field, sheet.by_id) for sheet in sheets if sheet.rows)
    columns = [column for column in sample_columns(rows) if column.name != question]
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
    answers = next((column for column in columns if column.name == prediction), Column("", []))
    verdicts, votes = verdict_fields(rest, answers, has_rubrics=any(slot.gold.rubric for slot in questions.slots))
    return Fields(
        question=question,
        prediction=prediction or None,
        also_plausible=tuple(others),
        gold=gold,
        category=_category(columns, questions.categories),
        verdicts=verdicts,
        votes=votes,
        overriding_score=next(overriding, None),
        f1=f1_field(columns, prediction),
    )


def is_gold(value: object, slot: Slot) -> bool:
    """The same words, with or without the reason that follows a semicolon; or else the whole rubric."""
    gold, rubric = slot.gold.answer, " ".join(slot.gold.rubric)
    text = as_answer(int(value) if isinstance(value, float) and value.is_integer() else value)
    return plain(text[: len(gold + rubric) * 4]) in map(plain, (gold, gold.partition(";")[0], rubric or gold))


def _without_golds(columns: list[Column], gold: str | None) -> list[Column]:
    """Each kind of question may keep its gold under another name, so a field that only ever stands in for it is one."""
    covered = {slot.gold.category for column in columns if column.name == gold for _, slot in column.cells}

    def stands_in(column: Column) -> bool:
        is_apart = bool(covered) and covered.isdisjoint(slot.gold.category for _, slot in column.answerable.cells)
        return is_apart and column.share(is_gold) > NEARLY_ALL

    return [column for column in columns if column.name != gold and not stands_in(column)]


def _gold(columns: list[Column]) -> str | None:
    """The field that repeats the key, unless it is more likely a prediction that does."""
    ranked = []
    for column in columns:
        share, rank = column.answerable.share(is_gold), names.prediction_rank(column.name)
        is_named = names.names_gold(column.name)
        if (share > MOST and rank < Rank.PREDICTION) or (is_named and _overlap(column) > MOST / 2):
            could_be = rank < Rank.DRAFT or (rank is Rank.ANSWER and "answer" in column.name.casefold())
            ranked.append((is_named, share > NEARLY_ALL, could_be, share, -len(column.name), column.name))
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
        texts = (column for column in columns if column.share(lambda value, _: not _is_figure(value)) > MOST)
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
    if not (rank and column.cells) or column.share(lambda value, _: _is_figure(value)) > NEARLY_ALL:
        return Rank.OTHER
    if rank is Rank.SILENT and column.is_rare:
        return Rank.OTHER
    if rank < Rank.PREDICTION and max(column.share(_repeats_question), column.share(_judges)) > MOST:
        return Rank.OTHER
    if names.ends_as_answer(column.name):
        return rank
    chance = _overlap(_mismatched(column)) if len(column.cells) > 1 else 0
    answers = _overlap(column) - chance > _OVERLAP_ABOVE_CHANCE or column.share(_declines) > MOST
    return rank if answers and (rank > Rank.SILENT or column.share(_quotes_turns) <= MOST) else Rank.OTHER


def _declines(value: object, _: Slot) -> bool:
    return declines(as_answer(value))


def _is_figure(value: object) -> bool:
    if isinstance(value, list):
        return all(as_number(item) is not None for item in value)
    return as_number(value) is not None or (as_share(value) is not None and plain(str(value)) not in ("yes", "no"))


def _repeats_question(value: object, slot: Slot) -> bool:
    return plain(as_answer(value)[:READ_CHARACTERS]) == plain(slot.gold.question)


def _judges(value: object, _: Slot) -> bool:
    text = as_answer(value)[:READ_CHARACTERS].lower()
    return any(remark in text for remark in _JUDGES_REMARKS)


def _quotes_turns(value: object, slot: Slot) -> bool:
    text = as_answer(value)[:READ_CHARACTERS]
    return len(text) == READ_CHARACTERS or any(
        len(turn.text) > 30 and turn.text[:60] in text for turn in slot.key.conversation.turns
    )


def _overlap(column: Column) -> float:
    """The mean F1 against the gold, without stemming."""
    scores = []
    for value, slot in column.answerable.cells:
        given, gold = Counter(words(as_answer(value)[:READ_CHARACTERS])), Counter(words(slot.gold.answer))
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
    return best.name if best and max(fit(best)) > MOST else None
