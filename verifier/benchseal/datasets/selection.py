"""The questions that a result covers, and how they are put to a harness."""

from dataclasses import dataclass, replace

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.dataset import Dataset
from benchseal.datasets.sampling import in_hash_order
from benchseal.model import Question, Task


@dataclass(frozen=True)
class Selection:
    dataset: Dataset
    keys: tuple[AnswerKey, ...]
    presentation: str

    @property
    def benchmark(self) -> Benchmark:
        return self.dataset.benchmark

    @property
    def metric(self) -> str:
        measure = "accuracy" if self.benchmark.is_judged else "question_micro_mean"
        return f"{self.dataset.ref.name}.{self.presentation}.{measure}.v1"

    @property
    def questions(self) -> int:
        return sum(len(key.golds) for key in self.keys)

    def asked(self, key: AnswerKey) -> tuple[Question, ...]:
        """A key's questions as they are worded, under the dataset's own indexes."""
        worded = ((gold, self.benchmark.wording(key, gold, self.presentation)) for gold in key.golds)
        return tuple(
            Question(gold.index, text, gold.date, bare=None if text == gold.question else gold.question)
            for gold, text in worded
        )

    def turn_of(self, key: AnswerKey, seed: int) -> str:
        """To sort tasks by. A file may keep its categories together, and a remote store can count what it has seen."""
        return "" if self.benchmark.keeps_order(self.presentation) else sha256(f"{seed}:{key.task_id}")

    def hand_out(self, key: AnswerKey, seed: int) -> tuple[Task, dict[int, int]]:
        """The public half of a key, and the dataset's index for each index that the harness sees."""
        questions = self.asked(key)
        if self.benchmark.keeps_order(self.presentation):
            by_shown = {question.index: question for question in questions}
        else:
            by_shown = dict(enumerate(in_hash_order(questions, lambda q: f"{seed}:{key.task_id}:{q.index}")))
        shown = tuple(replace(question, index=index) for index, question in by_shown.items())
        instruction = self.benchmark.instruction(self.presentation)
        task = Task(key.task_id, instruction, key.conversation, shown, wants_a_phrase=self.benchmark.wants_a_phrase)
        return task, {index: question.index for index, question in by_shown.items()}
