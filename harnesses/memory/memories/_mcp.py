"""Any MCP memory server, through the official SDK. The TOML file that --memory names says how to call it."""

import json
import os
import re
import sys
import tomllib
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import jmespath
from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from kit.memory import Hit, Session, StoreError, memory_model
from kit.task import fill, state_folder

settings: dict[str, Any] = {}


class Mcp:
    def __init__(self) -> None:
        self.server = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        self.sources: dict[str, list[str]] = {}
        # The SDK must open and close a session in one task, so the session lives on a thread of its own.
        with ExitStack() as opened:
            self.portal = opened.enter_context(start_blocking_portal())
            try:
                self.session = opened.enter_context(self.portal.wrap_async_context_manager(_connect(self.server)))
            except Exception as error:
                raise StoreError(f"The MCP server did not start ({_cause(error)}). See what it printed.") from None
            self._check_tools()
            self.opened = opened.pop_all()

    def retain(self, session: Session) -> None:
        if not self.sources and "setup" in self.server:
            self._call("setup")
        for passage in session.passages:
            self.sources.setdefault(passage.text.strip(), []).extend(passage.ids)
            self._call("retain", text=passage.text, id=passage.ids[0], session=session.id, date=session.date)

    def wait_ready(self) -> None:
        """Hits that are read from the wrong place would look like a memory that recalls nothing."""
        reply = self._call("recall", question=max(self.sources, key=len)[:200], k=settings["top_k"])
        if not any(self._hits(reply)):
            raise StoreError(
                "A search for what was just stored gave no hit. Check `hits` and `pattern` under [recall] "
                f"against the server's reply: {json.dumps(reply.get('structuredContent') or _texts(reply)):.600}"
            )

    def recall(self, question: str, k: int) -> list[Hit]:
        return list(self._hits(self._call("recall", question=question, k=k)))

    def cleanup(self) -> None:
        self._call("cleanup")

    def close(self) -> None:
        self.opened.close()

    def _check_tools(self) -> None:
        listed = self.portal.call(self.session.list_tools).model_dump(by_alias=True)
        offered = [tool["name"] for tool in listed["tools"]]
        for step in ("setup", "retain", "recall", "cleanup"):
            if step in self.server and (name := self.server[step]["tool"]) not in offered and not listed["nextCursor"]:
                raise StoreError(f"The MCP server has no tool '{name}'. Under [{step}], name one of: {offered}.")

    def _call(self, step: str, **values: object) -> dict[str, Any]:
        tool, arguments = self.server[step]["tool"], _filled(self.server[step].get("arguments", {}), values)
        # The names of the protocol are the same in every version of the SDK, and its attributes are not.
        reply: dict[str, Any] = self.portal.call(self.session.call_tool, tool, arguments).model_dump(by_alias=True)
        if reply["isError"]:
            raise StoreError(f"The MCP tool {tool} failed: {' '.join(_texts(reply)):.600}")
        return reply

    def _hits(self, reply: Mapping[str, Any]) -> Iterator[Hit]:
        path, pattern = self.server["recall"].get("hits"), self.server["recall"].get("pattern")
        found = (jmespath.search(path, _document(reply)) or []) if path else _texts(reply)
        found = found if isinstance(found, list) else [found]
        if pattern:
            matches = [match for text in found for match in re.finditer(pattern, str(text), re.DOTALL)]
            found = [match.groupdict() or match[1] for match in matches]
        for each in found:
            text, ids = (each.get("text"), each.get("ids")) if isinstance(each, dict) else (each, None)
            if not isinstance(text, str):
                raise StoreError(f"`hits` must give texts, or objects with `text` and `ids`, not {each!r:.200}.")
            yield Hit(text, ids or self.sources.get(text.strip(), ()))


@asynccontextmanager
async def _connect(server: Mapping[str, Any]) -> AsyncIterator[Any]:
    transport = _to_service(server) if "service" in server else _to_process(server)
    async with transport as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        yield session


def _to_process(server: Mapping[str, Any]) -> Any:
    program, *words = map(str, _filled(server["command"], {}))
    for script in entry_points(group="console_scripts", name=program):  # its first line names a Python of the host's
        run = f"import sys, {script.module} as m; sys.argv[0] = {program!r}; sys.exit(m.{script.attr}())"
        program, words = sys.executable, ["-P", "-c", run, *words]
    variables = {name: str(value) for name, value in _filled(server.get("env", {}), {}).items()}
    return stdio_client(StdioServerParameters(command=program, args=words, env={**os.environ, **variables}))


@asynccontextmanager
async def _to_service(server: Mapping[str, Any]) -> AsyncIterator[Any]:
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async def send(request: Any) -> Any:
        """The gateway passes on whole replies, and the stream that a GET opens has no end."""
        return httpx2.Response(405) if request.method == "GET" else await network.handle_async_request(request)

    base = os.environ[f"BENCHSEAL_SERVICE_{server['service'].upper().replace('-', '_')}"]
    async with (
        httpx2.AsyncHTTPTransport() as network,
        httpx2.AsyncClient(transport=httpx2.MockTransport(send), timeout=None) as client,
        streamable_http_client(base + _filled(server.get("path", ""), {}), http_client=client) as streams,
    ):
        yield streams


def _filled(template: Any, values: Mapping[str, object]) -> Any:
    """A placeholder that stands alone keeps its type, so that "{k}" is a number."""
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


def _texts(reply: Mapping[str, Any]) -> list[str]:
    return [block["text"] for block in reply["content"] if block["type"] == "text"]


def _document(reply: Mapping[str, Any]) -> object:
    """Many servers answer in words when they find nothing."""
    try:
        return reply.get("structuredContent") or json.loads("".join(_texts(reply)) or "null")
    except ValueError:
        print(f"The search's reply is not JSON, so it counts as no hit: {_texts(reply)!r:.200}")
        return None


def _cause(error: BaseException) -> str:
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error) or repr(error)
