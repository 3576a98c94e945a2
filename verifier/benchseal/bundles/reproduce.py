"""Run a seeded sample of a bundle's questions live, and compare the scores."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchseal.bundles.outcomes import Reproduced
from benchseal.bundles.plan import live_access, plan_bundle
from benchseal.bundles.verify import Bundle
from benchseal.datasets.sampling import seed_or_new, shuffled
from benchseal.errors import BenchsealError, UsageError
from benchseal.model import RunSpec
from benchseal.running.live import ask_live
from benchseal.running.plan import Plan
from benchseal.scoring.uncertainty import difference_interval
from benchseal.scoring.verdict import Verdict
from benchseal.stored.facts import MOCK_NOTE
from benchseal.stored.folder import RunRecord

SMALLEST_SAMPLE = 20  # with fewer, the interval is so wide that nearly any score agrees


def reproduce(bundle: Bundle, spec: RunSpec, size: int, install: bool = False) -> Reproduced:
    report, record, seed = bundle.report, bundle.folder.record, seed_or_new(spec.seed)
    if not report.holds:
        raise BenchsealError(f"{bundle.path} does not hold, so nothing was run. `benchseal verify` says why.")
    if report.headline.is_judged:
        raise UsageError(f"A judge scores {bundle.path}, and a live sample runs without judges. Drop --reproduce.")
    plan = plan_bundle(bundle, spec, live_access(bundle, spec), install)
    ids = [f"{key.task_id}/{gold.index}" for key, gold in shuffled(plan.selection.keys, seed)[:size]]
    if len(ids) < SMALLEST_SAMPLE:
        raise UsageError(
            f"A sample needs {SMALLEST_SAMPLE} questions or more, and this one has {len(ids)}. "
            "Raise --sample or, for so small a run, drop --reproduce."
        )
    verdicts, usage = ask_live(plan, plan.selection.dataset.select(questions=ids), "Reproducing")
    pairs = [(report.tasks[v.task_id].scores[str(q.index)], q.score) for v in verdicts for q in v.questions]
    # The questions were drawn one by one from a fixed set, so each is a unit of its own.
    interval = difference_interval([live - stored] for stored, live in pairs)
    assert interval
    agrees = interval[0] <= 0 <= interval[1]
    return Reproduced(
        subject=report.subject,
        metric=report.metric,
        question_micro_mean=report.question_micro_mean,
        failed=report.failed,
        level="reproduced" if agrees else report.level,
        sandbox=plan.sandbox,
        questions=len(pairs),
        changes=(),
        notes=(*bundle.corrections, *_notes(record, plan, verdicts)),
        outcome="reproduced" if agrees else "differs",
        seed=seed,
        stored_mean=fmean(stored for stored, _ in pairs),
        live_mean=fmean(live for _, live in pairs),
        difference=fmean(live - stored for stored, live in pairs),
        interval=interval,
        usage=usage,
    )


def _notes(record: RunRecord, plan: Plan, verdicts: Sequence[Verdict]) -> Iterator[str]:
    for named, used in ((record.model, plan.access.chat), (record.embedding_model, plan.access.embedding)):
        if used and used.model != named:
            yield f"The bundle names the model {named}, and this ran with {used.model}."
    if any(provider.backend == "mock" for provider in plan.access.providers):
        yield MOCK_NOTE
    if record.delivery == "stateful":
        yield "The delivery is stateful, and the sample leaves out questions that may have changed the state."
    if failure := next((verdict.reason for verdict in verdicts if verdict.reason), None):
        yield f"In the live run: {failure}"
