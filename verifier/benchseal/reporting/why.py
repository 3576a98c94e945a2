"""Why answers went wrong, and what each question took."""

from collections.abc import Iterator

from benchseal.base.words import count, percent
from benchseal.model import Environment
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.scoring.diagnosis import Diagnosis
from benchseal.scoring.report import GatewayFigures, Outcomes


def outcome_blocks(outcomes: Outcomes) -> Iterator[Block]:
    """Nothing where no wrong answer says what was retrieved for it."""
    if not any(outcomes.answers.get(name) for name in ("missed", "misread", "blank")):
        return
    total, words = sum(outcomes.answers.values()), {outcome.name.lower(): outcome.value for outcome in Diagnosis}
    rows = [
        (words.get(name, name), f"{n:,}", percent(n / total), ", ".join(outcomes.questions.get(name, ())[:2]))
        for name, n in outcomes.answers.items()
        if n
    ]
    yield Table(("outcome", "answers", "share", "such as"), rows)
    yield Paragraph(f"{outcomes.basis} One missing evidence turn counts as not retrieved.")


def gateway_blocks(gateway: GatewayFigures) -> Iterator[Block]:
    figures = []
    if seconds := gateway.question_seconds:
        figures.append(f"time in calls p50 {seconds.p50:,.3f} s, p95 {seconds.p95:,.3f} s")
    if tokens := gateway.question_tokens:
        figures.append(f"tokens p50 {tokens.p50:,.0f}, p95 {tokens.p95:,.0f}")
    shared = f" That leaves out {count(gateway.shared_calls, 'call')} for no one question." * bool(gateway.shared_calls)
    if figures:
        yield Paragraph(f"Per question, as the gateway measured it: {'; '.join(figures)}.{shared}")
    lacking = {"time": gateway.unknown.get("question_seconds"), "tokens": gateway.unknown.get("question_tokens")}
    for reason in dict.fromkeys(filter(None, lacking.values())):
        what = " or ".join(name for name in lacking if lacking[name] == reason)
        yield Paragraph(f"No {what} per question: {reason}.")


def environment_blocks(environment: Environment) -> Iterator[Block]:
    if versions := environment.versions():
        yield Heading("Environment")
        yield Table(("package", "version"), list(versions.items()))
