"""Mem0's open-source library, with a local Qdrant store. Its model and embedding calls go through the gateway."""

import json
import os
import threading
from typing import Any

from kit.memory import (
    Hit,
    Session,
    StoreError,
    embedding_model,
    embedding_width,
    memory_model,
    whole_reply,
    with_reply_limit,
)
from kit.task import render_turn, state_folder

version = "2.2.1"
requirements = ["mem0ai==2.2.1"]
settings: dict[str, Any] = {
    "infer": True,  # a model draws facts from each session; false stores the passages as they are
    "threshold": 0.1,  # Mem0's own floor on a hit's score
    "reply_tokens": 0,  # the most that one extraction may take, reasoning included; 0 leaves it to the provider
}
answer_settings = ["threshold"]
needs = {
    "model": "infer",
    "embedding_model": True,
    "settings": {"threshold": {"minimum": 0, "maximum": 1}, "reply_tokens": {"minimum": 0}},
}
concurrent = True

_adding = threading.local()  # the date of the session that a thread is adding


class Mem0:
    def __init__(self) -> None:
        embedder = embedding_model("mem0")
        folder = state_folder() / "mem0"
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))  # read on import
        from mem0 import Memory
        from mem0.configs import prompts

        store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": embedding_width("mem0")}
        self.memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": {"model": memory_model() or "unused"}},
                "embedder": {"provider": "openai", "config": {"model": embedder}},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
            }
        )
        completions = self.memory.llm.client.chat.completions
        create = completions.create
        completions.create = lambda **call: whole_reply(create(**with_reply_limit(call, settings["reply_tokens"])))
        # The library refuses a timestamp, and would tell the model to count "yesterday" from today.
        prompts._resolve_dates = lambda *_: (_adding.date, _adding.date)

    def retain(self, session: Session, user: str = "user") -> None:
        if settings["infer"]:
            self._draw_facts(session, user)
            return
        for passage in session.passages:
            metadata = {"ids": list(passage.ids), "session": session.id}
            self.memory.add(passage.text, user_id=user, metadata=metadata, infer=False)

    def _draw_facts(self, session: Session, user: str) -> None:
        """Facts get no source ids, since Mem0 does not tell which turn they are from."""
        messages = [{"role": "user", "content": render_turn(turn, session.date)} for turn in session.turns]
        if os.environ.get("BENCHSEAL_DRY_RUN"):  # no model answers, so each turn stands for a fact
            facts = json.dumps({"memory": [{"text": message["content"]} for message in messages]})
            self.memory.llm._parse_response = lambda *_: facts
        _adding.date = session.date
        self.memory.add(messages, user_id=user, metadata={"session": session.id})

    def wait_ready(self) -> None:
        anyones_memories, _ = self.memory.vector_store.list(top_k=1)
        if not anyones_memories:
            raise StoreError("Mem0 stored nothing: the model gave it no facts. Try another, or --set infer=false.")

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        found = self.memory.search(question, filters={"user_id": user}, top_k=k, threshold=settings["threshold"])
        return [Hit(row["memory"], (row.get("metadata") or {}).get("ids", ())) for row in found["results"]]

    def forget_user(self, user: str) -> None:
        self.memory.delete_all(user_id=user)

    def forget_session(self, user: str, session_id: str) -> None:
        for row in self.memory.get_all(filters={"user_id": user, "session": session_id}, top_k=10**6)["results"]:
            self.memory.delete(row["id"])

    def close(self) -> None:
        self.memory.close()
        self.memory.vector_store.client.close()
