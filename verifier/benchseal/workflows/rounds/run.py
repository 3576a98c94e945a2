"""`--rounds`: make the rounds, choose one, and turn the folder into an ordinary run of that round's harness."""

import shutil
from collections.abc import Iterator
from dataclasses import replace

from benchseal.datasets.splits import choose_side, find_split
from benchseal.errors import BenchsealError
from benchseal.execution.loading.harness import harness_sha256
from benchseal.execution.sandboxes.folders import copy_state
from benchseal.execution.signals import InterruptError
from benchseal.gateway.record import usage_in
from benchseal.reporting.document import count, dollars
from benchseal.scoring.report import RoundPoint
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import verify_task
from benchseal.workflows.rounds.course import Course, Syllabus
from benchseal.workflows.rounds.improver import plan_improver
from benchseal.workflows.running import claim
from benchseal.workflows.running.estimate import Estimate, estimate, total_of
from benchseal.workflows.running.plan import Plan
from benchseal.workflows.running.run import Finished, check_access, run_plan
from benchseal.workflows.running.series import claimed_series
from benchseal.workflows.running.spending import within_budget
from benchseal.workflows.stored.run_facts import recipe, subject
from benchseal.workflows.stored.run_folder import RunFolder


def run_rounds(train: Plan) -> Finished:
    syllabus = _syllabus(train)
    check_access(train)
    with claimed_series(train, train.harness.name, _identity(syllabus)) as series:
        course = Course(syllabus, series)
        try:
            course.run()
        except KeyboardInterrupt:
            return _unfinished(course, InterruptError("The run was interrupted."))
        except BenchsealError as error:
            return _unfinished(course, error)
        return _conclude(course)


def estimate_rounds(train: Plan) -> Estimate:
    """Every round runs on both pools, and the judges read the chosen one alone."""
    syllabus, rounds = _syllabus(train), train.spec.rounds
    train_alone, *dev_alone = (estimate(pool.without_judges()) for pool in (train, syllabus.dev) if pool)
    chosen = estimate(train) if train.spec.judge_models else train_alone
    total = total_of([chosen, *[train_alone] * rounds, *dev_alone * (rounds + 1)])
    note = f"This is the harness as it is now, {rounds + 1} times over. The improver's own calls are not counted."
    return total.model_copy(update={"notes": (*total.notes, note)})


def _syllabus(train: Plan) -> Syllabus:
    dataset, dev = train.exam.dataset, None
    if (split := find_split(dataset, train.spec)) and split.dev:
        spec = train.spec.model_copy(update={"side": "dev", "tasks": (), "questions": (), "sampling": "all"})
        side = choose_side(dataset, spec)
        exam = replace(train.exam, keys=dataset.select(side.tasks, limit=spec.limit))
        dev = replace(train, spec=spec, exam=exam, notes=side.notes)
    return Syllabus(train, dev, plan_improver(train))


def _identity(syllabus: Syllabus) -> dict[str, object]:
    train, improver = syllabus.train, syllabus.improver.harness
    return claim.identity(claim.describe(train)) | {
        "number of rounds": train.spec.rounds,
        "improver": f"{improver.name}@{harness_sha256(improver)[:12]}",
        "sampling": train.spec.sampling,
        "split": find_split(train.exam.dataset, train.spec),
    }


def _conclude(course: Course) -> Finished:
    """Nothing runs again: the chosen round's attempts at the train pool become the run's own."""
    train, folder = course.syllabus.train, RunFolder(course.series.path)
    points = [record.point for record in course.records]
    best = max(points, key=_merit)
    chosen = course.working[best.round]
    source = RunFolder(chosen.folder.path / "train")
    plan = replace(
        train,
        spec=train.spec.model_copy(update={"run_id": folder.path.name, "resume": True}),
        harness=chosen.harness,
        seed=course.series.seed,
        notes=(*train.notes, *_notes(course, best)),
        rounds=tuple(point.model_copy(update={"chosen": point is best}) for point in points),
    )
    if not (folder.path / "run.json").exists():
        shutil.rmtree(folder.path / "attempts", ignore_errors=True)
        copy_state(source.path / "attempts", folder.path / "attempts")
        as_it_ran = source.record.model_dump(include={"started", "image"})
        claim.furnish(folder, plan, claim.describe(plan).model_copy(update=as_it_ran))
    return run_plan(within_budget(plan, course.calls(but_in=source.path)))


def _merit(point: RoundPoint) -> float:
    means = point.dev or point.train
    return (means.question_micro_mean or 0.0) if means else -1.0


def _notes(course: Course, best: RoundPoint) -> Iterator[str]:
    spec, usage = course.syllabus.train.spec, usage_in(course.calls())
    basis = "the dev pool" if best.dev else "these same questions, as there is no dev pool"
    yield (
        f"Tuned on the questions that it reports: the improver {course.syllabus.improver.harness.name} studied them "
        f"for {count(spec.rounds, 'round')}, and round {best.round} was chosen on {basis}."
    )
    if usage.requests:
        yield f"The model use shown is that round's. All rounds together cost {dollars(usage.cost_usd)}."
    if (split := find_split(course.syllabus.train.exam.dataset, spec)) and split.eval:
        yield "For a score that is not tuned, measure the held-out pool, once, with --side eval --from-run."


def _unfinished(course: Course, error: BenchsealError) -> Finished:
    """No round is chosen yet, so the report has the curve so far and no score."""
    train = course.syllabus.train
    reason, record = f"Round {len(course.records)} did not finish. {error}", claim.describe(train)
    verdicts = [verify_task(train.exam, key, None, reason=reason) for key in train.exam.keys]
    report = summarize(train.exam, verdicts, subject(record), recipe(record))
    so_far = {
        "sandbox": train.sandbox,
        "side": record.side,
        "usage": usage_in(course.calls()),
        "rounds": tuple(record.point for record in course.records),
    }
    return Finished(course.series.path, report.model_copy(update=so_far), reason, isinstance(error, InterruptError))
