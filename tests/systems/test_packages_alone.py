"""Each broken cell of docs/systems.md, shown again by a few lines that use the package and nothing of benchseal."""

import signal
import sqlite3
from contextlib import closing
from textwrap import dedent

import pytest

pytestmark = pytest.mark.heavy

FACT = "My parrot is named Zephyrine."


def refuse_to_embed(scripted, is_refused):
    answer = scripted.reply
    scripted.reply = lambda *call: (400, {}) if is_refused(call[-1].get("input")) else answer(*call)


@pytest.fixture
def mem0(alone):
    start = f"""
        import json
        from mem0 import Memory
        store = dict(provider="qdrant", config=dict(path="qdrant", on_disk=True, embedding_model_dims=256))
        memory = Memory.from_config(dict(vector_store=store, history_db_path="history.db"))
        FACT = {FACT!r}
        def texts_of(user):
            return [row["memory"] for row in memory.search(FACT, filters=dict(user_id=user))["results"]]
    """
    return lambda script: alone("mem0", dedent(start) + dedent(script), MEM0_TELEMETRY="False")


def test_mem0_lets_the_user_star_read_and_delete_everyone_s_memories(mem0):
    read, left = mem0("""
        memory.add(FACT, user_id="ines", infer=False)
        read = texts_of("*")
        memory.delete_all(user_id="*")
        print(json.dumps([read, texts_of("ines")]))
    """)
    assert (read, left) == ([FACT], [])


def test_mem0_keeps_deleted_text_in_two_tables_and_sends_it_to_the_model_again(mem0, tmp_path, scripted):
    left = mem0("""
        memory.add(FACT, user_id="ines")
        memory.delete_all(user_id="ines")
        print(json.dumps(texts_of("ines")))
        memory.add("I planted quinces.", user_id="ines")
    """)
    with closing(sqlite3.connect(tmp_path / "history.db")) as history:
        rows = [str(history.execute(f"SELECT * FROM {table}").fetchall()) for table in ("history", "messages")]
    assert left == []
    assert all(FACT in each for each in rows)
    assert FACT in str(scripted.chats[-1])


def test_mem0_drops_a_fact_whose_embedding_fails_and_add_returns(mem0, scripted):
    refuse_to_embed(scripted, lambda texts: texts == [FACT])
    assert mem0('print(json.dumps(memory.add(FACT, user_id="ines")))') == {"results": []}


def test_mem0_drops_the_facts_of_a_malformed_reply_and_add_returns(mem0, scripted):
    scripted.fixed_reply = '{"memory": [{"text": "My parrot'
    assert mem0('print(json.dumps(memory.add(FACT, user_id="ines")))') == {"results": []}


def test_langmem_reports_a_memory_as_written_whose_embedding_failed(alone, scripted):
    refuse_to_embed(scripted, lambda texts: texts == [f"Ines: {FACT}"])
    written, stored = alone(
        "langmem",
        f"""
        import json
        from langchain_openai import OpenAIEmbeddings
        from langgraph.store.memory import InMemoryStore
        from langmem import create_memory_store_manager
        embedder = OpenAIEmbeddings(check_embedding_ctx_length=False)
        store = InMemoryStore(index=dict(dims=256, embed=embedder, fields=["content.content"]))
        manager = create_memory_store_manager("openai:copyist", store=store, namespace=("ines",))
        written = manager.invoke(dict(messages=[dict(role="user", content="Session 1, today\\nInes: {FACT}")]))
        print(json.dumps([len(written), len(store.search(("ines",)))]))
        """,
    )
    assert (written, stored) == (1, 0)


def test_the_mcp_memory_server_acknowledges_simultaneous_writes_and_loses_most(alone):
    acknowledged, stored = alone(
        "mcp-memory",
        """
        import asyncio, json, os
        from mcp import Client, StdioServerParameters
        program = os.environ["NODE_MODULES"] + "/@modelcontextprotocol/server-memory/dist/index.js"
        env = dict(MEMORY_FILE_PATH=os.path.abspath("memory.jsonl"))
        async def main():
            async with Client(StdioServerParameters(command=os.environ["NODE"], args=[program], env=env)) as client:
                notes = [dict(name=f"note {n}", entityType="note", observations=[]) for n in range(20)]
                writes = [client.call_tool("create_entities", dict(entities=[note])) for note in notes]
                replies = await asyncio.gather(*writes)
                graph = await client.call_tool("read_graph", {})
            print(json.dumps([sum(not r.is_error for r in replies), len(graph.structured_content["entities"])]))
        asyncio.run(main())
        """,
    )
    assert acknowledged == 20
    assert 1 <= stored < 10


GRAPHITI = """
    import asyncio, json, os, datetime, kuzu
    from graphiti_core import Graphiti
    from graphiti_core.driver.kuzu_driver import KuzuDriver
    from graphiti_core.graph_queries import get_fulltext_indices
    from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
    is_new = not os.path.exists("graph.kuzu")
    driver = KuzuDriver("graph.kuzu")
    for query in get_fulltext_indices(driver.provider) if is_new else ():
        kuzu.Connection(driver.db).execute(query)
    graph = Graphiti(graph_driver=driver, llm_client=OpenAIGenericClient())
    async def main():
        for name in os.environ["NAMES"].split():
            now = datetime.datetime.now(datetime.UTC)
            await graph.add_episode(name, f"[today] Ines: My parrot is named {name}.", "conversation", now)
        query = "CALL QUERY_FTS_INDEX('RelatesToNode_', 'edge_name_and_fact', 'parrot') RETURN node.fact"
        indexed, _, _ = await driver.execute_query(query)
        stored, _, _ = await driver.execute_query("MATCH (fact:RelatesToNode_) RETURN fact.fact")
        print(json.dumps([len(stored), len(indexed)]), flush=True)
        os._exit(0)
    asyncio.run(main())
"""


def test_graphiti_on_kuzu_loses_its_word_index_and_crashes_after_its_process_died(alone):
    quiet = {"GRAPHITI_TELEMETRY_ENABLED": "false"}
    assert alone("graphiti", GRAPHITI, NAMES="Zephyrine Aurelianus Bartholomew", **quiet) == [3, 3]
    assert alone("graphiti", GRAPHITI, NAMES="", **quiet) == [3, 0]
    alone("graphiti", GRAPHITI, NAMES="Crispinella", exit_code=-signal.SIGSEGV, **quiet)
