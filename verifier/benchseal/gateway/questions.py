"""Which calls each question took. It is kept beside the record, since several questions may share one call."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from benchseal.gateway.record import Seconds
from benchseal.model import Stored

QUESTION_HEADER = "benchseal-question"

Purpose = int | Literal["none"] | None
"""The index of the question that a call is for, "none" for work that serves them all, and None where it is unknown."""


class QuestionCalls(Stored):
    """question_calls.json: the calls that an attempt made while it answered."""

    model_calls: dict[int, tuple[str, ...]] = Field(default_factory=dict)  # the hashes of their requests
    store_seconds: dict[int, Seconds] = Field(default_factory=dict)
    shared: int = 0  # calls that the harness said were for no one question
    unnamed: int = 0  # calls of which it said nothing

    def __bool__(self) -> bool:
        return bool(self.model_calls or self.store_seconds or self.shared or self.unnamed)

    def renumbered(self, index_of: Mapping[int, int]) -> "QuestionCalls":
        return QuestionCalls(
            model_calls=dict(sorted((index_of[shown], calls) for shown, calls in self.model_calls.items())),
            store_seconds=dict(sorted((index_of[shown], taken) for shown, taken in self.store_seconds.items())),
            shared=self.shared,
            unnamed=self.unnamed,
        )


class QuestionTally:
    def __init__(self) -> None:
        self._model_calls: dict[int, list[str]] = defaultdict(list)
        self._store_seconds: dict[int, float] = defaultdict(float)
        self._others = {"none": 0, None: 0}

    def add_model_call(self, purpose: Purpose, sha256: str) -> None:
        if isinstance(purpose, int):
            self._model_calls[purpose].append(sha256)
        else:
            self._others[purpose] += 1

    def add_store_call(self, purpose: Purpose, seconds: float) -> None:
        if isinstance(purpose, int):
            self._store_seconds[purpose] += seconds
        else:
            self._others[purpose] += 1

    def result(self) -> QuestionCalls:
        return QuestionCalls(
            model_calls={index: tuple(calls) for index, calls in self._model_calls.items()},
            store_seconds=self._store_seconds,
            shared=self._others["none"],
            unnamed=self._others[None],
        )
