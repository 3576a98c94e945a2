"""`report --table`: a rollup as a table for a paper."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from benchseal.base.console import printable
from benchseal.base.words import score
from benchseal.reporting.blocks import Paragraph, Table
from benchseal.reporting.figures import chance, signed
from benchseal.reporting.findings import findings_cell
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.rollup import ranking_blocks
from benchseal.reporting.systems import Experiment, System, benchmark_of, check_columns, guarantee_cells, systems_of
from benchseal.scoring.rollup import Entry, Ranking, Rollup
from benchseal.scoring.tables import Figure
from benchseal.scoring.uncertainty import Interval

# A spreadsheet that expects semicolons starts new cells inside ours. static/questions.js has the same rule.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_ALERTS = ("finding", "warning")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # after the end of a row they would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
)


class _Cell(NamedTuple):
    """A figure. Where it can have an interval, CSV gives it three columns."""

    value: float | None
    words: Callable[[float], str] = score
    interval: Interval | None = None
    has_interval: bool = False


_Row = dict[str, str | _Cell]


def paper_table(rollup: Rollup, form: str, experiments: Sequence[Experiment] = ()) -> str:
    """On one benchmark a row has a result's figures in full. On several, it has a system's score on each."""
    check_columns(rollup, "table")
    ranking, *others = rollup.rankings
    systems = systems_of(rollup, experiments)
    guarantees = guarantee_cells(systems)
    if others:
        rows = [
            _across(rollup, system, in_full=form == "csv") | kept
            for system, kept in zip(systems, guarantees, strict=True)
        ]
    else:
        kept_by = {s.entries[0].name: kept for s, kept in zip(systems, guarantees, strict=True) if s.entries[0]}
        rows = [_row(ranking, entry) | kept_by[entry.name] for entry in ranking.entries]
    return {"csv": _csv, "latex": _latex, "markdown": _markdown}[form](rows)


def table_warnings(rollup: Rollup) -> Iterator[str]:
    """What an author should know, and the table has no room for."""
    for ranking in rollup.rankings:
        yield from (b.text for b in ranking_blocks(ranking) if isinstance(b, Paragraph) and b.tone in _ALERTS)
        if ranking.judge:
            yield f"The scores on {benchmark_of(ranking)} are by the judge {ranking.judge}."
        for entry in ranking.entries:
            unknown = entry.report.gateway.unknown if entry.report.gateway else {}
            for reason in dict.fromkeys(reason for name, reason in unknown.items() if name != "cost_usd"):
                yield f"{entry.name} lacks a figure for time or tokens: {reason}."


def _across(rollup: Rollup, system: System, *, in_full: bool) -> _Row:
    """A printed page has room only for the scores."""
    row: _Row = {"system": system.name}
    for ranking, entry in zip(rollup.rankings, system.entries, strict=True):
        benchmark, figure = benchmark_of(ranking), entry.overall if entry else Figure(questions=0, mean=None)
        tokens = entry.report.gateway.question_tokens if entry and entry.report.gateway else None
        row[f"{benchmark} {_heading(ranking)}"] = _Cell(figure.mean, score, figure.interval, True)
        if in_full:
            row[f"{benchmark} questions"] = _Cell(figure.questions or None, _whole)
            row[f"{benchmark} tokens per question p50"] = _Cell(tokens.p50 if tokens else None, _whole)
    return row | {"findings": system.findings}


def _row(ranking: Ranking, entry: Entry) -> _Row:
    report, best = entry.report, ranking.entries[0]
    row: _Row = {"run": entry.name, "system": entry.system}
    row["questions"] = _Cell(entry.overall.questions or None, _whole)
    row["failed"] = _Cell(None if report.failed is None else report.failed.questions, _whole)
    row[_heading(ranking)] = _Cell(entry.overall.mean, score, entry.overall.interval, True)
    for name in best.categories if len(best.categories) > 1 else ():
        own = entry.categories.get(name)
        row[name] = _Cell(own.mean if own else None, score, own.interval if own else None, True)
    if ranking.contrasts:
        baseline = ranking.contrasts[0].a
        pair = next((c for c in ranking.contrasts if (c.a, c.b) == (baseline, entry.name)), None)
        against = next(other.title for other in ranking.entries if other.name == baseline)
        row[f"minus {against}"] = _Cell(
            pair.difference if pair else None, signed, pair.interval if pair else None, True
        )
        row["corrected p"] = _Cell(pair.corrected_p_value if pair else None, chance)
    spent = report.gateway
    tokens, seconds = (spent.question_tokens, spent.question_seconds) if spent else (None, None)
    return row | {
        "tokens in all": _Cell(spent.tokens if spent else None, _whole),
        "tokens per question p50": _Cell(tokens.p50 if tokens else None, _whole),
        "latency p50 (s)": _Cell(seconds.p50 if seconds else None, "{:.3g}".format),
        "latency p95 (s)": _Cell(seconds.p95 if seconds else None, "{:.3g}".format),
        "findings": findings_cell(report.findings),
    }


def _heading(ranking: Ranking) -> str:
    report = ranking.entries[0].report
    return (
        ranking.score.title
        if ranking.on in (report.lead.id, report.by_rule.id)
        else ranking.measure.removeprefix("the ")
    )


def _whole(number: float) -> str:
    return f"{number:,.0f}"


def _csv(rows: Sequence[_Row]) -> str:
    def cells(row: _Row) -> Iterator[tuple[str, str | float | None]]:
        for name, cell in row.items():
            yield name, cell if isinstance(cell, str) else cell.value
            if isinstance(cell, _Cell) and cell.has_interval:
                yield from zip((f"{name} low", f"{name} high"), cell.interval or (None, None), strict=True)

    def harmless(value: str | float | None) -> str | float | None:
        return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value and round(value, 6)

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(harmless(name) for name, _ in cells(rows[0]))
    writer.writerows([harmless(value) for _, value in cells(row)] for row in rows)
    return text.getvalue()


def _in_words(cell: str | _Cell) -> list[str]:
    """The text or the figure, and then its interval if it has one."""
    if isinstance(cell, str) or cell.value is None:
        return [cell if isinstance(cell, str) else "-"]
    return [cell.words(cell.value), *([f"({', '.join(map(cell.words, cell.interval))})"] if cell.interval else [])]


def _markdown(rows: Sequence[_Row]) -> str:
    return to_markdown([Table(list(rows[0]), [[" ".join(_in_words(cell)) for cell in row.values()] for row in rows])])


def _latex(rows: Sequence[_Row]) -> str:
    """It needs no package. An interval stands under its figure and a heading is folded, which halves the width."""

    def escape(text: str) -> str:
        return " ".join(printable(text).split()).translate(_LATEX).replace("--", "-{}-").replace("--", "-{}-")

    def stacked(lines: Sequence[str]) -> str:
        return lines[0] if len(lines) == 1 else r"\begin{tabular}[t]{@{}r@{}}" + r"\\".join(lines) + r"\end{tabular}"

    def typeset(cell: str | _Cell) -> str:
        first, *interval = map(escape, _in_words(cell))
        lines = [first, *(rf"{{\scriptsize {ends}}}" for ends in interval)]
        return first if isinstance(cell, str) else re.sub(r"-(?=\d)", "$-$", stacked(lines))

    header = [stacked(list(map(escape, wrap(name, 14, break_long_words=False)))) for name in rows[0]]
    head, *body = (" & ".join(line) + r" \\" for line in (header, *(map(typeset, row.values()) for row in rows)))
    opening = rf"\begin{{tabular}}{{{''.join('l' if isinstance(cell, str) else 'r' for cell in rows[0].values())}}}"
    return "\n".join([opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
