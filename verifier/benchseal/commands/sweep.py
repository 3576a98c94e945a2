"""Retrieval alone: run a memory in its sandbox with no language model, and score the ids that it recalls."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import harness_sha256
from benchseal.execution.harness.needs import is_needed
from benchseal.gateway.access import Access, Models
from benchseal.gateway.usage import Usage
from benchseal.model import Harness
from benchseal.reporting.blocks import Block, Heading, Paragraph
from benchseal.reporting.failures import failed_blocks, reason_blocks
from benchseal.reporting.figures import usage_line
from benchseal.reporting.findings import finding_blocks
from benchseal.reporting.retrieval import random_blocks, retrieval_blocks, share_warning
from benchseal.running.live import attempt_live, live_findings
from benchseal.running.plan import Plan, plan_for
from benchseal.running.setup import harness_for
from benchseal.scoring.failures import MeasuredAttempt, count_failures
from benchseal.scoring.findings import Finding
from benchseal.scoring.foreign import foreign_text
from benchseal.scoring.report import Failures
from benchseal.scoring.retrieval import Figures, Retrieval, measure_retrieval, random_retrieval
from benchseal.scoring.summary import signature
from benchseal.spec import RunSpec

_FIXED_SETTINGS = ("top_k", "reader")


@dataclass(frozen=True)
class Sweep:
    memory: str
    signature: str
    complete: bool  # every question was put to the memory and came back
    retrieval: Retrieval | None  # None after an outage or a failed ingest, or when the hits carry no source ids
    random: Retrieval
    failures: Mapping[str, str]  # by task
    failed: Failures
    measured: bool  # every conversation was ingested, and there was no outage
    usage: Usage
    findings: tuple[Finding, ...]


def sweep(spec: RunSpec, ks: Sequence[int]) -> Sweep:
    """Score the memory's retrieval at each k. One retrieval at the largest serves them all."""
    plan = _plan(spec, max(ks))
    keys, benchmark = plan.selection.keys, plan.selection.benchmark
    random = random_retrieval(benchmark, keys, ks, "session" if plan.harness.settings["unit"] == "session" else "turn")
    gateway = plan.gateway()
    results = attempt_live(plan, keys, gateway, "Retrieving")
    everyone = (MeasuredAttempt(key, each.attempt, each.outputs) for key, each in zip(keys, results, strict=True))
    attempts = [one for one in everyone if one.attempt.status == "measured"]
    failed = count_failures(attempts)
    # An ingest may fail only because a sweep gives it no language model, so that proves no zero.
    may_be_the_ingest = "ingest" in failed.by_cause if plan.harness.ingests else failed.questions
    measured = len(attempts) == len(keys) and not may_be_the_ingest
    # A hit may name many sources, and the last column should show all that the reader would get.
    longest = max((len(ids) for one in attempts for ids in one.rankings.values()), default=0)
    cutoffs = [*ks, longest] if longest > max(ks) else ks
    rankings = [(one.key, one.rankings) for one in attempts]
    retrieval = measure_retrieval(benchmark, rankings, cutoffs) if measured else None
    failures = {result.attempt.task_id: reason for result in results if (reason := result.attempt.reason)}
    memory, complete = plan.harness.memory or "", measured and not failed.questions
    findings = (
        *live_findings(plan, gateway.usage),
        *foreign_text((one.key.task_id, one.outputs.traces) for one in attempts),
    )
    return Sweep(
        memory, _signature(plan), complete, retrieval, random, failures, failed, measured, gateway.usage, findings
    )


def _plan(spec: RunSpec, top_k: int) -> Plan:
    if fixed := [name for name in _FIXED_SETTINGS if name in spec.settings]:
        raise UsageError(f"A sweep sets {fixed[0]} itself. Drop --set {fixed[0]}, and give the depths with --k.")
    settings = {**spec.settings, "top_k": top_k, "reader": "none"}
    spec = spec.with_flags(harness="memory", settings=settings)
    dataset = open_dataset(spec.dataset)
    harness = harness_for(spec, dataset.private)
    _refuse_if_it_needs_a_model(harness)
    access = replace(Access.of(spec.part(Models)), chat=None)  # even if the environment names a model
    return plan_for(spec, access, dataset, harness)


def _refuse_if_it_needs_a_model(harness: Harness) -> None:
    """Refuse it here, since a run's advice, to add --model, would name a flag that a sweep does not have."""
    if is_needed(need := harness.needs.model, harness):
        otherwise = f", or add --set {need}=false" if isinstance(need, str) else ""
        raise UsageError(
            f"The memory {harness.memory} needs a language model, and a sweep calls none. "
            f"Use `benchseal run --model NAME --set reader=none`, which measures recall alone{otherwise}."
        )


def _signature(plan: Plan) -> str:
    harness = plan.harness
    reading = ("prompt", "instructions", "reader", "reader_temperature", "reader_reasoning_effort")
    settings = (f"{name}={value}" for name, value in sorted(harness.settings.items()) if name not in reading)
    recipe = {
        "harness": f"{harness.name}@{harness_sha256(harness)[:12]}",
        "memory": harness.memory,
        "settings": ",".join(settings),
        "embedding": plan.spec.embedding_model,
        "sandbox": plan.sandbox,
    }
    return signature(plan.selection, {name: value for name, value in recipe.items() if value})


def sweep_blocks(sweep: Sweep) -> Iterator[Block]:
    yield Heading(f"Memory {sweep.memory}")
    yield from finding_blocks(sweep.findings)
    for reason in dict.fromkeys(sweep.failures.values()):
        tasks = ", ".join(task for task, own in sweep.failures.items() if own == reason)
        yield from reason_blocks(f"{tasks}:", reason)
    if sweep.measured:
        yield from failed_blocks(sweep.failed)
    if sweep.retrieval:
        yield from retrieval_blocks(sweep.retrieval)
        yield from share_warning(sweep.retrieval.large_share, f"At k = {max(sweep.retrieval.turn_recall)}, it")
    elif sweep.measured:
        yield Paragraph("Recall is not measurable: the hits name no turn or session as their source.", "warning")
        yield from random_blocks(sweep.random)
    else:
        yield Paragraph(
            "Recall was not measured, as some questions did not come back. A sweep gives a memory no language model; "
            "`benchseal run --memory` does, and keeps its log.",
            "warning",
        )
    if sweep.usage.requests:
        yield Paragraph(f"Embeddings: {usage_line(sweep.usage)}.")
    yield Paragraph(f"Signature: {sweep.signature}", "quiet")


def sweep_json(sweep: Sweep) -> dict[str, object]:
    """The figures stand at the top level. Without any they are null, and the random line remains."""
    unknown = dict.fromkeys([*Figures.model_fields, "categories", "not_measurable", "official"])
    return {
        "format": 1,
        "memory": sweep.memory,
        "signature": sweep.signature,
        "complete": sweep.complete,
        "measurable": sweep.retrieval is not None,
        **(dict(sweep.retrieval) if sweep.retrieval else dict(sweep.random) | unknown),
        "failures": sweep.failures,
        "failed": sweep.failed,
        "usage": sweep.usage,
        "findings": sweep.findings,
        "notes": [finding.message for finding in sweep.findings],
    }
