"""A result, whoever made it: a run, a bundle, a judged folder or another tool's file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError, suggest
from benchseal.judging.folder import judgements_in
from benchseal.judging.judge import Judgement, Place
from benchseal.judging.rows import AnswerRow
from benchseal.scoring.diagnosis import known_ranks
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Cause, Report
from benchseal.scoring.tables import grouped, question_id
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import Recall, RunFolder

RUNS_ROOT = Path("runs")


@dataclass(frozen=True)
class Result:
    name: str  # tells it from the others that were opened with it, and holds no path of this machine
    selection: Selection
    verdicts: Sequence[Verdict]
    report: Report
    home: Path | None = None  # the folder with its attempts and judges, if it has any
    experiment: str | None = None  # of the matrix that it is a run of

    @cached_property
    def causes(self) -> dict[str, Cause]:
        """Of each question that failed in any trial."""
        by_cause = self.report.failed.by_cause if self.report.failed else {}
        return {name: cause for cause, names in by_cause.items() for name in names}

    def rows(self) -> Iterator[AnswerRow]:
        """Join each verdict to its judgements and retrieval: by task, then by trial, then by question.

        A conversation is read only where something was retrieved from it, and then once.
        """
        judges = judgements_in(self.home, self.selection, self.verdicts) if self.home else {}
        by_task = grouped(self.verdicts, lambda verdict: verdict.task_id)
        for key in self.selection.keys:
            outline = Outline(key)
            for verdict in by_task[key.task_id]:
                yield from self._rows_of(key, verdict, outline, judges)

    def _rows_of(
        self, key: AnswerKey, verdict: Verdict, outline: Outline, judges: Mapping[str, Mapping[Place, Judgement]]
    ) -> Iterator[AnswerRow]:
        marks = {marked.index: marked for marked in verdict.questions}
        attempt = RunFolder(self.home).attempt_folder(key.task_id, verdict.trial) if self.home else None
        recall = attempt.recall() if attempt else Recall(retrieved={}, traces={})
        own_verdicts = self.report.own_verdicts.get(key.task_id, {})
        for gold in key.golds:
            place, marked = Place(key.task_id, verdict.trial, gold.index), marks.get(gold.index)
            ids, trace = recall.retrieved.get(gold.index), recall.traces.get(gold.index)
            lost = None if marked and marked.answer.strip() else self.causes.get(question_id(key.task_id, gold.index))
            yield AnswerRow(
                key=key,
                gold=gold,
                trial=verdict.trial,
                marked=marked,
                judgements={name: given[place] for name, given in judges.items() if place in given},
                retrieved=ids,
                ranks=known_ranks(outline, gold, ids),
                trace=trace,
                failed=(trace and trace.problem) or lost,
                own_verdict=own_verdicts.get(str(gold.index)),
            )


def locate(name: Path, runs_root: Path = RUNS_ROOT) -> Path:
    """The path itself or else what has that name under the root. A run may be named for its harness or dataset."""
    is_source = any(name.glob("*.toml")) or any(name.glob("*.py"))
    for path in (runs_root / name, name) if is_source else (name, runs_root / name):
        if path.exists():
            return path
    raise UsageError(f"There is no {name}, here or in {runs_root}. {_nearest_run(name, runs_root)}")


def find_run(name: Path, runs_root: Path = RUNS_ROOT, dataset: str | None = None) -> RunFolder:
    """A run by its path, or by its id under the root of the runs."""
    for path in (name, runs_root / name):
        if (path / "run.json").is_file():
            return RunFolder(path, dataset)
    raise UsageError(f"{name} is not a run folder: it has no run.json. {_nearest_run(name, runs_root)}")


def _nearest_run(name: Path, runs_root: Path) -> str:
    near = {str(found.parent) for root in (name, name.parent, runs_root) for found in root.glob("[!.]*/run.json")}
    return suggest(str(name), sorted(near)) if near else "`benchseal run` writes one."
