"""Read LoCoMo's file format into answer keys, noting the place of all that is odd or wrong."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from benchseal.base.textfiles import as_text
from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.locomo.categories import ADVERSARIAL, CATEGORIES
from benchseal.benchmarks.reading import Files, Remarks
from benchseal.benchmarks.refusals import declines
from benchseal.model import Conversation, Session, Turn

_SESSION = re.compile(r"session_(\d{1,9})")
_SESSION_DATE = re.compile(r"(session_\d+)_date_time")
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")
_FLATTENED = (
    "is in the flattened form made for RAG, as locomo10_rag.json is, which has no sessions and no turn ids. "
    "Use the form of locomo10.json: a list of conversations, each with 'sample_id', 'conversation' and 'qa'"
)
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]{2}")  # Thai, Khmer, Chinese and the like
_BY_NUMBER = {str(number): category for number, category in enumerate(CATEGORIES, 1)}


def read_keys(files: Files, remarks: Remarks) -> Iterator[AnswerKey]:
    position = None
    for position, sample in enumerate(files.items(files.names[0])):
        place = f"conversation {position}"
        if remarks.is_new_task(name := remarks.need(sample, "sample_id", str, place), "'sample_id'", place):
            yield _key(sample, files.dataset, name, remarks)
    if position is None:
        is_flat = _is_flattened(files.document(files.names[0]))
        remarks.fault("the file", _FLATTENED if is_flat else "must be a list of one or more conversations")


def _is_flattened(document: Any) -> bool:
    entries = document.values() if isinstance(document, dict) else ()
    return any(isinstance(entry, dict) and isinstance(entry.get("conversation"), list) for entry in entries)


def repair_evidence(cited: tuple[str, ...], turn_ids: set[str]) -> tuple[str, ...]:
    """Split joined ids, drop a stray colon or a leading zero, and leave out what names no turn."""
    mended = (
        candidate
        for text in cited
        for candidate in ([text] if text in turn_ids else [f"D{s}:{t}" for s, t in _TURN_ID.findall(text)])
    )
    return tuple(dict.fromkeys(turn_id for turn_id in mended if turn_id in turn_ids))


def note_quirks(key: AnswerKey, remarks: Remarks) -> None:
    spellings: dict[str, str] = {}
    for speaker in key.conversation.speakers:
        plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", speaker).casefold())) or speaker
        if (first := spellings.setdefault(plain, speaker)) != speaker:
            remarks.add("warning", "respelt-speaker", key.sample_id, f"{first!r} and {speaker!r} count as two speakers")
    if unsplit := [gold.answer for gold in key.golds if gold.answerable and _UNSPACED.search(gold.answer)]:
        message = (
            f"F1 splits words at spaces, so it cannot split the script of answers such as {unsplit[0]!r}, "
            "and right answers will score 0. Go by a judge, with --judge-model"
        )
        remarks.add("warning", "unspaced-script", key.sample_id, message)
    for gold in key.golds:
        place = f"{key.sample_id}/{gold.index}"
        if not gold.answerable and gold.answer:
            remarks.add("note", "adversarial-with-answer", place, "is adversarial, so its 'answer' is not used")
        if not gold.answerable and declines(gold.trap):
            remarks.add("warning", "trap-is-refusal", place, "its trap answer is a refusal, so either option passes")
        if gold.answerable and declines(gold.answer):
            remarks.add("warning", "answer-is-refusal", place, "its answer reads as a refusal, which `open` scores 0")


def _key(sample: dict[str, Any], dataset: str, name: str, remarks: Remarks) -> AnswerKey:
    conversation = _conversation(remarks.need(sample, "conversation", dict, name), name, remarks)
    turn_ids = {turn.id for turn in conversation.turns}
    rows = enumerate(remarks.need(sample, "qa", list, name))
    golds = [_gold(row, index, turn_ids, f"{name}/{index}", remarks) for index, row in rows]
    return AnswerKey(f"{dataset}/{name}", tuple(filter(None, golds)), lambda: conversation)


def _conversation(raw: dict[str, Any], place: str, remarks: Remarks) -> Conversation:
    numbered = sorted((int(match[1]), name) for name in raw if (match := _SESSION.fullmatch(name)))
    if raw and not numbered:
        remarks.fault(place, "has no 'session_1'")
    if unused := [name for name in raw if (match := _SESSION_DATE.fullmatch(name)) and match[1] not in raw]:
        remarks.add("note", "date-without-session", place, f"{len(unused)} dates have no session")
    for name in (name for name in raw if isinstance(raw[name], list) and not _SESSION.fullmatch(name)):
        remarks.add(
            "warning", "unread-session", place, f"{name!r} is not read, as a session's name is like 'session_1'"
        )
    seen: set[str] = set()
    sessions = tuple(
        Session(
            f"D{number}",
            remarks.need(raw, f"{name}_date_time", str, place),
            tuple(
                _turn(turn, seen, f"{place}, {name}, turn {position}", remarks)
                for position, turn in enumerate(remarks.need(raw, name, list, place), 1)
            ),
        )
        for number, name in numbered
    )
    named = [as_text(raw[name]).strip() for name in ("speaker_a", "speaker_b") if raw.get(name)]
    spoke = [turn.speaker for session in sessions for turn in session.turns]
    return Conversation(tuple(dict.fromkeys(named + spoke)), sessions)


def _turn(raw: Any, seen: set[str], place: str, remarks: Remarks) -> Turn:
    turn_id, speaker = remarks.need(raw, "dia_id", str, place), remarks.need(raw, "speaker", str, place)
    if turn_id and turn_id in seen:
        remarks.fault(place, f"'dia_id' {turn_id} is used twice")
    seen.add(turn_id)
    caption = as_text(raw.get("blip_caption")) if isinstance(raw, dict) else ""
    return Turn(turn_id, speaker.strip(), remarks.need(raw, "text", str, place, may_be_empty=True), caption or None)


def _gold(raw: Any, index: int, turn_ids: set[str], place: str, remarks: Remarks) -> Gold | None:
    question = remarks.need(raw, "question", str, place)
    if not isinstance(raw, dict):
        return None
    number = as_text(raw.get("category")).strip().removesuffix(".0")
    if not (category := _BY_NUMBER.get(number)):
        remarks.fault(place, "'category' must be a number from 1 to 5")
        return None
    answerable = category != ADVERSARIAL
    if answerable or raw.get("adversarial_answer") is not None:
        remarks.answer(raw, "answer" if answerable else "adversarial_answer", place, f"a category {number} question")
    listed = raw.get("evidence") or []
    cited = tuple(map(as_text, listed if isinstance(listed, list) else [listed]))
    answer, trap = as_text(raw.get("answer")), as_text(raw.get("adversarial_answer"))
    return Gold(index, question, category, answer, answerable, trap, cited, repair_evidence(cited, turn_ids))
