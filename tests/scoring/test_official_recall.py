"""LongMemEval's recall: against the sessions that it names, and by its authors' own rules."""

from itertools import permutations
from math import log2
from statistics import fmean

import pytest

from benchseal.benchmarks.keys import AnswerKey, Gold
from benchseal.benchmarks.longmemeval.rules import BENCHMARK
from benchseal.model import Conversation, Session, Turn
from benchseal.scoring.retrieval import measure_retrieval, random_retrieval

SESSIONS = tuple(
    Session(f"D{n}", "", (Turn(f"D{n}:1", "user", "", None), Turn(f"D{n}:2", "assistant", "", None)))
    for n in range(1, 6)
)


def key(evidence, sessions, answerable=True):
    gold = Gold(0, "?", "multi-session", "", answerable, "", evidence, evidence, sessions)
    return AnswerKey("own/one", (gold,), lambda: Conversation(("user", "assistant"), SESSIONS))


MIXED = key(("D1:1", "D2:1", "D3:2"), ("D1", "D2", "D3", "D4"))  # D3 has the assistant's evidence, and D4 none


def measured(ids, *keys):
    return measure_retrieval(BENCHMARK, [(each, {0: ids}) for each in keys or [MIXED]], [1, 3, 4])


def test_every_named_session_is_needed_but_the_authors_count_only_the_users_evidence():
    result = measured(["D3", "D1", "D2", "D4"])
    assert result.all_sessions_rate == {1: 0, 3: 0, 4: 1}
    assert result.official.recall_all == result.official.recall_any == {1: 0, 3: 1, 4: 1}
    assert result.official.ndcg_any[3] == pytest.approx((1 + 1 / log2(3)) / 2)
    assert measured(["D1", "D2"]).official.ndcg_any == {1: 1, 3: 1, 4: 1}


def test_turns_are_scored_as_turns():
    assert measured(["D1:2", "D2:1", "D2:2", "D1:1"]).official.recall_all == {1: 0, 3: 0, 4: 1}


def test_abstentions_count_nowhere_and_the_assistants_evidence_not_officially():
    result = measured(["D1"], MIXED, key(("D1:2",), ("D1",)), key(("D1:1",), ("D1",), answerable=False))
    assert (result.questions, result.official.questions) == (2, 1)


def test_the_random_line_is_the_mean_of_all_rankings():
    results = [measured(order) for order in permutations(session.id for session in SESSIONS)]
    line = random_retrieval(BENCHMARK, [MIXED], [3], "session")
    for name in ("all_sessions_rate", "session_recall", "session_hit_rate", "hit_rate", "turn_recall", "mrr"):
        assert getattr(line, name)[3] == pytest.approx(fmean(getattr(each, name)[3] for each in results))
    for name in ("recall_all", "recall_any", "ndcg_any"):
        mean = fmean(getattr(each.official, name)[3] for each in results)
        assert getattr(line.official, name)[3] == getattr(results[0].official.random, name)[3] == pytest.approx(mean)


def test_the_real_questions_that_count(real_data):
    line = random_retrieval(BENCHMARK, real_data("longmemeval-oracle").keys, [5], "session")
    assert (line.questions, line.official.questions) == (470, 419)


@pytest.mark.parametrize(("dataset", "official"), [("sample-longmemeval", True), ("sample-beam", False)])
def test_a_sweep_beats_the_random_line_and_has_official_figures_where_there_are_rules(cli, bwrap, dataset, official):
    result = cli("sweep", "--memory", "lexical", "--dataset", dataset, "--k", 3, "--json").json
    assert result["turn_recall"]["3"] > result["random"]["turn_recall"]["3"]
    assert bool(result["official"]) == official
