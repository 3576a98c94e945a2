"""Count a run's answers by why they are right or wrong."""

from collections import defaultdict
from collections.abc import Sequence

from benchseal.datasets.selection import Selection
from benchseal.judging.folder import judges_by_name
from benchseal.judging.judge import Place
from benchseal.scoring.diagnosis import Diagnosis, deciding_judge, diagnosis_of, what_is_right
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Outcomes, Report
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict
from benchseal.stored.folder import RunFolder


def count_outcomes(
    report: Report, folder: RunFolder, selection: Selection, verdicts: Sequence[Verdict]
) -> Outcomes | None:
    if not report.complete:
        return None
    name = deciding_judge([report])
    judged = judges_by_name(folder.path)[name].on_answers(selection, verdicts) if name else {}
    by_task: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        by_task[verdict.task_id].append(verdict)
    found: dict[Diagnosis, list[str]] = {outcome: [] for outcome in Diagnosis if outcome is not Diagnosis.UNMEASURED}
    for key in selection.keys:
        outline = Outline(key)
        for verdict in by_task[key.task_id]:
            retrieved = folder.attempt_folder(key.task_id, verdict.trial).recall().retrieved
            for gold, marked in zip(key.golds, verdict.questions, strict=True):
                score = judged[Place(key.task_id, verdict.trial, gold.index)].score if judged else None
                outcome = diagnosis_of(outline, gold, marked, score, retrieved.get(gold.index))
                found[outcome].append(question_id(key.task_id, gold.index))
    return Outcomes(
        basis=what_is_right(report, name),
        answers={outcome.name.lower(): len(ids) for outcome, ids in found.items()},
        questions={
            o.name.lower(): tuple(dict.fromkeys(ids)) for o, ids in found.items() if ids and o is not Diagnosis.RIGHT
        },
    )
