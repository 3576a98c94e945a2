"""Read the TOML file that describes an MCP memory server."""

import json
import re
from collections.abc import Collection
from itertools import chain
from pathlib import Path

from pydantic import Field, JsonValue

from benchseal.base.config import load_toml, validate
from benchseal.base.textfiles import read_text
from benchseal.errors import UsageError, suggest
from benchseal.execution.harness.memory_files import Declarations, MemoryFile
from benchseal.execution.harness.model_files import pin_local_models
from benchseal.execution.harness.needs import together
from benchseal.model import Needs, Settings, Value

_EVERYWHERE = ("state", "scope", "models", "gateway", "model", "embedding_model")
# The placeholders of each section. It must name one of the first group, and may name those of the second.
_SECTIONS = {
    "setup": ((), ("user",)),
    "retain": (("text",), ("id", "session", "date", "user")),
    "recall": (("question",), ("k", "date", "user")),
    "forget_user": (("user",), ()),
    "forget_session": (("session", "id"), ("user",)),
    "cleanup": ((), ("user",)),
}
# A server from PyPI shares its packages with the client, and so chooses the version of the SDK.
_FOR_A_COMMAND, _FOR_A_SERVICE = ("mcp>=1.6,<3", "jmespath"), ("mcp>=2.4,<3", "jmespath")


class ToolCall(Value):
    tool: str
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


class Search(ToolCall):
    hits: str | None = None  # a JMESPath expression
    pattern: re.Pattern[str] | None = None
    no_hits: re.Pattern[str] | None = None


class Server(Declarations):
    command: tuple[str, ...] = ()
    env: dict[str, str | int] = Field(default_factory=dict)
    service: str | None = None
    path: str = Field("", pattern=r"^([/?].*)?$")
    error: re.Pattern[str] | None = None
    setup: ToolCall | None = None
    retain: ToolCall
    recall: Search
    forget_user: ToolCall | None = None
    forget_session: ToolCall | None = None
    cleanup: ToolCall | None = None


def read_server(path: Path, private: Collection[Path], shared: Settings) -> MemoryFile:
    """`shared` are the settings of the harness, which a placeholder may name too."""
    declared, line_of = load_toml(path)
    models = pin_local_models(declared, path.parent, private)
    server = validate(declared, Server, str(path), line_of)
    parts = server.model_dump(include={"command", "env", "path", *_SECTIONS}, exclude_none=True)
    used = {name: _placeholders(part) for name, part in parts.items()}
    if fault := _fault(server, used, [*_EVERYWHERE, *shared, *server.settings]):
        raise UsageError(f"{path}: {fault}")
    named = set().union(*used.values())
    needs = Needs(
        model="model" in named,
        embedding_model="embedding_model" in named,
        services=(server.service,) if server.service else (),
    )
    requirements = (*server.requirements, *(_FOR_A_SERVICE if server.service else _FOR_A_COMMAND))
    declares = server.model_copy(update={"needs": together(needs, server.needs), "requirements": requirements})
    return MemoryFile(read_text(path), declares, bool(server.cleanup), models)


def _placeholders(part: object) -> set[str]:
    values = part["arguments"] if isinstance(part, dict) and "tool" in part else part
    return set(re.findall(r"\{(\w+)\}", json.dumps(values)))


def _fault(server: Server, used: dict[str, set[str]], known: list[str]) -> str | None:
    if bool(server.command) == bool(server.service):
        return "give either `command`, which starts the server, or `service`, the NAME of --service NAME=URL."
    if (pattern := server.recall.pattern) and not (
        "text" in pattern.groupindex if pattern.groupindex else pattern.groups
    ):
        return "`pattern` needs a group for the hit's text, such as (.*?) or (?P<text>.*?). Add one."
    for part, names in used.items():
        allowed = [*chain(*_SECTIONS.get(part, ())), *known]
        for name in sorted(names - {*allowed}):
            return f"{{{name}}} stands for nothing in `{part}`. {suggest(name, allowed)}"
    return next(filter(None, (_lack(server, part, used) for part in _SECTIONS if part in used)), None)


def _lack(server: Server, section: str, used: dict[str, set[str]]) -> str | None:
    """What a section's arguments lack, if anything."""
    names, (one_of, _) = used[section], _SECTIONS[section]
    if one_of and names.isdisjoint(one_of):
        return f"the arguments under [{section}] lack {{{one_of[0]}}}. Add it."
    if one_of and "user" not in names and any("user" in each for each in used.values()):
        return f"the file names {{user}}, so the arguments under [{section}] need it too. Add it."
    if server.service and section != "setup" and (names | used["path"]).isdisjoint({"scope", "user"}):
        return (
            f"a service holds every conversation at once, so [{section}] must keep to its own. "
            "Put {user} into the argument that names the user or the collection."
        )
    return None
