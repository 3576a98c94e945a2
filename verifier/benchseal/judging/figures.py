"""From judgements to the figures of a report."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean

from benchseal.benchmarks.benchmark import Benchmark, Scored
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.gateway.usage import Usage
from benchseal.judging.controls import RIGHT, answers_of_controls, known_answers
from benchseal.judging.judge import Answer, Judge, Judgement, Place, answers_in
from benchseal.scoring.judged import (
    Agreement,
    ControlRate,
    ControlScores,
    Disagreement,
    JudgeControls,
    JudgedErrata,
    JudgeResult,
)
from benchseal.scoring.report import Errata, Report, unmeasured
from benchseal.scoring.summary import mean
from benchseal.scoring.tables import Scores, ScoreTable, question_id
from benchseal.scoring.uncertainty import cohens_kappa
from benchseal.scoring.verdict import Verdict

_Judged = Mapping[Place, Judgement]
_Groups = Mapping[str, Sequence[Judgement]]
_ACCEPTED = 0.5  # where a rubric gives part of the credit


def with_judges(
    report: Report, selection: Selection, verdicts: Sequence[Verdict], judges: Sequence[tuple[Judge, Usage]]
) -> Report:
    answers = answers_in(selection, verdicts) if judges else {}
    judged = [{place: judge.on_answer(selection.benchmark, it) for place, it in answers.items()} for judge, _ in judges]
    results = [_result(report, selection, *pair, answers, own) for pair, own in zip(judges, judged, strict=True)]
    named = [(result.name, own) for result, own in zip(results, judged, strict=True)]
    counted = [place for place, it in answers.items() if selection.benchmark.accuracy_counts(it.gold.answerable)]
    agreement = (_agreement(counted, first, second) for first, second in combinations(named, 2))
    return report.model_copy(update={"judges": tuple(results), "agreement": tuple(filter(None, agreement))})


def _result(
    report: Report, selection: Selection, judge: Judge, usage: Usage, answers: Mapping[Place, Answer], judged: _Judged
) -> JudgeResult:
    benchmark, failed = selection.benchmark, _failed(judged.values())
    scores = {} if unmeasured(report) or failed else _scores(judged)
    table = ScoreTable.of(selection, scores)
    counted = table.for_accuracy(benchmark)
    scored = [
        Scored(answer.gold, judged[place].score, [judge.on(case).score for case in answer.cases])
        for place, answer in (answers.items() if scores else ())
    ]
    on_known = _on_groups(judge, benchmark, known_answers(selection) if judge.controls else {})
    on_controls = _on_groups(judge, benchmark, answers_of_controls(selection) if judge.scores_controls else {})
    return JudgeResult(
        name=judge.name,
        model=judge.model,
        backend=judge.backend,
        prompt_name=judge.brief.name,
        prompt=judge.brief.prompt,
        accuracy=counted.group().mean,
        questions=len(counted),
        errors=len(failed),
        unreadable=sum(judgement.reply is not None for judgement in failed),
        reason=_reason(judge, _failed(failed, *on_known.values(), *on_controls.values())),
        categories={category: table.only(category).group() for category in report.categories},
        intervals={
            "accuracy": counted.interval(),
            **{category: table.only(category).interval() for category in report.categories},
        },
        errata=_errata(selection, counted, report.errata) if scores and report.errata else None,
        figures={name: mean(values) for name, values in benchmark.figures(scored).items()},
        control_scores=_control_scores(on_controls, judge.reused) if judge.scores_controls else None,
        controls=_controls(on_known) if judge.controls else None,
        usage=usage,
        scores=scores,
    )


def _on_groups(judge: Judge, benchmark: Benchmark, groups: Mapping[str, Sequence[Answer]]) -> _Groups:
    return {name: [judge.on_answer(benchmark, answer) for answer in answers] for name, answers in groups.items()}


def _failed(*groups: Iterable[Judgement]) -> list[Judgement]:
    return [judgement for group in groups for judgement in group if judgement.correct is None]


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


def _control_scores(by_control: _Groups, reused: int) -> ControlScores:
    accuracy = {
        name: None if _failed(judgements) else mean(judgement.score for judgement in judgements)
        for name, judgements in by_control.items()
    }
    return ControlScores(accuracy=accuracy, errors=len(_failed(*by_control.values())), reused=reused)


def _controls(by_kind: _Groups) -> JudgeControls:
    wrong = {kind: judgements for kind, judgements in by_kind.items() if kind != RIGHT}
    return JudgeControls(
        false_reject=_rate(by_kind[RIGHT], mistake=False),
        false_accept=_rate([judgement for kind in wrong.values() for judgement in kind], mistake=True),
        false_accept_by_kind={kind: _rate(judgements, mistake=True) for kind, judgements in wrong.items()},
        errors=len(_failed(*by_kind.values())),
    )


def _rate(judgements: Sequence[Judgement], mistake: bool) -> ControlRate:
    rate = mean((judgement.score >= _ACCEPTED) == mistake for judgement in judgements)
    return ControlRate(answers=len(judgements), rate=None if _failed(judgements) else rate)


def _agreement(places: Sequence[Place], first: tuple[str, _Judged], second: tuple[str, _Judged]) -> Agreement | None:
    """What a rule decided is left out: it would count as agreement."""
    both = ((place, first[1][place], second[1][place]) for place in places)
    pairs = {
        place: (a.score >= _ACCEPTED, b.score >= _ACCEPTED) for place, a, b in both if not (a.rule or _failed((a, b)))
    }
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
