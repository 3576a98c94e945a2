"""`show`: all that a result holds about one question."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from benchseal.benchmarks.keys import Gold, WrongGold
from benchseal.bundles.manifest import BundleReport
from benchseal.datasets.errata import load_errata
from benchseal.datasets.selection import Selection
from benchseal.errors import UsageError
from benchseal.gateway.calls import text_of
from benchseal.gateway.record import RecordedCall, read_calls, with_requests
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.judging.explanation import explain
from benchseal.judging.judge import Judgement
from benchseal.judging.rows import AnswerRow
from benchseal.model import QuestionTrace, Status, Stored, Value
from benchseal.scoring.findings import Finding
from benchseal.scoring.outline import Outline
from benchseal.scoring.retrieval import turn_recall
from benchseal.scoring.tables import question_id
from benchseal.stored.folder import AttemptFolder, RunFolder
from benchseal.stored.gateway_figures import Spent, spent_on
from benchseal.stored.requests import describe_request
from benchseal.stored.result import Result


class Source(Value):
    """A turn, a session, or an id that names neither."""

    id: str
    date: str | None
    text: str
    is_evidence: bool


class Hit(Value):
    """What a memory returned, in its own words."""

    ids: tuple[str, ...]
    text: str
    cut: bool  # only the start of the text was recorded
    is_foreign: bool  # it is another conversation's text, and so no evidence
    is_evidence: bool


class Point(Value):
    """One thing that a judge was asked, such as an item of a rubric."""

    point: str
    score: float | None
    reason: str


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
    hits: tuple[Hit, ...] | None = None  # null where only the ids were recorded, whose turns `retrieved` quotes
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
    points: dict[str, tuple[Point, ...]] = Field(default_factory=dict)  # by judge, where it was asked about several
    findings: tuple[Finding, ...] = ()  # of the whole result
    stated: tuple[str, ...] | None = None  # in a bundle: the keys of its report that are only the submitter's word


def details_in(results: Sequence[Result], wanted: str, trial: int) -> dict[str, QuestionDetail]:
    """The question in each of a matrix's runs that asked it, by the run's name."""
    details, refusals = {}, []
    for result in results:
        try:
            details[result.name] = question_detail(result, wanted, trial)
        except UsageError as error:
            refusals.append(error)
    if not details:
        raise refusals[0]
    return details


def question_detail(result: Result, wanted: str, trial: int) -> QuestionDetail:
    row, selection = _find(result, wanted, trial), result.selection
    key, gold, marked, outline = row.key, row.gold, row.marked, Outline(row.key)
    return QuestionDetail(
        question_id=row.id,
        trial=trial,
        category=gold.category,
        question=selection.benchmark.wording(key, gold, selection.presentation),
        gold=gold.answer if gold.answerable else None,
        date=gold.date,
        rubric=gold.rubric,
        is_judged=selection.benchmark.is_judged,
        trap=gold.trap or None,
        erratum=(load_errata(selection.dataset) or {}).get((key.task_id, gold.index)),
        evidence=tuple(_sources(outline, gold, outline.with_known_evidence(gold).evidence)),
        has_conversation=not selection.dataset.questions_only,
        answer=marked.answer if marked else None,
        score=marked.score if marked else None,
        working=selection.benchmark.explain(key, gold, marked.answer, selection.presentation) if marked else None,
        own_verdict=row.own_verdict,
        judges=dict(row.judgements),
        points=dict(_points(selection, row)),
        findings=result.report.findings,
        stated=result.report.stated if isinstance(result.report, BundleReport) else None,
        **(_recorded(RunFolder(result.home), selection, row, outline) if result.home and result.report.run else {}),
    )


def _find(result: Result, wanted: str, trial: int) -> AnswerRow:
    selection, (key, gold) = result.selection, result.selection.dataset.question(wanted)
    asked = tuple(own for own in selection.keys if own.task_id == key.task_id and gold in own.golds)
    if not asked:
        example = question_id(selection.keys[0].task_id, selection.keys[0].golds[0].index)
        raise UsageError(f"{result.name} did not ask {wanted}. Choose one that it did, such as {example}.")
    verdicts = [verdict for verdict in result.verdicts if (verdict.task_id, verdict.trial) == (key.task_id, trial)]
    if not verdicts:
        trials = max(verdict.trial for verdict in result.verdicts)
        raise UsageError(f"{result.name} has no trial {trial}. Choose from 1 to {trials}.")
    one_task = replace(result, selection=replace(selection, keys=asked), verdicts=verdicts)
    return next(row for row in one_task.rows() if row.gold.index == gold.index)


def _points(selection: Selection, row: AnswerRow) -> Iterator[tuple[str, tuple[Point, ...]]]:
    for name, judgement in row.judgements.items():
        parts = explain(selection.benchmark, row.gold, row.marked.answer if row.marked else "", judgement).parts
        if any(part.point for part in parts):
            yield name, tuple(Point(**part._asdict()) for part in parts)


def _recorded(run: RunFolder, selection: Selection, row: AnswerRow, outline: Outline) -> dict[str, Any]:
    """What only a run has. A bundle holds no requests and no recalled text."""
    wordings = [question.question for question in selection.asked(selection.dataset.key(row.key.task_id))]
    attempt_dir = run.attempt_folder(row.key.task_id, row.trial)
    attempt, gold, ids, trace = attempt_dir.attempt(), row.gold, row.retrieved, row.trace or QuestionTrace()
    return {
        "is_recorded": True,
        "status": attempt.status if attempt else "unmeasured",
        "reason": attempt.reason if attempt else "The run did not get to it.",
        "retrieved": None if ids is None else tuple(_sources(outline, gold, ids)),
        "hits": None if trace.hits is None else tuple(_hits(outline, gold, trace)),
        "recalled": (*trace.recalled, *(hit.text for hit in trace.hits or () if hit.text and not hit.ids)),
        "turn_recall": None if ids is None else turn_recall(outline, gold, ids),
        **_calls_of(attempt_dir, gold, wordings),
    }


def _sources(outline: Outline, gold: Gold, ids: Sequence[str]) -> Iterator[Source]:
    for source in ids:
        date, text = outline.date_and_text(source) if source in outline else (None, "no such turn or session")
        is_evidence = any(turn in gold.evidence for turn in outline.turns_named(source))
        yield Source(id=source, date=date, text=text, is_evidence=is_evidence)


def _hits(outline: Outline, gold: Gold, trace: QuestionTrace) -> Iterator[Hit]:
    for place, hit in enumerate(trace.hits or ()):
        sources, is_foreign = list(_sources(outline, gold, hit.ids)), place in trace.foreign
        yield Hit(
            ids=hit.ids,
            text=" ".join(source.text for source in sources) if hit.text is None else hit.text,
            cut=hit.cut,
            is_foreign=is_foreign,
            is_evidence=not is_foreign and any(source.is_evidence for source in sources),
        )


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
