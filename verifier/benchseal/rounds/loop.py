"""Make the rounds, one after the other. Each step is kept on disk, so a resumed run only reads those that are done."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.base.console import say
from benchseal.base.words import shorten
from benchseal.datasets.splits import Sampling
from benchseal.errors import BenchsealError, UsageError
from benchseal.gateway.record import usage_in
from benchseal.model import Harness
from benchseal.rounds.folder import RoundFolder, RoundRecord
from benchseal.rounds.improver import run_improver
from benchseal.rounds.revision import difference, lend, take_back
from benchseal.running.plan import Plan
from benchseal.running.run import run_plan
from benchseal.running.series import Series
from benchseal.running.setup import Setup
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Means, Report, RoundPoint, unmeasured
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import RunFolder, stored_verdicts

_LONGEST_FAILURE = 600


@dataclass(frozen=True)
class RoundPlans:
    """What the rounds run: the harness on its pools, and the improver."""

    train: Plan
    dev: Plan | None
    improver: Setup


class Working(NamedTuple):
    """A round whose harness ran."""

    harness: Harness
    run: RunFolder  # on the train pool
    report: Report


@dataclass
class RoundLoop:
    plans: RoundPlans
    series: Series
    records: list[RoundRecord] = field(default_factory=list)
    working: dict[int, Working] = field(default_factory=dict)

    def run(self) -> None:
        """Make or read each round. Raises BenchsealError where one stays unmeasured."""
        last = self.plans.train.spec.rounds
        for number in range(last + 1):
            say(f"Round {number} of {last}.")
            folder = RoundFolder(self.series.path, number)
            record = folder.record() or self._propose(folder)
            point = record.point
            if record.settings is not None:
                point = self._measure(folder, folder.harness(record.settings, self.plans.train.harness))
            if point.failure:
                say(f"Round {number} is skipped. {point.failure}")
            point = point.model_copy(update={"usage": usage_in(folder.calls())})
            self.records.append(RoundRecord(settings=record.settings, point=point))
            folder.save(self.records[-1])

    def calls(self) -> list[Path]:
        """The records of all rounds, those of an earlier start included."""
        folders = (RoundFolder(self.series.path, number) for number in range(self.plans.train.spec.rounds + 1))
        return [path for folder in folders for path in folder.calls()]

    def _propose(self, folder: RoundFolder) -> RoundRecord:
        proposal = self._improve(folder) if folder.number else self.plans.train.harness
        if isinstance(proposal, str):
            point = RoundPoint(round=folder.number, failure=shorten(proposal, _LONGEST_FAILURE))
            record = RoundRecord(settings=None, point=point)
        else:
            folder.save_harness(proposal, difference(self._latest.harness, proposal) if folder.number else "")
            record = RoundRecord(settings=dict(proposal.settings), point=RoundPoint(round=folder.number))
        folder.save(record)
        return record

    @property
    def _latest(self) -> Working:
        """The last round that ran. Lending the best on the dev pool would tell the improver about that pool."""
        return self.working[max(self.working)]

    def _improve(self, folder: RoundFolder) -> Harness | str:
        """The changed harness, or why there is none."""
        sampling, lent = self.plans.train.spec.sampling, self._latest.harness
        if not (tasks := Sampling.parse(sampling).by_reward(self._latest.report.lead.by_task)):
            return f"No task is left to study with --sampling {sampling}."
        improver = self.plans.improver.charged_to(self.series.ledger)
        with tempfile.TemporaryDirectory(prefix="benchseal-round-") as scratch:
            before, after = Path(scratch, "before"), Path(scratch, "after")
            lend(lent, before)
            outcome = run_until_signal(
                run_improver(improver, self._feedback(tasks), before, after, folder.improver_calls)
            )
            storage.write(folder.improver_calls.with_name("log.txt"), outcome.log)
            if outcome.failure:
                return f"The improver {outcome.failure.rstrip('.')}."
            try:
                revised = take_back(after, lent)
            except UsageError as error:
                return f"The improver left no usable harness. {str(error).replace(f'{after}/', '')}"
        return revised if difference(lent, revised) else "The improver changed nothing."

    def _feedback(self, tasks: Collection[str]) -> dict[str, bytes]:
        """All that the improver learns, and it is all about the train pool."""
        verdicts = [v for v in stored_verdicts(self._latest.run, self.plans.train.selection) if v.task_id in tasks]
        if judge := self._latest.report.lead.judge:
            verdicts = [_as_judged(verdict, judge) for verdict in verdicts]
        history = [
            {
                "settings": record.settings,
                **record.point.model_dump(include={"round", "failure"}),
                "train": record.point.train and record.point.train.model_dump(exclude_none=True),
            }
            for record in self.records
        ]
        return {
            "verdicts.json": storage.to_json([verdict.model_dump() for verdict in verdicts]),
            "history.json": storage.to_json(history),
        }

    def _measure(self, folder: RoundFolder, harness: Harness) -> RoundPoint:
        if self.plans.train.lacks_a_sandbox and not harness.bundled:
            return RoundPoint(round=folder.number, failure="There is no sandbox here to run the changed harness in.")
        train = self._run(folder, self.plans.train, harness)
        reasons = [task.reason for task in train.tasks.values()]
        if folder.number and all(reasons) and (not train.lead.overall.mean or train.has("mostly-failed")):
            return RoundPoint(round=folder.number, failure=shorten(str(reasons[0]), _LONGEST_FAILURE))
        dev = self._run(folder, self.plans.dev, harness) if self.plans.dev else None
        self.working[folder.number] = Working(harness, RunFolder(folder.path / "train"), train)
        failed = sum(pool.failed.questions for pool in (train, dev) if pool and pool.failed)
        return RoundPoint(round=folder.number, train=_means(train), dev=dev and _means(dev), failed_questions=failed)

    def _run(self, folder: RoundFolder, pool: Plan, harness: Harness) -> Report:
        notes = (*pool.notes, f"This is round {folder.number} of a run that tunes the harness on these pools.")
        plan = replace(as_in_a_round(pool), harness=harness, notes=notes, rounds=())
        finished = run_plan(self.series.member(plan, f"rounds/{folder.number}/{pool.side}"))
        report = finished.report
        if not report.holds or finished.interrupted:
            lost = [task.reason for task in unmeasured(report)] + [judge.reason for judge in report.judges]
            raise (InterruptError if finished.interrupted else BenchsealError)(finished.stop_reason or lost[0])
        return report


def as_in_a_round(pool: Plan) -> Plan:
    """The plan with no judge but the one, if any, that gives the headline."""
    deciding = pool.graders[:1] if pool.selection.benchmark.is_judged else ()
    untested = [replace(grader, judge=grader.judge.model_copy(update={"controls": False})) for grader in deciding]
    return replace(pool, graders=untested)


def _as_judged(verdict: Verdict, judge: JudgeResult) -> Verdict:
    """The verdict with the judge's scores, since the improver is to raise the score that counts."""
    scores = judge.scores[verdict.task_id]
    marks = [q.model_copy(update={"score": scores[str(q.index)], "rule": "judged"}) for q in verdict.questions]
    return verdict.model_copy(update={"questions": tuple(marks), "reward": fmean(scores.values())})


def _means(report: Report) -> Means:
    return Means(
        question_micro_mean=report.question_micro_mean,
        conversation_mean=report.conversation_mean,
        accuracy=report.lead.overall.mean if report.lead.judge else None,
    )
