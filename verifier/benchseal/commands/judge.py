"""`judge`: add judges to answers that exist, from a run or from anywhere else."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.commands.verify import Reading, read_results
from benchseal.errors import BenchsealError, UsageError
from benchseal.gateway.gateway import Gateway
from benchseal.imported.report import ForeignReport
from benchseal.imported.text import foreign_blocks
from benchseal.judging.folder import JudgeFolder, read_judges
from benchseal.judging.graders import Seat, appoint, check_seats, provider_of
from benchseal.judging.judge import cases
from benchseal.judging.prompts import Case
from benchseal.judging.queue import Panel
from benchseal.model import RunSpec
from benchseal.reporting.blocks import Block
from benchseal.reporting.sections import summary_blocks
from benchseal.running.estimate import Estimate, caveats, rehearse_judges
from benchseal.running.run import Finished
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Exam, Verdict
from benchseal.stored.folder import RunFolder, RunStatus, locked, stored_verdicts
from benchseal.stored.reports import save_reports, with_stored_judges, write_reports


@dataclass(frozen=True)
class Answers:
    """What is to be judged, and the folder that keeps its judges."""

    home: Path
    exam: Exam
    imported: tuple[Report, Sequence[Verdict]] | None = None  # for what is not a run

    def verdicts(self) -> Sequence[Verdict]:
        return self.imported[1] if self.imported else stored_verdicts(RunFolder(self.home), self.exam)


def find_answers(paths: Sequence[Path], reading: Reading, runs_root: Path) -> Answers:
    """Imported answers get a folder that is named for their content, so they are found again under any name."""
    for path in paths:
        if (path / "run.json").exists() or not path.exists():
            folder = RunFolder.open(runs_root / path if (runs_root / path / "run.json").exists() else path)
            if len(paths) > 1:
                raise UsageError(f"{path} is a run, and runs are judged one at a time. Give it alone.")
            return Answers(folder.path, folder.exam(reading.dataset))
    result = read_results(paths, reading)
    content = " ".join(f"{v.metric} {v.data_sha256} {v.task_id} {v.answers_sha256}" for v in result.verdicts)
    return Answers(runs_root / f"judged-{storage.sha256(content)[:12]}", result.exam, (result.report, result.verdicts))


def judge(answers: Answers, spec: RunSpec) -> Finished:
    seats = _seats(answers.home, spec)
    check_seats(spec, seats)
    folder = RunFolder(answers.home)
    try:
        answers.home.mkdir(parents=True, exist_ok=True)
        (answers.home / ".lock").touch()
    except OSError as error:
        raise BenchsealError(
            f"The verdicts cannot be kept in {answers.home}: {error.strerror}. Copy the run to a place that you can "
            "write to or, for imported results, give --runs-root."
        ) from None
    with locked(folder):
        verdicts = answers.verdicts()
        with suppress(InterruptError):  # each judge keeps why it stopped
            run_until_signal(_sit(answers, verdicts, spec, seats))
        if answers.imported:
            report = with_stored_judges(answers.imported[0], answers.home, answers.exam, verdicts)
            save_reports(answers.home, report, list(summary_of(report)), answers.exam, verdicts)
        else:
            report = write_reports(folder, answers.exam)
            if report.complete:
                folder.set_status(RunStatus(state="complete" if report.holds else "incomplete"))
    return Finished(answers.home, report)


def estimate_judging(answers: Answers, spec: RunSpec) -> Estimate:
    verdicts = answers.verdicts()
    seats = []
    for seat in _seats(answers.home, spec):
        stored = JudgeFolder.of(answers.home, seat.judge).load() or seat.judge
        seats.append(
            replace(seat, judge=stored.model_copy(update={"controls": stored.controls or spec.judge_controls}))
        )
    asked = dict.fromkeys(case for _, case in cases(answers.exam, verdicts) if isinstance(case, Case))
    counted = rehearse_judges(spec, answers.exam, seats, asked)
    return Estimate(
        questions=answers.exam.questions,
        trials=max(verdict.trial for verdict in verdicts),
        usage=counted.usage,
        judge_usage=counted.usage,
        uncached_cost_usd=counted.uncached.cost_usd,
        notes=tuple(caveats(counted.usage)) or ("Every answer has its verdict, so no call would be made.",),
    )


def summary_of(report: Report) -> Iterator[Block]:
    return foreign_blocks(report) if isinstance(report, ForeignReport) else summary_blocks(report)


def _seats(home: Path, spec: RunSpec) -> list[Seat]:
    """The judges that the flags name or, with none named, those that the result has."""
    if spec.judge_models or spec.judge_prompt != RunSpec().judge_prompt:
        return appoint(spec)
    seats = []
    for stored, _ in read_judges(home):
        provider = provider_of(stored.model)
        if provider.backend != stored.backend:
            raise UsageError(
                f"{stored.name} was asked through the {stored.backend} backend, and the settings now give "
                f"{provider.backend}. Set HG_JUDGE_BACKEND, or name a judge with --judge-model."
            )
        seats.append(Seat(stored.model_copy(update={"controls": spec.judge_controls}), provider))
    if not seats:
        raise UsageError("These answers have no judge yet. Name one with --judge-model.")
    return seats


async def _sit(answers: Answers, verdicts: Sequence[Verdict], spec: RunSpec, seats: Sequence[Seat]) -> None:
    async with Gateway(spec, [JudgeFolder.of(answers.home, seat.judge).calls for seat in seats]) as gateway:
        panel = Panel(gateway, answers.home, answers.exam, seats, spec.concurrency)
        panel.submit(verdicts)
        await panel.sit()
