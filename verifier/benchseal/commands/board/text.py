"""What a leaderboard says."""

from collections.abc import Iterator

from benchseal.base.words import count, dollars, score
from benchseal.bundles.text import LEVELS
from benchseal.commands.board.ranking import Board, BoardTable, Standing
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import span
from benchseal.reporting.sections import not_held_out

TITLE = "Leaderboard"

_HOW_TO_READ = (
    "Every score was computed again from the answers. Results share a table only if their data, metric and "
    "questions are the same. Intervals are 95%, over conversations; where two overlap, the order may be chance. "
    "Costs are as recorded by the submitter."
)


def board_blocks(board: Board) -> Iterator[Block]:
    yield Heading(TITLE)
    yield Paragraph(_HOW_TO_READ)
    yield Paragraph(f"{LEVELS['rescored']} A board runs no harness, so it shows no higher level.")
    for ranking in board.rankings:
        yield from _ranking(ranking)
    if board.unranked:
        yield Heading("Not ranked")
        yield Table(("entry", "why"), [(entry.name, entry.reason) for entry in board.unranked])


def finding_blocks(board: Board) -> Iterator[Block]:
    for row in (row for ranking in board.rankings for row in ranking.rows if row.rank):
        yield Heading(row.name)
        yield Paragraph(f"Signature: {row.signature}", "quiet")
        for finding in row.findings:
            yield Paragraph(f"{finding.code}: {finding.message}")
            yield Verbatim("\n".join(finding.evidence))


def _ranking(ranking: BoardTable) -> Iterator[Block]:
    if ranking.ranked_by == "answerable":
        yield Heading(f"{ranking.dataset}: F1 over the {ranking.questions:,} answerable questions alone")
        yield Paragraph("These leave out the unanswerable questions, so they have neither of the two overall means.")
        figures = ["answerable mean"]
    else:
        names = ranking.conversations
        covered = ", ".join(names) if len(names) <= 3 else count(len(names), "conversation")
        yield Heading(f"{ranking.dataset}: {count(ranking.questions, 'question')} in {covered}")
        figures = (
            ["judged accuracy"] if ranking.ranked_by == "accuracy" else ["question-micro mean", "conversation mean"]
        )
    yield Paragraph(f"Metric: {ranking.metric}", "quiet")
    header = ("entry", "rank", *figures, "failed", "level", "model", "cost", "findings")
    yield Table(header, [_cells(row, len(figures)) for row in ranking.rows])
    for row in ranking.rows:
        yield from failure_summary(row.name, row.failed)
    if not ranking.held_out_split:
        yield Paragraph(not_held_out(ranking.dataset, ranking.declares_held_out))


def _cells(row: Standing, figures: int) -> tuple[str, ...]:
    scores = [(row.score, row.interval), (row.conversation_mean, row.conversation_interval)][:figures]
    shown = (f"{score(mean)} ({span(interval)})" if interval else score(mean) for mean, interval in scores)
    if row.rank is None:
        return row.name, "", *shown, "", "", "", "", ""
    findings = ", ".join(dict.fromkeys(finding.code for finding in row.findings)) or "none"
    facts = failed_cell(row.failed), row.level or "", row.model or "unknown", dollars(row.cost_usd), findings
    return row.name, str(row.rank), *shown, *facts
