"""Ask a sample of questions twice, with their evidence and without. Only a harness that knows them keeps them."""

from pathlib import Path

from benchseal.bundles.plan import live_access, plan_bundle
from benchseal.bundles.verify import open_bundle
from benchseal.datasets.sampling import seed_or_new
from benchseal.errors import UsageError
from benchseal.model import RunSpec
from benchseal.probe.findings import FEWEST, Pass, Probed
from benchseal.probe.sample import draw, without_evidence
from benchseal.probe.scan import scan
from benchseal.running.live import ask_live
from benchseal.running.plan import Plan, plan_run


def probe_harness(spec: RunSpec, size: int) -> Probed:
    return _probe(plan_run(spec), size)


def probe_bundle(path: Path, spec: RunSpec, size: int, dataset: str | None, install: bool) -> Probed:
    with open_bundle(path, dataset) as bundle:
        if bundle.report.changes:
            raise UsageError(f"{path} was changed, so its harness may not be the one that ran. `verify` says how.")
        plan = plan_bundle(bundle, spec, live_access(bundle, spec), install)
    return _probe(plan, size)


def _probe(plan: Plan, size: int) -> Probed:
    seed = seed_or_new(plan.spec.seed)
    sample = draw(plan.exam.keys, size, seed)
    questions = sum(len(key.golds) for key in sample)
    if questions < FEWEST:
        raise UsageError(
            f"A probe needs {FEWEST} questions whose answer goes with their evidence, and there are {questions}. "
            "Give more tasks, or a larger --sample."
        )
    verdicts, usage = ask_live(plan, [*map(without_evidence, sample), *sample], "Probing")
    return Probed(
        harness=" ".join(filter(None, (plan.harness.name, plan.harness.memory))),
        seed=seed,
        questions=questions,
        with_evidence=Pass.of(verdicts[len(sample) :]),
        without_evidence=Pass.of(verdicts[: len(sample)]),
        scan=scan(plan.harness, plan.exam.keys),
        usage=usage,
    )
