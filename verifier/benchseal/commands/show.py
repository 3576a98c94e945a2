"""`show`: all that a result holds about one question."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchseal.base.words import count, percent, score, shorten
from benchseal.benchmarks.keys import AnswerKey, Gold, WrongGold
from benchseal.commands.answers import open_answers
from benchseal.commands.verify import ImportOptions
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.gateway.calls import text_of
from benchseal.gateway.record import RecordedCall, read_calls, with_requests
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.imported.reading.sources import is_run
from benchseal.judging.folder import judgements_in
from benchseal.judging.judge import Judgement, Place
from benchseal.model import Status, Stored, Value
from benchseal.reporting.blocks import Block, Heading, Paragraph, Verbatim
from benchseal.scoring.outline import Outline
from benchseal.scoring.retrieval import turn_recall
from benchseal.scoring.tables import question_id
from benchseal.scoring.verdict import Verdict
from benchseal.stored.facts import describe_request
from benchseal.stored.folder import AttemptFolder, RunFolder
from benchseal.stored.gateway_figures import Spent, spent_on

_REQUEST_SHOWN, _TURN_SHOWN = 6000, 1000  # characters; --json has them whole


class Source(Value):
    """A turn, a session, or an id that names neither."""

    id: str
    date: str | None
    text: str
    is_evidence: bool


class Exchange(Value):
    request: str
    reply: str


class QuestionDetail(Stored):
    """One question in one trial. What the attempt did not leave is null or empty."""

    question_id: str
    trial: int
    category: str
    question: str  # as the harness got it
    date: str | None = None  # on which it is asked
    gold: str | None  # null for an unanswerable question
    rubric: tuple[str, ...] = ()
    trap: str | None
    erratum: WrongGold | None
    evidence: tuple[Source, ...]
    has_conversation: bool = True  # or else the evidence is not at hand
    is_recorded: bool = False  # other people's answers come with no retrieval and no calls
    status: Status = "measured"
    reason: str | None = None
    retrieved: tuple[Source, ...] | None = None
    recalled: tuple[str, ...] = ()  # hits that have no source ids
    turn_recall: float | None = None
    calls: tuple[Exchange, ...] = ()
    calls_guessed: bool = False  # from their text, as the run does not say whose they are
    seconds: float | None = None  # in all its calls, as the gateway measured them
    tokens: int | None = None
    answer: str | None = None
    score: float | None = None  # by rule
    is_judged: bool = False  # then that is only F1, and the first judge gives the score
    working: str | None = None  # how the score came about
    own_verdict: float | None = None  # that came in someone else's file
    judges: dict[str, Judgement]


def load_detail(path: Path, options: ImportOptions, wanted: str, trial: int) -> QuestionDetail:
    if is_run(path) or not path.exists():
        return _of_run(RunFolder.open(path, options.dataset), wanted, trial)
    result = open_answers(path, options)
    key, gold = _find(result.selection, path.name, wanted, trial, max(verdict.trial for verdict in result.verdicts))
    verdicts = [verdict for verdict in result.verdicts if (verdict.task_id, verdict.trial) == (key.task_id, trial)]
    own = result.report.own_verdicts.get(key.task_id, {}).get(str(gold.index))
    return _detail(path, result.selection, key, gold, trial, verdicts).model_copy(update={"own_verdict": own})


def _of_run(folder: RunFolder, wanted: str, trial: int) -> QuestionDetail:
    selection = folder.selection
    key, gold = _find(selection, f"The run {folder.record.id}", wanted, trial, folder.record.trials)
    attempt_dir = folder.attempt_folder(key.task_id, trial)
    attempt, recall, outline = attempt_dir.attempt(), attempt_dir.recall(), Outline(key)
    verdicts = [attempt_dir.verdict()] if attempt_dir.is_measured() else []
    ids, trace = recall.retrieved.get(gold.index), recall.traces.get(gold.index)
    recorded = {
        "is_recorded": True,
        "status": attempt.status if attempt else "unmeasured",
        "reason": attempt.reason if attempt else "The run did not get to it.",
        "retrieved": None if ids is None else tuple(_sources(outline, gold, ids)),
        "recalled": trace.recalled if trace else (),
        "turn_recall": None if ids is None else turn_recall(outline, gold, ids),
        **_calls_of(attempt_dir, gold, [question.question for question in selection.asked(key)]),
    }
    return _detail(folder.path, selection, key, gold, trial, verdicts).model_copy(update=recorded)


def _find(selection: Selection, name: str, wanted: str, trial: int, trials: int) -> tuple[AnswerKey, Gold]:
    key, gold = selection.dataset.question(wanted)
    if not any(own.task_id == key.task_id and gold in own.golds for own in selection.keys):
        example = question_id(selection.keys[0].task_id, selection.keys[0].golds[0].index)
        raise UsageError(f"{name} did not ask {wanted}. Choose one that it did, such as {example}.")
    if trial > trials:
        raise UsageError(f"{name} has no trial {trial}. Choose from 1 to {trials}.")
    return key, gold


def _detail(
    home: Path, selection: Selection, key: AnswerKey, gold: Gold, trial: int, verdicts: Sequence[Verdict]
) -> QuestionDetail:
    marked = next((q for verdict in verdicts for q in verdict.questions if q.index == gold.index), None)
    place, outline = Place(key.task_id, trial, gold.index), Outline(key)
    return QuestionDetail(
        question_id=question_id(key.task_id, gold.index),
        trial=trial,
        category=gold.category,
        question=selection.benchmark.wording(key, gold, selection.presentation),
        gold=gold.answer if gold.answerable else None,
        date=gold.date,
        rubric=gold.rubric,
        is_judged=selection.benchmark.headline == "judge",
        trap=gold.trap or None,
        erratum=(load_errata(selection.dataset) or {}).get((key.task_id, gold.index)),
        evidence=tuple(_sources(outline, gold, outline.with_known_evidence(gold).evidence)),
        has_conversation=not selection.dataset.questions_only,
        answer=marked.answer if marked else None,
        score=marked.score if marked else None,
        working=selection.benchmark.explain(key, gold, marked.answer, selection.presentation) if marked else None,
        judges={name: own[place] for name, own in judgements_in(home, selection, verdicts).items() if marked},
    )


def _sources(outline: Outline, gold: Gold, ids: Sequence[str]) -> Iterator[Source]:
    for source in ids:
        date, text = outline.date_and_text(source) if source in outline else (None, "no such turn or session")
        is_evidence = any(turn in gold.evidence for turn in outline.turns_named(source))
        yield Source(id=source, date=date, text=text, is_evidence=is_evidence)


def _calls_of(attempt_dir: AttemptFolder, gold: Gold, wordings: Sequence[str]) -> dict[str, object]:
    by_question = attempt_dir.question_calls()
    if not by_question or by_question.unnamed:
        guessed = tuple(_guessed_exchanges(attempt_dir, gold, wordings))
        return {"calls": guessed, "calls_guessed": bool(guessed)}
    wanted = by_question.model_calls.get(gold.index, ())
    own = {c.sha256: (c, body) for c, body in with_requests(read_calls(attempt_dir.calls)) if c.sha256 in wanted}
    in_order = (own[sha256] for sha256 in wanted if sha256 in own)
    spent = spent_on(gold.index, by_question, {sha256: Spent.by(call) for sha256, (call, _) in own.items()})
    return {"calls": tuple(_exchange(*pair) for pair in in_order if pair[0].route in CHAT_ROUTES), **spent._asdict()}


def _exchange(call: RecordedCall, body: bytes) -> Exchange:
    return Exchange(request=describe_request(call.route, body), reply=_describe_reply(call))


def _guessed_exchanges(attempt_dir: AttemptFolder, gold: Gold, wordings: Sequence[str]) -> Iterator[Exchange]:
    """For an older run, and a harness that does not say which question a call is for.

    Calls that hold the question as it was put come before those with its bare text, and those that hold no other
    question before those that do, such as a batch or a running history.
    """
    put, bare = _in_json(wordings[gold.index]), _in_json(gold.question.strip())
    others = [other for other in map(_in_json, wordings) if other not in put]
    found: dict[tuple[bool, bool], list[tuple[RecordedCall, bytes]]] = {}
    for call, body in with_requests(read_calls(attempt_dir.calls)):
        if call.route in CHAT_ROUTES and call.phase == "answer" and bare in body:
            found.setdefault((put not in body, any(other in body for other in others)), []).append((call, body))
    for call, body in found[min(found)] if found else ():
        yield _exchange(call, body)


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode()


def _describe_reply(call: RecordedCall) -> str:
    if call.status != 200:
        return f"HTTP {call.status}: {call.reply['error']['message']}"
    message = CHAT_ROUTES[call.route].choices(call.reply)[0].get("message") or {}
    tools = json.dumps(message["tool_calls"], ensure_ascii=False) if message.get("tool_calls") else ""
    return "\n".join(filter(None, (text_of(message.get("content")), tools, call.problem and f"[{call.problem}]")))


def detail_blocks(detail: QuestionDetail) -> Iterator[Block]:
    yield Heading(f"{detail.question_id} ({detail.category}), trial {detail.trial}")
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
        yield from _judgement(name, judgement)


def _recalled(detail: QuestionDetail) -> Iterator[Block]:
    recall = "" if detail.turn_recall is None else f": {percent(detail.turn_recall)} of the evidence (marked *)"
    yield Heading(f"Recalled{recall}")
    lines = [_lines(detail.retrieved or (), mark=True), *(f"- {text}" for text in detail.recalled)]
    nothing = "The harness does not say what it recalled." if detail.retrieved is None else "Nothing."
    yield Verbatim("\n".join(filter(None, lines)) or nothing)


def _calls(detail: QuestionDetail) -> Iterator[Block]:
    if not detail.calls:
        yield Heading("Prompt")
        yield Verbatim("No recorded model call is known to be for this question.")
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


def _judgement(name: str, judgement: Judgement) -> Iterator[Block]:
    verdict = {True: "correct", False: "wrong", None: "judge error"}[judgement.correct]
    if judgement.credit is not None:
        verdict = f"{score(judgement.credit)} of 1"
    if judgement.reply is None:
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
