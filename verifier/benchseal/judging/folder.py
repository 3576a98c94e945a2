"""A result's judges on disk: judges/NAME/ holds judge.json, with the prompt and the verdicts, and calls.jsonl."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchseal.base import storage
from benchseal.datasets.selection import Selection
from benchseal.gateway.record import RecordedCall, read_calls, usage_in
from benchseal.gateway.usage import Usage
from benchseal.judging.judge import Judge, Judgement, Place
from benchseal.scoring.verdict import Verdict


@dataclass(frozen=True)
class JudgeFolder:
    path: Path

    @classmethod
    def of(cls, home: Path, judge: Judge) -> "JudgeFolder":
        return cls(home / "judges" / f"{re.sub(r'[^A-Za-z0-9]+', '-', judge.model)[:40]}-{judge.identity[:12]}")

    @property
    def calls(self) -> Path:
        return self.path / "calls.jsonl"

    def load(self) -> Judge | None:
        return storage.load_optional(self.path / "judge.json", Judge)

    def save(self, judge: Judge) -> None:
        storage.write(self.path / "judge.json", judge.model_dump_json(exclude_none=True))

    def usage(self) -> Usage:
        return usage_in([self.calls])


class JudgeOnRecord(NamedTuple):
    judge: Judge
    calls: Sequence[RecordedCall]  # that it paid for


def read_judges(home: Path) -> list[tuple[Judge, JudgeFolder]]:
    """The judges of a run's folder, in the order of its report."""
    folders = map(JudgeFolder, sorted((home / "judges").glob("*/")))
    return sorted(
        ((judge, judge_dir) for judge_dir in folders if (judge := judge_dir.load())), key=lambda pair: pair[0].position
    )


def judges_on_record(home: Path) -> list[JudgeOnRecord]:
    return [JudgeOnRecord(judge, list(read_calls(judge_dir.calls))) for judge, judge_dir in read_judges(home)]


def judgements_in(home: Path, selection: Selection, verdicts: Sequence[Verdict]) -> dict[str, dict[Place, Judgement]]:
    """By the judge's name. One model on two backends has one name, and then the first that is no mock counts."""
    judges: dict[str, Judge] = {}
    for judge, _ in read_judges(home):
        if judge.name not in judges or judges[judge.name].backend == "mock":
            judges[judge.name] = judge
    return {name: judge.on_answers(selection, verdicts) for name, judge in judges.items()}
