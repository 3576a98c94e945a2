"""Mark where a shared prefix ends, for providers that cache only on request and charge extra for writing.

A mark is set only where two requests are seen to agree, so a one-off prompt never pays for a write.
"""

import asyncio
import hashlib
from collections import OrderedDict, deque
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from benchseal.base.concurrency import within
from benchseal.gateway.caching.leaders import CACHEABLE
from benchseal.gateway.calls import Json
from benchseal.gateway.hashes import Prefix

_LINGER_SECONDS = 0.15
_MOST_MARKS = 4
_MOST_FAMILIES = 256


@dataclass
class _Family:
    """Requests with the same model and tools whose text starts alike."""

    recent: deque[str] = field(default_factory=lambda: deque(maxlen=4))
    has_sibling: asyncio.Event = field(default_factory=asyncio.Event)
    # A provider matches whole parts, so a marked prefix must always be cut at the same places.
    cuts: dict[Prefix, tuple[Prefix, ...]] = field(default_factory=dict)


class Breakpoints:
    def __init__(self) -> None:
        self._families: OrderedDict[bytes, _Family] = OrderedDict()

    async def mark(self, request: Json, prompt: list[Json], marker: Json, text_part: str) -> tuple[Prefix, ...]:
        """Split the prompt's text parts at its shared prefixes, add `marker` to them, and return those prefixes."""
        text, spans = _flatten(prompt, text_part)
        if len(text) <= CACHEABLE:
            return ()
        name = _digest(orjson.dumps([request["model"], request.get("tools"), text[:CACHEABLE]]))
        family = self._families[name] = self._families.pop(name, _Family())
        if len(self._families) > _MOST_FAMILIES:
            self._families.popitem(last=False)
        others = list(family.recent)
        family.recent.append(text)
        if others:
            family.has_sibling.set()
        else:
            with suppress(TimeoutError):
                await within(_LINGER_SECONDS, family.has_sibling.wait())
        cuts = _known_cuts(family, name, text)
        end = _cut_point(text, max((_common_length(text, other) for other in others), default=0), spans)
        if end - (cuts[-1][0] if cuts else 0) >= CACHEABLE:
            cuts = (*cuts, (end, _digest(name + text[:end].encode())))
            family.cuts[cuts[-1]] = cuts
        _split(prompt, spans, [length for length, _ in cuts], marker, text_part)
        return cuts[-_MOST_MARKS:]


@dataclass(frozen=True)
class _Span:
    """Where the text of one part of one message lies in the flattened prompt."""

    message: int
    part: int
    start: int
    end: int


def _content_field(message: Json) -> str:
    return "output" if message.get("type") == "function_call_output" else "content"


def _parts(message: Json, text_part: str) -> list[Json]:
    content = message.get(_content_field(message))
    is_output = (text_part, message.get("role")) == ("input_text", "assistant")  # which cannot be marked
    kind = "output_text" if is_output else text_part
    return [{"type": kind, "text": content}] if isinstance(content, str) else content or []


def _flatten(messages: list[Json], text_part: str) -> tuple[str, list[_Span]]:
    pieces, spans, length = [], [], 0
    for number, message in enumerate(messages):
        apart = (_content_field(message), "id")  # an id may be random, and is no part of what the provider caches
        head = orjson.dumps({name: value for name, value in message.items() if name not in apart}).decode()
        pieces.append(head)
        length += len(head)
        for position, part in enumerate(_parts(message, text_part)):
            if is_text := part.get("type") == text_part and isinstance(part.get("text"), str):
                spans.append(_Span(number, position, length, length + len(part["text"])))
            pieces.append(f"{part['text'] if is_text else orjson.dumps(part).decode()}\0")
            length += len(pieces[-1])
    return "".join(pieces), spans


def _known_cuts(family: _Family, name: bytes, text: str) -> tuple[Prefix, ...]:
    for length in sorted({length for length, _ in family.cuts if length < len(text)}, reverse=True):
        if cuts := family.cuts.get((length, _digest(name + text[:length].encode()))):
            return cuts
    return ()


def _common_length(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low


def _cut_point(text: str, shared: int, spans: list[_Span]) -> int:
    """The last end of a part or a line in the shared text. Two questions may start alike; a third will not."""
    for span in reversed(spans):
        if span.end < shared and text[span.start : span.end].strip():
            return span.end
        if span.start < shared:
            line_end = text.rfind("\n", span.start, shared) + 1
            end = line_end if shared - line_end < CACHEABLE else shared - CACHEABLE // 8
            if end > span.start and text[span.start : end].strip():
                return end
    return 0


def _split(messages: list[Json], spans: list[_Span], cuts: list[int], marker: Json, text_part: str) -> None:
    for span in reversed(spans):
        if not (inside := [cut for cut in cuts if span.start < cut <= span.end]):
            continue
        message = messages[span.message]
        parts = _parts(message, text_part)
        text, start, pieces = parts[span.part]["text"], 0, []
        for cut in inside:
            pieces.append(
                {
                    "type": text_part,
                    "text": text[start : cut - span.start],
                    **(marker if cut in cuts[-_MOST_MARKS:] else {}),
                }
            )
            start = cut - span.start
        if text[start:].strip():
            pieces.append({"type": text_part, "text": text[start:]})
        else:
            pieces[-1]["text"] += text[start:]  # Anthropic refuses a part of white space alone
        message[_content_field(message)] = [*parts[: span.part], *pieces, *parts[span.part + 1 :]]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:12]
