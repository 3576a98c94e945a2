"""From verdicts to a report: the one place where scores are averaged."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from statistics import fmean, stdev
from typing import Any

from benchseal.base.storage import sha256
from benchseal.benchmarks.benchmark import ANSWERABLE, F1, Benchmark, Scored
from benchseal.benchmarks.keys import AnswerKey, sample_id_of
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.scoring.controls import control_names, control_scores
from benchseal.scoring.crosscheck.marks import cross_check
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import (
    EDITION,
    AnswerLength,
    CrossCheck,
    Declined,
    Errata,
    Means,
    Report,
    Spread,
    TaskResult,
)
from benchseal.scoring.tables import ScoreTable, grouped
from benchseal.scoring.uncertainty import ONE_CONVERSATION, interval
from benchseal.scoring.verdict import QuestionVerdict, Verdict

_DIGITS = "123456789abcdefghijklmnopqrstuvwxyz"
_known_controls: dict[object, dict[str, Means]] = {}


EvidenceRanks = dict[str, tuple[int | None, ...]]
Facts = dict[str, Any]
"""The fields of a report that come from a run and not from its verdicts, by name."""


def summarize(
    selection: Selection,
    verdicts: Sequence[Verdict],
    subject: str,
    recipe: Mapping[str, str] | None = None,
    facts: Facts | None = None,
    ranks: Mapping[str, EvidenceRanks] | None = None,
) -> Report:
    """`verdicts` has one for each task and trial. `recipe` adds to the signature how the answers were made."""
    facts, ranks = facts or {}, ranks or {}
    by_task = grouped(verdicts, lambda verdict: verdict.task_id)
    by_trial = grouped(verdicts, lambda verdict: verdict.trial)
    complete = all(verdict.status == "measured" for verdict in verdicts)
    golds = {(key.task_id, gold.index): gold for key in selection.keys for gold in key.golds}
    marked: dict[bool, list[QuestionVerdict]] = {True: [], False: []}  # by whether they are answerable
    scored = []
    for verdict in verdicts if complete else ():
        for question in verdict.questions:
            scored.append(Scored(gold := golds[verdict.task_id, question.index], question.answer, question.score))
            marked[gold.answerable].append(question)
    benchmark = selection.benchmark
    categories, is_f1 = benchmark.categories, benchmark.marking is F1
    figures = {} if benchmark.is_judged or not complete else benchmark.figures(scored)
    tasks = {
        key.task_id: _task_result(selection.benchmark, key, by_task[key.task_id], ranks.get(key.task_id, {}))
        for key in selection.keys
    }
    table = ScoreTable.of(selection, {name: task.scores for name, task in tasks.items()} if complete else {})
    checked = ScoreTable.of(selection, cross_check(selection, verdicts) if complete and is_f1 else {}).scored()
    trials = tuple(means(by_trial[trial]) for trial in sorted(by_trial))
    overall = means(verdicts)
    partial = any(len(key.golds) < len(selection.dataset.key(key.task_id).golds) for key in selection.keys)
    pools = selection.dataset.manifest.split
    own = Facts(
        edition=EDITION,
        metric=selection.metric,
        signature=signed_by_judge(signature(selection, recipe or {}), selection.benchmark, facts.get("judges", ())),
        subject=subject,
        dataset=selection.dataset.ref,
        presentation=selection.presentation,
        declares_held_out=bool(pools and pools.eval),
        complete=complete,
        partial=partial,
        questions=selection.questions,
        question_micro_mean=overall.question_micro_mean,
        conversation_mean=overall.conversation_mean,
        answerable=table.only(ANSWERABLE).group(),
        categories={category: table.only(category).group() for category in categories},
        declined=Declined(
            answerable=mean(question.declined for question in marked[True]),
            unanswerable=mean(question.declined for question in marked[False]),
        ),
        controls=control_means(selection),
        intervals={
            "question_micro_mean": table.interval(),
            "conversation_mean": interval(table.by_conversation(), equal_weights=True),
            **{name: table.only(name).interval() for name in (ANSWERABLE, *categories)},
        },
        figures={name: mean(values) for name, values in figures.items()},
        trials=trials,
        spread=_spread(trials),
        answer_length=_answer_length(marked[True]),
        cross_check=CrossCheck(accuracy=checked.group().mean, questions=len(checked), interval=checked.interval())
        if is_f1
        else None,
        errata=_errata(selection, table),
        tasks=tasks,
    )
    findings = (*facts.get("findings", ()), *_partial(selection, partial))
    notes = (*facts.get("notes", ()), *([ONE_CONVERSATION] if len(selection.keys) == 1 else []))
    return Report(**own | facts | {"findings": findings, "notes": notes})


def control_means(selection: Selection) -> dict[str, Means]:
    """They take most of a report's time and depend on the questions alone, so the last selection's are remembered."""
    questions = selection.dataset.ref, selection.presentation, tuple((key.task_id, key.golds) for key in selection.keys)
    if (known := _known_controls.get(questions)) is None:
        known = {name: _means(control_scores(selection, name)) for name in control_names(selection.benchmark)}
        _known_controls.clear()
        _known_controls[questions] = known
    return dict(known)


def without_overall_means(report: Report) -> Report:
    """The two means are over every question, so a file that leaves some out has neither."""
    blank = {"question_micro_mean": None, "conversation_mean": None}
    errata = report.errata and report.errata.model_copy(update={"question_micro_mean": None})
    rest = {"complete": False, "trials": (), "notes": (), "intervals": report.intervals | blank, "errata": errata}
    return report.model_copy(update=blank | rest)


def mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None


def means(verdicts: Sequence[Verdict]) -> Means:
    return _means([[question.score for question in verdict.questions] for verdict in verdicts])


def _means(attempts: Sequence[Sequence[float]]) -> Means:
    """An attempt without scores is unmeasured, and then there is no mean."""
    if not all(attempts):
        return Means(question_micro_mean=None, conversation_mean=None)
    return Means(question_micro_mean=mean(chain(*attempts)), conversation_mean=mean(map(fmean, attempts)))


def signature(selection: Selection, recipe: Mapping[str, str]) -> str:
    parts = {
        "data": f"{selection.dataset.ref.name}@{selection.dataset.ref.sha256[:12]}",
        "questions": _which_questions(selection),
        "scorer": f"v1@{selection.benchmark.scorer_sha256[:12]}",
        "presentation": selection.presentation,
        **recipe,
    }
    return _joined(parts)


def signed_by_judge(signature: str, benchmark: Benchmark, judges: Sequence[JudgeResult]) -> str:
    """The signature with the judge and its prompt at its end, where they decide the score."""
    unsigned = signature.partition(" | judge:")[0]
    if not (benchmark.is_judged and judges):
        return unsigned
    first = judges[0]
    prompt = f"{first.prompt_name.partition('@')[0]}@{first.prompt.sha256[:8]}"
    return f"{unsigned} | {_joined({'judge': f'{first.backend}/{first.model}', 'judge-prompt': prompt})}"


def _joined(parts: Mapping[str, str]) -> str:
    return " | ".join(f"{name}:{' '.join(value.split())}" for name, value in parts.items())


def _which_questions(selection: Selection) -> str:
    """Their number and, unless they are the whole dataset, a hash of their ids."""
    if selection.questions == sum(len(key.golds) for key in selection.dataset.keys):
        return str(selection.questions)
    ids = sorted(f"{key.task_id}/{gold.index}" for key in selection.keys for gold in key.golds)
    return f"{selection.questions}@{sha256(' '.join(ids))[:12]}"


def _task_result(benchmark: Benchmark, key: AnswerKey, trials: Sequence[Verdict], ranks: EvidenceRanks) -> TaskResult:
    if lost := [verdict for verdict in trials if verdict.status == "unmeasured"]:
        return TaskResult(status="unmeasured", reward=None, reason=lost[0].reason, scores={})
    across_trials = zip(*(verdict.questions for verdict in trials), strict=True)
    return TaskResult(
        status="measured",
        reward=means(trials).conversation_mean,
        reason=next((verdict.reason for verdict in trials if verdict.reason), None),
        scores={str(marks[0].index): fmean([mark.score for mark in marks]) for marks in across_trials},
        categories="".join(_DIGITS[benchmark.categories.index(gold.category)] for gold in key.golds),
        unanswerable=tuple(g.index for g in key.golds if not (g.answerable or benchmark.unanswerable_category)),
        evidence_ranks=ranks,
    )


def _spread(trials: Sequence[Means]) -> Spread | None:
    scores = [trial.question_micro_mean for trial in trials if trial.question_micro_mean is not None]
    if len(scores) < max(2, len(trials)):
        return None
    return Spread(lowest=min(scores), highest=max(scores), standard_deviation=stdev(scores))


def _answer_length(questions: Sequence[QuestionVerdict]) -> AnswerLength | None:
    if not questions:
        return None
    return AnswerLength(
        words=fmean(len(question.answer.split()) for question in questions),
        gold_words=fmean(len(question.gold.split()) for question in questions),
    )


def _errata(selection: Selection, table: ScoreTable) -> Errata | None:
    sound = table.without(load_errata(selection.dataset) or ())
    if len(sound) == len(table):
        return None
    return Errata(
        wrong_golds=len(table) - len(sound),
        question_micro_mean=sound.group().mean,
        answerable=sound.only(ANSWERABLE).group(),
        ceilings=ceilings(selection.benchmark, table, sound),
    )


def ceilings(benchmark: Benchmark, table: ScoreTable, sound: ScoreTable) -> dict[str, float]:
    """What a system that is always right would get, where only the `sound` questions have a right gold."""
    return {
        name: len(sound.only(name)) / asked
        for name in (ANSWERABLE, *benchmark.categories)
        if name != benchmark.unanswerable_category and (asked := len(table.only(name)))
    }


def _partial(selection: Selection, within_tasks: bool) -> Iterator[Finding]:
    everything, pools = selection.dataset.keys, selection.dataset.manifest.split
    total = sum(len(key.golds) for key in everything)
    declared = [set(map(sample_id_of, pool)) for pool in (pools.train, pools.dev, pools.eval)] if pools else []
    rest = {key.sample_id for key in everything}.difference(*declared)
    if within_tasks:
        covered = f"{selection.questions:,} of {total:,} questions"
    elif len(selection.keys) < len(everything) and {key.sample_id for key in selection.keys} not in (*declared, rest):
        covered = f"{len(selection.keys):,} of {len(everything):,} conversations"
    else:
        return
    left_out = total - selection.questions
    yield finding("partial", f"This covers {covered}. Do not compare it with a full score.", left_out)
