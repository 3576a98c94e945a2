"""The agent's tools. A bad call is answered with what to do instead, and never raises."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from loop_settings import Settings
from loop_shell import TRANSCRIPT, run_shell

from kit.llm import ToolCall
from kit.search import Index
from kit.task import DECLINE, Conversation, render_conversation, render_session, render_turn, wants_a_phrase


@dataclass(frozen=True)
class Final:
    answer: str


@dataclass(frozen=True)
class Tool:
    description: str
    parameter: str | None  # each tool takes one string at most
    run: Callable[[str], str | Final]
    final: bool = False


class Tools:
    """The tools for one question. `seen` holds the ids of the turns that were searched up or read, in order."""

    def __init__(self, conversation: Conversation, index: Index, settings: Settings) -> None:
        self.seen: dict[str, None] = {}
        self._conversation = conversation
        self._index = index
        self._top_k = settings.top_k
        reading, answering = (
            ("Read a whole session, such as D3. Turn D3:7 is in it.", "Finish with a short answer.")
            if wants_a_phrase()
            else ("Read a whole session, by its id or by that of one of its turns.", "Finish with your answer.")
        )
        self._tools = {
            "search": Tool("Find the turns that best match some words, names or a date.", "query", self.search),
            "read_session": Tool(reading, "session", self._read),
            "answer": Tool(answering, "text", Final, final=True),
            "decline": Tool("Finish: the conversation does not say.", None, lambda _: Final(DECLINE), final=True),
        }
        if settings.offers_shell:
            about = f"Run a shell command in a new folder that holds {TRANSCRIPT}, the whole conversation."
            self._tools["shell"] = Tool(about, "command", self._shell)

    def schemas(self, *, only_final: bool) -> list[dict[str, object]]:
        return [_schema(name, tool) for name, tool in self._tools.items() if tool.final or not only_final]

    def call(self, call: ToolCall) -> str | Final:
        tool = self._tools.get(call.name)
        if tool is None:
            return f"There is no tool '{call.name}'. Choose from: {', '.join(self._tools)}."
        if tool.parameter is None:
            return tool.run("")
        argument = _argument(call.arguments, tool.parameter)
        return (
            tool.run(argument) if argument else f'Call {call.name} with arguments like {{"{tool.parameter}": "..."}}.'
        )

    def search(self, query: str) -> str:
        matches = self._index.search(query, self._top_k)
        self.seen.update(dict.fromkeys(match.turn.id for match in matches))
        lines = [f"{match.turn.id} {render_turn(match.turn, match.session.date)}" for match in matches]
        return "\n".join(lines) or "Nothing was found."

    def _read(self, name: str) -> str:
        wanted = name.partition(":")[0].upper()
        for session in self._conversation.sessions:
            if session.id.upper() in (wanted, f"D{wanted}") or any(turn.id == wanted for turn in session.turns):
                self.seen.update(dict.fromkeys(turn.id for turn in session.turns))
                return render_session(session)
        known = "; ".join(f"{session.id} ({session.date})" for session in self._conversation.sessions)
        return f"There is no session '{name}'. Choose from: {known}."

    def _shell(self, command: str) -> str:
        return run_shell(command, render_conversation(self._conversation))


def _schema(name: str, tool: Tool) -> dict[str, object]:
    names = [tool.parameter] if tool.parameter else []
    parameters = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": names}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": parameters}}


def _argument(arguments: str, parameter: str) -> str:
    """The one argument, even under a wrong name or as a number or a list. Empty when there is none."""
    try:
        value = json.loads(arguments)
    except (ValueError, RecursionError):
        return ""
    if isinstance(value, dict):
        value = next(iter(value.values())) if len(value) == 1 else value.get(parameter)
    parts = value if isinstance(value, list) else [value]
    return ", ".join(str(part).strip() for part in parts if isinstance(part, str | int | float))
