"""Which questions failed in the measured attempts of a run, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from benchseal.base.words import count
from benchseal.benchmarks.keys import AnswerKey
from benchseal.model import Attempt, Outputs
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.report import Cause, Failures


@dataclass(frozen=True)
class MeasuredAttempt:
    key: AnswerKey
    attempt: Attempt
    outputs: Outputs
    asked_a_model: bool = False  # while answering

    @property
    def rankings(self) -> Mapping[int, Sequence[str]]:
        """With an empty one for each question that was lost. Leaving those out would let a crash raise recall."""
        lost = (gold.index for gold in self.key.golds if gold.index not in self.outputs.answers)
        return {**dict.fromkeys(lost, ()), **self.outputs.retrieved}

    def failed(self) -> Iterator[tuple[str, Cause]]:
        for gold in self.key.golds:
            if cause := self.cause(gold.index):
                yield f"{self.key.sample_id}/{gold.index}", cause

    def cause(self, index: int) -> Cause | None:
        if (trace := self.outputs.traces.get(index)) and trace.problem:
            return trace.problem
        if (answer := self.outputs.answers.get(index)) is None:
            return "ingest" if self.attempt.ingest_failed else "crashed" if self.attempt.reason else "left_out"
        return "empty" if self.asked_a_model and not answer.strip() else None


def count_failures(attempts: Sequence[MeasuredAttempt]) -> Failures:
    causes: dict[str, Cause] = {}
    for question, cause in (failed := [pair for one in attempts for pair in one.failed()]):
        causes.setdefault(question, cause)
    ids = {cause: tuple(name for name, own in causes.items() if own == cause) for cause in get_args(Cause)}
    return Failures(
        questions=len(causes),
        answers=len(failed),
        by_cause={cause: names for cause, names in ids.items() if names},
        attempts=sum(bool(one.attempt.reason) for one in attempts),
        nothing_asked=bool(attempts) and all(one.attempt.ingest_failed for one in attempts),
    )


def mostly_failed(failed: Failures, asked: int) -> Iterator[Finding]:
    """`asked` counts each question once for each trial."""
    lost = failed.questions if failed.answers is None else failed.answers
    if failed.nothing_asked or lost > asked / 2:
        what = "Every ingest" if failed.nothing_asked else f"{lost:,} of {count(asked, 'question')} asked"
        yield finding("mostly-failed", f"{what} failed, so the score says little. Mend the cause.", lost)
