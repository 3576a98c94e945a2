"""Any MCP memory server. The TOML file that --memory names says how to call it."""

import json
import re
import threading
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

from kit.memory import Hit, Session, StoreError
from kit.programs import surroundings
from kit.task import fill, state_folder

from .connection import Transport, connect, to_process, to_service
from .passages import StoredPassages
from .replies import Reply

settings: dict[str, Any] = {}
concurrent = True  # the protocol lets a client have many requests open

PROBES, PROBE_CHARACTERS = 25, 200
SERVER = tomllib.loads(Path(__file__).parent.with_suffix(".toml").read_text(encoding="utf-8"))
STEPS = [name for name, section in SERVER.items() if isinstance(section, dict) and "tool" in section]


def _names(step: str, placeholder: str) -> bool:
    return step in SERVER and f"{{{placeholder}}}" in json.dumps(SERVER[step].get("arguments"))


HAS_USERS = _names("recall", "user")


class Mcp:
    def __init__(self) -> None:
        self.stored = StoredPassages(state_folder() / ".mcp-passages.jsonl")
        self.is_checked = bool(self.stored.users)
        self.unchecked: list[tuple[str, str]] = []  # users, and texts to search for
        self.setup_lock, self.set_up_for = threading.Lock(), set(self.stored.users)
        # The SDK must open and close a session in one task, so the session lives on a thread of its own.
        with ExitStack() as opened:
            self.portal = opened.enter_context(start_blocking_portal())
            try:
                self.client = opened.enter_context(self.portal.wrap_async_context_manager(connect(_transport())))
            except Exception as error:
                raise StoreError(f"The MCP server did not start ({_cause(error)}). See what it printed.") from None
            self._check_tools()
            self.opened = opened.pop_all()

    def retain(self, session: Session, user: str) -> None:
        self._set_up(user)
        for passage in session.passages:
            values = {"text": passage.text, "id": passage.ids[0], "session": session.id, "date": session.date}
            self._call("retain", user=user, **values)
            self.stored.add(user, session.id, passage.ids[0], passage.text)
            if not self.is_checked:
                self.unchecked.append((user, passage.text[:PROBE_CHARACTERS]))

    def wait_ready(self) -> None:
        """Checks once that a search finds something. A wrong `hits` would look like a memory that recalls nothing."""
        probes = sorted(self.unchecked, key=lambda probe: -len(probe[1]))[:PROBES]
        for user, text in probes:
            reply = self._call("recall", user=user, question=text, k=settings["top_k"], date="")
            if reply.hits(SERVER["recall"]):
                self.is_checked, self.unchecked = True, []
                return
        if probes:
            raise StoreError(
                "A search for what was just stored gave no hit. Check `hits` and `pattern` under [recall] "
                f"against the server's reply: {reply}"
            )

    def recall(self, question: str, k: int, user: str, date: str | None = None) -> list[Hit]:
        hits = self._call("recall", user=user, question=question, k=k, date=date or "").hits(SERVER["recall"])
        return [Hit(hit.text, hit.ids or self.stored.of_text(user, hit.text)) for hit in hits]

    def forget_user(self, user: str) -> None:
        self._call("forget_user", user=user)
        if _names("setup", "user"):
            self.set_up_for.discard(user)

    def forget_session(self, user: str, session_id: str) -> None:
        by_passage = _names("forget_session", "id")
        for passage_id in self.stored.of_session(user if HAS_USERS else "", session_id) if by_passage else [None]:
            self._call("forget_session", user=user, session=session_id, id=passage_id)

    def cleanup(self, user: str = "") -> None:
        self._call("cleanup", user=user)

    def close(self) -> None:
        self.opened.close()

    def _set_up(self, user: str) -> None:
        """Calls [setup] before the first passage, or before each user's first if it names the user."""
        with self.setup_lock:
            is_done = user in self.set_up_for if _names("setup", "user") else bool(self.set_up_for)
            if "setup" in SERVER and not is_done:
                self._call("setup", user=user)
                self.set_up_for.add(user)

    def _check_tools(self) -> None:
        listed = self.portal.call(self.client.list_tools).model_dump(by_alias=True)
        offered = [tool["name"] for tool in listed["tools"]]
        for step in STEPS:
            if (name := SERVER[step]["tool"]) not in offered and not listed["nextCursor"]:
                raise StoreError(f"The MCP server has no tool '{name}'. Under [{step}], name one of: {offered}.")

    def _call(self, step: str, **values: object) -> Reply:
        tool, arguments = SERVER[step]["tool"], _filled(SERVER[step].get("arguments", {}), values)
        reply = Reply.of(self.portal.call(self.client.call_tool, tool, arguments))
        if reply.is_error(SERVER.get("error")):
            raise StoreError(f"The MCP tool {tool} failed: {reply}")
        return reply


# The harness learns what a memory can do from its class, so the class offers only what the file describes.
for step in {"forget_user", "forget_session", "cleanup"} - SERVER.keys():
    delattr(Mcp, step)

if not HAS_USERS:

    class McpWithoutUsers(Mcp):
        def retain(self, session: Session) -> None:  # type: ignore[override]
            super().retain(session, "")

        def recall(self, question: str, k: int, date: str | None = None) -> list[Hit]:  # type: ignore[override]
            return super().recall(question, k, "", date)


def _transport() -> Transport:
    if "service" in SERVER:
        return to_service(SERVER["service"], _filled(SERVER.get("path", ""), {}))
    return to_process(_filled(SERVER["command"], {}), _filled(SERVER.get("env", {}), {}))


def _filled(template: Any, values: Mapping[str, object]) -> Any:
    """Fills in the placeholders. One that stands alone keeps its type, so that "{k}" is a number."""
    if isinstance(template, dict):
        return {name: _filled(each, values) for name, each in template.items()}
    if isinstance(template, list):
        return [_filled(each, values) for each in template]
    if not isinstance(template, str):
        return template
    known = {**settings, **surroundings(), **values}
    if (alone := re.fullmatch(r"\{(\w+)\}", template)) and alone[1] in known:
        return known[alone[1]]
    return fill(template, **{name: str(value) for name, value in known.items()})


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or repr(error)
