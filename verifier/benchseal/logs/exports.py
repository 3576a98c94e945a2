"""Turn a conversation of ChatGPT's or Claude's export into a plain one, with `messages` of `role` and `content`."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from benchseal.errors import UsageError

_CITATION = re.compile("\ue200[^\ue201]{0,2000}\ue201")  # ChatGPT's marks for its sources, which its pages hide
_SAID = ("text", "multimodal_text")
_THOUGHT = ("thoughts", "reasoning_recap")


def from_chatgpt(conversation: dict[str, Any], place: str, left_out: Counter[str]) -> dict[str, Any]:
    nodes = {name: node for name, node in conversation["mapping"].items() if isinstance(node, dict)}
    # Only an old export lacks `current_node`, and there the newest branch comes last.
    leaf = conversation.get("current_node") or next(reversed(nodes), None)
    branch = [node["message"] for node in _branch(nodes, leaf, "parent", place) if _object(node.get("message"))]
    left_out["abandoned"] += sum(bool(_object(node.get("message"))) for node in nodes.values()) - len(branch)
    return {
        "conversation_id": conversation.get("conversation_id") or conversation.get("id"),
        "create_time": conversation.get("create_time"),
        "messages": list(map(_chatgpt_message, branch)),
    }


def _chatgpt_message(message: dict[str, Any]) -> dict[str, Any]:
    content, role = _object(message.get("content")), _object(message.get("author")).get("role")
    if _object(message.get("metadata")).get("is_visually_hidden_from_conversation"):
        role = "system"  # such as the user's custom instructions
    elif content.get("content_type") in _THOUGHT:
        role = "reasoning"
    elif role != "system" and (
        message.get("recipient") not in ("all", None) or content.get("content_type") not in _SAID
    ):
        role = "tool"
    parts = content["parts"] if isinstance(content.get("parts"), list) else []
    return {
        "role": role,
        "create_time": message.get("create_time"),
        "content": [_CITATION.sub("", part) if isinstance(part, str) else part for part in parts],
    }


def from_claude(conversation: dict[str, Any], place: str, left_out: Counter[str]) -> dict[str, Any]:
    branch = messages = list(map(_object, conversation["chat_messages"]))
    by_id = {str(message.get("uuid")): message for message in messages}
    if any(str(message.get("parent_message_uuid") or "") in by_id for message in messages):
        leaf = conversation.get("current_leaf_message_uuid") or messages[-1].get("uuid")
        branch = _branch(by_id, leaf, "parent_message_uuid", place)
    left_out["abandoned"] += len(messages) - len(branch)
    account = _object(conversation.get("account")).get("uuid")
    return ({"account.uuid": account} if account else {}) | {
        "conversation_id": conversation.get("uuid"),
        "created_at": conversation.get("created_at"),
        "messages": list(map(_claude_message, branch)),
    }


def _claude_message(message: dict[str, Any]) -> dict[str, Any]:
    """Its `text` has the model's thinking mixed in, so the parts are used where there are any."""
    parts = message["content"] if isinstance(message.get("content"), list) and message["content"] else None
    files = {str(file) for name in ("files", "attachments") for file in _file_names(message.get(name))}
    content = [*(parts or [message.get("text")]), *({"type": "file"} for _ in files)]
    return {"role": message.get("sender"), "created_at": message.get("created_at"), "content": content}


def _file_names(files: Any) -> list[Any]:
    return [_object(file).get("file_name") for file in files] if isinstance(files, list) else []


def _branch(nodes: Mapping[str, dict[str, Any]], leaf: Any, parent: str, place: str) -> list[dict[str, Any]]:
    """The nodes from the root of a tree down to the leaf."""
    if nodes and str(leaf) not in nodes:
        raise UsageError(f"{place}: its last message, {str(leaf)[:60]!r}, is not among its messages. Export it again.")
    branch = {}
    while (name := str(leaf)) in nodes:
        if name in branch:
            raise UsageError(f"{place}: the message {name[:60]!r} follows itself. Export the conversation again.")
        branch[name], leaf = nodes[name], nodes[name].get(parent)
    return list(reversed(branch.values()))


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
