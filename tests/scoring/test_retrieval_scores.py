from dataclasses import replace
from itertools import permutations

import pytest

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.model import Conversation, Session, Turn
from benchseal.reporting.blocks import Paragraph, Table
from benchseal.reporting.retrieval import retrieval_blocks
from benchseal.scoring.outline import Outline
from benchseal.scoring.retrieval import Figures, measure_retrieval, random_retrieval, turn_recall

SESSIONS = tuple(
    Session(f"D{s}", "", tuple(Turn(f"D{s}:{t}", "A", "", None) for t in range(1, size + 1)))
    for s, size in enumerate((3, 2, 1, 1), 1)
)


def key_with(*evidence, category="single-hop"):
    golds = tuple(
        Gold(index, "?", category, "x", category != "adversarial", "", tuple(ids), tuple(ids))
        for index, ids in enumerate(evidence)
    )
    return AnswerKey("made-up/one", golds, lambda: Conversation(("A",), SESSIONS))


def test_figures_of_a_ranking_worked_out_on_paper():
    key = key_with(["D1:1", "D1:2", "D2:1"])
    result = measure_retrieval(LOCOMO, [(key, {0: ["D3:1", "D1:3", "D1:3", "D1:1", "D2:2"]})], [2, 4])
    assert result.turn_recall == {2: 0, 4: pytest.approx(1 / 3)}
    assert result.session_recall == {2: 0.5, 4: 1}
    assert (result.hit_rate, result.session_hit_rate) == ({2: 0, 4: 1}, {2: 1, 4: 1})
    assert result.all_sessions_rate == {2: 0, 4: 1}
    assert result.mrr == {2: 0, 4: pytest.approx(1 / 3)}
    assert result.share_retrieved == pytest.approx({2: 2 / 7, 4: 4 / 7})


def test_a_session_id_stands_for_all_its_turns():
    key = key_with(["D1:1", "D1:2", "D2:1"], [])
    result = measure_retrieval(LOCOMO, [(key, {0: ["D1"]})], [1])
    assert (result.unit, result.without_evidence) == ("session", 1)
    assert result.turn_recall[1] == turn_recall(Outline(key), key.golds[0], ["D1"]) == pytest.approx(2 / 3)
    assert turn_recall(Outline(key), key.golds[1], ["D1"]) is None


@pytest.mark.parametrize("unit", ["turn", "session"])
@pytest.mark.parametrize("k", [1, 3, 9])
def test_the_random_line_is_the_mean_over_every_possible_ranking(unit, k):
    key = key_with(["D1:1", "D1:2", "D2:1"])
    ids = [part.id for part in (key.conversation.turns if unit == "turn" else SESSIONS)]
    rankings = list(permutations(ids, min(k, len(ids))))
    everything = measure_retrieval(LOCOMO, [(key, {0: ranking}) for ranking in rankings], [k])
    line = random_retrieval(LOCOMO, [key], [k], unit)
    for name in Figures.model_fields:
        assert getattr(line, name) == pytest.approx(getattr(everything, name)), name
    assert dict(everything.random)["mrr"] == pytest.approx(line.mrr)


@pytest.mark.parametrize("retrieved", [{}, {0: []}, {0: ["mem-1"], 1: ["mem-2"]}])
def test_hits_without_source_ids_are_not_measurable(retrieved):
    assert measure_retrieval(LOCOMO, [(key_with(["D1:1"], ["D2:1"]), retrieved)], [5]) is None


def test_recalling_nothing_is_a_zero():
    assert measure_retrieval(LOCOMO, [(key_with(["D1:1"]), {0: []})], [5]).turn_recall == {5: 0}


def test_adversarial_questions_do_not_count():
    assert measure_retrieval(LOCOMO, [(key_with(["D1:1"], category="adversarial"), {0: ["D1:1"]})], [5]) is None


def test_the_report_shows_the_random_line_and_what_was_left_out():
    result = measure_retrieval(LOCOMO, [(key_with(["D1:1"], ["D2:1"]), {0: ["D1:1"]})], [1])
    blocks = retrieval_blocks(result)
    assert next(block for block in blocks if isinstance(block, Table)).rows[0] == ("turn recall", "1.000 (0.143)")
    assert "not measurable for 1 more question" in [block for block in blocks if isinstance(block, Paragraph)][-1].text


def test_the_random_line_on_locomo(locomo):
    line = random_retrieval(LOCOMO, locomo.keys, [10], "turn")
    assert (line.questions, line.without_evidence, line.repaired) == (1536, 4, 9)
    assert round(line.turn_recall[10], 3) == 0.017


def test_an_evidence_session_at_random_with_all_categories_and_unrepaired_ids(locomo):
    def as_written(gold):
        return replace(gold, answerable=True, evidence=tuple(set(gold.evidence) & set(gold.cited)))

    keys = [replace(key, golds=tuple(as_written(gold) for gold in key.golds if gold.cited)) for key in locomo.keys]
    line = random_retrieval(LOCOMO, keys, [3, 5, 10, 20], "session")
    assert line.questions + line.without_evidence == 1982
    percents = [round(100 * rate * line.questions / 1982, 2) for rate in line.session_hit_rate.values()]
    assert percents == [13.83, 22.42, 42.30, 76.77]
