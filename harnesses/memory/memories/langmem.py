"""LangMem's memory manager on LangGraph's in-memory store, as its quick start sets them up."""

import os
from collections import defaultdict
from typing import Any
from uuid import uuid4

from kit.memory import Hit, Session, StoreError, embedding_model, memory_model, with_reply_limit
from kit.task import render_session

version = "0.0.30"
python = ">=3.11,<3.15"  # those for which its packages have wheels
# It imports orjson and does not ask for it. Without NumPy, the store would compare vectors in Python.
requirements = ["langmem==0.0.30", "numpy", "orjson"]
settings: dict[str, Any] = {
    "infer": True,  # a model draws memories from each session; false stores the passages as they are
    "reply_tokens": 0,  # the most that one extraction may take, reasoning included; 0 leaves it to the provider
}
needs = {"model": "infer", "embedding_model": True, "settings": {"reply_tokens": {"minimum": 0}}}
concurrent = True


class LangMem:
    def __init__(self) -> None:
        os.environ["LANGSMITH_TRACING"] = "false"
        from langchain_openai import ChatOpenAI, OpenAIEmbeddings
        from langgraph.store.memory import InMemoryStore
        from langmem import create_memory_store_manager

        # To check a text's length it would download a tokenizer, and then send tokens that only OpenAI reads.
        embedder = OpenAIEmbeddings(model=embedding_model("langmem"), check_embedding_ctx_length=False)
        self.store = InMemoryStore(index={"embed": embedder, "fields": ["content.content"]})
        model = ChatOpenAI(model=memory_model() or "unused", **with_reply_limit({}, settings["reply_tokens"]))
        self.manager = create_memory_store_manager(model, store=self.store, namespace=("memories", "{user}"))
        self.keys: dict[tuple[str, str], list[str]] = defaultdict(list)  # of the memories that a session wrote

    def retain(self, session: Session, user: str = "user") -> None:
        if settings["infer"]:
            messages = [{"role": "user", "content": render_session(session)}]
            written = self.manager.invoke({"messages": messages}, {"configurable": {"user": user}})
            self.keys[user, session.id] += [memory["key"] for memory in written]
            return
        for passage in session.passages:
            self.keys[user, session.id].append(key := str(uuid4()))
            self.store.put(("memories", user), key, {"content": {"content": passage.text}, "ids": list(passage.ids)})

    def wait_ready(self) -> None:
        if not any(self.keys.copy().values()):
            raise StoreError(
                "LangMem stored nothing: the model gave it no memories. Try another, or --set infer=false."
            )

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        found = self.store.search(("memories", user), query=question, limit=k)
        return [Hit(item.value["content"]["content"], item.value.get("ids", ())) for item in found]

    def forget_user(self, user: str) -> None:
        for item in self.store.search(("memories", user), limit=10**9):
            self.store.delete(item.namespace, item.key)

    def forget_session(self, user: str, session_id: str) -> None:
        """LangMem knows no sessions, so this deletes each memory that the session made or changed."""
        for key in self.keys[user, session_id]:
            self.store.delete(("memories", user), key)
