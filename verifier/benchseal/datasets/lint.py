"""List what is odd or wrong in a dataset, place by place. Nothing here edits the data."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise, product

from benchseal.benchmarks.keys import AnswerKey
from benchseal.benchmarks.reading import UNDATED, Remark, Remarks
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.manifest import MANIFEST, find_manifest
from benchseal.datasets.pins import PinError, PinnedFiles
from benchseal.model import Conversation

# The spellings that the bundled harnesses read: 8 May, 2023 and May-08-2023, and then 2023/05/08.
_DAY = re.compile(r"\b(?=(\d\d? ?[A-Z][a-z]+|[A-Z][a-z]+[ -]\d\d?)(?:-|,? ?)(\d{4})|(\d{4})[-/](\d\d[-/]\d\d))")
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)?( of)?\b")
_DAY_FORMATS = ("%d %B %Y", "%d%B %Y", "%B %d %Y", "%Y %m %d")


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
        _note_dates(key, conversation, remarks)
        benchmark.note_quirks(key, remarks)
    for pool, members in manifest.split or ():
        for name in sorted(set(members) - names):
            remarks.add("fault", "split", f"{MANIFEST}, split.{pool}", f"{name} is not a conversation")
    known = manifest.known_warnings
    ok = all(r.severity == "note" or (r.severity == "warning" and r.place in known) for r in remarks.listed)
    return Lint(manifest.name, benchmark.name, ok, dict(counts), dict(categories), remarks.listed, known)


def _note_dates(key: AnswerKey, conversation: Conversation, remarks: Remarks) -> None:
    place, sessions = key.sample_id, [session for session in conversation.sessions if session.date not in ("", UNDATED)]
    written = [*(session.date for session in sessions), *filter(None, (gold.date for gold in key.golds))]
    is_noted = any((remark.code, remark.place) == ("unreadable-date", place) for remark in remarks.listed)
    if not is_noted and (odd := [text for text in written if not _day(text)]):
        message = f"{odd[0]!r} is no date that the bundled harnesses read. Write it like '8 May, 2023' or '2023-05-08'"
        remarks.add("warning", "unreadable-date", place, message)
    days = [(session.id.removeprefix("D"), day) for session in sessions if (day := _day(session.date))]
    for (first, earlier), (second, later) in pairwise(days):
        if later < earlier:
            message = f"session {second} is dated before session {first} ({later} and {earlier}), and is read after it"
            remarks.add("warning", "sessions-out-of-order", place, message)


def _day(text: str) -> date | None:
    for parts, form in product(_DAY.findall(_ORDINAL.sub("", text)), _DAY_FORMATS):
        with suppress(ValueError):
            return datetime.strptime(re.sub("[-/]", " ", " ".join(parts)).strip(), form).date()
    return None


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
