"""The private half of a dataset."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from benchseal.model import Conversation


class Category(IntEnum):
    """Numbered as in the data, which is not the order in which the paper lists them."""

    MULTI_HOP = 1
    TEMPORAL = 2
    OPEN_DOMAIN = 3
    SINGLE_HOP = 4
    ADVERSARIAL = 5

    @cached_property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Gold:
    """One question and what is known about it."""

    index: int
    question: str
    category: Category
    answer: str  # empty for most adversarial questions
    trap: str  # the tempting wrong answer to an adversarial question
    cited: tuple[str, ...]  # evidence ids as the data has them
    evidence: tuple[str, ...]  # the turns that they name, after repair

    @property
    def answerable(self) -> bool:
        return self.category is not Category.ADVERSARIAL


@dataclass(frozen=True)
class AnswerKey:
    """The questions of one conversation. In a narrowed key, a gold's index is not its position."""

    task_id: str
    conversation: Conversation
    golds: tuple[Gold, ...]

    @property
    def sample_id(self) -> str:
        return sample_id_of(self.task_id)


def sample_id_of(task_id: str) -> str:
    return task_id.rpartition("/")[2]
