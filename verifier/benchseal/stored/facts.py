"""What a report says about a run beside its scores: how it was made, what it used, and what to bear in mind."""

import json
from collections.abc import Iterable, Iterator

from benchseal.base.storage import sha256
from benchseal.base.words import count
from benchseal.model import Attempt
from benchseal.scoring.findings import MOCK, MOCK_INGEST, Finding, no_sandbox
from benchseal.scoring.foreign import foreign_text
from benchseal.scoring.judged import Prompt
from benchseal.scoring.report import DEBUG_NOTE, MemoryFigures, RunFacts
from benchseal.scoring.summary import mean
from benchseal.scoring.uncertainty import percentile
from benchseal.stored.attempts import AttemptTotals
from benchseal.stored.folder import RunFolder, RunRecord

_LONGEST_VERSION = 64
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


def recipe(record: RunRecord, attempts: Iterable[Attempt] = ()) -> dict[str, str]:
    """The run's part of the signature."""
    shown = {name: record.prompt_sha256.get(name, "")[:8] or value for name, value in record.harness.settings.items()}
    settings = ",".join(f"{name}={_brief(value)}" for name, value in sorted(shown.items()))
    versions = sorted(
        {" ".join(attempt.store_version.replace("|", "/").split()) for attempt in attempts if attempt.store_version}
    )
    parts = {
        "delivery": record.delivery,
        "harness": f"{record.harness.name}@{record.harness.sha256[:12]}",
        "memory": record.harness.memory,
        "store": ",".join(_brief(version, _LONGEST_VERSION) for version in versions),
        "settings": settings,
        "model": f"{record.backend}/{record.model}" if record.model else "none",
        "memory-model": record.memory_model and f"{record.memory_backend}/{record.memory_model}",
        "ingest": record.reused_state and record.model_of_state,
        "embedding": record.embedding_model,
        "trials": str(record.trials) if record.trials > 1 else None,
        "sandbox": record.sandbox,
    }
    return {name: value for name, value in parts.items() if value}


def run_facts(totals: AttemptTotals) -> RunFacts:
    record = totals.record
    settings = record.harness.settings
    return RunFacts(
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
        model_usage=dict(sorted(totals.by_model.items())),
        request=totals.request,
        call_problems=_problems(totals),
    )


def memory_figures(totals: AttemptTotals) -> MemoryFigures | None:
    """With reused calls at the time that they first took. While answering they were held back for that long."""
    if not totals.record.harness.memory:
        return None
    traces = [trace for one in totals.measured if one.attempt.trial == 1 for trace in one.outputs.traces.values()]
    ingests = [attempt.prepare_seconds for attempt in totals.attempts if attempt.prepare_seconds is not None]
    latencies = [trace.recall_seconds for trace in traces if trace.recall_seconds is not None]
    reuse = totals.reuse
    return MemoryFigures(
        ingest_seconds=sum(ingests) + reuse.ingest_seconds if ingests and "prepare" not in reuse.untimed else None,
        recall_p50_seconds=None if "answer" in reuse.untimed else percentile(latencies, 50),
        recall_p95_seconds=None if "answer" in reuse.untimed else percentile(latencies, 95),
        context_tokens=mean(trace.context_tokens for trace in traces if trace.context_tokens is not None),
        ingest_usage=totals.by_phase["prepare"],
        answer_usage=totals.by_phase["answer"],
    )


def run_findings(folder: RunFolder, totals: AttemptTotals) -> Iterator[Finding]:
    if "mock" in totals.backends:
        yield MOCK
    elif (folder.record.ingest_model or "").startswith("mock/"):
        yield MOCK_INGEST
    if folder.record.sandbox == "none":
        yield no_sandbox(is_bundled=folder.ran_bundled_code())
    yield from foreign_text((one.key.task_id, one.outputs.traces) for one in totals.measured)


def run_notes(totals: AttemptTotals, has_recall: bool) -> Iterator[str]:
    record = totals.record
    if record.debug:
        yield DEBUG_NOTE
    if not (record.model or record.memory_model or "mock" in totals.backends):
        yield "No model was used for answering, only for embeddings." if totals.usage.requests else "No model was used."
    if record.memory_model and record.memory_model not in totals.by_model and not record.reused_state:
        yield f"{record.memory_model} was never called. A memory finds its name in BENCHSEAL_MEMORY_MODEL."
    for problem, number in _problems(totals).items():
        yield f"{count(number, 'call')} {'was' if number == 1 else 'were'} {_PROBLEMS[problem]}."
    if record.services:
        yield f"A remote store was used ({', '.join(record.services)}). Its own model use is unseen and not counted."
    if record.reused_state:
        yield f"The state was reused from the run {record.reused_state}, whose ingest is not counted here."
    if record.harness.memory and not has_recall and any(one.outputs.traces for one in totals.measured):
        yield "Recall is not measurable: the memory's hits carry no source ids, or no question has evidence."
    yield from record.notes
    if record.reused_calls:
        yield totals.reuse.in_words(record.reused_calls)


def _problems(totals: AttemptTotals) -> dict[str, int]:
    return {problem: number for problem, number in sorted(totals.problems.items()) if problem in _PROBLEMS}


def _brief(value: object, longest: int = 24) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= longest and text.isprintable() else f"@{sha256(text)[:8]}"
