"""What `verify` opens with: the claim, what the answers support, and what remains unproven."""

from collections.abc import Iterator

from benchseal.base.words import count, percent, score
from benchseal.commands.verify import Verified
from benchseal.imported.audit.verdicts import OWN_VERDICTS
from benchseal.imported.report import ImportedReport
from benchseal.reporting.blocks import Block, Heading, Paragraph


def conclusion_blocks(verified: Verified) -> Iterator[Block]:
    report, claimed = verified.report, verified.claimed
    yield Heading(f"Verdict on {report.subject}")
    yield Paragraph(_outcome(verified), "plain" if verified.holds and not claimed.contradicted else "warning")
    if not verified.is_sound:
        return
    yield Paragraph(_support(verified))
    is_judged = bool(report.judges) or claimed.stored_accuracy is not None
    fair = " Nor is it proven that the verdicts are fair." if is_judged else ""
    if claimed.stored_accuracy is not None:
        fair += " Test them with `benchseal judge FILE --judge-model MODEL --sample 200`."
    yield Paragraph(f"It remains unproven that a system gave these answers, and had not seen the golds.{fair}")
    if isinstance(report, ImportedReport) and verified.result.selection.dataset.manifest.questions_from:
        yield Paragraph("Smaller datasets have the same questions, so the rows do not show which histories were read.")
    if is_judged and (context := verified.result.selection.dataset.manifest.judged_context):
        yield Paragraph(context)
    if codes := dict.fromkeys(finding.code for finding in verified.report.findings):
        yield Paragraph(f"Findings, with their evidence below: {', '.join(codes)}.")


def _outcome(verified: Verified) -> str:
    report, claimed = verified.report, verified.claimed
    claim = None if claimed.claim is None else f"The claim of {claimed.claim * 100:g}%"
    if report.has("verdicts-unbacked"):
        return f"{claim or 'This result'} does not hold: some verdicts do not follow from a reply of the judge."
    if not report.holds:
        why = "it has no answers to score" if isinstance(report, ImportedReport) else "it is unfinished or was changed"
        return f"{claim or 'This result'} cannot be verified: {why}."
    if not verified.is_verifiable:
        return (
            f"{claim} cannot be verified: a judge scores this benchmark, and there are no verdicts. "
            "Get them with `benchseal judge FILE --judge-model MODEL`."
        )
    if claim and not claimed.claim_matches:
        return f"{claim} does not hold: no figure of this result gives it, {_extent(verified)}.{_nearest(verified)}"
    if claim and not verified.holds:
        return f"{claim} does not hold: it is {claimed.claim_matches}, which the answers contradict."
    if claim:
        return f"{claim} holds {_extent(verified)}: it is {claimed.claim_matches}.{_what_the_verdicts_cover(verified)}"
    if claimed.stored_accuracy is None:
        return f"No claim was given. The answers were scored again, {_extent(verified)}."
    doubt = ", but its answers contradict them" if OWN_VERDICTS in claimed.contradicted else ""
    accuracy = percent(claimed.stored_accuracy)
    return f"The file's own verdicts give {accuracy} {_extent(verified)}{doubt}.{_what_the_verdicts_cover(verified)}"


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


def _support(verified: Verified) -> str:
    report = verified.report
    facts = [f"The judge {judge.name} gives {percent(judge.accuracy)}." for judge in report.judges]
    if not report.benchmark.is_judged and report.lead.overall.mean is not None:
        facts.append(f"The score, which is the {report.lead.title}, is {score(report.lead.overall.mean)}.")
    if report.by_rule.id == "f1" and report.answerable.mean is not None:
        answerable = count(report.answerable.questions, "answerable question")
        caveat = "is not this benchmark's score" if report.benchmark.is_judged else "favours short answers"
        facts.append(f"Token F1, which {caveat}, is {score(report.answerable.mean)} on {answerable}.")
    if (checked := report.cross_check) and checked.questions:
        found = f"finds {percent(checked.accuracy)} of {count(checked.questions, 'answer')} right"
    else:
        found = "can mark none of these answers"
    return " ".join([*facts, f"The offline cross-check, which is evidence and not the score, {found}."])
