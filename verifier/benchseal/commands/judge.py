"""`judge`: add judges to answers that exist, from a run or from anywhere else."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.commands.answers import JUDGED_ANSWERS, JudgedAnswers, part_of
from benchseal.commands.verify import ImportOptions, Scored, read_results
from benchseal.datasets.sampling import fair_sample
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.imported.overturned import with_overturned
from benchseal.imported.report import ImportedReport
from benchseal.imported.text import imported_blocks
from benchseal.judging.folder import JudgeFolder, read_judges
from benchseal.judging.graders import Grader, check_graders, graders_from, provider_of
from benchseal.judging.judge import answers_in, cases_of
from benchseal.judging.queue import judge_all
from benchseal.reporting.blocks import Block
from benchseal.reporting.sections import summary_blocks
from benchseal.running.estimate import Estimate, caveats, control_notes, rehearse_judges
from benchseal.running.run import Finished
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.verdict import Verdict
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder, RunStatus, locked, stored_verdicts
from benchseal.stored.reports import save_reports, with_stored_judges, write_reports


@dataclass(frozen=True)
class ToJudge:
    """What is to be judged, and the folder that keeps its judges."""

    home: Path
    selection: Selection
    imported: tuple[Report, Sequence[Verdict]] | None = None  # for what is not a run

    def verdicts(self) -> Sequence[Verdict]:
        return self.imported[1] if self.imported else stored_verdicts(RunFolder(self.home), self.selection)


def find_answers(paths: Sequence[Path], options: ImportOptions, spec: RunSpec) -> ToJudge:
    """Imported answers get a folder that is named for their content, so they are found again under any name."""
    runs_root = spec.runs_root
    for path in paths:
        if (path / "run.json").exists() or not path.exists():
            folder = RunFolder.open(
                runs_root / path if (runs_root / path / "run.json").exists() else path, options.dataset
            )
            if len(paths) > 1:
                raise UsageError(f"{path} is a run, and runs are judged one at a time. Give it alone.")
            if spec.sample is None or spec.sample >= folder.selection.questions:
                return ToJudge(folder.path, folder.selection)
            paths = [folder.path]
    result = read_results(paths, options)
    if spec.sample is not None and spec.sample < result.selection.questions:
        result = _sampled(result, spec.sample, spec.seed)
    content = " ".join(f"{v.metric} {v.data_sha256} {v.task_id} {v.answers_sha256}" for v in result.verdicts)
    return ToJudge(
        runs_root / f"judged-{storage.sha256(content)[:12]}", result.selection, (result.report, result.verdicts)
    )


def _sampled(whole: Scored, size: int, seed: int | None) -> Scored:
    """A result of its own, so that a sample's figure never stands in for the whole's."""
    if unmeasured(whole.report):
        raise UsageError("This run is unfinished, so a sample would not stand for it. Finish it with `run --resume`.")
    return part_of(
        whole, fair_sample(whole.selection.keys, size, seed), f"A sample of {whole.report.subject}", "sample"
    )


def judge(answers: ToJudge, spec: RunSpec) -> Finished:
    graders = _graders(answers, spec)
    check_graders(spec, graders)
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
            run_until_signal(judge_all(spec, answers.home, answers.selection, graders, verdicts))
        if answers.imported:
            report = with_stored_judges(answers.imported[0], answers.home, answers.selection, verdicts)
            if isinstance(report, ImportedReport):
                report = with_overturned(report, verdicts)
            storage.save(answers.home / JUDGED_ANSWERS, JudgedAnswers.of(verdicts))
            save_reports(answers.home, report, list(summary_of(report)), answers.selection, verdicts)
        else:
            report = write_reports(folder, answers.selection)
            if report.complete:
                folder.set_status(RunStatus(state="complete" if report.holds else "incomplete"))
    return Finished(answers.home, report)


def estimate_judging(answers: ToJudge, spec: RunSpec) -> Estimate:
    verdicts = answers.verdicts()
    graders = []
    for grader in _graders(answers, spec):
        stored = JudgeFolder.of(answers.home, grader.judge).load() or grader.judge
        graders.append(replace(grader, judge=stored.also_doing(grader.judge.controls, grader.judge.scores_controls)))
    asked = cases_of(answers_in(answers.selection, verdicts).values())
    counted = rehearse_judges(spec, answers.selection, graders, asked=asked)
    return Estimate(
        questions=answers.selection.questions,
        trials=max(verdict.trial for verdict in verdicts),
        usage=counted.usage,
        judge_usage=counted.usage,
        uncached_cost_usd=counted.uncached.cost_usd,
        notes=(*control_notes(graders, counted.usage), *caveats(counted.usage))
        or ("Every answer has its verdict, so no call would be made.",),
    )


def summary_of(report: Report) -> Iterator[Block]:
    return imported_blocks(report) if isinstance(report, ImportedReport) else summary_blocks(report)


def _graders(answers: ToJudge, spec: RunSpec) -> list[Grader]:
    """The judges that the flags name or, with none named, those that the result has."""
    benchmark = answers.selection.benchmark
    if spec.judge_models or spec.judge_prompt not in (None, benchmark.default_prompt):
        return graders_from(spec, benchmark)
    graders = []
    for stored, _ in read_judges(answers.home):
        provider = provider_of(stored.model)
        if provider.backend != stored.backend:
            raise UsageError(
                f"{stored.name} was asked through the {stored.backend} backend, and the settings now give "
                f"{provider.backend}. Set HG_JUDGE_BACKEND, or name a judge with --judge-model."
            )
        graders.append(Grader(stored.also_doing(spec.judge_controls, spec.control_scores), provider))
    if not graders:
        raise UsageError("These answers have no judge yet. Name one with --judge-model.")
    return graders
