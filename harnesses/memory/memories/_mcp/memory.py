"""Any MCP memory server. The TOML file that --memory names says how to call it."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

from kit.memory import Hit, Session, StoreError, memory_model
from kit.task import fill, state_folder

from .connection import Transport, connect, to_process, to_service
from .replies import Reply

settings: dict[str, Any] = {}

SERVER = tomllib.loads(Path(__file__).parent.with_suffix(".toml").read_text(encoding="utf-8"))
STEPS = [name for name, section in SERVER.items() if isinstance(section, dict) and "tool" in section]


class Mcp:
    def __init__(self) -> None:
        self.sources: dict[str, list[str]] = {}
        # The SDK must open and close a session in one task, so the session lives on a thread of its own.
        with ExitStack() as opened:
            self.portal = opened.enter_context(start_blocking_portal())
            try:
                self.client = opened.enter_context(self.portal.wrap_async_context_manager(connect(_transport())))
            except Exception as error:
                raise StoreError(f"The MCP server did not start ({_cause(error)}). See what it printed.") from None
            self._check_tools()
            self.opened = opened.pop_all()

    def retain(self, session: Session) -> None:
        if not self.sources and "setup" in SERVER:
            self._call("setup")
        for passage in session.passages:
            self.sources.setdefault(passage.text.strip(), []).extend(passage.ids)
            self._call("retain", text=passage.text, id=passage.ids[0], session=session.id, date=session.date)

    def wait_ready(self) -> None:
        """Hits that are read from the wrong place would look like a memory that recalls nothing."""
        reply = self._call("recall", question=max(self.sources, key=len)[:200], k=settings["top_k"])
        if not reply.hits(SERVER["recall"]):
            raise StoreError(
                "A search for what was just stored gave no hit. Check `hits` and `pattern` under [recall] "
                f"against the server's reply: {reply}"
            )

    def recall(self, question: str, k: int) -> list[Hit]:
        hits = self._call("recall", question=question, k=k).hits(SERVER["recall"])
        return [Hit(hit.text, hit.ids or self.sources.get(hit.text.strip(), ())) for hit in hits]

    def cleanup(self) -> None:
        self._call("cleanup")

    def close(self) -> None:
        self.opened.close()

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
    known = {**settings, **_surroundings(), **values}
    if (alone := re.fullmatch(r"\{(\w+)\}", template)) and alone[1] in known:
        return known[alone[1]]
    return fill(template, **{name: str(value) for name, value in known.items()})


def _surroundings() -> dict[str, str]:
    return {
        "state": str(state_folder()),
        "scope": os.environ["BENCHSEAL_SCOPE"],
        "models": os.environ["BENCHSEAL_MODELS"],
        "gateway": os.environ.get("OPENAI_BASE_URL", ""),
        "model": memory_model() or "",
        "embedding_model": os.environ.get("BENCHSEAL_EMBEDDING_MODEL", ""),
    }


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or repr(error)
