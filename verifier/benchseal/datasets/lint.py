"""List what is odd or wrong in a dataset, place by place. Nothing here edits the data."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from benchseal.base.textfiles import decode, parse_json
from benchseal.benchmarks.keys import AnswerKey, Category
from benchseal.benchmarks.locomo.presentation import declines
from benchseal.benchmarks.locomo.reading import Parser, Remark
from benchseal.datasets.manifest import MANIFEST, Manifest, find_manifest
from benchseal.datasets.pins import PinError, check_pin, read_data


@dataclass(frozen=True)
class Lint:
    dataset: str
    ok: bool
    counts: dict[str, int]
    categories: dict[str, int]
    remarks: list[Remark]
    known_warnings: tuple[str, ...]


def lint(reference: str) -> Lint:
    manifest, folder = find_manifest(reference)
    path, content = read_data(manifest, folder)
    parser = Parser(manifest.name)
    try:
        check_pin(manifest, path, content)
    except PinError as error:
        if manifest.url:
            raise
        parser.remarks.append(Remark("fault", "pin", MANIFEST, str(error)))
    keys = parser.keys(parse_json(decode(content, str(path)), str(path)))
    remarks = [*parser.remarks, *_split_faults(manifest, keys), *(remark for key in keys for remark in _quirks(key))]
    turns = [turn for key in keys for turn in key.conversation.turns]
    categories = Counter(gold.category for key in keys for gold in key.golds)
    return Lint(
        dataset=manifest.name,
        ok=all(
            r.severity == "note" or (r.severity == "warning" and r.place in manifest.known_warnings) for r in remarks
        ),
        counts={
            "conversations": len(keys),
            "sessions": sum(len(key.conversation.sessions) for key in keys),
            "turns": len(turns),
            "captions": sum(turn.caption is not None for turn in turns),
            "questions": categories.total(),
        },
        categories={category.label: categories[category] for category in Category},
        remarks=remarks,
        known_warnings=manifest.known_warnings,
    )


def _split_faults(manifest: Manifest, keys: tuple[AnswerKey, ...]) -> Iterator[Remark]:
    names = {name for key in keys for name in (key.sample_id, key.task_id)}
    for pool, members in manifest.split or ():
        for name in sorted(set(members) - names):
            yield Remark("fault", "split", f"{MANIFEST}, split.{pool}", f"{name} is not a conversation")


def _respelt_speakers(key: AnswerKey) -> Iterator[Remark]:
    spellings: dict[str, str] = {}
    for speaker in key.conversation.speakers:
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", speaker).casefold())) or speaker
        if (first := spellings.setdefault(plain, speaker)) != speaker:
            yield Remark(
                "warning", "respelt-speaker", key.sample_id, f"{first!r} and {speaker!r} count as two speakers"
            )


def _quirks(key: AnswerKey) -> Iterator[Remark]:
    yield from _respelt_speakers(key)
    first_asked: dict[str, int] = {}
    for gold in key.golds:
        place = f"{key.sample_id}/{gold.index}"
        if (first := first_asked.setdefault(gold.question.strip(), gold.index)) != gold.index:
            yield Remark("note", "repeated-question", place, f"has the same text as question {first}")
        if not gold.cited:
            yield Remark("note", "no-evidence", place, "cites no evidence")
        if bad := [cited for cited in gold.cited if cited not in gold.evidence]:
            yield Remark("warning", "bad-evidence", place, f"cites {', '.join(map(repr, bad))}, which is no turn's id")
        if not gold.answerable and gold.answer:
            yield Remark("note", "adversarial-with-answer", place, "is adversarial, so its 'answer' is not used")
        if not gold.answerable and declines(gold.trap):
            yield Remark("warning", "trap-is-refusal", place, "its trap answer is a refusal, so either option passes")
        if gold.answerable and declines(gold.answer):
            yield Remark("warning", "answer-is-refusal", place, "its answer reads as a refusal, which `open` scores 0")
