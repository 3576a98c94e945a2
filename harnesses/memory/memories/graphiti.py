"""Graphiti, the engine of Zep: a model turns each passage into dated facts in a graph, which is kept here in Kuzu."""

import os
from datetime import UTC, datetime, time, timedelta
from functools import partial
from typing import Any
from unittest.mock import patch

from kit.dates import parse_date
from kit.memory import Hit, Session, StoreError, embedding_model, memory_model, whole_reply, with_reply_limit
from kit.task import state_folder

version = "0.31.2"
python = ">=3.11,<3.15"  # those for which its packages have wheels
requirements = ["graphiti-core==0.31.2", "kuzu==0.11.3", "httpx"]  # it imports httpx, and does not ask for it
settings: dict[str, Any] = {
    "reply_tokens": 0,  # the most that one extraction may take, reasoning included; 0 leaves it to the provider
    "reply_format": "json_schema",  # "json_object" for a provider that takes no schema
}
needs = {
    "model": True,
    "embedding_model": True,
    "settings": {"reply_tokens": {"minimum": 0}, "reply_format": {"choices": ["json_schema", "json_object"]}},
}


class Graphiti:
    def __init__(self) -> None:
        os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"
        import graphiti_core
        from graphiti_core.embedder import OpenAIEmbedder, OpenAIEmbedderConfig
        from graphiti_core.llm_client import LLMConfig
        from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient

        model = OpenAIGenericClient(
            LLMConfig(model=memory_model(), small_model=memory_model()), structured_output_mode=settings["reply_format"]
        )
        create = model.client.chat.completions.create

        async def create_whole(**call: Any) -> Any:
            return whole_reply(await create(**with_reply_limit(call, settings["reply_tokens"])))

        model.client.chat.completions.create = create_whole
        embedder = OpenAIEmbedder(OpenAIEmbedderConfig(embedding_model=embedding_model("graphiti")))
        self.graph = graphiti_core.Graphiti(graph_driver=_open_kuzu(), llm_client=model, embedder=embedder)
        self.day = datetime(2000, 1, 1, tzinfo=UTC)  # for sessions with no date
        self.episodes = 0

    async def retain(self, session: Session, user: str = "user") -> None:
        """An episode is named after its passage, and described by its session."""
        if day := parse_date(session.date):
            self.day = datetime.combine(day, time(), UTC)
        for passage in session.passages:
            moment = self.day + timedelta(milliseconds=self.episodes)  # earlier episodes are found by their time
            self.episodes += 1
            await self.graph.add_episode(passage.ids[0], passage.text, _described(session.id), moment, group_id=user)

    async def wait_ready(self) -> None:
        facts, _, _ = await self.graph.driver.execute_query("MATCH (fact:RelatesToNode_) RETURN fact.uuid LIMIT 1")
        if not facts:
            raise StoreError("Graphiti has no graph: the model gave it no facts. Try another model.")

    async def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        from graphiti_core.nodes import EpisodicNode

        edges = await self.graph.search(question, group_ids=[user], num_results=k)
        episodes = [each for edge in edges for each in edge.episodes]
        found = await EpisodicNode.get_by_uuids(self.graph.driver, episodes) if episodes else []
        names = {episode.uuid: episode.name for episode in found}
        return [Hit(_dated(edge), [names[each] for each in edge.episodes if each in names]) for edge in edges]

    async def forget_user(self, user: str) -> None:
        from graphiti_core.utils.maintenance.graph_data_operations import clear_data

        await clear_data(self.graph.driver, [user])

    async def forget_session(self, user: str, session_id: str) -> None:
        from graphiti_core.nodes import EpisodicNode

        for episode in await EpisodicNode.get_by_group_ids(self.graph.driver, [user]):
            if episode.source_description == _described(session_id):
                await self.graph.remove_episode(episode.uuid)

    def close(self) -> None:
        self.graph.driver.client.close()
        self.graph.driver.db.close()


def _described(session_id: str) -> str:
    return f"conversation, session {session_id}"


def _dated(edge: Any) -> str:
    span = [f"{word} {day:%d %B %Y}" for word, day in (("from", edge.valid_at), ("until", edge.invalid_at)) if day]
    return f"{edge.fact} ({' '.join(span)})" if span else str(edge.fact)


def _open_kuzu() -> Any:
    import kuzu
    from graphiti_core.driver.kuzu_driver import KuzuDriver
    from graphiti_core.graph_queries import get_fulltext_indices

    file = state_folder() / "graphiti.kuzu"
    is_new = not file.exists()
    # By itself Kuzu reserves 8 TB of addresses, which a sandbox counts as memory.
    modest = partial(kuzu.Database, max_db_size=2**30, buffer_pool_size=2**29, max_num_threads=1)
    with patch("kuzu.Database", modest):
        driver = KuzuDriver(str(file))
    driver._database = ""  # Graphiti reads this whenever it is given a group, and only its other drivers set it
    if is_new:  # the search needs these, and the driver does not make them
        with kuzu.Connection(driver.db) as connection:
            for query in get_fulltext_indices(driver.provider):
                connection.execute(query)
    return driver
