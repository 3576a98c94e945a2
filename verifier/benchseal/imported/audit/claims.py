"""Hold a published number against the figures that a result gives."""

import re
from decimal import Decimal

from benchseal.errors import UsageError
from benchseal.imported.audit.summaries import rounds_to
from benchseal.imported.audit.verdicts import OWN_F1, OWN_VERDICTS
from benchseal.imported.report import Claimed, Finding, ImportedReport, finding
from benchseal.scoring.report import Report

_CLAIM = re.compile(r"\s*([0-9]{0,3}[.,]?[0-9]{1,20})\s*(%?)\s*")


def parse_claim(text: str) -> Decimal:
    """A share that keeps its digits, since they say how closely it must match."""
    if match := _CLAIM.fullmatch(text):
        number = Decimal(match[1].replace(",", "."))
        if number <= 100:
            return number.scaleb(-2) if match[2] or number > 1 else number
    raise UsageError(f"--claim '{text}' is not a score. Write it as 0.925 or 92.5%.")


def check_claim(claim: Decimal, report: Report, claimed: Claimed) -> tuple[Claimed, list[Finding]]:
    figures = _figures(report, claimed)
    matches = next((name for name, value in figures.items() if rounds_to(value, claim)), None)
    claimed = claimed.model_copy(update={"claim": float(claim), "claim_matches": matches})
    if matches or lacks_verdicts(report, claimed):
        return claimed, []
    nearest_first = sorted(figures.items(), key=lambda figure: abs(figure[1] - float(claim)))
    evidence = (f"{name} is {value:.4f}" for name, value in nearest_first)
    return claimed, [finding("claim-mismatch", f"No figure of this result gives the claimed {claim}.", 1, evidence)]


def lacks_verdicts(report: Report, claimed: Claimed) -> bool:
    """A judged benchmark's score can then be neither confirmed nor refuted."""
    has_verdicts = claimed.stored_accuracy is not None or any(judge.accuracy is not None for judge in report.judges)
    return report.headline.is_judged and not has_verdicts


def _figures(report: Report, claimed: Claimed) -> dict[str, float]:
    """A stored summary is not among them: it is a claim itself."""
    figures = {} if report.headline.is_judged else _by_rule(report)
    figures |= {
        f"the accuracy by {OWN_VERDICTS}": claimed.stored_accuracy,
        f"the accuracy by the majority of {OWN_VERDICTS}": claimed.stored_majority_accuracy,
        f"the accuracy by {OWN_VERDICTS} on answerable questions": claimed.stored_answerable_accuracy,
        **{f"the accuracy by {OWN_VERDICTS} {how}": value for how, value in claimed.other_accuracies.items()},
        f"the mean of {OWN_F1}": claimed.stored_f1,
    }
    for judge in report.judges:
        named = {"accuracy": judge.accuracy, **judge.figures}
        figures |= {f"the {name.replace('_', ' ')} by the judge {judge.name}": named[name] for name in named}
    return {name: value for name, value in figures.items() if value is not None}


def _by_rule(report: Report) -> dict[str, float | None]:
    figures = {
        "the question-micro mean": report.question_micro_mean,
        "the conversation mean": report.conversation_mean,
        f"the F1 over {report.answerable.questions:,} answerable questions": report.answerable.mean,
    }
    if isinstance(report, ImportedReport) and report.coverage and not report.complete:
        figures[f"the mean over the file's {report.questions:,} aligned rows"] = report.coverage.own_rows.mean
    return figures
