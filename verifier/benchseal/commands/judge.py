"""`judge`: add judges to answers that exist, from a run or from anywhere else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.bundles.levels import stated_in_words
from benchseal.bundles.manifest import BundleReport
from benchseal.commands.judged_folder import JUDGED_ANSWERS, JudgedAnswers, is_judged_folder, part_of
from benchseal.commands.opening import OpenOptions, open_result
from benchseal.commands.summary import result_blocks
from benchseal.datasets.sampling import fair_sample
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.gateway.call_limits import CallLimits
from benchseal.imported.audit.checks import audited
from benchseal.imported.overturned import with_overturned
from benchseal.imported.reading.sources import is_run
from benchseal.imported.report import ImportedReport
from benchseal.judging.folder import JudgeFolder, read_judges
from benchseal.judging.graders import Grader, Judging, check_graders, graders_from, provider_of
from benchseal.judging.judge import answers_in, cases_of
from benchseal.judging.queue import judge_all
from benchseal.running.estimate import Estimate, caveats, control_notes, rehearse_judges
from benchseal.running.run import Finished
from benchseal.scoring.report import Report, unmeasured
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import RunFolder, RunStatus, locked, stored_verdicts
from benchseal.stored.reports import save_reports, with_stored_judges, write_reports
from benchseal.stored.result import Result, locate


@dataclass(frozen=True)
class ToJudge:
    """What is to be judged, and the folder that keeps its judges."""

    home: Path
    selection: Selection
    result: Result | None = None  # for what is not a run. A run's answers are read once it is locked

    def verdicts(self) -> Sequence[Verdict]:
        return self.result.verdicts if self.result else stored_verdicts(RunFolder(self.home), self.selection)


def find_answers(paths: Sequence[Path], options: OpenOptions, sample: int | None, seed: int | None) -> ToJudge:
    """Answers that are no run's get a folder that is named for their content, so they are found under any name."""
    first = locate(paths[0], options.runs_root)
    if len(paths) == 1 and is_run(first):
        selection = RunFolder(first, options.dataset).selection
        if sample is None or sample >= selection.questions:
            return ToJudge(first, selection)
    with open_result(paths, options) as result:
        if sample is not None and sample < result.selection.questions:
            result = _sampled(result, sample, seed)
        elif result.home and is_judged_folder(result.home):
            return ToJudge(result.home, result.selection, result)
    if isinstance(result.report, BundleReport):  # its level says nothing about a new judge
        report = Report(**{name: getattr(result.report, name) for name in Report.model_fields})
        stated = [key for key in result.report.stated if key != "judges"]
        result = replace(result, report=report.with_notes(stated_in_words(stated)) if stated else report)
    content = " ".join(f"{v.metric} {v.data_sha256} {v.task_id} {v.answers_sha256}" for v in result.verdicts)
    return ToJudge(options.runs_root / f"judged-{storage.sha256(content)[:12]}", result.selection, result)


def _sampled(whole: Result, size: int, seed: int | None) -> Result:
    """A result of its own, so that a sample's figure never stands in for the whole's."""
    if unmeasured(whole.report):
        raise UsageError("This run is unfinished, so a sample would not stand for it. Finish it with `run --resume`.")
    keys = fair_sample(whole.selection.keys, size, seed)
    return part_of(whole, keys, f"A sample of {whole.report.subject}", "sample")


def judge(answers: ToJudge, flags: Judging, limits: CallLimits) -> Finished:
    graders = _graders(answers, flags)
    check_graders(limits, graders)
    folder = RunFolder(answers.home)
    try:
        answers.home.mkdir(parents=True, exist_ok=True)
        (answers.home / ".lock").touch()
    except OSError as error:
        raise BenchsealError(
            f"The verdicts cannot be kept in {answers.home}: {error.strerror}. Copy the run to a place that you can "
            "write to or, for imported results, give --runs-root."
        ) from None

    def ask_the_judges() -> None:
        with suppress(InterruptError):  # each judge keeps why it stopped
            run_until_signal(judge_all(limits, answers.home, answers.selection, graders, answers.verdicts()))

    with locked(folder):
        if answers.result:
            ask_the_judges()
            return Finished(answers.home, _save(answers.result, answers.home))
        # Until the report has caught up, it differs from the judges' files. A full disk or a kill can leave it so.
        before = folder.status()
        folder.set_status(RunStatus(state="running", reason=before.reason))
        ask_the_judges()
        report = write_reports(folder, answers.selection)
        folder.set_status(RunStatus(state="complete" if report.holds else "incomplete") if report.complete else before)
    return Finished(answers.home, report)


def _save(result: Result, home: Path) -> Report:
    selection, verdicts = result.selection, result.verdicts
    report = audited(selection, verdicts, with_stored_judges(result.report, home, selection, verdicts))
    if isinstance(report, ImportedReport):
        report = with_overturned(report, verdicts)
    storage.save(home / JUDGED_ANSWERS, JudgedAnswers.of(verdicts))
    save_reports(home, report, list(result_blocks(report)), selection, verdicts)
    return report


def estimate_judging(answers: ToJudge, flags: Judging, limits: CallLimits) -> Estimate:
    verdicts = answers.verdicts()
    graders = []
    for grader in _graders(answers, flags):
        stored = JudgeFolder.of(answers.home, grader.judge).load() or grader.judge
        graders.append(replace(grader, judge=stored.also_doing(grader.judge.controls, grader.judge.scores_controls)))
    asked = cases_of(answers_in(answers.selection, verdicts).values())
    counted = rehearse_judges(limits, answers.selection, graders, asked=asked)
    return Estimate(
        questions=answers.selection.questions,
        trials=max(verdict.trial for verdict in verdicts),
        usage=counted.usage,
        judge_usage=counted.usage,
        uncached_cost_usd=counted.uncached.cost_usd,
        flex_cost_usd=counted.flex.cost_usd,
        notes=(*control_notes(graders, counted.usage), *caveats(counted.usage))
        or ("Every answer has its verdict, so no call would be made.",),
    )


def _graders(answers: ToJudge, flags: Judging) -> list[Grader]:
    """The judges that the flags name or, with none named, those that the result has."""
    benchmark = answers.selection.benchmark
    if flags.judge_models or flags.judge_prompt not in (None, benchmark.default_prompt):
        return graders_from(flags, benchmark)
    graders = []
    for stored, _ in read_judges(answers.home):
        provider = provider_of(stored.model)
        if provider.backend != stored.backend:
            raise UsageError(
                f"{stored.name} was asked through the {stored.backend} backend, and the settings now give "
                f"{provider.backend}. Set HG_JUDGE_BACKEND, or name a judge with --judge-model."
            )
        graders.append(Grader(stored.also_doing(flags.judge_controls, flags.control_scores), provider))
    if not graders:
        raise UsageError("These answers have no judge yet. Name one with --judge-model.")
    return graders
