"""What a leaderboard says."""

from collections.abc import Iterator

from benchseal.base.words import count, dollars, percent, score
from benchseal.bundles.text import LEVELS
from benchseal.commands.board.ranking import Board, BoardTable, Standing
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import percent_span, span
from benchseal.reporting.sections import not_held_out
from benchseal.scoring.report import CrossCheck

TITLE = "Leaderboard"

_HOW_TO_READ = (
    "Every score was computed again from the answers. Results share a table only if their data, metric and "
    "questions are the same. Intervals are 95%, over conversations; where two overlap, the order may be chance. "
    "Costs are as recorded by the submitter. The offline cross-check is evidence, and never the official score."
)
_BY_CROSS_CHECK = (
    "These are other tools' files. F1 would order them by the brevity of their answers, and their own verdicts come "
    "from different judges. So they are in the order of how many answers the cross-check accepts."
)


def board_blocks(board: Board) -> Iterator[Block]:
    yield Heading(TITLE)
    yield Paragraph(_HOW_TO_READ)
    yield Paragraph(f"{LEVELS['rescored']} A board runs no harness, so it shows no higher level.")
    for ranking in board.rankings:
        yield from _ranking(ranking)
    if board.unranked:
        yield Heading("Not ranked")
        yield Table(("entry", "why"), [(entry.name, entry.reason) for entry in board.unranked], cards=True)


def finding_blocks(board: Board) -> Iterator[Block]:
    for row in (row for ranking in board.rankings for row in ranking.rows if row.rank):
        yield Heading(row.name)
        yield Paragraph(f"Signature: {row.signature}", "quiet")
        for finding in row.findings:
            yield Paragraph(f"{finding.code}: {finding.message}")
            yield Verbatim("\n".join(finding.evidence))


def _ranking(ranking: BoardTable) -> Iterator[Block]:
    if ranking.ranked_by == "answerable":
        yield Heading(f"{ranking.dataset}: the {ranking.questions:,} answerable questions alone")
        yield Paragraph("These leave out the unanswerable questions, so they have neither of the two overall means.")
        figures = ["F1"]
    else:
        names = ranking.conversations
        covered = ", ".join(names) if len(names) <= 3 else count(len(names), "conversation")
        yield Heading(f"{ranking.dataset}: {count(ranking.questions, 'question')} in {covered}")
        figures = (
            ["judged accuracy"] if ranking.ranked_by == "accuracy" else ["question-micro mean", "conversation mean"]
        )
    if ranking.judge:
        yield Paragraph(
            f"Judged by {ranking.judge}, and ranked only with results under the same judge and prompt. "
            "The verdicts are as the submitter recorded them: no judge was asked again."
        )
    yield Paragraph(f"Metric: {ranking.metric}", "quiet")
    header = ("entry", "rank", *figures, "cross-check", "own verdicts", "failed", "level", "model", "cost", "findings")
    marked = max(row.cross_check.questions if row.cross_check else 0 for row in ranking.rows)
    rows = [_cells(row, len(figures), marked) for row in ranking.rows if row.rank]
    shown = [n for n in range(len(header)) if any(row[n] not in ("", "-", "unknown") for row in rows)]
    if ranking.ordered_by == "cross_check":
        yield Paragraph(_BY_CROSS_CHECK)
    yield Table([header[n] for n in shown], [[row[n] for n in shown] for row in rows], cards=True)
    for row in ranking.rows:
        yield from failure_summary(row.name, row.failed)
        if row.judge_warning:
            yield Paragraph(f"{row.name}: {row.judge_warning}", "warning")
    if controls := [(row.name, *_scores(row, len(figures))) for row in ranking.rows if not row.rank]:
        yield Paragraph("Controls, which are not ranked, show what these questions give with no skill or with the key.")
        yield Table(("control", *figures), controls)
    if not ranking.held_out_split:
        yield Paragraph(not_held_out(ranking.dataset, ranking.declares_held_out))


def _scores(row: Standing, figures: int) -> list[str]:
    scores = [(row.score, row.interval), (row.conversation_mean, row.conversation_interval)][:figures]
    return [f"{score(mean)} ({span(interval)})" if interval else score(mean) for mean, interval in scores]


def _cells(row: Standing, figures: int, marked: int) -> tuple[str, ...]:
    findings = ", ".join(dict.fromkeys(finding.code for finding in row.findings)) or "none"
    facts = failed_cell(row.failed), row.level or "", row.model or "unknown", dollars(row.cost_usd), findings
    verdicts = _cross_check(row.cross_check, marked), percent(row.own_accuracy)
    return row.name, str(row.rank), *_scores(row, figures), *verdicts, *facts


def _cross_check(checked: CrossCheck | None, marked: int) -> str:
    """`marked` is the most answers that it marked for any entry."""
    if not (checked and checked.questions):
        return "-"
    if checked.questions < marked:
        return f"{percent(checked.accuracy)} of only {checked.questions:,}"
    return percent(checked.accuracy) + (f" ({percent_span(checked.interval)})" if checked.interval else "")
