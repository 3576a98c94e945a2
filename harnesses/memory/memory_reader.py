"""The reader that all memories share, so that only the memory differs between two runs."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from memory_store import Settings, own_file

from kit.answers import Answer
from kit.errors import CallError
from kit.memory import Hit
from kit.prompts import render_question
from kit.task import Question, Turn, bare_question, fill, load_conversation, model_name

CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Recalled:
    hits: Sequence[Hit] = ()
    seconds: float = 0
    failure: Exception | None = None

    @classmethod
    def by(cls, recall: Callable[[str, int], Sequence[Hit]], question: str, k: int) -> Self:
        start = time.perf_counter()
        try:
            return cls(recall(bare_question(question), k), time.perf_counter() - start)
        except Exception as error:  # it costs this question its answer, and no other
            return cls(failure=error)

    def text(self) -> str:
        if self.failure:
            raise self.failure
        return "\n".join(hit.text for hit in self.hits)


class Reader:
    def __init__(self, settings: Settings, *, keep_history: bool) -> None:
        self._settings = settings
        self._history = own_file("history.jsonl") if keep_history else None

    def answer(self, question: Question, recalled: Recalled, recall: Callable[[str], Recalled] | None = None) -> Answer:
        """With `recall`, a model may search for more."""
        recalls, context = [recalled], recalled.text()

        def search(query: str) -> str:
            assert recall
            recalls.append(recall(query))
            return recalls[-1].text()

        if self._settings["reader"] == "none":
            text = ""
        elif model_name():
            try:
                text = self._ask_model(render_question(question), context, search if recall else None)
            except CallError as error:  # the memory keeps the credit for what it recalled
                return replace(_traced("", recalls), failure=error)
        else:
            text = self._read_by_rule(question.question, recalled.hits)
        return _traced(text, recalls)

    def _ask_model(self, question: str, context: str, search: Callable[[str], str] | None) -> str:
        from memory_tool import converse

        from kit.llm import chat, model_options

        instructions = self._settings["instructions"]
        system = [{"role": "system", "content": instructions}] if instructions else []
        earlier = self._history.read_bytes().splitlines() if self._history and self._history.exists() else []
        prompt = fill(self._settings["prompt"], context=context, question=question)
        messages = [*system, *map(json.loads, earlier), {"role": "user", "content": prompt}]
        options = model_options(self._settings["reader_temperature"], self._settings["reader_reasoning_effort"])
        reply = converse(messages, search, **options) if search else chat(messages, **options)
        if self._history:
            with self._history.open("a") as file:
                for role, content in (("user", question), ("assistant", reply.text or "(no answer)")):
                    print(json.dumps({"role": role, "content": content}), file=file)
        return reply.answer()

    def _read_by_rule(self, question: str, hits: Sequence[Hit]) -> str:
        """A hit that quotes its source is read with speaker and date. A memory gains nothing by naming an id alone."""
        from kit.reader import Evidence, read

        evidence = []
        for hit in hits:
            sources = [said for source in hit.ids for said in self._turns.get(source, ())]
            quoted = [Evidence.from_turn(turn, date) for turn, date in sources if turn.text in hit.text]
            evidence += quoted or [Evidence(hit.text)]
        return read(question, evidence)

    @cached_property
    def _turns(self) -> dict[str, list[tuple[Turn, str]]]:
        """The dated turns that each id stands for."""
        turns = {}
        for session in load_conversation().sessions:
            turns[session.id] = [(turn, session.date) for turn in session.turns]
            turns.update({turn.id: [(turn, session.date)] for turn in session.turns})
        return turns


def _traced(text: str, recalls: Sequence[Recalled]) -> Answer:
    hits = [hit for recalled in recalls for hit in recalled.hits]
    ids = list(dict.fromkeys(source for hit in hits for source in hit.ids))
    trace: dict[str, object] = {
        "recall_seconds": round(sum(recalled.seconds for recalled in recalls), 6),
        "context_tokens": round(sum(len(recalled.text()) for recalled in recalls) / CHARACTERS_PER_TOKEN),
    }
    if unsourced := [hit.text for hit in hits if not hit.ids]:
        trace["recalled"] = unsourced
    return Answer(text, None if hits and not ids else ids, trace)
