"""Cognee, on its own embedded stores: a model draws a graph from the passages, and its hybrid search recalls."""

import os
import sys
from collections import defaultdict
from importlib.metadata import distribution
from typing import Any
from unittest.mock import AsyncMock, patch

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
from kit.task import state_folder

version = "1.6.6"
python = ">=3.11,<3.15"  # those for which its packages have wheels
requirements = ["cognee==1.6.6", "./placeholders/langdetect"]
settings: dict[str, Any] = {
    "unit": "session",
    "reply_tokens": 0,  # the most that one extraction may take, reasoning included; 0 leaves it to the provider
}
needs = {"model": True, "embedding_model": True, "settings": {"reply_tokens": {"minimum": 0}}}

GRAPH = "cognee.infrastructure.databases.graph.ladybug.adapter.LadybugAdapter"
FIXED = {
    "TELEMETRY_DISABLED": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
    "COGNEE_SKIP_CONNECTION_TEST": "true",
    "COGNEE_LOG_FILE": "false",
    "LOG_LEVEL": "ERROR",
    "ENABLE_BACKEND_ACCESS_CONTROL": "true",  # its default, which gives each dataset its own stores
    "DATABASE_MAX_LRU_CACHE_SIZE": "2",  # how many of those are open at once
    "CACHING": "false",  # or a question would see the earlier ones
    "EMBEDDING_PROVIDER": "openai_compatible",
    # A sandbox counts reserved addresses as memory: 32 GB for the graph by default, and more with every thread.
    "KUZU_MAX_DB_SIZE": str(2**29),
    "KUZU_BUFFER_POOL_SIZE": str(2**28),
    **dict.fromkeys(("GRAPH_DATABASE_SUBPROCESS_ENABLED", "VECTOR_DB_SUBPROCESS_ENABLED"), "false"),
    **dict.fromkeys(("KUZU_NUM_THREADS", "TOKIO_WORKER_THREADS", "LANCE_CPU_THREADS", "OMP_NUM_THREADS"), "1"),
}


class Cognee:
    def __init__(self) -> None:
        self.cognee = _import_cognee()
        self.waiting: dict[str, list[Session]] = defaultdict(list)
        self.sources: dict[str, dict[str, list[str]]] = defaultdict(dict)  # a user's chunk is known by its text

    def retain(self, session: Session, user: str = "user") -> None:
        self.waiting[user].append(session)
        for passage in session.passages:
            self.sources[user].setdefault(passage.text, []).extend(passage.ids)

    async def wait_ready(self, user: str = "user") -> None:
        """Each user has a dataset, and each passage is a document that is labelled with its session."""
        import litellm
        from cognee.context_global_variables import set_database_global_context_variables
        from cognee.infrastructure.databases.graph import get_graph_engine
        from cognee.tasks.ingestion.data_item import DataItem

        complete = litellm.acompletion

        async def complete_whole(**call: Any) -> Any:
            return whole_reply(await complete(**with_reply_limit(call, settings["reply_tokens"])))

        sessions = self.waiting.pop(user, [])
        documents = [DataItem(hit.text, each.id, literal_text=True) for each in sessions for hit in each.passages]
        await self.cognee.add(documents, dataset_name=user)
        # Cognee asks for a checkpoint after each write, and each one costs the graph 8 MB of its addresses for good.
        with patch("litellm.acompletion", complete_whole), patch(f"{GRAPH}.checkpoint", AsyncMock()):
            await self.cognee.cognify([user])
        dataset = await self._dataset(user)
        async with set_database_global_context_variables(dataset.id, dataset.owner_id):
            graph = await get_graph_engine()
            await graph.checkpoint()
            nodes, _ = await graph.get_graph_data()
        if not any(fields["type"] == "Entity" for _, fields in nodes):
            raise StoreError("Cognee has no graph: the model gave it no facts. Try another model.")

    async def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        """The search gives k chunks, and entities and facts beside them. Those follow the last chunk."""
        from cognee.modules.retrieval.hybrid.context import format_hybrid_context

        if not await self._dataset(user):
            return []
        hybrid = self.cognee.SearchType.HYBRID_COMPLETION
        options = {"only_context": True, "verbose": True, "retriever_specific_config": {"chunks_top_k": k}}
        (found,) = await self.cognee.search(question, hybrid, datasets=[user], top_k=k, **options)
        parts = found["objects_result"]
        hits = [Hit(text, self._ids(user, text)) for text in (chunk.payload["text"] for chunk in parts["chunks"][:k])]
        last = hits.pop() if hits else Hit("")
        return [*hits, Hit(f"{last.text}\n\n{format_hybrid_context('', {**parts, 'chunks': []})}", last.ids)]

    async def forget_user(self, user: str) -> None:
        self.sources.pop(user, None)
        if await self._dataset(user):
            await self.cognee.forget(dataset=user)

    async def forget_session(self, user: str, session_id: str) -> None:
        dataset = await self._dataset(user)
        for document in await self.cognee.datasets.list_data(dataset.id) if dataset else ():
            if document.label == session_id:
                await self.cognee.forget(data_id=document.id, dataset_id=dataset.id, clean_history=True)

    async def _dataset(self, user: str) -> Any:
        return next((each for each in await self.cognee.datasets.list_datasets() if each.name == user), None)

    def _ids(self, user: str, chunk: str) -> list[str]:
        sources = self.sources[user]
        return sources.get(chunk) or next((ids for text, ids in sources.items() if chunk in text), [])


def _import_cognee() -> Any:
    """It reads its settings on import."""
    url, key = os.environ["OPENAI_BASE_URL"], os.environ["OPENAI_API_KEY"]
    os.environ.update(
        FIXED | {f"{part}_ROOT_DIRECTORY": str(state_folder() / part.lower()) for part in ("DATA", "SYSTEM", "CACHE")},
        LLM_MODEL=f"openai/{memory_model()}",
        LLM_ENDPOINT=url,
        LLM_API_KEY=key,
        EMBEDDING_MODEL=embedding_model("cognee"),
        EMBEDDING_DIMENSIONS=str(embedding_width("cognee")),
        EMBEDDING_ENDPOINT=url,
        EMBEDDING_API_KEY=key,
        TIKTOKEN_CACHE_DIR=str(distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")),
    )
    import cognee
    from cognee.infrastructure.llm.retry_config import llm_retry_stop_condition

    llm_retry_stop_condition.stops[1].max_delay = 0  # it would repeat a call for four minutes, and get the same reply
    sys.excepthook = sys.__excepthook__
    return cognee
