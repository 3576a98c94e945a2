"""What a report says about a run beside its scores: how it was made, what it used, and what to bear in mind."""

import json
from collections.abc import Iterator, Mapping, Sequence

from benchseal.base.storage import sha256
from benchseal.base.words import count, shorten
from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.gateway.calls import PROMPT_FIELDS, Json, text_of
from benchseal.gateway.record import read_calls, with_requests
from benchseal.gateway.routes import CHAT_ROUTES
from benchseal.gateway.usage import Usage
from benchseal.model import Outputs, QuestionTrace
from benchseal.scoring.editions import Edition
from benchseal.scoring.failures import MeasuredAttempt, count_failures
from benchseal.scoring.findings import MOCK, MOCK_INGEST, Finding, finding, no_sandbox
from benchseal.scoring.judged import Prompt
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import MOCK_NOTE, NO_SANDBOX_NOTE, Failures, MemoryFigures, RunFacts, SeenRequest
from benchseal.scoring.retrieval import measure_retrieval
from benchseal.scoring.summary import EvidenceRanks, Facts, mean
from benchseal.scoring.uncertainty import percentile
from benchseal.stored.call_totals import CallTotals
from benchseal.stored.folder import AttemptFolder, RunFolder, RunRecord

_OF_A_TOOL = ("tools", "action", "arguments", "input", "output")  # in an item of the Responses API
_CUTOFFS = (1, 3, 5, 10, 20, 50)
_PROBLEMS = {
    "too_long": "refused as too long for the model. Use a model or a server setting with a larger context",
    "truncated": "silently truncated by the server, which counted fewer tokens than the prompt has words. Raise its "
    "context length (for Ollama, OLLAMA_CONTEXT_LENGTH)",
    "filtered": "stopped by the provider's content filter",
    "cut_off": "cut off at the limit on output tokens",
    "empty": "answered by the model with no text",
    "malformed": "failed by the model, which wrote a malformed tool call",
    "rejected": "rejected by the provider as invalid; calls.jsonl has its words",
    "not_allowed": "refused by the gateway, for a model, route or option that the run does not allow",
}


def subject(record: RunRecord) -> str:
    memory = f" {record.harness.memory.rpartition(' ')[0] or record.harness.memory}" if record.harness.memory else ""
    own = f", {record.memory_model} for the memory" if record.memory_model else ""
    return f"{record.harness.name}{memory} ({record.model or 'no model'}{own})"


def recipe(record: RunRecord) -> dict[str, str]:
    """The run's part of the signature."""
    shown = {name: record.prompt_sha256.get(name, "")[:8] or value for name, value in record.harness.settings.items()}
    settings = ",".join(f"{name}={_brief(value)}" for name, value in sorted(shown.items()))
    parts = {
        "delivery": record.delivery,
        "harness": f"{record.harness.name}@{record.harness.sha256[:12]}",
        "memory": record.harness.memory,
        "settings": settings,
        "model": f"{record.backend}/{record.model}" if record.model else "none",
        "memory-model": record.memory_model and f"{record.memory_backend}/{record.memory_model}",
        "ingest": record.reused_state and record.model_of_state,
        "embedding": record.embedding_model,
        "trials": str(record.trials) if record.trials > 1 else None,
        "sandbox": record.sandbox,
    }
    return {name: value for name, value in parts.items() if value}


def gather_facts(folder: RunFolder, selection: Selection, calls: CallTotals, edition: int) -> Facts:
    record, attempts = folder.record, list(folder.attempts(selection))
    measured = [
        MeasuredAttempt(key, attempt, _outputs(attempt_dir), attempt_dir in calls.asked_a_model)
        for key, attempt_dir in attempts
        if (attempt := attempt_dir.attempt()) and attempt.status == "measured"
    ]
    usage = sum(calls.by_phase.values(), Usage())
    problems = {problem: number for problem, number in sorted(calls.problems.items()) if problem in _PROBLEMS}
    first_trial = [one for one in measured if one.attempt.trial == 1]
    retrieves = record.harness.memory or any(one.outputs.retrieved for one in first_trial)
    count_lost = retrieves and edition >= Edition.FAILURES_RECALL_NOTHING
    retrieved = [(one.key, one.rankings if count_lost else one.outputs.retrieved) for one in first_trial]
    retrieval = measure_retrieval(
        selection.benchmark,
        retrieved,
        _cutoffs([ids for _, by_index in retrieved for ids in by_index.values()], record),
    )
    traces = [trace for one in first_trial for trace in one.outputs.traces.values()]
    settings = record.harness.settings
    run = RunFacts(
        id=record.id,
        harness=record.harness.name,
        harness_sha256=record.harness.sha256,
        memory=record.harness.memory,
        settings={name: value for name, value in settings.items() if name not in record.prompt_sha256},
        prompts={
            name: Prompt(text=str(settings.get(name)), sha256=digest) for name, digest in record.prompt_sha256.items()
        },
        delivery=record.delivery,
        backend=record.backend,
        model=record.model,
        memory_model=record.memory_model,
        model_usage=dict(sorted(calls.by_model.items())),
        request=next(filter(None, (_seen_request(attempt_dir) for _, attempt_dir in attempts)), None),
        call_problems=problems,
    )
    memory = (
        _memory([attempt_dir for _, attempt_dir in attempts], traces, calls.by_phase) if record.harness.memory else None
    )
    failed = count_failures(measured)
    return Facts(
        edition=edition,
        held_out_split=record.held_out,
        side=record.side,
        held_out_measurement=record.held_out_measurement,
        sandbox=record.sandbox,
        failed=failed,
        findings=tuple(_findings(folder, "mock" in calls.backends, failed, selection.questions)),
        notes=tuple(
            _notes(record, "mock" in calls.backends, usage, calls.by_model, problems, bool(traces and not retrieval))
        ),
        usage=usage,
        run=run,
        memory=memory,
        retrieval=retrieval,
        evidence_ranks={key.task_id: _evidence_ranks(key, by_index) for key, by_index in retrieved if retrieval},
        rounds=record.rounds,
    )


def describe_request(route: str, body: bytes, length: int | None = None) -> str:
    """A chat request for people to read. With `length`, longer messages lose their middle."""
    request = json.loads(body)
    options = {name: value for name, value in request.items() if name == "model" or name not in PROMPT_FIELDS[route]}
    lines = [json.dumps(options, ensure_ascii=False)]
    if tools := request.get("tools"):
        lines.append(f"[tools] {shorten(json.dumps(tools, ensure_ascii=False), length or len(body))}")
    for message in CHAT_ROUTES[route].prompt(request):
        lines.append(f"[{message.get('role') or message.get('type')}]\n{shorten(_said(message), length or len(body))}")
    return "\n".join(lines)


def _said(message: Json) -> str:
    """Its text, and then what it has to do with tools."""
    content = message.get("content")
    parts = [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    tools = message.get("tool_calls") or [part for part in parts if part.get("type") in ("tool_use", "tool_result")]
    tools = tools or ({} if content else {name: message[name] for name in _OF_A_TOOL if name in message})
    return text_of(content) + (json.dumps(tools, ensure_ascii=False) if tools else "")


def _outputs(folder: AttemptFolder) -> Outputs:
    recall = folder.recall()
    return Outputs(folder.answers() if folder.has_answers() else {}, recall.retrieved, recall.traces)


def _seen_request(folder: AttemptFolder) -> SeenRequest | None:
    calls = list(read_calls(folder.calls))
    # Chosen by hash, so that the order in which calls happened to finish does not show in the report.
    chosen = min(
        (call for call in calls if call.route in CHAT_ROUTES),
        key=lambda c: (c.phase != "answer", c.for_memory, c.sha256),
        default=None,
    )
    for call, body in with_requests(calls) if chosen else ():
        if call is chosen:
            return SeenRequest(
                task_id=folder.task_id, sha256=call.sha256, text=shorten(describe_request(call.route, body, 1600), 8000)
            )
    return None


def _evidence_ranks(key: AnswerKey, retrieved: Mapping[int, Sequence[str]]) -> EvidenceRanks:
    """Recall at any k follows from these. As in recall, an id that comes again takes no rank."""
    outline = Outline(key)
    asked = (gold for gold in key.golds if gold.answerable and gold.index in retrieved)
    ranks = ((gold, outline.evidence_ranks(gold, list(dict.fromkeys(retrieved[gold.index])))) for gold in asked)
    return {str(gold.index): found for gold, found in ranks if found}


def _cutoffs(rankings: Sequence[Sequence[str]], record: RunRecord) -> list[int]:
    """The usual values of k up to the harness's own, which is `top_k` or else its longest ranking."""
    longest = max(map(len, rankings), default=0) or 1
    top_k = record.harness.settings.get("top_k")
    own = top_k if isinstance(top_k, int) and top_k > 0 and (top_k >= longest or not record.harness.memory) else longest
    return [*(k for k in _CUTOFFS if k < own), own]


def _memory(
    attempts: Sequence[AttemptFolder], traces: Sequence[QuestionTrace], by_phase: Mapping[str, Usage]
) -> MemoryFigures:
    stored = filter(None, map(AttemptFolder.attempt, attempts))
    ingests = [attempt.prepare_seconds for attempt in stored if attempt.prepare_seconds is not None]
    latencies = [trace.recall_seconds for trace in traces if trace.recall_seconds is not None]
    return MemoryFigures(
        ingest_seconds=sum(ingests) if ingests else None,
        recall_p50_seconds=percentile(latencies, 50),
        recall_p95_seconds=percentile(latencies, 95),
        context_tokens=mean(trace.context_tokens for trace in traces if trace.context_tokens is not None),
        ingest_usage=by_phase["prepare"],
        answer_usage=by_phase["answer"],
    )


def _findings(folder: RunFolder, used_mock: bool, failed: Failures, questions: int) -> Iterator[Finding]:
    if used_mock:
        yield MOCK
    elif (folder.record.ingest_model or "").startswith("mock/"):
        yield MOCK_INGEST
    if folder.record.sandbox == "none":
        yield no_sandbox(is_bundled=folder.ran_bundled_code())
    if failed.nothing_asked or failed.questions > questions / 2:
        what = "Every ingest" if failed.nothing_asked else f"{failed.questions:,} of {count(questions, 'question')}"
        yield finding("mostly-failed", f"{what} failed, so the score says little. Mend the cause.", failed.questions)


def _notes(
    record: RunRecord,
    used_mock: bool,
    usage: Usage,
    by_model: Mapping[str, Usage],
    problems: Mapping[str, int],
    recall_unknown: bool,
) -> Iterator[str]:
    if used_mock:
        yield MOCK_NOTE
    elif not (record.model or record.memory_model):
        yield "No model was used." if not usage.requests else "No model was used for answering, only for embeddings."
    if record.memory_model and record.memory_model not in by_model and not record.reused_state:
        yield f"{record.memory_model} was never called. A memory finds its name in BENCHSEAL_MEMORY_MODEL."
    if record.sandbox == "none":
        yield NO_SANDBOX_NOTE
    for problem, number in problems.items():
        yield f"{count(number, 'call')} {'was' if number == 1 else 'were'} {_PROBLEMS[problem]}."
    if record.services:
        yield f"A remote store was used ({', '.join(record.services)}). Its own model use is unseen and not counted."
    if record.reused_state:
        yield f"The state was reused from the run {record.reused_state}, whose ingest is not counted here."
    if (record.ingest_model or "").startswith("mock/"):
        yield "The mock backend served that ingest, so the state lacks whatever a model should have put into it."
    if record.harness.memory and recall_unknown:
        yield "Recall is not measurable: the memory's hits carry no source ids, or no question has evidence."
    yield from record.notes


def _brief(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= 24 and text.isprintable() else f"@{sha256(text)[:8]}"
