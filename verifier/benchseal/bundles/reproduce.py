"""Run a seeded sample of a bundle's questions live, and compare the scores."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchseal.base.concurrency import run_until_signal
from benchseal.base.words import shorten
from benchseal.benchmarks.keys import AnswerKey
from benchseal.bundles.outcomes import Reproduced, Sampled
from benchseal.bundles.plan import live_access, plan_bundle
from benchseal.bundles.verify import Bundle
from benchseal.datasets.sampling import seed_or_new, shuffled
from benchseal.errors import BenchsealError, UsageError
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.usage import Usage
from benchseal.judging.folder import read_judges
from benchseal.judging.graders import Grader, check_graders
from benchseal.judging.queue import judge_all
from benchseal.model import Outputs
from benchseal.reporting.figures import usage_line
from benchseal.running.live import ask_sample
from benchseal.running.plan import Plan
from benchseal.scoring.findings import MOCK
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.outline import Outline
from benchseal.scoring.retrieval import turn_recall
from benchseal.scoring.uncertainty import difference_interval
from benchseal.scoring.verdict import Verdict
from benchseal.spec import RunSpec

SMALLEST_SAMPLE = 20  # with fewer, the interval is so wide that nearly any score agrees


class Sample(NamedTuple):
    """What is to be run live. Nothing is spent yet."""

    bundle: Bundle
    plan: Plan
    grader: Grader | None
    keys: Sequence[AnswerKey]
    seed: int


def draw_sample(bundle: Bundle, spec: RunSpec, size: int, ledger: Ledger, install: bool = False) -> Sample:
    """The harness and the judge will both spend from the `ledger`."""
    report, seed = bundle.report, seed_or_new(spec.seed)
    if not report.holds:
        raise BenchsealError(f"{bundle.path} does not hold, so nothing was run. `benchseal verify` says why.")
    _check_judge_flags(bundle, spec)
    plan = plan_bundle(bundle, spec, live_access(bundle, spec), install).charged_to(ledger)
    grader = _grader(plan, report.lead.judge) if report.lead.judge else None
    ids = [f"{key.task_id}/{gold.index}" for key, gold in shuffled(plan.selection.keys, seed)[:size]]
    if len(ids) < SMALLEST_SAMPLE:
        raise UsageError(
            f"A sample needs {SMALLEST_SAMPLE} questions or more, and this one has {len(ids)}. "
            "Raise --sample or, for so small a run, drop --reproduce."
        )
    return Sample(bundle, plan, grader, plan.selection.dataset.select(questions=ids), seed)


def reproduce(sample: Sample) -> Reproduced:
    bundle, plan, grader, keys, seed = sample
    report = bundle.report
    asked = ask_sample(plan, keys, "Reproducing")
    verdicts, usage = asked.verdicts, asked.usage
    scores = {(verdict.task_id, q.index): q.score for verdict in verdicts for q in verdict.questions}
    if grader:
        scores, judging = _judge_live(plan, grader, verdicts, usage)
        usage += judging
    stored = report.lead.by_question
    score = _sampled([(stored[task][str(index)], live) for (task, index), live in scores.items()])
    recall = _sampled(list(_recalls(bundle, keys, asked.outputs)))
    assert score, "a sample has more than one question"
    agrees = score.agrees and (recall is None or recall.agrees)
    return Reproduced(
        **bundle.at_level("reproduced" if agrees else report.level),
        **dict(score),
        sandbox=plan.sandbox,
        questions=len(scores),
        notes=(*bundle.corrections, *_notes(bundle, plan, grader, verdicts)),
        outcome="reproduced" if agrees else "differs",
        seed=seed,
        recall=recall,
        usage=usage,
    )


def _sampled(pairs: Sequence[tuple[float, float]]) -> Sampled | None:
    """From the stored and the live figure of each question. They were drawn one by one, so each is a unit."""
    if not (interval := difference_interval([live - stored] for stored, live in pairs)):
        return None
    stored_mean, live_mean = map(fmean, zip(*pairs, strict=True))
    return Sampled(stored_mean=stored_mean, live_mean=live_mean, difference=live_mean - stored_mean, interval=interval)


def _recalls(bundle: Bundle, keys: Sequence[AnswerKey], outputs: Sequence[Outputs]) -> Iterator[tuple[float, float]]:
    """The stored and the live turn recall of each question with evidence, as a mean over the report's values of k."""
    if not (retrieval := bundle.report.retrieval):
        return
    for key, live in zip(keys, outputs, strict=True):
        outline, stored = Outline(key), bundle.folder.attempt_folder(key.task_id, 1).recall().retrieved
        for gold in (gold for gold in key.golds if gold.answerable and outline.with_known_evidence(gold).evidence):
            before, now = (
                fmean(turn_recall(outline, gold, ids[: int(k)]) or 0 for k in retrieval.turn_recall)
                for ids in (list(dict.fromkeys(given.get(gold.index, ()))) for given in (stored, live.retrieved))
            )
            yield before, now


def _check_judge_flags(bundle: Bundle, spec: RunSpec) -> None:
    if not bundle.report.benchmark.is_judged:
        if spec.judge_models or spec.judge_prompt:
            raise UsageError(f"{bundle.path} is scored by rule, so a sample needs no judge. Drop the judge's flags.")
    elif not (stated := bundle.report.lead.judge):
        raise UsageError(f"{bundle.path} has no score to reproduce, as no judge has read it. Drop --reproduce.")
    elif len(spec.judge_models) != 1 or spec.budget is None:
        flags = f"--judge-model {shorten(stated.model, 80)} --budget USD"
        raise UsageError(f"One judge must score the live sample, at your cost. Give: {flags}")


def _grader(plan: Plan, stated: JudgeResult) -> Grader:
    """The judge and its words are the verifier's own, so that a bundle cannot bring one that passes everything."""
    (grader,) = plan.graders
    if grader.judge.brief.prompt.sha256 != stated.prompt.sha256:
        raise UsageError(
            f"The bundle was judged by a prompt called {shorten(stated.prompt_name, 80)}, whose words are not those "
            f"of {grader.judge.brief.name} here. Name the same one with --judge-prompt."
        )
    check_graders(plan.calls, [grader])
    return replace(grader, judge=grader.judge.model_copy(update={"scores_controls": False}))


def _judge_live(
    plan: Plan, grader: Grader, verdicts: Sequence[Verdict], spent: Usage
) -> tuple[dict[tuple[str, int], float], Usage]:
    with tempfile.TemporaryDirectory(prefix="benchseal-judge-") as scratch:
        run_until_signal(judge_all(plan.calls, Path(scratch), plan.selection, [grader], verdicts, plan.ledger))
        ((judge, folder),) = read_judges(Path(scratch))
        usage, judged = folder.usage(), judge.on_answers(plan.selection, verdicts)
    if any(judgement.correct is None for judgement in judged.values()):
        cause = judge.stop_reason or "Some replies of the judge hold no verdict."
        raise BenchsealError(
            f"The sample was not judged, so nothing follows. {cause} Used so far: {usage_line(spent + usage)}."
        )
    return {(place.task_id, place.number): judgement.score for place, judgement in judged.items()}, usage


def _notes(bundle: Bundle, plan: Plan, grader: Grader | None, verdicts: Sequence[Verdict]) -> Iterator[str]:
    record, judge = bundle.folder.record, bundle.report.lead.judge
    names = record.model, record.memory_model, record.embedding_model
    for named, used in zip(names, (plan.access.chat, plan.access.memory, plan.access.embedding), strict=True):
        if used and used.model != named:
            yield f"The bundle names the model {named}, and this ran with {used.model}."
    if any(provider.backend == "mock" for provider in plan.access.providers):
        yield MOCK.message
    if record.delivery == "stateful":
        yield "The delivery is stateful, and the sample leaves out questions that may have changed the state."
    if failure := next((verdict.reason for verdict in verdicts if verdict.reason), None):
        yield f"In the live run: {failure}"
    if grader and judge and grader.judge.model != judge.model:
        yield f"The bundle names the judge {judge.model}, and this ran with {grader.judge.model}."
