"""Read a judge's verdict. A reply that leaves any doubt has none."""

import json
import re
from collections.abc import Iterator, Sequence

from benchseal.base.words import shorten
from benchseal.benchmarks.forms import ReplyShape
from benchseal.gateway.calls import Reply, text_of
from benchseal.judging.judge import Judgement
from benchseal.judging.reasoning import without_reasoning

_REPLY_KEPT = 2000  # characters in judge.json; calls.jsonl has them all

_WORDS = {"correct": True, "wrong": False, "incorrect": False}
_BARE_WORDS = _WORDS | {"yes": True, "no": False, "true": True, "false": False}
_KEYS = ("verdict", "label", "grade", "judgement", "judgment", "result", "correct", "is_correct")

_LABEL = rf"(?i:(?:final )?(?:{'|'.join(_KEYS[:-2])}|answer))"
_SENTENCE_END = r"(?<![.\s])(?<!\b(?i:not))[.!][\"')”]*"  # not an ellipsis
_DECORATION = re.compile(r"```\w*|[*_`#]")
_ALONE = re.compile(
    rf"(?P<label>{_LABEL} ?: ?)?(?P<quote>[\"'\[]+)?(?P<word>(?i:{'|'.join(_WORDS)}))(?(quote)[.!]?[\"'\]]+)[.!]?"
)
_ENDS_A_THOUGHT = re.compile(rf"{_SENTENCE_END}\Z|\s\S*(?<!(?i:not))[\"”)\]}}>]\Z|\A{_LABEL} ?:?\Z")
_AFTER_A_SENTENCE = re.compile(rf"{_SENTENCE_END} +(?:{_LABEL}: )?(CORRECT|WRONG|INCORRECT)\.?\Z")
_CAPITALS = re.compile(r"\b(CORRECT|WRONG|INCORRECT)\b")
_SECOND_THOUGHT = re.compile(r"(not|but|wait|actually|however|unless|except|only if|if|or)\b", re.IGNORECASE)
_ONE_WORD = re.compile(r"\W*\w*\W*")
_OBJECT = re.compile(r"\{[^{}]*\}")
# A sentence that ends on a verdict in capitals, or on "the answer is wrong" and its like.
_IN_PASSING = re.compile(
    r"(?i:(?P<subject>\b(?:answer|it|this|that)(?: is|'s))?(?P<negation>n't|\s*\bnot)?\s*)"
    r"\b(?P<word>(?(subject)(?i:correct|wrong|incorrect)|(?:CORRECT|WRONG|INCORRECT)))(?=[.!]|$)",
    re.MULTILINE,
)
_YES_OR_NO = re.compile(r"(?:^|[.!:])[\s\"']*(yes|no)(?=[\"']*(?:[.,!:;]| [-–—]| *$))", re.MULTILINE)  # noqa: RUF001
_BARE_NO = re.compile(r"\bno\b(?![ -]\w)")
_FIELD_VALUES = {
    "score": {"0": 0.0, "0.0": 0.0, "0.5": 0.5, "1": 1.0, "1.0": 1.0},
    "label": {"CORRECT": 1.0, "WRONG": 0.0},
}


def reply_text(reply: Reply) -> str:
    if reply.status != 200:
        return str(reply.body["error"]["message"])
    message = reply.body["choices"][0].get("message")
    content = message.get("content") if isinstance(message, dict) else ""
    if isinstance(content, list):  # reasoning can come as parts of another type
        content = [part for part in content if isinstance(part, dict) and part.get("type") in ("text", "output_text")]
    return text_of(content)


def judgement_in(reply: Reply, shape: ReplyShape) -> Judgement:
    """What was cut off, filtered or refused holds no verdict, whatever words it has."""
    text = reply_text(reply)
    if reply.problem:
        return Judgement(reply=f"[{reply.problem}] {shorten(text, _REPLY_KEPT)}")
    score, kept = read_score(text, shape), shorten(text, _REPLY_KEPT)
    return Judgement(reply=kept) if score is None else Judgement.of(score, kept)


def bare_reply(text: str, shape: ReplyShape) -> str:
    """The shortest reply with the same verdict. A judge's reasons repeat the gold answer, and may not be published."""
    if (score := read_score(text, shape)) is None:
        return ""
    word = "CORRECT" if score else "WRONG"
    words = {"verdict": word, "yes or no": "yes" if score else "no"}
    return words.get(shape) or json.dumps({shape: score if shape == "score" else word})


def read_score(reply: str, shape: ReplyShape) -> float | None:
    if shape in _FIELD_VALUES:
        return _read_field(reply, shape)
    verdict = read_verdict(reply) if shape == "verdict" else _read_yes_or_no(reply)
    return None if verdict is None else float(verdict)


def _read_yes_or_no(reply: str) -> bool | None:
    """Published scorers take any "yes" for a pass, even that in "eyes". We agree with them or give no verdict."""
    text = _DECORATION.sub("", without_reasoning(reply)).lower()
    stated = list(_YES_OR_NO.finditer(text))
    if not stated or _SECOND_THOUGHT.match(text[stated[-1].end() :].lstrip(" \n.,!:;-")):
        return None
    if "yes" not in text:
        return False
    return True if all(found[1] == "yes" for found in stated) and not _BARE_NO.search(text) else None


def _read_field(reply: str, name: str) -> float | None:
    """From a JSON object that opens or closes the reply. A stray quote in its other fields does no harm."""
    text = _DECORATION.sub("", without_reasoning(reply)).strip()
    if not ((text.startswith("{") and "}" in text) or text.endswith("}")):
        return None
    values = re.findall(rf'"{name}"\s*:\s*("[^"]*"|[^,}}\s]*)', text)
    stated = {_FIELD_VALUES[name].get(value.strip('"')) for value in values}
    return stated.pop() if len(stated) == 1 else None


def read_verdict(reply: str) -> bool | None:
    """True for correct. The verdict opens or closes the reply, and nothing in between says otherwise."""
    text = without_reasoning(reply)
    lines = [" ".join(words) for words in map(str.split, _DECORATION.sub("", text).splitlines()) if words]
    if not lines:
        return None
    if len(lines) == 1 and (word := lines[0].removesuffix(".").lower()) in _BARE_WORDS:
        return _BARE_WORDS[word]
    objects = [_in_json(found) for found in _OBJECT.findall(text)]
    stated = {*_at_either_end(lines), *(objects[-1] if objects and text.rstrip("`\n ").endswith("}") else ())}
    return stated.pop() if len(stated) == 1 and stated.union(*objects, _in_passing(lines)) == stated else None


def _at_either_end(lines: Sequence[str]) -> Iterator[bool]:
    """A line break proves nothing: a word counts only if it cannot belong to the sentence beside it."""
    first, last = _ALONE.fullmatch(lines[0]), _ALONE.fullmatch(lines[-1])
    if first and (len(lines) == 1 or _ALONE.fullmatch(lines[1]) or _starts_a_thought(lines[1])):
        yield _WORDS[first["word"].lower()]
        yield from (_WORDS[word.lower()] for word in _CAPITALS.findall(" ".join(lines[1:])))
    if last and len(lines) > 1 and (last["label"] or _ENDS_A_THOUGHT.search(lines[-2])):
        yield _WORDS[last["word"].lower()]
    if closing := _AFTER_A_SENTENCE.search(lines[-1]):
        yield _WORDS[closing[1].lower()]


def _starts_a_thought(line: str) -> bool:
    """Such as "Both name the dog.", but not "or WRONG", "IF IT IS" or "Not really"."""
    opening = line.lstrip("-•(\"'“ ")
    return not (
        opening[:1].islower() or opening.isupper() or _ONE_WORD.fullmatch(opening) or _SECOND_THOUGHT.match(opening)
    )


def _in_passing(lines: Sequence[str]) -> Iterator[bool]:
    yield from (_WORDS[alone["word"].lower()] for alone in map(_ALONE.fullmatch, lines) if alone)
    for found in _IN_PASSING.finditer("\n".join(lines).replace("CORRECT or WRONG", "")):
        yield _WORDS[found["word"].lower()] != bool(found["negation"])


def _in_json(text: str) -> set[bool | None]:
    try:
        fields = json.loads(text, object_pairs_hook=list)  # a key may come twice
    except (ValueError, RecursionError):
        return set()
    return {_BARE_WORDS.get(str(value).strip().lower()) for name, value in fields if name.lower() in _KEYS}
