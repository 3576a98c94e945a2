"""Replies quote the conversation, which a bundle may not hold. So a quotation is stored as its place in the data."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from rapidfuzz.distance import Prefix

from benchseal import limits
from benchseal.base.textfiles import parse_json
from benchseal.benchmarks.keys import AnswerKey
from benchseal.errors import UsageError

SHORTEST = 24  # characters
_LONGEST = 2000
_WORD = re.compile(r"\b\w")

Pieces = list[str | tuple[int, int]]


class Quotes:
    """Places count characters in `text`, whose layout is part of the bundle format and must never change."""

    def __init__(self, key: AnswerKey) -> None:
        said = (text for turn in key.conversation.turns for text in (turn.text, turn.caption or ""))
        self.text = "\n".join([*said, *(gold.question for gold in key.golds)])

    @cached_property
    def _places(self) -> dict[str, int]:
        starts = (word.start() for word in _WORD.finditer(self.text))
        return {self.text[start : start + SHORTEST]: start for start in starts if start + SHORTEST <= len(self.text)}

    def cut(self, reply: Any) -> Any:
        """The reply as it is or, if it quotes, its JSON as a list of texts and of (start, length)."""
        text, done = json.dumps(reply, ensure_ascii=False), 0
        pieces: Pieces = []
        for word in _WORD.finditer(text):
            at = word.start()
            if at >= done and (start := self._places.get(text[at : at + SHORTEST])) is not None:
                length = Prefix.similarity(text[at : at + _LONGEST], self.text[start : start + _LONGEST])
                pieces += [text[done:at], (start, length)]
                done = at + length
        return [*pieces, text[done:]] if pieces else reply

    def restore_all(self, replies: Iterable[Any], name: str) -> Iterator[Any]:
        """Places can stand for far more text than they take, so what they add has a limit."""
        room = limits.BUNDLE_UNPACKED_BYTES // 4
        for reply in replies:
            if not isinstance(reply, list):
                yield reply
                continue
            texts = []
            for piece in reply:
                texts.append(self._text_of(piece, name))
                if (room := room - len(texts[-1])) < 0:
                    raise UsageError(f"{name} holds replies that are too long to restore. Pack the run again.")
            yield parse_json("".join(texts), name)

    def _text_of(self, piece: object, name: str) -> str:
        match piece:
            case str():
                return piece
            case [int(start), int(length)]:
                return self.text[start : start + length]
        raise UsageError(f"{name} holds a reply that benchseal did not write. Pack the run again.")
