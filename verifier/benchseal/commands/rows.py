"""Any result as a flat row for each answer."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchseal.bundles.verify import open_bundle
from benchseal.commands.answers import answers_of_run, open_answers
from benchseal.commands.verify import ImportOptions, Scored
from benchseal.imported.reading.sources import is_bundle, is_run
from benchseal.judging.folder import judgements_in
from benchseal.judging.judge import Place
from benchseal.scoring.tables import question_id
from benchseal.stored.folder import RunFolder


def rows_of(path: Path, options: ImportOptions) -> list[dict[str, Any]]:
    if is_bundle(path):
        with open_bundle(path, options.dataset) as bundle:
            return list(_rows(bundle.folder, Scored(bundle.selection, bundle.verdicts, bundle.report)))
    if is_run(path) or not path.exists():
        run = RunFolder.open(path, options.dataset)
        return list(_rows(run, answers_of_run(run)))
    return list(_rows(RunFolder(path), open_answers(path, options)))


def _rows(home: RunFolder, result: Scored) -> Iterator[dict[str, Any]]:
    selection, report = result.selection, result.report
    keys = {key.task_id: key for key in selection.keys}
    judges = judgements_in(home.path, selection, result.verdicts)
    causes = {name: cause for cause, names in report.failed.by_cause.items() for name in names} if report.failed else {}
    for verdict in result.verdicts:
        key, marks = keys[verdict.task_id], {marked.index: marked for marked in verdict.questions}
        retrieved = home.attempt_folder(key.task_id, verdict.trial).recall().retrieved if report.run else {}
        for gold in key.golds:
            name, marked = question_id(key.task_id, gold.index), marks.get(gold.index)
            given = {judge: own.get(Place(key.task_id, verdict.trial, gold.index)) for judge, own in judges.items()}
            judged = {judge: one.score if one and one.correct is not None else None for judge, one in given.items()}
            f1, own = marked.score if marked else None, report.own_verdicts.get(key.task_id, {}).get(str(gold.index))
            yield {
                "id": name,
                "conversation": key.sample_id,
                "trial": verdict.trial,
                "category": gold.category,
                "question": gold.question,
                "gold": gold.answer if gold.answerable else None,
                "answer": marked.answer if marked else None,
                "status": verdict.status,
                "failed": causes.get(name),
                "score": next(iter(judged.values()), None) if report.headline.is_judged else f1,
                "f1": f1,
                "declined": marked.declined if marked else None,
                "evidence": " ".join(gold.evidence),
                "retrieved": " ".join(retrieved[gold.index]) if gold.index in retrieved else None,
                **({"own_verdict": own} if report.own_verdicts else {}),
                **judged,
            }
