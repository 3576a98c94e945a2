"""What `show` prints."""

from collections.abc import Iterator, Sequence

from benchseal.commands.show import Source, Story
from benchseal.judging.judge import Judgement
from benchseal.reporting.blocks import Block, Heading, Paragraph, Verbatim, percent, score, shorten

_REQUEST_SHOWN = 6000


def story_blocks(story: Story) -> Iterator[Block]:
    yield Heading(f"{story.question_id} ({story.category}), trial {story.trial}")
    yield Paragraph(f"Question: {story.question}")
    yield Paragraph(f"Gold: {story.gold}" if story.gold is not None else f"Gold: to decline. The trap: {story.trap}")
    if story.erratum:
        right = f" It gives: {story.erratum.correct_answer}" if story.erratum.correct_answer else ""
        yield Paragraph(f"The public audit finds this gold wrong. {story.erratum.reason}{right}", "warning")
    yield Heading("Evidence")
    yield Verbatim(_lines(story.evidence, mark=False) or "The data cites none.")
    yield from _recalled(story)
    yield from _calls(story)
    yield Heading("Answer")
    if story.reason:
        yield Paragraph(story.reason, "warning")
    if story.answer is None:
        yield Paragraph("Not measured, so there is no answer and no score.", "warning")
        return
    yield Verbatim(story.answer or "(empty)")
    yield Paragraph(f"Score {score(story.score)}: {story.working}")
    for name, judgement in story.judges.items():
        yield from _judgement(name, judgement)


def _recalled(story: Story) -> Iterator[Block]:
    recall = "" if story.turn_recall is None else f": {percent(story.turn_recall)} of the evidence (marked *)"
    yield Heading(f"Recalled{recall}")
    lines = [_lines(story.retrieved or (), mark=True), *(f"- {text}" for text in story.recalled)]
    nothing = "The harness does not say what it recalled." if story.retrieved is None else "Nothing."
    yield Verbatim("\n".join(filter(None, lines)) or nothing)


def _calls(story: Story) -> Iterator[Block]:
    if not story.calls:
        yield Heading("Prompt")
        yield Verbatim("No recorded model call holds this question.")
    for number, call in enumerate(story.calls, 1):
        which = f" {number} of {len(story.calls)}" if len(story.calls) > 1 else ""
        yield Heading(f"Prompt{which}")
        yield Verbatim(shorten(call.request, _REQUEST_SHOWN))
        if len(call.request) > _REQUEST_SHOWN:
            yield Paragraph("--json prints it whole.", "quiet")
        yield Heading(f"Reply{which}")
        yield Verbatim(call.reply or "(empty)")


def _judgement(name: str, judgement: Judgement) -> Iterator[Block]:
    verdict = {True: "correct", False: "wrong", None: "judge error"}[judgement.correct]
    if judgement.reply is None:
        yield Paragraph(f"{name}: {verdict}, " + (f"by rule ({judgement.rule})." if judgement.rule else "no reply."))
    else:
        yield Paragraph(f"{name}: {verdict}. It replied:")
        yield Verbatim(judgement.reply or "(empty)")


def _lines(sources: Sequence[Source], mark: bool) -> str:
    return "\n".join(
        f"{('* ' if s.is_evidence else '  ') if mark else ''}{s.id}{f' ({s.date})' if s.date else ''} {s.text}"
        for s in sources
    )
