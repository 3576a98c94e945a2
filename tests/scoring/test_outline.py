import weakref
from dataclasses import replace

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.registry import find_benchmark
from benchseal.model import Conversation, Session, Turn
from benchseal.probe.sample import draw
from benchseal.scoring.outline import Outline
from benchseal.scoring.retrieval import measure_retrieval, random_retrieval, turn_recall

BENCHMARK = find_benchmark("locomo")


def conversation():
    return Conversation(
        ("Ann",), (Session("s", "May", (Turn("a", "Ann", "a kite", None), Turn("b", "Ann", "hi", None))),)
    )


def gold(index, *evidence):
    return Gold(index, "What flew?", BENCHMARK.fact_categories[0], "kite", cited=evidence, evidence=evidence)


def test_evidence_that_the_conversation_lacks_is_left_out():
    key = AnswerKey("t/1", (gold(0, "a", "lost"), gold(1, "lost")), conversation)
    outline = Outline(key)
    assert [outline.evidence_ranks(each, ["b", "s"]) for each in key.golds] == [(2,), ()]
    assert [turn_recall(outline, each, ["a"]) for each in key.golds] == [1, None]
    measured = measure_retrieval(BENCHMARK, [(key, {0: ["a"], 1: ["a"]})], [1])
    assert (measured.turn_recall, measured.questions, measured.without_evidence) == ({1: 1}, 1, 1)
    assert random_retrieval(BENCHMARK, [key], [1], "turn").turn_recall == {1: 0.5}
    assert draw(BENCHMARK, [replace(key, golds=(replace(gold(1, "lost"), answer="owl"),))], 5, 1) == []


def test_each_conversation_is_read_once_and_let_go():
    read = []

    def load():
        assert sum(session() is not None for session in read) <= 1
        loaded = conversation()
        read.append(weakref.ref(loaded.sessions[0]))
        return loaded

    keys = [AnswerKey(f"t/{number}", (gold(0, "a"), gold(1, "a")), load) for number in range(40)]
    assert measure_retrieval(BENCHMARK, [(key, {}) for key in keys], [1]) is None
    assert not read
    assert measure_retrieval(BENCHMARK, [(key, {0: ["a"], 1: ["b"]}) for key in keys], [1]).turn_recall == {1: 0.5}
    assert len(read) == 40
    assert len(draw(BENCHMARK, keys, 80, 1)) == 40
    assert len(read) == 80
