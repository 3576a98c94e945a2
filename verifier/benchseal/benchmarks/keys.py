"""The private half of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from benchseal.model import Conversation


@dataclass(frozen=True)
class Gold:
    """One question and what is known about it."""

    index: int
    question: str
    category: str
    answer: str  # where there is none to give, this is empty or says why
    answerable: bool = True
    trap: str = ""  # a tempting wrong answer, where the data gives one
    cited: tuple[str, ...] = ()  # evidence ids as the data has them
    evidence: tuple[str, ...] = ()  # the turns that they name, after repair
    evidence_sessions: tuple[str, ...] = ()  # where the data names sessions apart from turns
    rubric: tuple[str, ...] = ()  # what a judge looks for, where there is no one right answer
    date: str | None = None  # when the question is asked
    source_id: str | None = None  # the benchmark's own id
    rivals: tuple[str, ...] = ()  # other values in the conversation, which a right answer does not offer
    outdated: tuple[str, ...] = ()  # values that the answer has replaced


@dataclass(frozen=True)
class AnswerKey:
    """The questions of one conversation. In a narrowed key, a gold's index is not its position."""

    task_id: str
    golds: tuple[Gold, ...]
    load: Callable[[], Conversation] = field(compare=False, repr=False)

    @property
    def conversation(self) -> Conversation:
        """Read when it is asked for and not kept, since all of a dataset's would not fit in memory."""
        return self.load()

    @cached_property
    def cited_part(self) -> Conversation:
        """The conversation with only the turns that are evidence. It is small, so it is kept."""
        if not (cited := {turn for gold in self.golds for turn in gold.evidence}):
            return Conversation((), ())
        whole = self.conversation
        sessions = (
            replace(session, turns=turns)
            for session in whole.sessions
            if (turns := tuple(turn for turn in session.turns if turn.id in cited))
        )
        return replace(whole, sessions=tuple(sessions))

    @property
    def sample_id(self) -> str:
        return sample_id_of(self.task_id)


@dataclass(frozen=True)
class WrongGold:
    correct_answer: str
    reason: str


def sample_id_of(task_id: str) -> str:
    return task_id.rpartition("/")[2]
