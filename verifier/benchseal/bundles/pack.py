"""Turn a run into a bundle. Only what is named here goes in: verdicts, logs, state and requests quote the data."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from pydantic import JsonValue

from benchseal.base import storage
from benchseal.base.console import say
from benchseal.benchmarks.keys import AnswerKey
from benchseal.bundles.archive import contents_in, files_in, write_archive
from benchseal.bundles.levels import Level
from benchseal.bundles.manifest import MANIFEST, BundleManifest, hash_files
from benchseal.bundles.quotes import Quotes
from benchseal.bundles.verify import bundle_report
from benchseal.datasets.selection import Selection
from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness.harness import write_folder
from benchseal.execution.harness.settings import as_typed
from benchseal.gateway.calls import EMBEDDINGS
from benchseal.gateway.keys import key_in
from benchseal.gateway.record import RecordedCall, read_calls
from benchseal.judging.backing import public_calls
from benchseal.judging.folder import JudgeFolder, read_judges
from benchseal.model import Value
from benchseal.scoring.foreign import FOREIGN
from benchseal.scoring.outline import Outline
from benchseal.scoring.verdict import Verdict, answers_json
from benchseal.stored.check import rescore, verify_run
from benchseal.stored.folder import AttemptFolder, Recall, RunFolder, RunRecord

_SHORT_SETTING = 24  # the signature shows a setting of up to this length, and the hash of a longer one
_KEYS_SHOWN = 5


class Packed(Value):
    bundle: str
    size: int
    highest_level: Level  # that others can reach with it
    files: dict[str, int]  # their sizes, unpacked


def pack(source: RunFolder, output: Path | None = None, answers_only: bool = False) -> Packed:
    return write_bundle(source.path, output, answers_only, partial(draft_run, source, answers_only=answers_only))


def write_bundle(source: Path, output: Path | None, answers_only: bool, draft: Callable[[Path], None]) -> Packed:
    """Let `draft` fill an empty folder, and zip that unless it holds a key."""
    target = output or Path(f"{source.resolve().name}.zip")
    if target.exists():
        raise UsageError(f"{target} already exists. Delete it, or choose another --output.")
    with tempfile.TemporaryDirectory(prefix="benchseal-bundle-") as scratch:
        draft(folder := Path(scratch))
        _refuse_keys(folder, source)
        write_archive(folder, target)
        sizes = {name: path.stat().st_size for name, path in files_in(folder).items()}
    level: Level = "rescored" if answers_only else "reproduced"
    return Packed(bundle=str(target), size=target.stat().st_size, highest_level=level, files=sizes)


def draft_run(source: RunFolder, folder: Path, answers_only: bool) -> None:
    """Check the run, and write the files of its bundle into the folder."""
    source.refuse_if_debug("packed")
    verdicts, report = verify_run(source)
    if not report.holds or report.has("verdicts-unbacked"):
        raise BenchsealError(
            f"{source.path} has unmeasured tasks, judge errors or verdicts that no reply backs. "
            "Finish it with `run --resume` or `judge`, then pack."
        )
    if reason := report.lead.waits_for_judge(str(source.path)):
        say(f"{source.path} will have no score in the bundle, and no board will rank it. {reason}")
    _fill(RunFolder(folder), source, answers_only)
    _copy_judges(folder, source, verdicts)
    _seal(RunFolder(folder), source.selection, answers_only)


def _fill(draft: RunFolder, source: RunFolder, answers_only: bool) -> None:
    storage.save(draft.path / "run.json", _public_record(source.record, answers_only))
    if not answers_only:
        harness = source.harness()
        write_folder(harness.files, draft.path / "harness")
        write_folder(harness.kit, draft.path / "kit")
        if environment := source.environment():
            storage.save(draft.path / "environment.json", environment)
    for key, attempt_dir in source.attempts(source.selection):
        copy = draft.attempt_folder(attempt_dir.task_id, attempt_dir.trial)
        _copy_attempt(key, attempt_dir, copy)
        quotes = None if answers_only else Quotes(source.selection.dataset.key(key.task_id))
        _write_calls(copy.calls, (_public_call(call, quotes) for call in read_calls(attempt_dir.calls)))


def _copy_judges(draft: Path, source: RunFolder, verdicts: Sequence[Verdict]) -> None:
    """A judge's reasons repeat the gold answer, so each reply is cut to the verdict that it backs."""
    for judge, judge_folder in read_judges(source.path):
        bare = {case: judgement.model_copy(update={"reply": None}) for case, judgement in judge.judgements.items()}
        place = JudgeFolder(draft / "judges" / judge_folder.path.name)
        place.save(judge.model_copy(update={"judgements": bare, "stop_reason": None}))
        _write_calls(place.calls, public_calls(judge, list(read_calls(judge_folder.calls)), source.selection, verdicts))


def _seal(draft: RunFolder, selection: Selection, answers_only: bool) -> None:
    report = bundle_report(draft, selection, rescore(draft, selection))
    storage.save(draft.path / "report.json", report)
    manifest = BundleManifest(
        metric=report.metric,
        held_out_split=report.held_out_split,
        question_micro_mean=report.question_micro_mean,
        conversation_mean=report.conversation_mean,
        headline=report.headline if report.benchmark.is_judged else None,
        judge=report.lead.judge and report.lead.judge.name,
        answers_only=answers_only,
        files=hash_files(draft.path),
    )
    storage.save(draft.path / MANIFEST, manifest)


def _refuse_keys(draft: Path, run: Path) -> None:
    found = [f"\n  {name} holds {key}" for name, content in contents_in(draft) if (key := key_in(content))]
    if found:
        more = f"\n  and {len(found) - _KEYS_SHOWN:,} more" if len(found) > _KEYS_SHOWN else ""
        raise BenchsealError(
            f"{run} was not packed, as anyone with the bundle could read a key:{''.join(found[:_KEYS_SHOWN])}{more}\n"
            "Take it out of the harness and run again. --answers-only leaves out the code and the replies."
        )


def _public_record(record: RunRecord, answers_only: bool) -> RunRecord:
    def public(name: str, value: JsonValue) -> JsonValue:
        text = as_typed(value)
        is_private = answers_only and (name in record.prompt_sha256 or len(text) > _SHORT_SETTING)
        return f"@{storage.sha256(text)[:8]}" if is_private else value

    settings = {name: public(name, value) for name, value in record.harness.settings.items()}
    rounds = tuple(point.model_copy(update={"failure": point.failure and "It failed."}) for point in record.rounds)
    return record.model_copy(
        update={"harness": record.harness.model_copy(update={"settings": settings}), "rounds": rounds}
    )


def _copy_attempt(key: AnswerKey, source: AttemptFolder, copy: AttemptFolder) -> None:
    storage.write(copy.path / "answers.json", answers_json(source.answers()))
    if attempt := source.attempt():
        # The reason for a failure ends with the harness's own last words.
        reason = attempt.reason and "The harness failed in this attempt."
        storage.save(copy.path / "attempt.json", attempt.model_copy(update={"reason": reason}))
    copy.set_question_calls(source.question_calls())
    recall = source.recall()
    if recall.retrieved or recall.traces:
        storage.write(copy.path / "recall.json", _without_text(key, recall).model_dump_json(exclude_none=True))


def _without_text(key: AnswerKey, recall: Recall) -> Recall:
    """What is given as an id but is none could be any text. A number keeps its rank."""
    names: dict[str, str] = defaultdict(lambda: f"?{len(names)}")
    outline = Outline(key)
    retrieved = {
        index: tuple(source if is_public_id(outline, source) else names[source] for source in ids)
        for index, ids in recall.retrieved.items()
    }
    return recall.without_text().model_copy(update={"retrieved": retrieved})


def is_public_id(outline: Outline, source: str) -> bool:
    """Whether it names a turn or a session, or holds the rank of another conversation's text."""
    return source in outline or bool(re.fullmatch(rf"{FOREIGN}[0-9]{{1,9}}", source))


def _public_call(call: RecordedCall, quotes: Quotes | None) -> RecordedCall:
    """Without `quotes`, only the hash and the usage are kept."""
    reply = None if quotes is None else call.reply if call.route == EMBEDDINGS else quotes.cut(call.reply)
    route = call.route.partition(" ")[0]  # a service's goes on with the path and the query
    return call.model_copy(update={"reply": reply, "route": route})


def _write_calls(path: Path, calls: Iterable[RecordedCall]) -> None:
    if content := b"".join(call.model_dump_json(exclude={"request"}).encode() + b"\n" for call in calls):
        storage.write(path, content)
