"""Apply `gateway.proof` to attempts: to those just made, and to those that a run has stored."""

from dataclasses import replace
from pathlib import Path

from benchseal.benchmarks.keys import AnswerKey
from benchseal.datasets.selection import Selection
from benchseal.execution.attempt import AttemptResult
from benchseal.gateway.proof import FailedCalls, Proof
from benchseal.gateway.record import read_calls
from benchseal.model import Attempt, Outputs
from benchseal.scoring.verdict import Verdict, verify_task
from benchseal.stored import migrations
from benchseal.stored.folder import AttemptFolder, RunFolder


def unmeasured_if_unproven(result: AttemptResult, failed_calls: FailedCalls, proof: Proof | None) -> AttemptResult:
    """The result, made unmeasured if it rests on a failure for which the run has no proof yet."""
    attempt = result.attempt
    if proof and (reason := proof.doubt(failed_calls, bool(attempt.reason))):
        own_reason = attempt.reason if attempt.status == "unmeasured" else None
        return replace(result, attempt=unmeasured(attempt, own_reason or reason))
    return result


def unmeasured(attempt: Attempt, reason: str) -> Attempt:
    """The attempt as unmeasured. Its state may lack what the failed calls should have put there, so none reuses it."""
    return attempt.model_copy(update={"status": "unmeasured", "reason": reason, "primed": False})


def verify_and_save(selection: Selection, key: AnswerKey, folder: AttemptFolder, result: AttemptResult) -> Verdict:
    answers = result.outputs.answers if result.attempt.status == "measured" else None
    verdict = verify_task(selection, key, answers, trial=folder.trial, reason=result.attempt.reason)
    folder.set_question_calls(result.calls)
    folder.save(result.attempt, result.outputs, result.log, verdict)
    return verdict


def add_record(proof: Proof, record: Path) -> FailedCalls:
    """Tell the proof of the calls in a calls.jsonl. Returns those that failed."""
    failed_calls = FailedCalls()
    for call in read_calls(record):
        proof.add(call.route, call.as_reply(), failed_calls, call.sha256, bool(call.origin and call.origin.reused))
    return failed_calls


def reopen_unproven(folder: RunFolder, selection: Selection, proof: Proof) -> None:
    """Make unmeasured the attempts that are stored as measured without the proof for it."""
    stored = [(key, each, add_record(proof, each.calls)) for key, each in folder.attempts(selection)]
    for key, attempt_dir, failed_calls in stored:
        if not (attempt := attempt_dir.attempt()) or attempt.status != "measured":
            continue
        doubt = proof.doubt(failed_calls, bool(attempt.reason))
        if reason := migrations.why_no_zero(attempt, attempt_dir.calls) or doubt:
            for name in ("attempt.json", "answers.json", "recall.json"):
                (attempt_dir.path / name).unlink(missing_ok=True)
            verify_and_save(selection, key, attempt_dir, AttemptResult(unmeasured(attempt, reason), Outputs(), b""))
