"""What a report says about its judges. An accuracy never stands without its denominator, the score by rule and the
length of the answers."""

from collections.abc import Iterator

from benchseal.base.words import count, percent, score
from benchseal.benchmarks.benchmark import ANSWERABLE
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.figures import own_figures, percent_span, usage_line
from benchseal.scoring.judged import Agreement, ControlRate, JudgeControls, JudgeResult
from benchseal.scoring.report import Report
from benchseal.scoring.tables import Figure


def judge_blocks(report: Report) -> Iterator[Block]:
    if not report.judges:
        return
    rows = [(judge.name, *judge_figures(judge, report)) for judge in report.judges]
    yield Table(("judge, on answerable" if _declined_category(report) else "judge", *judge_columns(report)), rows)
    for judge in report.judges:
        yield from _remarks(judge, report)
    yield from (Paragraph(_agreement_line(pair)) for pair in report.agreement)


def judge_columns(report: Report) -> tuple[str, ...]:
    return "accuracy", "95% interval", "questions", _by_rule(report), "words"


def _by_rule(report: Report) -> str:
    """The heading of the score by rule, which a benchmark may call accuracy too."""
    return report.by_rule.unit.replace("accuracy", "accuracy by rule")


def by_rule_beside(judge: JudgeResult, report: Report) -> Figure:
    """The score by rule on the questions of the judge's accuracy."""
    if judge.questions == report.answerable.questions:
        return Figure(**dict(report.answerable), interval=report.intervals.get(ANSWERABLE))
    return report.by_rule.overall


def judge_figures(judge: JudgeResult, report: Report) -> tuple[str, ...]:
    return (
        percent(judge.accuracy) + " (unreliable)" * is_unsound(judge, report),
        percent_span(judge.intervals.get("accuracy")),
        f"{judge.questions:,}",
        score(by_rule_beside(judge, report).mean),
        f"{report.answer_length.words:.1f}" if report.answer_length else "-",
    )


def is_unsound(judge: JudgeResult, report: Report) -> bool:
    return any((finding.code, finding.judge) == ("judge-unsound", judge.name) for finding in report.findings)


def judge_details(report: Report) -> Iterator[Block]:
    for judge in report.judges:
        yield Heading(f"Judge: {judge.name}")
        rows = [
            (
                f"{name} (declined)" if name == _declined_category(report) else name,
                f"{group.questions:,}",
                percent(group.mean),
                percent_span(judge.intervals.get(name)),
                score(report.categories[name].mean),
            )
            for name, group in judge.categories.items()
        ]
        yield Table(("category", "questions", "accuracy", "95% interval", _by_rule(report)), rows)
        if judge.controls:
            yield _controls_table(judge.controls)
        yield Paragraph(f"Prompt {judge.prompt_name}, sha256 {judge.prompt.sha256}", "quiet")
        yield Verbatim(judge.prompt.text)
    for pair in report.agreement:
        if pair.disagreements:
            yield Heading(f"Where {' and '.join(pair.judges)} disagree")
            yield Paragraph("`benchseal show RUN QUESTION` prints a question with both replies.", "quiet")
            listed = [(case.question_id, str(case.trial), case.accepted_by) for case in pair.disagreements]
            yield Table(("question", "trial", "accepted only by"), listed)


def _remarks(judge: JudgeResult, report: Report) -> Iterator[Block]:
    if not judge.finished:
        yield Paragraph(f"{judge.name} is incomplete: {_errors(judge)}. {judge.reason}", "warning")
    facts = own_figures(judge.figures)
    name = _declined_category(report)
    if name and (declined := judge.categories[name]).mean is not None:
        facts.append(f"{percent(declined.mean)} of {count(declined.questions, f'{name} question')} declined")
    if judge.errata and report.errata:
        sound, passed = judge.errata.accuracy, judge.errata.judged_correct
        facts.append(
            f"{percent(sound.mean)} of {sound.questions:,} without the wrong golds, "
            f"of which it passed {passed:.4g} of {report.errata.wrong_golds}"
        )
    if judge.usage.requests:
        facts.append(usage_line(judge.usage))
    if facts:
        yield Paragraph(f"{judge.name}: {'; '.join(facts)}.")
    yield from _control_lines(judge)
    if judge.errata and report.errata and judge.errata.above_ceiling:
        ceilings = ", ".join(f"{name} {report.errata.ceilings[name]:.2%}" for name in judge.errata.above_ceiling)
        yield Paragraph(
            f"{judge.name} is above the ceiling that the wrong golds leave a perfect system ({ceilings}). "
            "Either the judge passes wrong answers, or the answers repeat the golds' mistakes.",
            "warning",
        )


def _declined_category(report: Report) -> str | None:
    """The category that is no part of a judge's accuracy, if there is one."""
    return None if report.benchmark.accuracy_counts(answerable=False) else report.benchmark.unanswerable_category


def _control_lines(judge: JudgeResult) -> Iterator[Block]:
    if scores := judge.control_scores:
        listed = ", ".join(f"{name} {percent(value)}" for name, value in scores.accuracy.items())
        reused = f" An earlier run paid for {count(scores.reused, 'verdict')} of theirs." if scores.reused else ""
        yield Paragraph(f"Controls by {judge.name}: {listed}.{reused}")
    if judge.controls:
        rejected, accepted = _share(judge.controls.false_reject), _share(judge.controls.false_accept)
        yield Paragraph(f"{judge.name} rejects {rejected} right answers, and accepts {accepted} wrong ones.")


def _errors(judge: JudgeResult) -> str:
    parts = [f"{count(judge.errors, 'judge error')} ({judge.unreadable:,} unreadable)"] if judge.errors else []
    if lacking := sum(part.errors for part in (judge.controls, judge.control_scores) if part):
        parts.append(f"{count(lacking, 'control')} with no verdict")
    return " and ".join(parts)


def _share(rate: ControlRate) -> str:
    return f"{'an unknown share' if rate.rate is None else percent(rate.rate)} of {rate.answers:,}"


def _controls_table(controls: JudgeControls) -> Table:
    rates = {
        "gold answer, rejected": controls.false_reject,
        **{f"{kind}, accepted": rate for kind, rate in controls.false_accept_by_kind.items()},
    }
    return Table(("control", "answers", "rate"), [(n, f"{r.answers:,}", percent(r.rate)) for n, r in rates.items()])


def _agreement_line(pair: Agreement) -> str:
    kappa = "undefined, as neither verdict ever varies" if pair.kappa is None else f"{pair.kappa:.2f}"
    return (
        f"{' and '.join(pair.judges)} agree on {percent(pair.agreed)} of {count(pair.answers, 'answer')}; "
        f"Cohen's kappa is {kappa}."
    )
