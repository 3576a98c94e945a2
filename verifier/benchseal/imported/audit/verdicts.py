"""Hold other people's verdicts against the answers that they are about, and against what the golds allow."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.datasets.selection import Selection
from benchseal.imported.audit.cases import finding_about, quote
from benchseal.imported.report import ImportedReport
from benchseal.scoring.crosscheck.english import may_be_foreign, surely_english
from benchseal.scoring.crosscheck.marks import has_answer
from benchseal.scoring.crosscheck.rules import check
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.judged import JudgeResult
from benchseal.scoring.report import Report
from benchseal.scoring.tables import Scores, ScoreTable, question_id
from benchseal.scoring.verdict import QuestionVerdict, Verdict

OWN_VERDICTS, OWN_F1 = "the file's own verdicts", "the file's own F1 scores"

_GAP = 0.3
_FEWEST_ANSWERS = 100
_FOREIGN_SHARE = 0.1


def judge_title(judge: JudgeResult) -> str:
    return f"the judge {judge.name}"


def contradictions(selection: Selection, verdicts: Sequence[Verdict], report: Report) -> dict[str, Finding]:
    """By whose verdicts they are: the file's own, or a judge's."""
    sources = {judge_title(judge): judge.scores for judge in report.judges}
    if isinstance(report, ImportedReport):
        sources |= {OWN_VERDICTS: report.own_verdicts, OWN_F1: report.own_f1}
    accuracy = report.cross_check.accuracy if report.cross_check else None
    if accuracy is None or accuracy > 1 - _GAP or not any(sources.values()):
        return {}
    marks = list(_marks(selection, verdicts))
    return {name: found for name, scores in sources.items() if (found := _contradiction(name, scores, marks))}


def _marks(selection: Selection, verdicts: Sequence[Verdict]) -> Iterator[tuple[str, QuestionVerdict, bool]]:
    """A finding accuses, so an answer that has the gold counts as right here, however long or listy it is."""
    benchmark = selection.benchmark
    known = {(key.task_id, g.index) for key in selection.keys for g in key.golds if has_answer(benchmark, g)}
    answers = [(v.task_id, given) for v in verdicts for given in v.questions if (v.task_id, given.index) in known]
    # Short answers in another language pass for English one by one, but not all together.
    is_mixed = fmean(may_be_foreign(given.answer) for _, given in answers) >= _FOREIGN_SHARE
    for task_id, given in answers:
        mark = check(given.question, given.gold, given.answer)
        if mark.right is not None and (not is_mixed or surely_english(given.answer)):
            yield task_id, given, mark.right or mark.has_gold


def _contradiction(name: str, scores: Scores, marks: Sequence[tuple[str, QuestionVerdict, bool]]) -> Finding | None:
    both = [
        (question_id(task_id, given.index), given, right, scores[task_id][str(given.index)])
        for task_id, given, right in marks
        if str(given.index) in scores.get(task_id, {})
    ]
    if (questions := len({place for place, *_ in both})) < _FEWEST_ANSWERS:
        return None
    stated, found = fmean(score for *_, score in both), fmean(right for _, _, right, _ in both)
    if round(stated - found, 9) < _GAP:
        return None
    passed = {place: given for place, given, right, score in both if score > 0.5 and not right}
    return finding_about(
        "verdicts-contradict-answers",
        f"By {name}, {stated:.1%} of {questions:,} answers are right. The cross-check finds the gold in {found:.1%}.",
        ((place, f"{quote(given.answer)} passed for {quote(given.gold)}") for place, given in passed.items()),
    )


def above_ceiling(selection: Selection, report: Report) -> Iterator[Finding]:
    if not (isinstance(report, ImportedReport) and report.errata):
        return
    table = ScoreTable.of(selection, report.own_verdicts).only(ANSWERABLE)
    above = [
        f"{name}: {mean:.2%}, and the ceiling is {ceiling:.2%}"
        for name, ceiling in report.errata.ceilings.items()
        if (mean := table.only(name).group().mean or 0) > ceiling
    ]
    if above:
        message = (
            "The file's own verdicts are above the ceiling that the wrong golds leave a perfect system. "
            "Either its judge passes wrong answers, or the answers repeat the golds' mistakes."
        )
        yield finding("above-ceiling", message, len(above), above)
