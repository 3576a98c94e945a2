"""Ask a sample of questions twice, with their evidence and without. Only a harness that knows them keeps them."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import count, percent, score
from benchseal.bundles.plan import live_access, plan_bundle
from benchseal.bundles.verify import Bundle
from benchseal.datasets.sampling import seed_or_new
from benchseal.errors import UsageError
from benchseal.probe.findings import FEWEST, RIGHT_FROM, SCAN_THRESHOLD, Measure, Pass, Probed
from benchseal.probe.sample import draw, without_evidence
from benchseal.probe.scan import scan
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import usage_line
from benchseal.reporting.findings import finding_blocks
from benchseal.running.live import ask_sample, live_findings
from benchseal.running.plan import Plan, plan_run
from benchseal.scoring.findings import Finding
from benchseal.spec import RunSpec


def probe_harness(spec: RunSpec, size: int) -> Probed:
    return _probe(plan_run(spec), size)


def probe_bundle(bundle: Bundle, spec: RunSpec, size: int, install: bool) -> Probed:
    if bundle.report.changes:
        raise UsageError(f"{bundle.path} was changed, so its harness may not be the one that ran. `verify` says how.")
    return _probe(plan_bundle(bundle, spec, live_access(bundle, spec), install), size, bundle.report.findings)


def _probe(plan: Plan, size: int, stored: Sequence[Finding] = ()) -> Probed:
    seed = seed_or_new(plan.spec.seed)
    sample = draw(plan.selection.benchmark, plan.selection.keys, size, seed)
    questions = sum(len(key.golds) for key in sample)
    if questions < FEWEST:
        raise UsageError(
            f"A probe needs {FEWEST} questions whose answer goes with their evidence, and there are {questions}. "
            "Give more tasks, or a larger --sample."
        )
    asked = ask_sample(plan, [*map(without_evidence, sample), *sample], "Probing")
    verdicts, benchmark = asked.verdicts, plan.selection.benchmark
    measure: Measure = "gold words" if benchmark.is_judged else "F1" if benchmark.marking.id == "f1" else "mark"
    findings = {finding.code: finding for finding in (*live_findings(plan, asked.usage), *stored)}
    return Probed(
        harness=" ".join(filter(None, (plan.harness.name, plan.harness.memory))),
        seed=seed,
        questions=questions,
        measure=measure,
        with_evidence=Pass.of(verdicts[len(sample) :], measure),
        without_evidence=Pass.of(verdicts[: len(sample)], measure),
        scan=scan(plan.harness, plan.selection.keys),
        usage=asked.usage,
        findings=tuple(findings.values()),
    )


def probe_blocks(probed: Probed) -> Iterator[Block]:
    yield Heading(f"Probe of {probed.harness}: {count(probed.questions, 'question')}, seed {probed.seed}")
    passes = {"with the evidence": probed.with_evidence, "without it": probed.without_evidence}
    rows = [
        (name, score(asked.mean), f"{len(asked.right):,}", percent(len(asked.right) / probed.questions))
        for name, asked in passes.items()
    ]
    yield Table(("", "mean", f"right ({probed.measure} from {RIGHT_FROM})", "share"), rows, highlight=1)
    yield Paragraph(f"Its text holds {probed.scan.found:,} of {count(probed.scan.golds, 'distinctive gold answer')}.")
    if probed.scan.files:
        found = [(name, f"{len(ids):,}", ", ".join(ids[:3])) for name, ids in probed.scan.files.items()]
        yield Table(("where", "golds", "such as those of"), found[:20])
    if probed.usage.requests:
        yield Paragraph(f"Model use: {usage_line(probed.usage)}.")
    yield from finding_blocks(probed.findings)
    yield from _conclusion(probed)
    yield Paragraph(
        f"Thresholds: {probed.threshold:.0%} right without the evidence, or {SCAN_THRESHOLD:.0%} of the golds in its "
        f"text; at least {FEWEST} in either case.",
        "quiet",
    )


def _conclusion(probed: Probed) -> Iterator[Block]:
    if probed.answers_without_evidence:
        who = "The harness, or its model," if probed.usage.requests else "The harness"
        examples = ", ".join(probed.without_evidence.right[:3])
        yield Paragraph(f"{who} knows answers that the conversation no longer holds, such as {examples}.", "warning")
    if probed.carries_golds:
        yield Paragraph("The harness carries gold answers in its text.", "warning")
    if not probed.conclusive:
        yield Paragraph(f"The probe shows nothing until this is mended. {probed.obstacle}", "warning")
    elif not probed.knows_answers:
        yield Paragraph(
            "No sign that it knows the answers. That does not prove honesty: a harness can notice what is missing, "
            "or be tuned on the questions without holding their answers."
        )
