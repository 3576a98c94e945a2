"""Run a seeded sample of a bundle's questions live, and compare the scores."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchseal.base.concurrency import run_until_signal
from benchseal.base.words import shorten
from benchseal.bundles.outcomes import Reproduced
from benchseal.bundles.plan import live_access, plan_bundle
from benchseal.bundles.verify import Bundle
from benchseal.datasets.sampling import seed_or_new, shuffled
from benchseal.errors import BenchsealError, UsageError
from benchseal.gateway.usage import Usage
from benchseal.judging.folder import read_judges
from benchseal.judging.graders import Grader, check_graders, graders_from
from benchseal.judging.judge import Place
from benchseal.judging.queue import judge_all
from benchseal.reporting.figures import usage_line
from benchseal.running.live import ask_live
from benchseal.running.plan import Plan
from benchseal.scoring.report import MOCK_NOTE, Report
from benchseal.scoring.uncertainty import difference_interval
from benchseal.scoring.verdict import Verdict
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunRecord

SMALLEST_SAMPLE = 20  # with fewer, the interval is so wide that nearly any score agrees


def reproduce(bundle: Bundle, spec: RunSpec, size: int, install: bool = False) -> Reproduced:
    report, record, seed = bundle.report, bundle.folder.record, seed_or_new(spec.seed)
    if not report.holds:
        raise BenchsealError(f"{bundle.path} does not hold, so nothing was run. `benchseal verify` says why.")
    grader = _grader(bundle, spec)
    plan = plan_bundle(bundle, spec, live_access(bundle, spec), install)
    ids = [f"{key.task_id}/{gold.index}" for key, gold in shuffled(plan.selection.keys, seed)[:size]]
    if len(ids) < SMALLEST_SAMPLE:
        raise UsageError(
            f"A sample needs {SMALLEST_SAMPLE} questions or more, and this one has {len(ids)}. "
            "Raise --sample or, for so small a run, drop --reproduce."
        )
    verdicts, usage = ask_live(plan, plan.selection.dataset.select(questions=ids), "Reproducing")
    if grader:
        scores, judging = _judge_live(plan, grader, verdicts, usage)
        usage += judging
        pairs = [(report.judges[0].scores[task][str(index)], live) for (task, _, index), live in scores.items()]
    else:
        pairs = [(report.tasks[v.task_id].scores[str(q.index)], q.score) for v in verdicts for q in v.questions]
    # The questions were drawn one by one from a fixed set, so each is a unit of its own.
    interval = difference_interval([live - stored] for stored, live in pairs)
    assert interval
    agrees = interval[0] <= 0 <= interval[1]
    return Reproduced(
        **bundle.stated,
        level="reproduced" if agrees else report.level,
        sandbox=plan.sandbox,
        questions=len(pairs),
        notes=(*bundle.corrections, *_notes(record, plan, verdicts), *_judge_notes(report, grader)),
        outcome="reproduced" if agrees else "differs",
        seed=seed,
        stored_mean=fmean(stored for stored, _ in pairs),
        live_mean=fmean(live for _, live in pairs),
        difference=fmean(live - stored for stored, live in pairs),
        interval=interval,
        usage=usage,
    )


def _grader(bundle: Bundle, spec: RunSpec) -> Grader | None:
    """The judge and its words are the verifier's own, so that a bundle cannot bring one that passes everything."""
    if not bundle.report.headline.is_judged:
        if spec.judge_models or spec.judge_prompt:
            raise UsageError(f"{bundle.path} is scored by rule, so a sample needs no judge. Drop the judge's flags.")
        return None
    if not (stated := bundle.report.headline_judge):
        raise UsageError(f"{bundle.path} has no score to reproduce, as no judge has read it. Drop --reproduce.")
    if len(spec.judge_models) != 1 or spec.budget is None:
        flags = f"--judge-model {shorten(stated.model, 80)} --budget USD"
        raise UsageError(f"One judge must score the live sample, at your cost. Give: {flags}")
    (grader,) = graders_from(spec, bundle.selection.benchmark)
    if grader.judge.brief.prompt.sha256 != stated.prompt.sha256:
        raise UsageError(
            f"The bundle was judged by a prompt called {shorten(stated.prompt_name, 80)}, whose words are not those "
            f"of {grader.judge.brief.name} here. Name the same one with --judge-prompt."
        )
    check_graders(spec, [grader])
    return replace(grader, judge=grader.judge.model_copy(update={"scores_controls": False}))


def _judge_live(
    plan: Plan, grader: Grader, verdicts: Sequence[Verdict], spent: Usage
) -> tuple[dict[Place, float], Usage]:
    spec = plan.spec.model_copy(update={"budget": max(0.0, (plan.spec.budget or 0) - (spent.cost_usd or 0))})
    with tempfile.TemporaryDirectory(prefix="benchseal-judge-") as scratch:
        run_until_signal(judge_all(spec, Path(scratch), plan.selection, [grader], verdicts))
        ((judge, folder),) = read_judges(Path(scratch))
        usage, judged = folder.usage(), judge.on_answers(plan.selection, verdicts)
    if any(judgement.correct is None for judgement in judged.values()):
        cause = judge.stop_reason or "Some replies of the judge hold no verdict."
        raise BenchsealError(
            f"The sample was not judged, so nothing follows. {cause} Used so far: {usage_line(spent + usage)}."
        )
    return {place: judgement.score for place, judgement in judged.items()}, usage


def _judge_notes(report: Report, grader: Grader | None) -> Iterator[str]:
    if grader and grader.judge.model != report.judges[0].model:
        yield f"The bundle names the judge {report.judges[0].model}, and this ran with {grader.judge.model}."


def _notes(record: RunRecord, plan: Plan, verdicts: Sequence[Verdict]) -> Iterator[str]:
    names = record.model, record.memory_model, record.embedding_model
    for named, used in zip(names, (plan.access.chat, plan.access.memory, plan.access.embedding), strict=True):
        if used and used.model != named:
            yield f"The bundle names the model {named}, and this ran with {used.model}."
    if any(provider.backend == "mock" for provider in plan.access.providers):
        yield MOCK_NOTE
    if record.delivery == "stateful":
        yield "The delivery is stateful, and the sample leaves out questions that may have changed the state."
    if failure := next((verdict.reason for verdict in verdicts if verdict.reason), None):
        yield f"In the live run: {failure}"
