"""From the rows of other people's files to a selection, its verdicts and an audited report."""

from collections.abc import Sequence
from dataclasses import replace
from math import isclose

from benchseal.datasets.dataset import Dataset
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.audit.rows import audit_rows, misnamed_in_rows
from benchseal.imported.audit.summaries import check_summary, figures_in, misnamed_in_summary
from benchseal.imported.audit.tally import HALF_OR_MORE, VOTES, WITHOUT_OVERRIDING, Tally, measures
from benchseal.imported.matching.alignment import Alignment, align
from benchseal.imported.matching.fields import Fields, choose_fields
from benchseal.imported.matching.systems import refuse_several_systems
from benchseal.imported.names import as_answer
from benchseal.imported.questions import Questions, Slot
from benchseal.imported.reading.rows import Row, Sheet
from benchseal.imported.report import Claimed, Coverage, ImportedReport, NearMatch, RowCounts
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.report import Report
from benchseal.scoring.summary import mean, summarize, without_overall_means
from benchseal.scoring.tables import Group, Scores
from benchseal.scoring.verdict import Verdict, verify_task


def has_predictions(sheet: Sheet, questions: Questions, prediction: str | None) -> bool:
    try:
        return choose_fields([sheet], questions, prediction).prediction is not None
    except UsageError:
        # Either the named field is not here, or more than one could hold them.
        return prediction is None


def score_imported(
    name: str,
    sheets: Sequence[Sheet],
    questions: Questions,
    prediction: str | None,
    presentation: str,
    accept_near: bool,
) -> tuple[Selection, list[Verdict], ImportedReport]:
    """Score one system's rows, from one file or several. `prediction` is the field that the user chose, if any."""
    rows, dataset = [row for sheet in sheets for row in sheet.rows], questions.dataset
    try:
        fields = choose_fields(sheets, questions, prediction)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    alignment = align(rows, fields, questions)
    refuse_several_systems(name, alignment, fields)
    aligned = alignment.chosen if accept_near else alignment.exact
    selection, verdicts = _mark(dataset, aligned if fields.prediction else {}, fields, presentation)
    claimed, findings = _audit(sheets, alignment, fields, questions)
    summary = summarize(
        selection, verdicts, name, {"source": "imported", "matches": "near" if accept_near else "exact"}
    )
    summary = summary.model_copy(update={"own_verdicts": _stated(aligned, fields, "accuracy"), "findings": findings})
    complete = selection.questions == len(questions.slots)
    report = ImportedReport(
        **dict(summary if complete else without_overall_means(summary)),
        rows=RowCounts(read=len(rows), aligned=len(aligned), unaligned=len(rows) - len(aligned)),
        aligned_by="id" if any(sheet.by_id and sheet.rows for sheet in sheets) else "question text",
        fields=fields,
        near_matches=tuple(
            NearMatch(question_id=slot.id, question=row.question, accepted=accept_near)
            for slot, row in alignment.near.items()
        ),
        coverage=_coverage(summary, verdicts, questions.slots) if verdicts else None,
        claimed=claimed,
        own_f1=_stated(aligned, fields, "f1"),
        unscored=None if verdicts else _why_unscored(name, alignment, fields, dataset),
    )
    return selection, verdicts, report


def _mark(
    dataset: Dataset, aligned: dict[Slot, Row], fields: Fields, presentation: str
) -> tuple[Selection, list[Verdict]]:
    answers: dict[str, dict[int, str]] = {key.task_id: {} for key in dataset.keys}
    for slot, row in aligned.items():
        answers[slot.key.task_id][slot.gold.index] = as_answer(row.cells.get(fields.prediction or ""))
    keys = tuple(
        replace(key, golds=tuple(gold for gold in key.golds if gold.index in given))
        for key in dataset.keys
        if (given := answers[key.task_id])
    )
    selection = Selection(dataset, keys, presentation)
    return selection, [verify_task(selection, key, answers[key.task_id]) for key in keys]


def _stated(aligned: dict[Slot, Row], fields: Fields, measure: str) -> Scores:
    """What the aligned rows state. An accuracy is the mean of its passes."""
    scores: Scores = {}
    for slot, row in aligned.items():
        if (value := measures(row, fields).get(measure)) is not None:
            scores.setdefault(slot.key.task_id, {})[str(slot.gold.index)] = value
    return scores


def _coverage(report: Report, verdicts: Sequence[Verdict], slots: Sequence[Slot]) -> Coverage:
    scores = [question.score for verdict in verdicts for question in verdict.questions]
    answerable = sum(slot.gold.answerable for slot in slots)
    earned = (report.answerable.mean or 0) * report.answerable.questions
    return Coverage(
        own_rows=Group(questions=len(scores), mean=mean(scores)),
        all_answerable=Group(questions=answerable, mean=earned / answerable if answerable else None),
        all_questions=Group(questions=len(slots), mean=sum(scores) / len(slots)),
    )


def _audit(
    sheets: Sequence[Sheet], alignment: Alignment, fields: Fields, questions: Questions
) -> tuple[Claimed, tuple[Finding, ...]]:
    categories = questions.categories
    slot_of = {row: slot for slot, row in (*alignment.chosen.items(), *alignment.repeats)}
    chosen = Tally.of(alignment.chosen.items(), fields, categories)
    whole = Tally.of(((slot_of.get(row), row) for sheet in sheets for row in sheet.rows), fields, categories)
    findings = list(audit_rows(alignment, fields, questions)) if whole.rows else []
    misnamed = list(misnamed_in_rows(alignment, categories))
    summary: dict[str, float] = {}
    for sheet in sheets:
        figures = figures_in(sheet.stated, fields, categories)
        tallies = [chosen, whole]  # a summary may fairly be about all of the rows
        if 0 < len(sheet.rows) < whole.rows:
            tallies.insert(0, Tally.of(((slot_of.get(row), row) for row in sheet.rows), fields, categories))
        elif not sheet.rows:
            tallies += whole.by_conversation()
        if len(sheet.rows) in (0, whole.rows):
            summary |= {figure.path: figure.value for figure in figures if figure.is_overall and figure.is_share}
        findings += check_summary(figures, tallies, f"{sheet.name}: " if len(sheets) > 1 else "")
        misnamed += misnamed_in_summary(sheet.stated, figures, tallies[0], categories)
    if misnamed := list(dict.fromkeys(misnamed)):
        message = "Category names stand against other numbers or figures than the dataset's."
        findings.append(finding("category-names", message, len(misnamed), misnamed))
    return _claimed(chosen, fields, questions, summary), tuple(findings)


def _claimed(tally: Tally, fields: Fields, questions: Questions, summary: dict[str, float]) -> Claimed:
    others = {f"as the mean of the votes in {', '.join(map(repr, fields.votes))}": tally.mean(VOTES)}
    if questions.benchmark.is_judged:
        others |= {
            "as a mean of the categories": tally.mean_of_categories("accuracy"),
            "with half credit or more as a pass": tally.mean(HALF_OR_MORE),
            f"without '{fields.overriding_score}'": tally.mean(WITHOUT_OVERRIDING),
        }
    mean = tally.mean("accuracy")
    return Claimed(
        stored_accuracy=mean,
        stored_majority_accuracy=tally.mean("majority") if len(fields.verdicts) > 1 else None,
        stored_answerable_accuracy=tally.answerable.mean("accuracy"),
        other_accuracies={how: v for how, v in others.items() if v is not None and not isclose(v, mean or 0)},
        stored_f1=tally.mean("f1"),
        summary=summary,
    )


def _why_unscored(name: str, alignment: Alignment, fields: Fields, dataset: Dataset) -> str:
    if not alignment.exact:
        key = dataset.keys[0]
        ids = f" If its rows have ids like {key.sample_id}/0 or {key.sample_id}-q000, add --trust-ids."
        return (
            f"{name} has no rows with a question of {dataset.ref.title}, so it cannot be "
            "verified. Ask for the per-question results, with each question and its predicted answer, or name "
            f"another dataset with --dataset.{'' if key.golds[0].source_id else ids}"
        )
    gold = f" '{fields.gold}' holds the dataset's own gold answers." if fields.gold else ""
    return (
        f"{name} has no predictions, so it gets no QA score.{gold} "
        "If a field does hold predicted answers, name it with --prediction-field."
    )
