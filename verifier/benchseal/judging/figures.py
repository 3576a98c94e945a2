"""From judgements to the figures of a report."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from benchseal.benchmarks.benchmark import Benchmark, Scored
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.gateway.usage import Usage
from benchseal.judging.backing import Backing, check_verdicts
from benchseal.judging.controls import RIGHT, answers_of_controls, known_answers
from benchseal.judging.folder import JudgeOnRecord
from benchseal.judging.judge import Answer, Judge, Judgement, Place, answers_in
from benchseal.judging.soundness import unsound_judges
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.judged import (
    Agreement,
    ControlRate,
    ControlScores,
    Disagreement,
    JudgeControls,
    JudgedErrata,
    JudgeResult,
)
from benchseal.scoring.summary import ceilings, mean
from benchseal.scoring.tables import Scores, ScoreTable, question_id
from benchseal.scoring.uncertainty import cohens_kappa
from benchseal.scoring.verdict import Verdict

_Judged = Mapping[Place, Judgement]
_Answers = Mapping[str, Sequence[Answer]]
_Groups = Mapping[str, Sequence[Judgement]]
_ACCEPTED = 0.5  # where a rubric gives part of the credit


class Judged(NamedTuple):
    """What the judges add to a report."""

    results: tuple[JudgeResult, ...]
    agreement: tuple[Agreement, ...]
    findings: tuple[Finding, ...]
    deciding_name: str | None  # of the first judge with a real verdict on every answer
    deciding: _Judged


def judge_figures(selection: Selection, verdicts: Sequence[Verdict], judges: Sequence[JudgeOnRecord]) -> Judged:
    benchmark, answers = selection.benchmark, answers_in(selection, verdicts) if judges else {}
    complete = all(verdict.status == "measured" for verdict in verdicts)
    results, named = [], []
    findings: list[Finding] = []
    for judge, calls in judges:
        judged = {place: judge.on_answer(benchmark, answer) for place, answer in answers.items()}
        shared = (call for other, own in judges if other.shares_replies_with(judge) for call in own)
        usage = sum((call.usage for call in calls), Usage())
        result, unbacked = _result(selection, Backing(judge, shared), answers, judged, usage, complete)
        results.append(result)
        named.append((judge.name, judged))
        findings += unbacked
        if judge.backend == "mock":
            message = f"{judge.name} is the mock backend, whose fixed reply is no verdict."
            findings.append(finding("mock", message, judge=judge.name))
    counted = [place for place, answer in answers.items() if benchmark.accuracy_counts(answer.gold.answerable)]
    agreement = filter(None, (_agreement(counted, first, second) for first, second in combinations(named, 2)))
    name, deciding = next((pair for pair, result in zip(named, results, strict=True) if result.can_decide), (None, {}))
    return Judged(tuple(results), tuple(agreement), (*findings, *unsound_judges(results)), name, deciding)


def _result(
    selection: Selection, backing: Backing, answers: Mapping[Place, Answer], judged: _Judged, usage: Usage, whole: bool
) -> tuple[JudgeResult, Sequence[Finding]]:
    """One judge's figures, and the finding if its calls do not back them. `whole` says that every task is measured."""
    benchmark, judge, failed = selection.benchmark, backing.judge, _failed(judged.values())
    known = known_answers(selection) if judge.controls else {}
    controls = answers_of_controls(selection) if judge.scores_controls else {}
    on_known, on_controls = _on_groups(judge, benchmark, known), _on_groups(judge, benchmark, controls)
    unbacked, stated = check_verdicts(backing, answers, known, controls)
    scores = _scores(judged) if whole and not failed else {}
    table = ScoreTable.of(selection, scores)
    counted = table.for_accuracy(benchmark)
    scored = [
        Scored(answer.gold, answer.text, judged[place].score, [judge.on(case).score for case in answer.cases])
        for place, answer in (answers.items() if scores else ())
    ]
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
        categories={category: table.only(category).group() for category in benchmark.categories},
        intervals={
            "accuracy": counted.interval(),
            **{category: table.only(category).interval() for category in benchmark.categories},
        },
        errata=_errata(selection, table) if scores else None,
        figures={name: mean(values) for name, values in benchmark.figures(scored).items()},
        control_scores=_control_scores(benchmark, controls, on_controls, judge.reused) if controls else None,
        controls=_controls(on_known) if known else None,
        stated=stated,
        usage=usage,
        scores=scores,
    ), unbacked


def _on_groups(judge: Judge, benchmark: Benchmark, groups: _Answers) -> _Groups:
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


def _errata(selection: Selection, table: ScoreTable) -> JudgedErrata | None:
    wrong, counted = load_errata(selection.dataset) or {}, table.for_accuracy(selection.benchmark)
    if len(sound := table.without(wrong)) == len(table):
        return None
    highest = ceilings(selection.benchmark, table, sound)
    return JudgedErrata(
        accuracy=counted.without(wrong).group(),
        judged_correct=sum(row.score or 0 for row in counted.rows if (row.task_id, row.number) in wrong),
        above_ceiling=tuple(name for name, most in highest.items() if (counted.only(name).group().mean or 0) > most),
    )


def _control_scores(benchmark: Benchmark, answers: _Answers, by_control: _Groups, reused: int) -> ControlScores:
    def on_facts(name: str) -> list[Judgement]:
        """Elsewhere a gold may only describe an answer, and a refusal may rightly earn something."""
        pairs = zip(answers[name], by_control[name], strict=True)
        return [own for (gold, *_), own in pairs if gold.answerable and gold.category in benchmark.fact_categories]

    return ControlScores(
        accuracy={
            name: None if _failed(judgements) else mean(judgement.score for judgement in judgements)
            for name, judgements in by_control.items()
        },
        errors=len(_failed(*by_control.values())),
        reused=reused,
        mistakes={
            "oracle": _rate(on_facts("oracle"), mistake=False),
            "refuse": _rate(on_facts("refuse"), mistake=True),
        },
    )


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
