"""Run a matrix's experiments one after the other, under one budget, and roll them up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from benchseal.base import locations, storage
from benchseal.base.console import say
from benchseal.base.words import dollars
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.sandboxes.folders import without_paths
from benchseal.matrix.planning import plan_experiment
from benchseal.matrix.reading import read_matrix
from benchseal.matrix.results import write_results
from benchseal.reporting.blocks import Table
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.rollup import rollup_blocks
from benchseal.running import resume
from benchseal.running.estimate import Estimate, estimate, total_of
from benchseal.running.flags import with_implied_flags
from benchseal.running.held_out import check_unmeasured
from benchseal.running.plan import Plan
from benchseal.running.run import Finished, run_plan
from benchseal.running.series import Series, new_or_resumed_series
from benchseal.running.upgrade import with_defaults_of
from benchseal.scoring.rollup import Rollup, roll_up
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder, RunStatus
from benchseal.stored.reports import write_reports

_INTERRUPTED = "The matrix was interrupted."


@dataclass(frozen=True)
class FinishedMatrix:
    path: Path
    rollup: Rollup


class MatrixEstimate(Estimate):
    experiments: dict[str, Estimate]

    def table(self) -> Table:
        rows = []
        for name, each in self.experiments.items():
            calls = each.usage.requests
            rows.append((name, f"{each.questions:,}", f"{calls:,}", dollars(each.usage.cost_usd if calls else 0)))
        return Table(("experiment", "questions", "calls", "cost"), rows)


def run_matrix(path: Path, flags: RunSpec) -> FinishedMatrix:
    """`flags` holds only what the caller gave, and that applies to every experiment."""
    name, plans = _plan(path, flags)
    with new_or_resumed_series(next(iter(plans.values())), name, {"name of the matrix": name}) as series:
        for begun in series.path.glob("[!.]*/run.json"):  # an experiment that had not begun follows the others
            plans = {experiment: with_defaults_of(RunFolder(begun.parent), plan) for experiment, plan in plans.items()}
        for experiment, plan in plans.items():
            _check_resumable(series.member(plan, experiment))
        reports, is_interrupted = {}, False
        for number, (experiment, plan) in enumerate(plans.items(), 1):
            if is_interrupted:
                finished = _leave_unfinished(series.member(plan, experiment), _INTERRUPTED)
            else:
                say(f"Experiment {number} of {len(plans)}: {experiment}")
                finished = _run_experiment(series, plan, experiment)
                is_interrupted = finished.interrupted
            reports[experiment] = finished.report
            write_results(RunFolder(finished.path), plan, name)
        rollup = roll_up(reports)
        _write_rollup(series.path, rollup, reports)
    return FinishedMatrix(series.path, rollup)


def estimate_matrix(path: Path, flags: RunSpec) -> MatrixEstimate:
    estimates = {experiment: estimate(plan) for experiment, plan in _plan(path, flags)[1].items()}
    return MatrixEstimate(**dict(total_of(list(estimates.values()))), experiments=estimates)


def _plan(path: Path, flags: RunSpec) -> tuple[str, dict[str, Plan]]:
    if flags.rounds or flags.from_run:
        raise UsageError("A matrix runs each experiment once, as it is written. Drop --rounds and --from-run.")
    if flags.debug:
        raise UsageError(
            "A matrix ranks its runs, and a debug run is never ranked. Debug one harness, with no --config."
        )
    flags = with_implied_flags(flags)
    name, experiments = read_matrix(path)
    if flags.side == "eval" and len(experiments) > 1 and not flags.force:
        raise UsageError(
            f"Each of the {len(experiments)} experiments would measure the held-out pool. "
            "Compare them with --side dev, or add --force: the reports will count it."
        )
    plans = {written.experiment.value.name: plan_experiment(written, flags) for written in experiments}
    for plan in plans.values():
        if plan.held_out and not flags.resume:
            check_unmeasured(plan)
    return name, plans


def _check_resumable(member: Plan) -> None:
    try:
        if member.destination.resume:
            resume.to_resume(member)
    except UsageError as error:
        raise UsageError(f"{error} To make only that experiment anew, delete its folder.") from None


def _run_experiment(series: Series, plan: Plan, name: str) -> Finished:
    try:
        return run_plan(series.member(plan, name))
    except KeyboardInterrupt:
        return replace(_leave_unfinished(series.member(plan, name), _INTERRUPTED), interrupted=True)
    except (BenchsealError, OSError) as error:
        say(f"{name} failed. {error}")
        return _leave_unfinished(series.member(plan, name), str(error))


def _leave_unfinished(plan: Plan, reason: str) -> Finished:
    """An experiment that failed or never started is a run too: one that says why, and that can be resumed."""
    places = {locations.cache(): "<cache>", locations.ROOT: "<benchseal>", Path.cwd(): ".", Path.home(): "~"}
    with resume.new_or_resumed_folder(plan) as folder:
        if folder.status().state != "complete":
            stored = without_paths(reason.encode(errors="replace"), places).decode()
            folder.set_status(RunStatus(state="incomplete", reason=stored))
        return Finished(folder.path, write_reports(folder, plan.selection), reason)


def _write_rollup(path: Path, rollup: Rollup, names: Iterable[str]) -> None:
    from benchseal.stored.pages import write_rollup_page

    storage.save(path / "report.json", rollup)
    storage.write(path / "report.md", to_markdown(rollup_blocks(rollup)))
    write_rollup_page(path / "report.html", rollup, [RunFolder(path / name) for name in names])
