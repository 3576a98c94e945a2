"""List what is odd or wrong in a dataset, place by place. Nothing here edits the data."""

from collections import Counter
from dataclasses import dataclass

from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.reading import Remark, Remarks
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.manifest import MANIFEST, find_manifest
from benchseal.datasets.pins import PinError, PinnedFiles
from benchseal.model import Conversation


@dataclass(frozen=True)
class Lint:
    dataset: str
    benchmark: str
    ok: bool
    counts: dict[str, int]
    categories: dict[str, int]
    remarks: list[Remark]
    known_warnings: tuple[str, ...]


def lint(reference: str) -> Lint:
    manifest, folder = find_manifest(reference)
    benchmark, files, remarks = find_benchmark(manifest.benchmark), PinnedFiles(manifest, folder), Remarks()
    try:
        files.check(afresh=True)
    except PinError as error:
        if manifest.url:
            raise
        remarks.add("fault", "pin", MANIFEST, str(error))
    counts = Counter(conversations=0, sessions=0, turns=0, captions=0, questions=0)
    categories = Counter(dict.fromkeys(benchmark.categories, 0))
    names = set()
    for key in benchmark.read(files, remarks):
        conversation = key.conversation
        counts.update(conversations=1, sessions=len(conversation.sessions), questions=len(key.golds))
        counts.update(turns=len(conversation.turns), captions=sum(bool(turn.caption) for turn in conversation.turns))
        categories.update(gold.category for gold in key.golds)
        names |= {key.sample_id, key.task_id}
        _note_questions(key, conversation, remarks)
        benchmark.note_quirks(key, remarks)
    for pool, members in manifest.split or ():
        for name in sorted(set(members) - names):
            remarks.add("fault", "split", f"{MANIFEST}, split.{pool}", f"{name} is not a conversation")
    known = manifest.known_warnings
    ok = all(r.severity == "note" or (r.severity == "warning" and r.place in known) for r in remarks.listed)
    return Lint(manifest.name, benchmark.name, ok, dict(counts), dict(categories), remarks.listed, known)


def _note_questions(key: AnswerKey, conversation: Conversation, remarks: Remarks) -> None:
    first_asked: dict[str, int] = {}
    turns = {turn.id for turn in conversation.turns}
    for gold in key.golds:
        place = f"{key.sample_id}/{gold.index}"
        if (first := first_asked.setdefault(gold.question.strip(), gold.index)) != gold.index:
            remarks.add("note", "repeated-question", place, f"has the same text as question {first}")
        if not gold.cited and (gold.answerable or gold.trap):
            remarks.add("note", "no-evidence", place, "cites no evidence")
        if bad := [cited for cited in gold.cited if cited not in turns]:
            remarks.add("warning", "bad-evidence", place, f"cites {', '.join(map(repr, bad))}, which is no turn's id")
