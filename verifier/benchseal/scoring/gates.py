"""Limits on what a result takes: time, tokens, dollars and failed questions. An unknown figure never passes."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

from benchseal.errors import UsageError, suggest
from benchseal.model import Value
from benchseal.scoring.measures import Named
from benchseal.scoring.report import Report

_LIMIT = re.compile(r"(\+)?(\d{1,15}(?:\.\d*)?|\.\d+)(%)?", re.ASCII)
_ROUNDING = 1e-9
_NOT_RECORDED = "it is not a whole run's report from this release (give the run's folder)"


class _Figure(NamedTuple):
    title: str
    read: Callable[[Report], float | str]  # or why it is unknown


def _measured(name: str, part: str = "") -> Callable[[Report], float | str]:
    def read(report: Report) -> float | str:
        if not report.gateway or (figure := getattr(report.gateway, name)) is None:
            return report.gateway.unknown.get(name, _NOT_RECORDED) if report.gateway else _NOT_RECORDED
        return float(getattr(figure, part) if part else figure)

    return read


def _recall_latency(report: Report) -> float | str:
    seconds = report.memory.recall_p95_seconds if report.memory else None
    if seconds is None:
        return "it holds no timing of a memory's recalls"
    lost = report.failed and {"ingest", "crashed", "left_out"} & report.failed.by_cause.keys()
    return "some questions were lost, so their recalls have no time" if lost else seconds


FIGURES = {
    "latency": _Figure("seconds in a question's calls, p95", _measured("question_seconds", "p95")),
    "latency-p50": _Figure("seconds in a question's calls, p50", _measured("question_seconds", "p50")),
    "recall-latency": _Figure("seconds in a recall by the harness's own clock, p95", _recall_latency),
    "question-tokens": _Figure("tokens of a question, p95", _measured("question_tokens", "p95")),
    "tokens": _Figure("tokens of a trial, with the ingest", _measured("tokens")),
    "cost": _Figure("dollars of a trial, with the ingest", _measured("cost_usd")),
    "failed": _Figure("failed questions", lambda r: _NOT_RECORDED if r.failed is None else r.failed.questions),
}


class Limit(NamedTuple):
    figure: str
    written: str
    amount: float
    is_rise: bool  # over A
    is_percent: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        figure, _, written = (part.strip() for part in text.lower().partition("="))
        if (figure := figure.replace("_", "-")) not in FIGURES:
            raise UsageError(f"--max knows no figure '{figure}'. {suggest(figure, list(FIGURES))}")
        if not (found := _LIMIT.fullmatch(written)) or (found[3] and not found[1]):
            raise UsageError(
                f"--max {text} has no limit that can be read. Write {figure}=2 for B's own figure, "
                f"and {figure}=+2 or {figure}=+10% for its rise over A. Times are in seconds, and cost in dollars."
            )
        return cls(figure, written, float(found[2]), bool(found[1]), bool(found[3]))


class Gate(Value):
    figure: str
    title: str
    limit: str  # as it was written
    a: float | None
    b: float | None
    allowed: float | None
    outcome: Literal["pass", "regression", "unknown"]
    reason: str | None = None  # why it is unknown


def check_limit(limit: Limit, a: Named, b: Named) -> Gate:
    title, read = FIGURES[limit.figure]
    before, after = read(a.report), read(b.report)
    needed = [(b.name, after), *([(a.name, before)] if limit.is_rise else [])]
    reason = next((f"In {name}, {why}." for name, why in needed if isinstance(why, str)), None)
    first, second = (None if isinstance(figure, str) else figure for figure in (before, after))
    allowed: float | None = limit.amount
    if limit.is_rise:
        allowed = None if first is None else first + limit.amount * (first / 100 if limit.is_percent else 1)
    is_over = None if second is None or allowed is None else second > allowed + _ROUNDING
    return Gate(
        figure=limit.figure,
        title=title,
        limit=limit.written,
        a=first,
        b=second,
        allowed=allowed,
        outcome="unknown" if is_over is None else "regression" if is_over else "pass",
        reason=reason,
    )
