"""What `show` prints."""

from collections.abc import Iterator, Sequence

from benchseal.base.words import count, percent, score, shorten
from benchseal.bundles.levels import stated_in_words
from benchseal.commands.show import Hit, Point, QuestionDetail, Source
from benchseal.judging.judge import Judgement
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table, Verbatim
from benchseal.reporting.findings import finding_blocks

_REQUEST_SHOWN, _TURN_SHOWN = 6000, 1000  # characters; --json has them whole


def detail_blocks(detail: QuestionDetail, run: str = "") -> Iterator[Block]:
    """`run` names it among those of a matrix."""
    yield Heading(f"{run and f'{run}: '}{detail.question_id} ({detail.category}), trial {detail.trial}")
    yield from finding_blocks(detail.findings)
    if stated := [key for key in detail.stated or () if key in ("retrieval", "judges")]:
        yield Paragraph(stated_in_words(stated), "warning")
    yield Paragraph(f"Question{f', on {detail.date}' if detail.date else ''}: {detail.question}")
    trap = f" The trap: {detail.trap}" if detail.trap else ""
    yield Paragraph(f"Gold: {detail.gold}" if detail.gold is not None else f"Gold: to decline.{trap}")
    yield from (Paragraph(f"Rubric {number}: {item}") for number, item in enumerate(detail.rubric, 1))
    if detail.erratum:
        right = f" It gives: {detail.erratum.correct_answer}" if detail.erratum.correct_answer else ""
        yield Paragraph(f"The public audit finds this gold wrong. {detail.erratum.reason}{right}", "warning")
    if detail.has_conversation:
        yield Heading("Evidence")
        yield Verbatim(_lines(detail.evidence, mark=False) or "The data cites none.")
    if detail.is_recorded:
        yield from _recalled(detail)
        yield from _calls(detail)
    yield Heading("Answer")
    if detail.reason:
        yield Paragraph(detail.reason, "warning")
    if detail.answer is None:
        yield Paragraph("Not measured, so there is no answer and no score.", "warning")
        return
    yield Verbatim(detail.answer or "(empty)")
    name = "By rule, which is not the score," if detail.is_judged else "Score"
    yield Paragraph(f"{name} {score(detail.score)}: {detail.working}")
    if (own := detail.own_verdict) is not None:
        verdict = {0.0: "wrong", 1.0: "correct"}.get(own, f"{score(own)} of 1")
        yield Paragraph(f"The file's own verdict: {verdict}.")
    elif detail.is_judged and not detail.judges:
        yield Paragraph("No judge has scored it. Add one with `benchseal judge RUN --judge-model MODEL`.", "warning")
    for name, judgement in detail.judges.items():
        yield from _judgement(name, judgement, detail.points.get(name, ()))


def _recalled(detail: QuestionDetail) -> Iterator[Block]:
    recall = "" if detail.turn_recall is None else f": {percent(detail.turn_recall)} of the evidence (marked *)"
    yield Heading(f"Recalled{recall}")
    if detail.hits is not None:
        yield Verbatim("\n".join(map(_hit_line, detail.hits)) or "Nothing.")
        return
    lines = [_lines(detail.retrieved or (), mark=True), *(f"- {text}" for text in detail.recalled)]
    nothing = "The harness does not say what it recalled." if detail.retrieved is None else "Nothing."
    yield Verbatim("\n".join(filter(None, lines)) or nothing)
    if detail.retrieved:
        yield Paragraph("These are the dataset's turns for the ids. The text that came back is not on record.", "quiet")


def _hit_line(hit: Hit) -> str:
    ids, rest = ", ".join(hit.ids) or "(no id)", " [cut]" if hit.cut else ""
    whose = "[from another conversation] " if hit.is_foreign else ""
    return f"{'*' if hit.is_evidence else ' '} {ids} {whose}{shorten(hit.text, _TURN_SHOWN)}{rest}"


def _calls(detail: QuestionDetail) -> Iterator[Block]:
    if not detail.calls:
        yield Heading("Prompt")
        unknown = "No recorded model call is known to be for this question."
        yield Verbatim(unknown if detail.stated is None else "A bundle holds no prompts, as they quote the data.")
    for number, call in enumerate(detail.calls, 1):
        which = f" {number} of {len(detail.calls)}" if len(detail.calls) > 1 else ""
        yield Heading(f"Prompt{which}")
        yield Verbatim(shorten(call.request, _REQUEST_SHOWN))
        if len(call.request) > _REQUEST_SHOWN:
            yield Paragraph("--json prints it whole.", "quiet")
        yield Heading(f"Reply{which}")
        yield Verbatim(call.reply or "(empty)")
    if detail.calls_guessed:
        yield Paragraph("These calls were found by their text, as the run does not say whose they are.", "quiet")
    spent = [
        f"{detail.seconds:,.3f} s" if detail.seconds else "",
        count(detail.tokens, "token") if detail.tokens else "",
    ]
    if any(spent):
        yield Paragraph(f"Its calls took {' and '.join(filter(None, spent))}, as the gateway measured them.")


def _judgement(name: str, judgement: Judgement, points: Sequence[Point]) -> Iterator[Block]:
    verdict = {True: "correct", False: "wrong", None: "judge error"}[judgement.correct]
    if judgement.credit is not None:
        verdict = f"{score(judgement.credit)} of 1"
    if points:
        yield Paragraph(f"{name}: {verdict}.")
        yield Table(("point", "mark", "reason"), [(one.point, score(one.score), one.reason) for one in points])
    elif judgement.reply is None:
        yield Paragraph(f"{name}: {verdict}, " + (f"by rule ({judgement.rule})." if judgement.rule else "no reply."))
    else:
        yield Paragraph(f"{name}: {verdict}. It replied:")
        yield Verbatim(judgement.reply or "(empty)")


def _lines(sources: Sequence[Source], mark: bool) -> str:
    return "\n".join(
        f"{('* ' if s.is_evidence else '  ') if mark else ''}{s.id}{f' ({s.date})' if s.date else ''} "
        + shorten(s.text, _TURN_SHOWN)
        for s in sources
    )
