"""Read a judge's verdict. A reply that leaves any doubt has none."""

import json
import re

_WORDS = {"correct": True, "wrong": False, "incorrect": False}
_BARE_WORDS = _WORDS | {"yes": True, "no": False, "true": True, "false": False}
_KEYS = ("verdict", "label", "grade", "judgement", "judgment", "result", "correct", "is_correct")

_DECORATION = re.compile(r"```\w*|[*_`#]")
_LABELLED = re.compile(rf"(?:(?:final )?(?:{'|'.join(_KEYS)}|answer) ?: ?)?[\"'\[]*(\w+)[\"'\].!]*", re.IGNORECASE)
_AFTER_A_SENTENCE = re.compile(r".*[.!] +(?:Verdict: )?(CORRECT|WRONG|INCORRECT)\.?")
_LAST_OBJECT = re.compile(r"\{[^{}]*\}(?=[\s`]*\Z)")


def read_verdict(reply: str) -> bool | None:
    """True for correct. The verdict stands alone on the first or the last line, or in a closing JSON object."""
    text = reply.rpartition("</think>")[2].strip()
    if text.startswith("<think>"):
        return None
    lines = [line for line in map(str.strip, _DECORATION.sub("", text).splitlines()) if line]
    if not lines:
        return None
    if len(lines) == 1 and (word := lines[0].rstrip(".").lower()) in _BARE_WORDS:
        return _BARE_WORDS[word]
    stated = (_LABELLED.fullmatch(lines[0]), _LABELLED.fullmatch(lines[-1]), _AFTER_A_SENTENCE.fullmatch(lines[-1]))
    verdicts = {_WORDS.get(match[1].lower()) for match in stated if match} - {None} | _in_json(text)
    return verdicts.pop() if len(verdicts) == 1 else None


def _in_json(text: str) -> set[bool | None]:
    closing = _LAST_OBJECT.search(text)
    try:
        fields = json.loads(closing[0]) if closing else {}
    except (ValueError, RecursionError):
        return set()
    return {_BARE_WORDS.get(str(value).strip().lower()) for name, value in fields.items() if name.lower() in _KEYS}
