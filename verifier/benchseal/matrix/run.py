"""Run a matrix's experiments one after the other, under one budget, and roll them up."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchseal import limits
from benchseal.base import locations, storage
from benchseal.base.concurrency import InterruptError
from benchseal.base.console import say
from benchseal.base.words import dollars
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.sandboxes.folders import without_paths
from benchseal.guarantee.run import estimate_guarantees
from benchseal.matrix.folder import GUARANTEES, MEMBERS, Member, Members, members_of
from benchseal.matrix.guarantees import kept_guarantees, new_guarantees
from benchseal.matrix.planning import ExperimentPlan, plan_experiment
from benchseal.matrix.reading import read_matrix
from benchseal.matrix.report import FinishedMatrix, write_matrix_reports
from benchseal.matrix.results import write_results
from benchseal.reporting.blocks import Table
from benchseal.running import resume
from benchseal.running.estimate import Estimate, estimate, total_of
from benchseal.running.flags import with_implied_flags
from benchseal.running.held_out import check_unmeasured
from benchseal.running.plan import Plan
from benchseal.running.run import Finished, run_plan
from benchseal.running.series import Series, new_or_resumed_series
from benchseal.running.upgrade import with_defaults_of
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder, RunStatus, stored_verdicts
from benchseal.stored.reports import write_reports
from benchseal.stored.result import Result

_INTERRUPTED = "The matrix was interrupted."


class MatrixEstimate(Estimate):
    experiments: dict[str, Estimate]  # by the folder of each run

    def table(self) -> Table:
        rows = []
        for name, each in self.experiments.items():
            calls = each.usage.requests
            rows.append((name, f"{each.questions:,}", f"{calls:,}", dollars(each.usage.cost_usd if calls else 0)))
        return Table(("experiment", "questions", "calls", "cost"), rows)


def run_matrix(path: Path, flags: RunSpec) -> FinishedMatrix:
    """Run the matrix in that file. `flags` holds only what the caller gave, and that applies to every experiment."""
    name, experiments = _plan(path, flags)
    plans = {member: plan for experiment in experiments for member, plan in experiment.runs.items()}
    asked = {experiment.name: experiment.guarantees for experiment in experiments if experiment.guarantees}
    with new_or_resumed_series(next(iter(plans.values())), name, {"name of the matrix": name}) as series:
        plans = _placed_in(series, plans)
        storage.save(series.path / MEMBERS, Members(runs=tuple(plans), guarantees=tuple(asked)))
        anew = {member.name for member, plan in plans.items() if not plan.destination.resume}
        guarantees = {each: kept_guarantees(series, each, plan, each in anew) for each, plan in asked.items()}
        results, is_interrupted = _run_all(plans, name)
        with suppress(InterruptError, KeyboardInterrupt):
            for experiment, tests in () if is_interrupted else asked.items():
                guarantees[experiment] = guarantees[experiment] or new_guarantees(series, experiment, tests)
                if (report := guarantees[experiment]) and report.interrupted:
                    break
        return write_matrix_reports(series.path, results, guarantees)


def estimate_matrix(path: Path, flags: RunSpec) -> MatrixEstimate:
    estimates: dict[str, Estimate] = {}
    for experiment in _plan(path, flags)[1]:
        estimates |= {member.path: estimate(plan) for member, plan in experiment.runs.items()}
        if experiment.guarantees:
            estimates[f"{experiment.name}/{GUARANTEES}"] = estimate_guarantees(experiment.guarantees)
    return MatrixEstimate(**dict(total_of(list(estimates.values()))), experiments=estimates)


def _plan(path: Path, flags: RunSpec) -> tuple[str, list[ExperimentPlan]]:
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
    if (runs := sum(len(written.benchmark.value.type) for written in experiments)) > limits.EXPERIMENTS:
        raise UsageError(f"{path} has {runs:,} runs, and the limit is {limits.EXPERIMENTS:,}. Split it.")
    planned = [plan_experiment(written, flags) for written in experiments]
    for plan in (plan for experiment in planned for plan in experiment.runs.values()):
        if plan.held_out and not flags.resume:
            check_unmeasured(plan)
    return name, planned


def _placed_in(series: Series, plans: Mapping[Member, Plan]) -> dict[Member, Plan]:
    """The plans as runs of the series. Refuses one that cannot go on from what its folder holds."""
    before = members_of(series.path) or Members(runs=())
    begun = [member for member in before.runs if (series.path / member.path / "run.json").exists()]
    placed = {}
    for member, plan in plans.items():
        placed[member] = series.member(plan, member.path)
        if begun:  # one that had not begun follows the others
            placed[member] = with_defaults_of(RunFolder(series.path / begun[0].path), placed[member])
        try:
            if any(other.name == member.name and bool(other.folder) != bool(member.folder) for other in begun):
                raise resume.cannot_resume(series.path / member.name, ["it had another number of datasets"])
            if placed[member].destination.resume:
                resume.to_resume(placed[member])
        except UsageError as error:
            raise UsageError(f"{error} To make only that experiment anew, delete its folder.") from None
    return placed


def _run_all(plans: Mapping[Member, Plan], run_name: str) -> tuple[list[Result], bool]:
    """Make each run, and say whether the user stopped that. Those after the stop are stored as unfinished."""
    results, is_interrupted = [], False
    for number, (member, plan) in enumerate(plans.items(), 1):
        if not is_interrupted:
            say(f"Experiment {number} of {len(plans)}: {member.path}")
        finished = _leave_unfinished(plan, _INTERRUPTED) if is_interrupted else _run(plan, member.path)
        is_interrupted |= finished.interrupted
        folder = RunFolder(finished.path)
        verdicts = stored_verdicts(folder, plan.selection)
        results.append(
            Result(member.path, plan.selection, verdicts, finished.report, folder.path, experiment=member.name)
        )
        write_results(folder, results[-1], plan, run_name, member.name)
    return results, is_interrupted


def _run(plan: Plan, name: str) -> Finished:
    try:
        return run_plan(plan)
    except KeyboardInterrupt:
        return replace(_leave_unfinished(plan, _INTERRUPTED), interrupted=True)
    except (BenchsealError, OSError) as error:
        say(f"{name} failed. {error}")
        return _leave_unfinished(plan, str(error))


def _leave_unfinished(plan: Plan, reason: str) -> Finished:
    """Store an experiment that failed or never started as a run that says why, and that can be resumed."""
    exists = (plan.destination.runs_root / str(plan.destination.run_id) / "run.json").exists()
    plan = replace(plan, destination=replace(plan.destination, resume=exists))
    places = {locations.cache(): "<cache>", locations.ROOT: "<benchseal>", Path.cwd(): ".", Path.home(): "~"}
    with resume.new_or_resumed_folder(plan) as folder:
        if folder.status().state != "complete":
            stored = without_paths(reason.encode(errors="replace"), places).decode()
            folder.set_status(RunStatus(state="incomplete", reason=stored))
        return Finished(folder.path, write_reports(folder, plan.selection), reason)
