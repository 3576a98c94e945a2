"""What `verify` opens with: the claim, what the answers support, and what remains unproven."""

from collections.abc import Iterator

from benchseal.base.words import count, percent, score
from benchseal.bundles.levels import stated_in_words
from benchseal.bundles.manifest import BundleReport
from benchseal.commands.verify import Verified
from benchseal.imported.audit.claims import lacks_verdicts
from benchseal.imported.audit.verdicts import OWN_VERDICTS
from benchseal.imported.report import ImportedReport
from benchseal.reporting.conclusion import Conclusion, Outcome
from benchseal.reporting.findings import findings_cell


def conclude(verified: Verified) -> Conclusion:
    outcome, statement = _outcome(verified)
    if not verified.is_sound:
        return Conclusion(outcome, statement)
    if unranking := verified.report.unranking:
        statement += f" No ranking takes this result, because of what was found: {findings_cell(unranking)}."
    return Conclusion(outcome, statement, list(_support(verified, outcome)), list(_unproven(verified)))


def _outcome(verified: Verified) -> tuple[Outcome, str]:
    report, claimed = verified.report, verified.claimed
    claim = None if claimed.claim is None else f"The claim of {claimed.claim * 100:g}%"
    if report.has("verdicts-unbacked"):
        return _fails("does not hold", claim, "some verdicts do not follow from a reply of the judge.")
    if isinstance(report, BundleReport) and report.changes:
        return _fails("does not hold", claim, "the bundle was changed after it was packed.")
    if not report.holds:
        why = "it has no answers to score." if isinstance(report, ImportedReport) else "it is unfinished."
        return _fails("cannot be verified", claim, why)
    if not claimed.holds and lacks_verdicts(report, claimed):
        how = "Get them with `benchseal judge FILE --judge-model MODEL`."
        return _fails("cannot be verified", claim, f"a judge scores this benchmark, and there are no verdicts. {how}")
    extent = _extent(verified)
    if claim and not claimed.claim_matches:
        return _fails("does not hold", claim, f"no figure of this result gives it, {extent}.{_nearest(verified)}")
    if claim and not verified.holds:
        return _fails("does not hold", claim, f"it is {claimed.claim_matches}, which the answers contradict.")
    if claim:
        return "holds", f"{claim} holds {extent}: it is {claimed.claim_matches}.{_what_the_verdicts_cover(verified)}"
    if claimed.stored_accuracy is None:
        return "no claim", f"No claim was given. The answers were scored again, {extent}."
    doubt = ", but its answers contradict them" if OWN_VERDICTS in claimed.contradicted else ""
    accuracy = percent(claimed.stored_accuracy)
    return "no claim", f"The file's own verdicts give {accuracy} {extent}{doubt}.{_what_the_verdicts_cover(verified)}"


def _fails(outcome: Outcome, claim: str | None, why: str) -> tuple[Outcome, str]:
    return outcome, f"{claim or 'This result'} {outcome}: {why}"


def _unproven(verified: Verified) -> Iterator[str]:
    report, manifest = verified.report, verified.result.selection.dataset.manifest
    has_own_verdicts = verified.claimed.stored_accuracy is not None
    yield "It remains unproven that a system gave these answers, and had not seen the golds."
    if report.judges or has_own_verdicts:
        test = " Test them with `benchseal judge FILE --judge-model MODEL --sample 200`." if has_own_verdicts else ""
        yield f"Nor is it proven that the verdicts are fair.{test}"
        yield from filter(None, [manifest.judged_context])
    if isinstance(report, ImportedReport) and manifest.questions_from:
        yield "Smaller datasets have the same questions, so the rows do not show which histories were read."
    if isinstance(report, BundleReport):
        yield stated_in_words(report.stated)


def _nearest(verified: Verified) -> str:
    figures = [
        line for finding in verified.report.findings if finding.code == "claim-mismatch" for line in finding.evidence
    ]
    return f" The nearest figure: {figures[0]}." if figures else ""


def _what_the_verdicts_cover(verified: Verified) -> str:
    report, claimed = verified.report, verified.claimed
    if not isinstance(report, ImportedReport) or (claimed.claim is not None and claimed.rests_on != OWN_VERDICTS):
        return ""
    said = ""
    if (stated := sum(map(len, report.own_verdicts.values()))) < report.questions:
        said += f" But only {stated:,} of those have a verdict, and the others are left out of that figure."
    if reworded := sum(not match.accepted for match in report.near_matches):
        said += f" That figure also counts {count(reworded, 'reworded question')}, which --accept-near would score too."
    return said


def _extent(verified: Verified) -> str:
    report, title = verified.report, verified.report.dataset.title
    golds = [gold for key in verified.result.selection.dataset.keys for gold in key.golds]
    answerable = sum(gold.answerable for gold in golds)
    if report.questions == len(golds):
        return f"on all {count(len(golds), 'question')} of {title}"
    if report.answerable.questions == answerable:
        left_out = len(golds) - report.questions
        return f"on all {count(answerable, 'answerable question')} of {title}, without {left_out:,} that have no answer"
    if report.answerable.questions == report.questions and not report.benchmark.is_judged:
        return f"on only {report.questions:,} of the {answerable:,} answerable questions of {title}"
    return f"on only {report.questions:,} of the {len(golds):,} questions of {title}"


def _support(verified: Verified, outcome: Outcome) -> Iterator[str]:
    report = verified.report
    yield from (f"The judge {judge.name} gives {percent(judge.accuracy)}." for judge in report.judges)
    if not report.benchmark.is_judged and report.lead.overall.mean is not None:
        yield f"The score, which is the {report.lead.title}, is {score(report.lead.overall.mean)}."
    if report.by_rule.id == "f1" and report.answerable.mean is not None:
        answerable = count(report.answerable.questions, "answerable question")
        caveat = "is not this benchmark's score" if report.benchmark.is_judged else "favours short answers"
        yield f"Token F1, which {caveat}, is {score(report.answerable.mean)} on {answerable}."
    if (checked := report.cross_check) and checked.questions:
        found = f"finds {percent(checked.accuracy)} of {count(checked.questions, 'answer')} right"
        yield f"The offline cross-check, which is evidence and not the score, {found}."
    elif report.by_rule.id == "f1":
        yield "The offline cross-check, which is evidence and not the score, can mark none of these answers."
    if report.findings:
        yield f"Findings: {findings_cell(report.findings)}."
    elif outcome != "cannot be verified":  # there it would read as a pass
        yield "No findings."
