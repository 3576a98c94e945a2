"""Hold a published number against the figures that a result gives."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.imported.audit.summaries import rounds_to
from benchseal.imported.audit.verdicts import OWN_F1, OWN_VERDICTS, contradictions, judge_title
from benchseal.imported.report import Claimed, ImportedReport
from benchseal.scoring.findings import Finding, finding
from benchseal.scoring.report import Report
from benchseal.scoring.verdict import Verdict

Figure = tuple[str, float | None, str | None]
"""Its title, its value, and whose verdicts it adds up."""

_CLAIM = re.compile(r"\s*([0-9]{0,3}[.,]?[0-9]{1,20})\s*(%?)\s*")


def parse_claim(text: str) -> Decimal:
    """A share that keeps its digits, since they say how closely it must match."""
    if match := _CLAIM.fullmatch(text):
        number = Decimal(match[1].replace(",", "."))
        if number <= 100:
            return number.scaleb(-2) if match[2] or number > 1 else number
    raise UsageError(f"--claim '{text}' is not a score. Write it as 0.925 or 92.5%.")


def claimed_in(selection: Selection, verdicts: Sequence[Verdict], report: Report) -> Claimed:
    """The figures that came with an audited result, and whose verdicts its answers contradict."""
    claimed = report.claimed if isinstance(report, ImportedReport) else Claimed()
    contradicted = contradictions(selection, verdicts, report) if report.has("verdicts-contradict-answers") else ()
    return claimed.model_copy(update={"contradicted": tuple(contradicted)})


def check_claim(claim: Decimal, report: Report, claimed: Claimed) -> tuple[Claimed, list[Finding]]:
    figures = [(title, value, whose) for title, value, whose in _figures(report, claimed) if value is not None]
    matches = ((title, whose) for title, value, whose in figures if rounds_to(value, claim))
    match, rests_on = next(matches, (None, None))
    claimed = claimed.model_copy(update={"claim": float(claim), "claim_matches": match, "rests_on": rests_on})
    if match or lacks_verdicts(report, claimed):
        return claimed, []
    nearest_first = sorted(figures, key=lambda figure: abs(figure[1] - float(claim)))
    evidence = (f"{title} is {value:.4f}" for title, value, _ in nearest_first)
    return claimed, [finding("claim-mismatch", f"No figure of this result gives the claimed {claim}.", 1, evidence)]


def lacks_verdicts(report: Report, claimed: Claimed) -> bool:
    """A judged benchmark's score can then be neither confirmed nor refuted."""
    has_verdicts = claimed.stored_accuracy is not None or any(judge.accuracy is not None for judge in report.judges)
    return report.benchmark.is_judged and not has_verdicts


def _figures(report: Report, claimed: Claimed) -> Iterator[Figure]:
    """Those that a claim may be. A stored summary is not among them: it is a claim itself."""
    if not report.benchmark.is_judged:
        yield from _by_rule(report)
    yield f"the accuracy by {OWN_VERDICTS}", claimed.stored_accuracy, OWN_VERDICTS
    yield f"the accuracy by the majority of {OWN_VERDICTS}", claimed.stored_majority_accuracy, OWN_VERDICTS
    others = {"on answerable questions": claimed.stored_answerable_accuracy, **claimed.other_accuracies}
    for how, value in others.items():
        yield f"the accuracy by {OWN_VERDICTS} {how}", value, OWN_VERDICTS
    yield f"the mean of {OWN_F1}", claimed.stored_f1, OWN_F1
    for judge in report.judges:
        for name, value in {"accuracy": judge.accuracy, **judge.figures}.items():
            yield f"the {name.replace('_', ' ')} by {judge_title(judge)}", value, judge_title(judge)


def _by_rule(report: Report) -> Iterator[Figure]:
    score, answerable = report.by_rule, report.answerable
    yield f"the {score.title}", report.question_micro_mean, None
    yield "the conversation mean", report.conversation_mean, None
    yield f"the {score.unit} over {answerable.questions:,} answerable questions", answerable.mean, None
    if isinstance(report, ImportedReport) and report.coverage and not report.complete:
        yield f"the mean over the file's {report.questions:,} aligned rows", report.coverage.own_rows.mean, None
