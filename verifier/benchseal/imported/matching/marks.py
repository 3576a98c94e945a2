"""Tell which fields hold a file's own verdicts and scores."""

from benchseal.imported import names
from benchseal.imported.matching.columns import MOST, NEARLY_ALL, READ_CHARACTERS, Column
from benchseal.imported.names import Rank, as_answer, as_number, as_share, tokens
from benchseal.imported.questions import Slot, plain, words

Names = tuple[str, ...]

_NOT_A_VERDICT = names.vocabulary("f1 bleu rouge recall precision exact em hit retrieval evidence error abstained bert")
_NO_VERDICT = ("", "n a", "na", "nan", "none", "null")
_FEWEST_TO_VARY = 20
_VERDICT_WORDS = (
    names.JUDGE | {"llm", "j"},
    names.vocabulary("correct correctness accuracy acc passed"),
    names.vocabulary("score label result pass"),
)


def verdict_fields(columns: list[Column], answers: Column, has_rubrics: bool) -> tuple[Names, Names]:
    """The fields of the file's verdicts and, if those are final ones, the fields of the votes behind them."""

    def standing(column: Column) -> tuple[int, int, int]:
        """A rubric's score stands higher in the row than the scores of its items."""
        depth = -column.name.count(".") if has_rubrics else 0
        return _kinship(column.name, answers.name), depth, _rank_of_name(column)

    def passes_of(found: list[Column]) -> list[Column]:
        best = max(found, key=standing, default=answers)
        return [c for c in found if _without_numbers(c) == _without_numbers(best) and standing(c) == standing(best)]

    marks = [c for c in columns if _NOT_A_VERDICT.isdisjoint(tokens(c.name)) and _holds_marks(c, has_rubrics)]
    found = list(filter(_rank_of_name, marks)) or [column for column in marks if _follows_answers(column, answers)]
    found = [column for column in found if not _is_constant(column)] or found  # such as `judged: true`
    # Where a pass mark stands beside the rubric's score, the score says more.
    level = [column for column in found if has_rubrics and standing(column)[:2] == max(map(standing, found))[:2]]
    best = passes_of([c for c in level if c.share(_is_partial_credit)] or found)
    is_several = len(best) > 1 or any(column.share(lambda value, _: isinstance(value, list)) for column in best)
    final = [c for c in found if is_several and c not in best and _is_final(c, best)][:1]
    return tuple(column.name for column in final or best), tuple(column.name for column in best if final)


def _rank_of_name(column: Column) -> int:
    """How strongly its name says that it holds verdicts, or 0."""
    tiers = enumerate(reversed(_VERDICT_WORDS), 1)
    return max((tier for tier, wanted in tiers if wanted.intersection(tokens(column.name))), default=0)


def _holds_marks(column: Column, has_rubrics: bool) -> bool:
    """A cell such as "#DIV/0!" costs only its own verdict, but a number on another scale counts against them all."""
    given = column.where(lambda value, _: plain(str(value)[:20]) not in _NO_VERDICT)
    read = given.where(lambda value, _: as_share(value) is not None or (as_number(value) or 0) > 1)

    def is_mark(value: object, _: Slot) -> bool:
        shares = map(as_share, value if isinstance(value, list) else [value])
        return all(share in (0, 0.5, 1) or (has_rubrics and share is not None) for share in shares)

    return len(read.cells) > MOST * len(given.cells) and read.share(is_mark) > NEARLY_ALL


def _is_constant(column: Column) -> bool:
    return len(column.cells) >= _FEWEST_TO_VARY and len({as_share(value) for value, _ in column.cells}) == 1


def _is_partial_credit(value: object, _: Slot) -> bool:
    return not isinstance(value, list) and as_share(value) not in (0, 1, None)


def _follows_answers(column: Column, answers: Column) -> bool:
    """Whether a field whose name says nothing passes the answers that have the gold, and fails the others."""
    if column.share(lambda value, _: plain(str(value)) in ("correct", "incorrect", "wrong")) > MOST:
        return True
    has_gold = {slot: _has_gold(answer, slot) for answer, slot in answers.answerable.cells}
    passes = column.where(lambda _, slot: has_gold.get(slot)).share(lambda value, _: as_share(value))
    fails = column.where(lambda _, slot: has_gold.get(slot) is False).share(lambda value, _: as_share(value) == 0)
    return names.prediction_rank(column.name) is Rank.SILENT and passes > NEARLY_ALL and fails > MOST


def _has_gold(answer: object, slot: Slot) -> bool:
    gold = set(words(slot.gold.answer))
    return len(gold.intersection(words(as_answer(answer)[:READ_CHARACTERS]))) > MOST * len(gold)


def _is_final(column: Column, passes: list[Column]) -> bool:
    """Whether it is a plain pass or fail that never goes against all of the passes."""
    votes = [{slot: as_share(value) for value, slot in each.cells} for each in passes]

    def follows(value: object, slot: Slot) -> bool:
        share = as_share(value)
        return share in (0, 1) and any(cast.get(slot) != 1 - (share or 0) for cast in votes)

    return column.share(follows) == 1


def _without_numbers(column: Column) -> list[str]:
    return [token for token in tokens(column.name) if not token.isdecimal()]


def f1_field(columns: list[Column], prediction: str) -> str | None:
    found = [
        column.name
        for column in columns
        if "f1" in tokens(column.name)
        and not {"bert", "bertscore", "rouge", "retrieval", "evidence"} & set(tokens(column.name))
        and column.share(lambda value, _: as_share(value) is not None) > NEARLY_ALL
    ]
    return max(found, key=lambda name: _kinship(name, prediction), default=None)


def _kinship(name: str, prediction: str) -> int:
    """With several systems in a row, a verdict belongs to the prediction whose name it shares."""
    return len(set(tokens(name)) & set(tokens(prediction)) - {"llm", "answer"})
