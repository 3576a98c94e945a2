"""The reader that all memories share, so that only the memory differs between two runs."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

from memory_plugin import Settings

from kit.answers import Answer
from kit.errors import CallError
from kit.memory import Hit, StoreError
from kit.prompts import for_this_task, render_question
from kit.task import Question, Session, Turn, fill, load_conversation, model_name, render_session, render_turn

CHARACTERS_PER_TOKEN = 4

conversation = cache(load_conversation)


def check_prompt(settings: Settings) -> str:
    """Returns the part of the prompt that suits the task."""
    prompt = for_this_task(settings["prompt"])
    for placeholder in ("{context}", "{question}"):
        if placeholder not in prompt:
            raise StoreError(f"The prompt lacks {placeholder}. Add it to the file given with --set prompt=FILE.")
    return prompt


@dataclass(frozen=True)
class Recalled:
    hits: Sequence[Hit] = ()
    seconds: float = 0
    failure: Exception | None = None

    @classmethod
    def by(cls, recall: Callable[[], Sequence[Hit]]) -> Self:
        start = time.perf_counter()
        try:
            return cls(recall(), time.perf_counter() - start)
        except Exception as error:  # it costs this question its answer, and no other
            return cls(failure=error)

    def text(self) -> str:
        if self.failure:
            raise self.failure
        return "\n".join(hit.text for hit in self.hits)


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._prompt = settings, check_prompt(settings)
        self._is_stateful = os.environ.get("BENCHSEAL_DELIVERY") == "stateful"
        self._history: list[dict[str, str]] = []

    @property
    def works_in_turn(self) -> bool:
        """Whether it must finish a question before the next is recalled."""
        return self._is_stateful or self._settings["reader"] != "auto"

    def answer(self, question: Question, recalled: Recalled, recall: Callable[[str], Recalled]) -> Answer:
        recalls, context = [recalled], recalled.text()

        def search(query: str) -> str:
            recalls.append(recall(query))
            return recalls[-1].text()

        if self._settings["reader"] == "none":
            text = ""
        elif model_name():
            try:
                text = self._ask_model(render_question(question), context, search)
            except CallError as error:  # the memory keeps the credit for what it recalled
                return replace(self._traced("", recalls), failure=error)
        else:
            text = self._read_by_rule(question.question, recalled.hits)
        return self._traced(text, recalls)

    def _ask_model(self, question: str, context: str, search: Callable[[str], str]) -> str:
        from memory_tool import converse

        from kit.llm import chat, model_options

        instructions = self._settings["instructions"]
        system = [{"role": "system", "content": instructions}] if instructions else []
        prompt = fill(self._prompt, context=context, question=question)
        messages = [*system, *self._history, {"role": "user", "content": prompt}]
        options = model_options(self._settings["reader_temperature"], self._settings["reader_reasoning_effort"])
        may_search = self._settings["reader"] == "tools"
        reply = converse(messages, search, **options) if may_search else chat(messages, **options)
        if self._is_stateful:
            self._history.append({"role": "user", "content": question})
            self._history.append({"role": "assistant", "content": reply.text or "(no answer)"})
        return reply.answer()

    def _read_by_rule(self, question: str, hits: Sequence[Hit]) -> str:
        """A hit that quotes its source is read with speaker and date. A memory gains nothing by naming an id alone."""
        from kit.reader import Evidence, read

        evidence = []
        for hit in hits:
            sources = [self._sources[source] for source in hit.ids if source in self._sources]
            said = [(each, session.date) for session, turn in sources for each in ([turn] if turn else session.turns)]
            quoted = [Evidence.from_turn(turn, date) for turn, date in said if turn.text in hit.text]
            evidence += quoted or [Evidence(hit.text)]
        return read(question, evidence)

    @cached_property
    def _sources(self) -> dict[str, tuple[Session, Turn | None]]:
        """The session, or the turn of a session, that each id stands for."""
        sessions = conversation().sessions
        return {(turn or session).id: (session, turn) for session in sessions for turn in (None, *session.turns)}

    def _traced(self, text: str, recalls: Sequence[Recalled]) -> Answer:
        hits = [hit for recalled in recalls for hit in recalled.hits]
        ids = list(dict.fromkeys(source for hit in hits for source in hit.ids))
        trace = {
            "recall_seconds": round(sum(recalled.seconds for recalled in recalls), 6),
            "context_tokens": round(sum(len(recalled.text()) for recalled in recalls) / CHARACTERS_PER_TOKEN),
            "hits": [{"ids": hit.ids} if self._is_a_passage(hit) else vars(hit) for hit in hits],
        }
        return Answer(text, None if hits and not ids else ids, trace)

    def _is_a_passage(self, hit: Hit) -> bool:
        """Whether its text is, letter for letter, what its one id stands for. Such text need not be recorded."""
        if len(hit.ids) != 1 or hit.ids[0] not in self._sources:
            return False
        session, turn = self._sources[hit.ids[0]]
        return hit.text == (render_turn(turn, session.date) if turn else render_session(session))
