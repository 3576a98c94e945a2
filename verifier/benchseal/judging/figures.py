"""From judgements to the figures of a report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.judging.controls import RIGHT, control_cases
from benchseal.judging.judge import Judge, Judgement, Place
from benchseal.model import Usage
from benchseal.scoring.report import (
    Agreement,
    ControlRate,
    Disagreement,
    Errata,
    JudgeControls,
    JudgedErrata,
    JudgeResult,
    Report,
    Scores,
    unmeasured,
)
from benchseal.scoring.tables import ScoreTable, question_id
from benchseal.scoring.uncertainty import cohens_kappa
from benchseal.scoring.verdict import Verdict

_Judged = Mapping[Place, Judgement]


def with_judges(
    report: Report, selection: Selection, verdicts: Sequence[Verdict], judges: Sequence[tuple[Judge, Usage]]
) -> Report:
    judged = [judge.on_answers(selection, verdicts) for judge, _ in judges]
    results = [_result(report, selection, *pair, own) for pair, own in zip(judges, judged, strict=True)]
    named = [(result.name, own) for result, own in zip(results, judged, strict=True)]
    agreement = (_agreement(selection, first, second) for first, second in combinations(named, 2))
    return report.with_judges(tuple(results), tuple(filter(None, agreement)))


def _result(report: Report, selection: Selection, judge: Judge, usage: Usage, judged: _Judged) -> JudgeResult:
    failed = [judgement for judgement in judged.values() if judgement.correct is None]
    scores = {} if unmeasured(report) or failed else _scores(judged)
    table = ScoreTable.of(selection, scores)
    answerable = table.only(ANSWERABLE)
    on_controls = {}
    if judge.controls:
        on_controls = {kind: [judge.on(case) for case in cases] for kind, cases in control_cases(selection).items()}
    failed_controls = [judgement for kind in on_controls.values() for judgement in kind if judgement.correct is None]
    return JudgeResult(
        name=judge.name,
        model=judge.model,
        backend=judge.backend,
        prompt_name=judge.brief.name,
        prompt=judge.brief.prompt,
        accuracy=answerable.group().mean,
        questions=len(answerable),
        errors=len(failed),
        unreadable=sum(judgement.reply is not None for judgement in failed),
        reason=_reason(judge, failed + failed_controls),
        categories={category: table.only(category).group() for category in report.categories},
        intervals={
            "accuracy": answerable.interval(),
            **{category: table.only(category).interval() for category in report.categories},
        },
        errata=_errata(selection, answerable, report.errata) if scores and report.errata else None,
        controls=_controls(on_controls, len(failed_controls)) if judge.controls else None,
        usage=usage,
        scores=scores,
    )


def _scores(judged: _Judged) -> Scores:
    trials: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for place, judgement in judged.items():
        trials[place.task_id][str(place.number)].append(judgement.score)
    return {task: {index: fmean(marks) for index, marks in by_index.items()} for task, by_index in trials.items()}


def _reason(judge: Judge, failed: Sequence[Judgement]) -> str | None:
    if not failed:
        return None
    if any(judgement.reply is None for judgement in failed):
        return judge.stop_reason or "The judge did not get to every answer."
    return f"No verdict can be read from a reply such as {(failed[0].reply or '')[:200]!r}."


def _errata(selection: Selection, answerable: ScoreTable, errata: Errata) -> JudgedErrata:
    wrong = load_errata(selection.dataset) or {}
    return JudgedErrata(
        accuracy=answerable.without(wrong).group(),
        judged_correct=sum(row.score or 0 for row in answerable.rows if (row.task_id, row.number) in wrong),
        above_ceiling=tuple(
            name for name, ceiling in errata.ceilings.items() if (answerable.only(name).group().mean or 0) > ceiling
        ),
    )


def _controls(by_kind: Mapping[str, Sequence[Judgement]], errors: int) -> JudgeControls:
    wrong = {kind: judgements for kind, judgements in by_kind.items() if kind != RIGHT}
    return JudgeControls(
        false_reject=_rate(by_kind[RIGHT], mistake=False),
        false_accept=_rate([judgement for kind in wrong.values() for judgement in kind], mistake=True),
        false_accept_by_kind={kind: _rate(judgements, mistake=True) for kind, judgements in wrong.items()},
        errors=errors,
    )


def _rate(judgements: Sequence[Judgement], mistake: bool) -> ControlRate:
    verdicts = [judgement.correct for judgement in judgements]
    known = verdicts and None not in verdicts
    return ControlRate(answers=len(verdicts), rate=verdicts.count(mistake) / len(verdicts) if known else None)


def _agreement(selection: Selection, first: tuple[str, _Judged], second: tuple[str, _Judged]) -> Agreement | None:
    pairs = dict(_read_by_both(selection, first[1], second[1]))
    if not pairs:
        return None
    return Agreement(
        judges=(first[0], second[0]),
        answers=len(pairs),
        agreed=fmean(a == b for a, b in pairs.values()),
        kappa=cohens_kappa(list(pairs.values())),
        disagreements=tuple(
            Disagreement(question_id=question_id(task_id, index), trial=trial, accepted_by=first[0] if a else second[0])
            for (task_id, trial, index), (a, b) in pairs.items()
            if a != b
        ),
    )


def _read_by_both(selection: Selection, first: _Judged, second: _Judged) -> Iterator[tuple[Place, tuple[bool, bool]]]:
    """What a rule decided is left out: it would count as agreement."""
    answerable = {(key.task_id, gold.index) for key in selection.keys for gold in key.golds if gold.answerable}
    for place, a in first.items():
        b = second[place]
        if (place.task_id, place.number) in answerable and not a.rule and not (a.correct is None or b.correct is None):
            yield place, (a.correct, b.correct)
