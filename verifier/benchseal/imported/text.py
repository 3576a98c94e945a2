"""What `verify` prints."""

from collections.abc import Iterator

from benchseal.base.words import score
from benchseal.benchmarks.benchmark import ANSWERABLE, UNKNOWN
from benchseal.imported.matching.fields import Fields
from benchseal.imported.overturned import overturned_blocks
from benchseal.imported.report import Claimed, Coverage, ImportedReport
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.figures import span
from benchseal.reporting.findings import finding_blocks
from benchseal.reporting.sections import caveat_blocks, no_score_yet, not_held_out, summary_blocks
from benchseal.scoring.tables import Group


def imported_blocks(report: ImportedReport) -> Iterator[Block]:
    if report.complete:
        yield from summary_blocks(report, "FILE")
    else:
        yield Heading(f"{report.subject} on {report.dataset.title}")
    if report.coverage and not report.complete:
        yield from _partial_scores(report, report.coverage)
    if report.unscored:
        yield Paragraph(report.unscored, "warning")
        yield from finding_blocks(report.findings)
    if report.rows.read:
        yield Heading("How it was read")
        yield from _reading(report)
    yield from _stored(report.claimed)
    yield from overturned_blocks(report)


def _partial_scores(report: ImportedReport, coverage: Coverage) -> Iterator[Block]:
    def row(title: str, group: Group, name: str = "") -> tuple[str, ...]:
        return title, f"{group.questions:,}", score(group.mean), span(report.intervals.get(name))

    label = report.benchmark.label
    rows = [row(label(name), group, name) for name, group in report.categories.items()]
    rows.append(row(f"{label(ANSWERABLE)}, own rows", report.answerable, ANSWERABLE))
    highlight = len(rows) - 1
    if coverage.own_rows.questions > report.answerable.questions:
        rows.append(row("all own rows", coverage.own_rows))
    if coverage.all_answerable.questions > report.answerable.questions:
        rows.append(row("all answerable, missing as 0", coverage.all_answerable))
    rows.append(row("all questions, missing as 0", coverage.all_questions))
    yield from no_score_yet(report, "FILE")
    is_judged, by_rule = report.benchmark.is_judged, report.by_rule
    yield Table(
        ("category", "questions", by_rule.title if is_judged else by_rule.unit, "95% interval"), rows, highlight
    )
    yield from finding_blocks(report.findings)
    if length := report.answer_length:
        yield Paragraph(f"Answers have {length.words:.1f} words on average, and golds {length.gold_words:.1f}.")
    controls = ", ".join(f"{name} {score(means.question_micro_mean)}" for name, means in report.controls.items())
    yield Paragraph(f"The {by_rule.unit} of the controls on the same rows: {controls}.")
    yield from caveat_blocks(report)
    lost = "this is no score on the whole" if is_judged else "there is no question-micro mean and no conversation mean"
    yield Paragraph(f"Questions are left out, so {lost}.")
    yield Paragraph(not_held_out(report.dataset.title, report.declares_held_out))
    yield Paragraph(f"Metric: {report.metric}", "quiet")
    yield Paragraph(f"Signature: {report.signature}", "quiet")


def _reading(report: ImportedReport) -> Iterator[Block]:
    rows = report.rows
    yield Paragraph(
        f"Rows: {rows.read:,} read, {rows.aligned:,} aligned by {report.aligned_by}, {rows.unaligned:,} unaligned."
    )
    if near := report.near_matches:
        fate = "They are among the aligned rows" if near[0].accepted else "They stay unaligned without --accept-near"
        yield Paragraph(f"Near matches: {len(near):,}. {fate}; --json lists them.")
    yield Paragraph(f"Fields: {_chosen(report.fields)}.")
    if others := report.fields.also_plausible:
        named = " or ".join(map(repr, others[:5]))
        yield Paragraph(f"The predictions could also be in {named}. Choose with --prediction-field.", "warning")
    if report.presentation == UNKNOWN and len(report.benchmark.presentations) > 1 and not report.unscored:
        yield Paragraph("The presentation is unknown, so the paper's rules apply. Declare it with --presentation.")


def _chosen(fields: Fields) -> str:
    roles = {
        "question": [fields.question],
        "prediction": [fields.prediction],
        "gold": [fields.gold],
        "category": [fields.category],
        "verdict": fields.verdicts,
        "votes": fields.votes,
        "overriding score": [fields.overriding_score],
        "F1": [fields.f1],
    }
    return "; ".join(f"{role} in {', '.join(map(repr, names))}" for role, names in roles.items() if any(names))


def _stored(claimed: Claimed) -> Iterator[Block]:
    if claimed.stored_accuracy is not None:
        majority = claimed.stored_majority_accuracy
        passes = "" if majority is None else f" (the mean of its passes; their majority gives {majority:.2%})"
        others = "".join(f"; {value:.2%} {how}" for how, value in claimed.other_accuracies.items())
        yield Paragraph(f"Its own verdicts give an accuracy of {claimed.stored_accuracy:.2%}{passes}{others}.")
    if claimed.stored_f1 is not None:
        yield Paragraph(f"Its own F1 scores have a mean of {score(claimed.stored_f1)}.")
    if claimed.summary:
        stated = ", ".join(f"{path} {value:.4g}" for path, value in list(claimed.summary.items())[:4])
        yield Paragraph(f"Its summary states: {stated}.")
