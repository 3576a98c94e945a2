"""What a leaderboard says."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import count, dollars, percent, score
from benchseal.benchmarks.benchmark import UNKNOWN
from benchseal.bundles.levels import LEVELS
from benchseal.commands.board.ranking import Board, BoardTable, Standing, Unranked
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.failures import failed_cell, failure_summary
from benchseal.reporting.figures import percent_span, score_with_span
from benchseal.reporting.findings import evidence_blocks, finding_blocks, findings_cell
from benchseal.reporting.sections import not_held_out
from benchseal.scoring.report import CrossCheck

TITLE = "Leaderboard"

_HOW_TO_READ = (
    "Every score was computed again from the answers. Results share a table only if their data, metric and "
    "questions are the same. Intervals are 95%, over conversations; where two overlap, the order may be chance. "
    "A column marked (stated) is the submitter's word. The offline cross-check is evidence, and never the score."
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
        yield _table([_unranked_cells(entry) for entry in board.unranked])


def entry_blocks(board: Board) -> Iterator[Block]:
    """Each entry's signature and findings, which the pages have room for."""
    for row in (row for ranking in board.rankings for row in ranking.rows if row.rank):
        yield Heading(row.name)
        yield Paragraph(f"Signature: {row.signature}", "quiet")
        yield from finding_blocks(row.findings)
        yield from evidence_blocks(row.findings)
    for entry in (entry for entry in board.unranked if entry.findings):
        yield Heading(entry.name)
        yield from finding_blocks(entry.findings)


def _ranking(ranking: BoardTable) -> Iterator[Block]:
    yield Heading(_heading(ranking))
    if ranking.ranked_by == "answerable":
        yield Paragraph("These leave out the unanswerable questions, so they have neither of the two overall means.")
    if ranking.judge:
        yield Paragraph(
            "These are ranked only with results under the same judge and prompt. No judge was asked again, so the "
            "replies behind the verdicts are the submitter's word, and each entry has its own controls."
        )
    yield Paragraph(f"Metric: {ranking.metric}", "quiet")
    if ranking.ordered_by == "cross_check":
        yield Paragraph(_BY_CROSS_CHECK)
    yield _table([_cells(row, ranking) for row in ranking.rows if row.rank])
    for row in ranking.rows:
        yield from failure_summary(row.name, row.failed)
    if controls := [{"control": row.name, **_scores(row, ranking)} for row in ranking.rows if not row.rank]:
        yield Paragraph("Controls, which are not ranked, show what these questions give with no skill or with the key.")
        yield _table(controls)
    if not ranking.held_out_split:
        yield Paragraph(not_held_out(ranking.dataset, ranking.declares_held_out))


def _heading(ranking: BoardTable) -> str:
    """It names all that can set two tables apart."""
    names = ranking.conversations
    covered = ", ".join(names) if len(names) <= 3 else count(len(names), "conversation")
    asked = f"{count(ranking.questions, 'question')} in {covered}"
    if ranking.ranked_by == "answerable":
        asked = f"the {ranking.questions:,} answerable questions alone"
    put = "in other tools' files" if ranking.presentation == UNKNOWN else f"presentation {ranking.presentation}"
    return f"{ranking.dataset}: {asked}, {put}" + (f", judged by {ranking.judge}" if ranking.judge else "")


def _table(rows: Sequence[dict[str, str]]) -> Table:
    """Without the columns that say nothing in any row."""
    header = [name for name in rows[0] if any(row[name] not in ("", "-", "unknown") for row in rows)]
    return Table(header, [[row[name] for name in header] for row in rows])


def _scores(row: Standing, ranking: BoardTable) -> dict[str, str]:
    scores = {ranking.measure: score_with_span(row.score, row.interval)}
    if ranking.ranked_by == "question_micro_mean":
        scores["conversation mean"] = score_with_span(row.conversation_mean, row.conversation_interval)
    return scores


def _cells(row: Standing, ranking: BoardTable) -> dict[str, str]:
    (title, lead), *others = _scores(row, ranking).items()
    controls = (f"{name} {score(mean)}" for name, mean in (row.judged_controls or {}).items() if mean is not None)
    return {
        "entry": row.name,
        "rank": str(row.rank),
        title: lead,
        "findings": findings_cell(row.findings),
        **dict(others),
        "controls (stated)": ", ".join(controls),
        "cross-check": _cross_check(row.cross_check),
        "own verdicts (stated)": percent(row.own_accuracy),
        "level": row.level or "",
        "failed (stated)": failed_cell(row.failed),
        "model (stated)": row.model or "unknown",
        "cost (stated)": dollars(row.cost_usd),
    }


def _unranked_cells(entry: Unranked) -> dict[str, str]:
    return {
        "entry": entry.name,
        "score": score(entry.score),
        "findings": findings_cell(entry.findings) if entry.findings else "-",
        "own verdicts (stated)": percent(entry.own_accuracy),
        "why": entry.reason,
    }


def _cross_check(checked: CrossCheck | None) -> str:
    if not (checked and checked.questions):
        return "-"
    interval = f" ({percent_span(checked.interval)})" if checked.interval else ""
    return f"{percent(checked.accuracy)} of {checked.questions:,}{interval}"
