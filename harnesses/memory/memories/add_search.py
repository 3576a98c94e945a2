"""Any server with the two endpoints of the Agent Memory Leaderboard, reached with `--service memory=URL`."""

import hashlib
import json
import os
from collections import defaultdict
from itertools import count
from typing import Any

from kit.dates import parse_moment
from kit.memory import Hit, Session, StoreError
from kit.stores import call, safe_to_repeat
from kit.task import ROLES, USER, Turn, render_turn

version = "1"
settings: dict[str, Any] = {"add_path": "/add", "search_path": "/search", "health_path": "/health"}
needs = {"services": ["memory"]}
concurrent = True

SCOPE = os.environ["BENCHSEAL_SCOPE"]
MESSAGES_PER_ADD = 20  # as the leaderboard sends them
SHORTEST_QUOTE = 20  # a shorter turn, such as "Thanks!", is in hits that have nothing to do with it


class AddSearch:
    def __init__(self) -> None:
        self.requests = count()
        self.sources: dict[str, list[tuple[str, str]]] = defaultdict(list)  # each user's turns, as ids and texts

    def retain(self, session: Session, user: str = SCOPE) -> None:
        moment = parse_moment(session.date)
        when = {"timestamp": int(moment.timestamp() * 1000)} if moment else {}
        messages = [message | when for message in map(_message, session.turns)]
        for start in range(0, len(messages), MESSAGES_PER_ADD):
            add = {"user_id": user, "session_id": session.id, "messages": messages[start : start + MESSAGES_PER_ADD]}
            # A server ignores an id that it has seen. The count starts again after a restart, so the content is in it.
            content = hashlib.sha256(json.dumps([session.id, add["messages"]]).encode()).hexdigest()[:16]
            reply = _post("add_path", {"request_id": f"{user}-{next(self.requests)}-{content}", **add})
            if reply.get("success") is not True:
                raise StoreError(f"The server did not say that it stored session {session.id}: {reply!r:.500}")
        texts = (str(message["content"]).strip() for message in messages)
        self.sources[user] += [(turn.id, text) for turn, text in zip(session.turns, texts, strict=True)]

    def recall(self, question: str, k: int, user: str = SCOPE) -> list[Hit]:
        """The protocol has no source ids, so a hit gets those of the turns that it quotes whole."""
        reply = _post("search_path", {"query": question, "user_id": user, "top_k": k})
        if not isinstance(reply.get("data"), list):
            raise StoreError(f"The server's reply to a search has no list named `data`: {reply!r:.500}")
        quotable = [(source, text) for source, text in self.sources[user] if len(text) >= SHORTEST_QUOTE]
        return [
            Hit(_dated(row), [source for source, text in quotable if text in row["content"]]) for row in reply["data"]
        ]

    def store_version(self) -> str:
        health = call("GET", _url("health_path"), may_be_missing=True)
        return str(health.get("version", "")) if isinstance(health, dict) else ""


def _message(turn: Turn) -> dict[str, object]:
    """The protocol knows only users and assistants, so a speaker's own name goes into the text."""
    if turn.speaker in ROLES:
        return {"role": turn.speaker, "content": render_turn(turn).removeprefix(f"{turn.speaker}: ") or "..."}
    return {"role": USER, "content": render_turn(turn)}


def _dated(row: dict[str, Any]) -> str:
    return f"[{row['created_at']}] {row['content']}" if row.get("created_at") else str(row["content"])


def _post(path: str, body: object) -> dict[str, Any]:
    return dict(call("POST", _url(path), body, safe_to_repeat()) or {})


def _url(path: str) -> str:
    return f"{os.environ['BENCHSEAL_SERVICE_MEMORY'].rstrip('/')}{settings[path]}"
