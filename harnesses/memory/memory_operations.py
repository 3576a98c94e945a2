"""What each operation does. A method returns the fields of its reply, or raises."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import Any, TypeVar

import memory_state
from memory_plugin import Plugin, Settings
from memory_reader import Reader, Recalled, check_prompt, conversation
from memory_snapshot import Snapshot

from kit import task
from kit.answers import Answering
from kit.calls import announce
from kit.memory import Session

_T = TypeVar("_T")
Fields = dict[str, Any]


class Operations:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._servers = ExitStack()
        self._server_logs: list[Callable[[], str]] = []
        self._opened: Plugin | None = None
        self._as_made: Snapshot | None = None
        self._as_saved: Snapshot | None = None
        self._files_when_saved: memory_state.Files | None = None
        self._answering: Answering | None = None

    @property
    def _plugin(self) -> Plugin:
        assert self._opened, "The first operation must be Open."
        return self._opened

    @property
    def is_concurrent(self) -> bool:
        return bool(self._opened and self._opened.is_concurrent)

    def while_idle(self, wait: Callable[[], _T]) -> _T:
        return self._opened.while_idle(wait) if self._opened else wait()

    def show_server_logs(self) -> None:
        """Prints them once, at the first failure, which they may explain."""
        while self._server_logs:
            self._server_logs.pop(0)()

    def open(self, will_save: bool, servers: list[Fields]) -> Fields:
        if is_saved := memory_state.is_saved():
            announce(None)
            memory_state.put_files_back()
        if servers and not _stands_in():
            from memory_servers import running, with_new_process_ids

            with with_new_process_ids():
                for server in servers:
                    self._server_logs.append(self._servers.enter_context(running(server, self._settings)))
        self._opened = Plugin(self._settings, stand_in=_stands_in())
        self._as_made = Snapshot(self._plugin) if will_save else None
        if is_saved:
            memory_state.restore_variables(self._plugin)
        return {"description": self._plugin.description()}

    def retain(self, session: Fields, user: str) -> None:
        self._retain(task.session_from(session), user)

    def ingest(self, sessions: int, user: str) -> None:
        check_prompt(self._settings)
        for session in conversation().sessions[:sessions]:
            self._retain(session, user)
        self.wait_ready(user)

    def _retain(self, session: task.Session, user: str) -> None:
        self._plugin.call("retain", Session.cut(session, self._settings["unit"]), user=user)

    def wait_ready(self, user: str) -> None:
        self._plugin.call("wait_ready", user=user)

    def recall(self, question: str, k: int, user: str, date: str | None) -> Fields:
        return {"hits": [vars(hit) for hit in self._plugin.recall(question, k, user, date)]}

    def forget_user(self, user: str) -> None:
        self._forget("forget_user", user)

    def forget_session(self, user: str, session_id: str) -> None:
        self._forget("forget_session", user, session_id)

    def _forget(self, method: str, user: str, *more: str) -> None:
        """The user comes first where the method has another name for it."""
        self._plugin.call(method, *([] if self._plugin.takes(method, "user") else [user]), *more, user=user)

    def cleanup(self, user: str) -> None:
        self._plugin.call("cleanup", user=user)

    def save(self, keep_files: bool) -> Fields:
        assert self._as_made, "Open was not told that the memory will be saved."
        snapshot = Snapshot(self._plugin)
        self._files_when_saved = memory_state.save(snapshot.changes_from(self._as_made), keep_files=keep_files)
        self._as_saved = snapshot
        return {"left_out": snapshot.left_out}

    def ask(self, question: Fields, questions: int, user: str) -> Fields:
        asked, reader = task.question_from(question), self._reader
        self._answering = self._answering or Answering(questions, threads=1 if reader.works_in_turn else None)

        def recall(query: str) -> Recalled:
            return Recalled.by(lambda: self._plugin.recall(query, self._settings["top_k"], user, asked.date))

        announce(asked.index)  # a memory makes its calls with clients of its own
        recalled = recall(task.bare_question(asked.question))
        self._answering.add(asked, lambda _: reader.answer(asked, recalled, recall))
        return {"recall_failed": bool(recalled.failure)}

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._settings)

    def interrupt(self) -> None:
        if self._opened:
            self._opened.interrupt_recall()

    def finish_answers(self) -> None:
        if self._answering:
            self._answering.finish()

    def close(self) -> None:
        was_changed = self._recalls_left_a_trace()
        with self._servers:
            if self._opened:
                self._opened.close()
        if was_changed:
            memory_state.put_files_back()
        memory_state.drop_kept_files()

    def _recalls_left_a_trace(self) -> bool:
        """In the saved files, or in a variable that close() could write to them."""
        if self._files_when_saved is None or not self._as_saved:
            return False
        may_write = self._answering and self._plugin.has("close")
        if may_write and Snapshot(self._plugin).differs_from(self._as_saved):
            return True
        return self._files_when_saved != memory_state.files()


def _stands_in() -> bool:
    """A dry run calls no remote store, and a memory that has one cannot work without it."""
    return "BENCHSEAL_DRY_RUN" in os.environ and any(name.startswith("BENCHSEAL_SERVICE_") for name in os.environ)
