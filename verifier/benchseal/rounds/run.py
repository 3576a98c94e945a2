"""`--rounds`: make the rounds, choose one, and turn the folder into an ordinary run of that round's harness."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchseal.base import storage
from benchseal.base.concurrency import InterruptError
from benchseal.base.console import say
from benchseal.base.words import count, dollars
from benchseal.datasets.sampling import fair_sample
from benchseal.datasets.splits import Pooling, choose_pool
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.execution.sandboxes.folders import copy_state
from benchseal.gateway.record import usage_in
from benchseal.model import Harness
from benchseal.rounds.folder import RoundFolder
from benchseal.rounds.improver import set_up_improver
from benchseal.rounds.loop import RoundLoop, RoundPlans, as_in_a_round
from benchseal.running import resume
from benchseal.running.earlier_calls import EarlierCalls
from benchseal.running.estimate import Estimate, estimate, total_of
from benchseal.running.plan import Plan
from benchseal.running.run import Finished, check_access, run_plan
from benchseal.running.series import new_or_resumed_series
from benchseal.running.upgrade import continuing, upgrade_note, with_defaults_of
from benchseal.scoring.report import RoundPoint
from benchseal.scoring.summary import Facts, summarize
from benchseal.scoring.verdict import verify_task
from benchseal.stored.facts import recipe, subject
from benchseal.stored.folder import RunFolder


def run_rounds(train: Plan) -> Finished:
    plans = _round_plans(train)
    check_access(train)
    with new_or_resumed_series(train, train.harness.name, _identity(plans), partial(_identity_in, plans)) as series:
        loop = RoundLoop(_continuing(plans, series.path), series)
        if loop.plans.train.harness != train.harness:
            say(upgrade_note(series.path))
        try:
            loop.run()
        except KeyboardInterrupt:
            return _unfinished(loop, InterruptError("The run was interrupted."))
        except BenchsealError as error:
            return _unfinished(loop, error)
        return _conclude(loop)


def estimate_rounds(train: Plan) -> Estimate:
    """Price every round on both pools. Judges that do not give the headline read the chosen round alone."""
    plans, rounds = _round_plans(train), train.spec.rounds
    pools = [as_in_a_round(pool) for pool in (train, plans.dev) if pool]
    first = later = list(map(estimate, pools))
    if train.earlier.runs:  # a changed harness may make none of the earlier run's calls
        later = [estimate(replace(pool, earlier=EarlierCalls())) for pool in pools]
    chosen = estimate(train) if train.graders else first[0]
    total = total_of([chosen, *first[1:], *later * rounds])
    note = f"This is the harness as it is now, {rounds + 1} times over. The improver's own calls are not counted."
    return total.model_copy(update={"notes": (*total.notes, note)})


def _round_plans(train: Plan) -> RoundPlans:
    spec, dataset, dev = train.spec, train.selection.dataset, None
    if dataset.benchmark.is_judged and not train.graders:
        raise UsageError(f"A judge scores {dataset.ref.title}, so it must choose the round. Add --judge-model MODEL.")
    if train.split and train.split.dev:
        pool = choose_pool(dataset, Pooling(spec.split, spec.split_file, "dev", seed=spec.seed))
        keys = fair_sample(dataset.select(pool.tasks, limit=spec.limit), spec.sample, spec.seed)
        dev = replace(train, side="dev", selection=replace(train.selection, keys=keys), notes=pool.notes)
    return RoundPlans(train, dev, set_up_improver(train))


def _identity(plans: RoundPlans) -> dict[str, str]:
    train, improver = plans.train, plans.improver.harness
    judges = (grader.judge for grader in as_in_a_round(train).graders)
    identity = resume.identity(resume.describe(train)) | {
        "number of rounds": train.spec.rounds,
        "improver": _named(improver),
        "sampling": train.spec.sampling,
        "split": train.split,
        "judge of the rounds": next((f"{judge.name}@{judge.brief.prompt.sha256[:12]}" for judge in judges), None),
    }
    return {name: str(value) for name, value in identity.items()}


def _continuing(plans: RoundPlans, path: Path) -> RoundPlans:
    """The plans with the harness, kit and defaults of round 0 in that folder, if an upgrade has changed them since."""
    first = RunFolder(RoundFolder(path, 0).path / "train")
    if not (first.path / "run.json").exists():
        return plans
    train = continuing(first, plans.train)
    dev = plans.dev and replace(with_defaults_of(first, plans.dev), harness=train.harness)
    return replace(plans, train=train, dev=dev)


def _identity_in(plans: RoundPlans, path: Path, stored: Mapping[str, str]) -> dict[str, str]:
    """The identity as those rounds would state it. An upgrade may change a bundled improver, and the kit of any."""
    begun, improver = _continuing(plans, path), plans.improver.harness
    then = stored.get("improver", "")
    is_same = then == _named(replace(improver, kit=begun.train.harness.kit))
    is_upgraded = improver.bundled and then.startswith(f"{improver.name}@")
    return _identity(begun) | ({"improver": then} if is_same or is_upgraded else {})


def _named(improver: Harness) -> str:
    return f"{improver.name}@{harness_sha256(improver)[:12]}"


def _conclude(loop: RoundLoop) -> Finished:
    """Choose a round. Nothing runs again: the chosen round's attempts at the train pool become the run's own."""
    train, folder = loop.plans.train, RunFolder(loop.series.path)
    points = [record.point for record in loop.records]
    best = max(points, key=_merit)
    harness, source, _ = loop.working[best.round]
    plan = replace(
        loop.series.member(train),
        harness=harness,
        notes=(*train.notes, *_notes(loop, best)),
        rounds=tuple(point.model_copy(update={"chosen": point is best}) for point in points),
    )
    if (folder.path / "run.json").exists() and _curve(RunFolder(folder.path).record.rounds) != _curve(points):
        for name in ("run.json", "report.json"):  # a round's false zeros were mended, so the choice is made again
            (folder.path / name).unlink(missing_ok=True)
    if not (folder.path / "run.json").exists():
        shutil.rmtree(folder.path / "harness", ignore_errors=True)
        for made in filter(Path.exists, (source.path / "attempts", source.path / "judges")):
            shutil.rmtree(folder.path / made.name, ignore_errors=True)
            copy_state(made, folder.path / made.name)
        if environment := source.environment():
            storage.save(folder.path / "environment.json", environment)
        as_it_ran = source.record.model_dump(include={"started", "image", "reused_calls"})
        resume.write_start_files(folder, plan, resume.describe(plan).model_copy(update=as_it_ran))
    return run_plan(loop.series.member(plan))


def _curve(points: Iterable[RoundPoint]) -> list[float | None]:
    return [means.headline if means else None for point in points for means in (point.train, point.dev)]


def _merit(point: RoundPoint) -> float:
    means = point.dev or point.train
    return (means.headline or 0.0) if means else -1.0


def _notes(loop: RoundLoop, best: RoundPoint) -> Iterator[str]:
    spec, usage = loop.plans.train.spec, usage_in(loop.calls())
    basis = "the dev pool" if best.dev else "these same questions, as there is no dev pool"
    yield (
        f"Tuned on the questions that it reports: the improver {loop.plans.improver.harness.name} studied them "
        f"for {count(spec.rounds, 'round')}, and round {best.round} was chosen on {basis}."
    )
    if usage.requests:
        yield f"The model use shown is that round's. All rounds together cost {dollars(usage.cost_usd)}."
    if (split := loop.plans.train.split) and split.eval:
        yield "For a score that is not tuned, measure the held-out pool, once, with --side eval --from-run."


def _unfinished(loop: RoundLoop, error: BenchsealError) -> Finished:
    """Report the curve so far, with no score, as no round is chosen yet."""
    train = loop.plans.train
    reason, record = f"Round {len(loop.records)} did not finish. {error}", resume.describe(train)
    verdicts = [verify_task(train.selection, key, None, reason=reason) for key in train.selection.keys]
    so_far = tuple(record.point for record in loop.records)
    facts = Facts(sandbox=train.sandbox, side=record.side, usage=usage_in(loop.calls()), rounds=so_far)
    report = summarize(train.selection, verdicts, subject(record), recipe(record), facts)
    return Finished(loop.series.path, report, reason, isinstance(error, InterruptError))
