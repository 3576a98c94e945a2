"""`reader = "tools"`: the model may search the memory itself before it answers."""

import json
from collections.abc import Callable, Sequence

from kit.llm import Message, Reply, ToolCall, chat

MOST_ROUNDS = 4  # of searches; after them the model must answer

_SEARCH = {
    "type": "function",
    "function": {
        "name": "search_memory",
        "description": "Search the memory of the conversation, when what was recalled does not answer the question.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    },
}


def converse(opening: Sequence[Message], search: Callable[[str], str], **options: object) -> Reply:
    messages = list(opening)
    for _ in range(MOST_ROUNDS):
        reply = chat(messages, tools=[_SEARCH], **options)
        if not reply.tool_calls:
            return reply
        messages.append(reply.message)
        messages += [{"role": "tool", "tool_call_id": c.id, "content": _result(c, search)} for c in reply.tool_calls]
    return chat(messages, tools=[_SEARCH], tool_choice="none", **options)


def _result(call: ToolCall, search: Callable[[str], str]) -> str:
    try:
        query = json.loads(call.arguments)["query"]
    except (ValueError, LookupError, TypeError):
        query = None
    if call.name != "search_memory" or not isinstance(query, str) or not query.strip():
        return 'There is one tool: search_memory, with {"query": "words to look for"}.'
    return search(query) or "Nothing was recalled."
