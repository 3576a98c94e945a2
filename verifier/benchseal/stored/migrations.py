"""All that benchseal knows about files of earlier releases. Old wording is read here and nowhere else.

A stored report is checked by the edition of the rules that wrote it. A new key needs no edition, as only the keys that
a report states are checked. To correct a figure, raise `EDITION`, add a member here with its words, and keep the old
way behind `edition < Edition.NEW_MEMBER`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

from pydantic import ConfigDict

from benchseal.base import locations, storage
from benchseal.benchmarks.benchmark import Benchmark
from benchseal.datasets.dataset import DatasetRef
from benchseal.errors import UsageError
from benchseal.execution.harness import provenance
from benchseal.execution.sandboxes.watching import KILLED
from benchseal.gateway.proof import failure_in
from benchseal.gateway.providers.faults import objection_in
from benchseal.gateway.providers.replies import flaw_in
from benchseal.gateway.record import read_calls, with_requests
from benchseal.gateway.routes import MODEL_ROUTES
from benchseal.judging.soundness import unsound_judges
from benchseal.model import Attempt, Harness, SourceFile, Stored
from benchseal.scoring.failures import mostly_failed
from benchseal.scoring.findings import MOCK, MOCK_INGEST, Finding, finding, no_sandbox
from benchseal.scoring.report import Report

R = TypeVar("R", bound=Report)


class Edition(IntEnum):
    FIRST = 1
    FAILURES_RECALL_NOTHING = 2
    FAILURES_ARE_AN_OUTCOME = 3


_CORRECTIONS = {
    Edition.FAILURES_RECALL_NOTHING: "a failed question now has recall 0, where it used to be left out",
    Edition.FAILURES_ARE_AN_OUTCOME: "among the outcomes, a failed question is no longer a wrong answer, "
    "and an ordering that names no event is no longer partly right",
}
_NOTES_THAT_ARE_FINDINGS: dict[str, Callable[[str], Finding]] = {
    "The mock backend gave one fixed reply": lambda note: MOCK,
    "The mock backend served that ingest": lambda note: MOCK_INGEST,
    "No sandbox: ": lambda note: no_sandbox(is_bundled=False),
    "Partial: ": lambda note: finding("partial", note),
    "This covers ": lambda note: finding("partial", note),
}


def corrections_since(edition: int) -> str:
    return "; ".join(words for later, words in _CORRECTIONS.items() if later > edition)


def upgraded_report(report: R) -> R:
    """A report.json that is read without its run, as this release would state it."""
    if report.edition >= Edition.FAILURES_ARE_AN_OUTCOME:
        return report
    notes = tuple(note for note in report.notes if not note.startswith(tuple(_NOTES_THAT_ARE_FINDINGS)))
    report = report.with_findings(*_findings_of(report)).model_copy(update={"notes": notes})
    if report.edition < Edition.FAILURES_RECALL_NOTHING and any(task.reason for task in report.tasks.values()):
        return report.model_copy(update={"retrieval": None})  # it is too high, and only the run could correct it
    return report


def _findings_of(report: Report) -> Iterator[Finding]:
    for opening, as_finding in _NOTES_THAT_ARE_FINDINGS.items():
        yield from (as_finding(note) for note in report.notes if note.startswith(opening))
    if report.failed is not None:
        yield from mostly_failed(report.failed, report.questions * max(1, len(report.trials)))
    yield from unsound_judges(report.judges)


def bundled_earlier(files: Mapping[str, SourceFile]) -> tuple[str, ...]:
    """The files of a stored harness that came with an earlier release. Its bundles, and its first runs, do not say."""
    listed = Path(__file__).with_name("released_harnesses.txt").read_text(encoding="ascii")
    return provenance.among(files, listed.split()[::2])


def logged_as_under_test(kit: Mapping[str, SourceFile], log: bytes) -> bool:
    """Whether an earlier kit lays a crash on the model or the memory. The first had no way to tell, and always did."""
    if "blame.py" in kit:
        return False
    sentence = b"The model or the memory under test failed."
    return sentence in log or not any(sentence in file.content for file in kit.values())


def refuse_outdated_copy(harness: Harness) -> None:
    """A copy of the memory harness of 0.1.0 would crash on today's kit, and be scored for it."""
    if any(b"from kit.errors import say_if_under_test" in file.content for file in harness.files.values()):
        raise UsageError(
            f"The harness {harness.name} is a copy of the memory harness of 0.1.0, which does not run on today's kit. "
            f"Use --harness memory with --memory and --set, or change a new copy of {locations.HARNESSES / 'memory'}."
        )


def presentation_by_default(release: str, benchmark: Benchmark) -> str | None:
    """What a run of that release got with no --presentation, where that is not today's default."""
    return benchmark.harbor_presentation if release == "0.1.0" else None


def why_no_zero(attempt: Attempt, calls: Path) -> str | None:
    """Why an attempt that the first release stored as measured is the fault of the sandbox or the provider."""
    return KILLED if _may_be_a_lost_sandbox(attempt.reason) else next(_objections(calls), None)


def _may_be_a_lost_sandbox(reason: str | None) -> bool:
    """Whether an attempt has the reason that the first release gave both to a killed harness and a killed sandbox."""
    return bool(re.match(r"The harness ([^:]*\. It )?crashed with signal SIG(KILL|TERM)[.:]", reason or ""))


def _objections(calls: Path) -> Iterator[str]:
    """What the first release handed to the harness, and today's gateway would not."""
    if not any(failure_in(call.route, call.as_reply()) for call in read_calls(calls)):
        return  # putting the requests together again is slow
    for call, request in with_requests(read_calls(calls)):
        if call.route in MODEL_ROUTES and (failure := failure_in(call.route, call.as_reply())):
            if call.status == 200 and (flaw := flaw_in(call.route, call.reply)):
                yield f"The provider sent {flaw}."
            elif call.status != 200 and (advice := objection_in(call.status, failure.words, call.problem, request)):
                yield f"The provider {advice} (HTTP {call.status}: {failure.words})."


def scope_left_by(attempt: Attempt | None, calls: Path) -> str | None:
    """The scope that an attempt did not clean up. The first release kept no scope.json."""
    if not attempt or attempt.status == "measured":
        return None
    return None if any(call.phase == "cleanup" for call in read_calls(calls)) else attempt.scope


class _Run(Stored):
    """The part of a run.json that tells about its series."""

    model_config = ConfigDict(extra="ignore")

    started: str
    dataset: DatasetRef
    limits: dict[str, float | None]


def runs_of_matrix(path: Path) -> dict[str, str]:
    """The dataset of each experiment, in the order that they began. 0.1.0 kept no members.json."""
    if not (path / "series.json").is_file() or (path / "rounds/0").is_dir():
        return {}
    runs = {record.parent.name: storage.load(record, _Run) for record in sorted(path.glob("[!.]*/run.json"))}
    return {name: runs[name].dataset.name for name in sorted(runs, key=lambda name: runs[name].started)}


def budget_of_series(path: Path) -> float | None:
    """The budget of a matrix or of rounds. 0.1.0 stored only what was left of it as each run began."""
    records = [*path.glob("*/run.json"), *path.glob("rounds/*/*/run.json")]
    left = (storage.load(record, _Run).limits.get("budget") for record in records)
    return max((dollars for dollars in left if dollars is not None), default=None)
