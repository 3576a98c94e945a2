"""Tell the gateway which question a call is for, so that it can measure each question's time and tokens."""

import os
from contextvars import ContextVar

current_question: ContextVar[int | None] = ContextVar("current_question", default=None)


def question_headers() -> dict[str, str]:
    """For the calls of an SDK inside `answer_all`. The kit's own calls carry them already."""
    index = current_question.get()
    return {} if index is None else {"Benchseal-Question": str(index)}


def announce(index: int | None) -> None:
    """From now on, calls without the header are for this question or, with None, for no one question."""
    if url := os.environ.get("BENCHSEAL_QUESTION_URL"):
        from kit.connection import post

        post(f"/{'none' if index is None else index}", b"", base=url)
