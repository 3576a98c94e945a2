"""The file of a planted dataset: a list with one item for each user. docs/formats.md describes it."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

from pydantic import Field, ValidationError

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.model import Conversation, Stored, Value

Category = Literal["literal", "reworded", "updated", "joined", "absent"]
CATEGORIES: tuple[Category, ...] = get_args(Category)
LITERAL, REWORDED, UPDATED, JOINED, ABSENT = CATEGORIES


class _Question(Value):
    question: str = Field(min_length=1)
    category: Category
    answer: str
    evidence: tuple[str, ...]
    rivals: tuple[str, ...]
    outdated: tuple[str, ...]


class _User(Stored):
    id: str = Field(min_length=1)
    conversation: Conversation
    questions: tuple[_Question, ...] = Field(min_length=1)


def to_json(name: str, conversation: Conversation, golds: Sequence[Gold]) -> dict[str, Any]:
    """One item of the file."""
    questions = tuple(_Question(**{field: getattr(gold, field) for field in _Question.model_fields}) for gold in golds)
    return _User(id=name, conversation=conversation, questions=questions).model_dump(mode="json")


def read_keys(files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
    position = None
    for position, item in enumerate(files.items(files.names[0])):
        try:
            user = _User.model_validate(item)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"])) or "the top level"
            remarks.fault(f"user {position}", f"is not as `benchseal data import` writes it ({place}: {fault['msg']})")
            continue
        if remarks.is_new_task(user.id, "'id'", f"user {position}"):
            yield _key(files.dataset, user, remarks)
    if position is None:
        remarks.fault("the file", "must be a list of one or more users")


def _key(dataset: str, user: _User, remarks: Remarks) -> AnswerKey:
    golds = []
    for index, asked in enumerate(user.questions):
        answerable = asked.category != ABSENT
        if answerable and not asked.answer.strip():
            remarks.fault(f"{user.id}/{index}", "needs 'answer', as text")
        golds.append(Gold(index=index, answerable=answerable, cited=asked.evidence, **dict(asked)))
    return AnswerKey(f"{dataset}/{user.id}", tuple(golds), lambda: user.conversation)
