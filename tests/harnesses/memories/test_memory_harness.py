"""The memory harness: calling a memory, and the shared reader."""

from memory_rig import FERRY, PARROT, Attempt, memory_file
from memory_standins import Provider


def returning(folder, expression):
    return memory_file(
        folder,
        f"""
        from kit.memory import Hit
        class Mine:
            def retain(self, session): pass
            def recall(self, question, k): return {expression}
        """,
    )


def test_an_async_memory_keeps_one_loop_and_gets_the_run_s_settings(tmp_path):
    memory = memory_file(
        tmp_path,
        """
        import asyncio
        settings = {"mark": "default"}
        MARK = settings["mark"]

        class Mine:
            def __init__(self):
                self.loop, self.days, self.tasks = asyncio.get_running_loop(), [], []
            async def retain(self, session):
                self.tasks.append(self.loop.create_task(self.later(session.date)))
            async def later(self, date):
                await asyncio.sleep(0.01)
                self.days.append(date)
            async def wait_ready(self):
                await asyncio.gather(*self.tasks)
            async def recall(self, question, k):
                return [f"{MARK} {len(self.days)} {k} {self.loop is asyncio.get_running_loop()}"]
            async def close(self):
                print("closed")
        """,
    )
    outputs = Attempt(tmp_path, memory, mark="chosen", top_k=4).prepare().answer(PARROT)
    assert outputs.recalled["0"] == ["chosen 3 4 True"]
    assert outputs.log == "closed\n"


def test_hits_may_be_plain_and_only_k_of_them_count(tmp_path):
    hits = "{'a?': ['x', 'y', 'z'], 'b?': iter([Hit('x', 'D1:2'), 'y']), 'c?': [], 'd?': {}}.get(question, 'w')"
    outputs = (
        Attempt(tmp_path, returning(tmp_path, hits), top_k=2).prepare().answer("a?", "b?", "c?", "d?", succeeds=False)
    )
    assert outputs.retrieved == {"1": ["D1:2"], "2": []}
    assert outputs.recalled == {"0": ["x", "y"], "1": ["x", "y"], "2": []}
    assert "1 of 4 questions failed" in outputs.log
    assert "recall() returned dict" in outputs.log


def test_an_id_does_not_hand_the_reader_a_turn_that_was_not_recalled(tmp_path):
    outputs = (
        Attempt(tmp_path, returning(tmp_path, "[Hit('A bird.', ['D2:2'])]"))
        .prepare()
        .answer("What is the parrot called?")
    )
    assert "Zephyrine" not in outputs.answers["0"]


def test_sessions_as_the_unit_and_retrieval_alone(tmp_path):
    with Provider() as provider:
        attempt = Attempt(tmp_path, "example", variables=provider.variables, unit="session", reader="none", top_k=1)
        outputs = attempt.prepare().answer(PARROT)
    assert (outputs.retrieved, outputs.answers, provider.seen) == ({"0": ["D2"]}, {"0": ""}, [])


def test_what_a_hit_says_is_recorded_unless_it_is_the_passage_of_its_id(tmp_path):
    passage = "[9:00 am on 3 March, 2021] Ines: We rehearsed Brahms until midnight."
    hits = f"[Hit({passage!r}, 'D2:1'), Hit({passage!r}, 'D2:2'), 'long' * 99_999, 'after it']"
    own, other, long, last = Attempt(tmp_path, returning(tmp_path, hits)).prepare().answer("?").trace["0"]["hits"]
    assert (own, other) == ({"ids": ["D2:1"]}, {"ids": ["D2:2"], "text": passage})
    assert (long["cut"], len(long["text"]) < 50_000, last["text"]) == (True, True, "after it")


def test_the_reader_sees_earlier_questions_only_when_stateful(tmp_path):
    with Provider() as provider:
        settings = {"prompt": "{context}|{question}", "instructions": "Be brief.", "top_k": 1}
        attempt = Attempt(tmp_path, "example", variables=provider.variables, **settings).prepare()
        attempt.answer(PARROT, FERRY)
        attempt.answer(PARROT, FERRY, delivery="stateful")
    assert [len(chat) for chat in provider.chats] == [2, 2, 2, 4]
    assert [message["content"] for message in provider.chats[-1]] == [
        "Be brief.",
        PARROT,
        "A reply.",
        f"[9:00 am on 4 March, 2021] Ines: Our ferry to Gotland was cancelled.|{FERRY}",
    ]


def test_a_bad_prompt_stops_before_the_ingest(tmp_path):
    log = Attempt(tmp_path, "example", prompt="{question}").prepare(succeeds=False).log
    assert "lacks {context}" in log
    assert "Traceback" not in log
