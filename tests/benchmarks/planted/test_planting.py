"""Facts are planted in any history, by quota, and do not stand out."""

import json
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import pytest

from benchseal.benchmarks.planted.marking import mark_answer
from benchseal.benchmarks.planted.planting import Planter
from benchseal.benchmarks.planted.reading import CATEGORIES, to_json
from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.model import Conversation, Session, Turn

WORDING = """
[[kinds]]
value = "number"
statements = ["Ticket {value} is about my {thing}."]
updates = ["My {thing} has the new ticket {value}."]
questions = ["Which ticket is about {whose} {thing}?"]
things = { router = "Which case concerns {whose} wifi box?", modem = "Which case concerns {whose} line?" }
"""


def chat(sessions, text="Where is the parcel? It is late."):
    def turns(n):
        return Turn(f"D{n}:1", "user", text, None), Turn(f"D{n}:2", "assistant", "It ships today.", None)

    return Conversation(
        ("user", "assistant"), tuple(Session(f"D{n}", f"day {n}", turns(n)) for n in range(1, sessions + 1))
    )


@pytest.fixture(params=range(3))
def planted(request, sample):
    """The real history, the planted one and its questions."""
    real = sample.keys[request.param % 2].conversation
    return real, *Planter(50, request.param).plant("someone", real)


def test_the_seed_and_the_version_fix_the_bytes(sample):
    """If this fails, raise Planter.version and make data/datasets/sample-planted again."""
    again = [to_json(key.sample_id, *Planter(10, 0).plant(key.sample_id, key.conversation)) for key in sample.keys]
    assert again == json.loads(open_dataset("sample-planted").path.read_bytes())
    answers = [{gold.answer for gold in Planter(10, seed).plant(name, chat(3))[1]} for seed, name in ("1a", "2a", "1b")]
    assert answers[0] & answers[1] == answers[0] & answers[2] == {""}


def test_each_category_has_its_quota_and_each_answer_its_evidence(planted):
    _, history, golds = planted
    assert Counter(gold.category for gold in golds) == dict.fromkeys(CATEGORIES, 10)
    assert len({gold.question for gold in golds}) == 50
    session_of = {turn.id: number for number, session in enumerate(history.sessions) for turn in session.turns}

    def turns_with(value):
        return [turn.id for turn in history.turns if value in turn.text]

    for gold in golds:
        assert gold.rivals
        assert not any(value in gold.question for value in (*gold.rivals, *gold.outdated))
        if gold.answerable:
            assert turns_with(gold.answer) == [gold.evidence[-1]]
            sessions = [session_of[turn] for turn in (*(turns_with(old)[0] for old in gold.outdated), *gold.evidence)]
            assert sessions == sorted(set(sessions))
            assert (len(sessions) > 1) == (gold.category in ("updated", "joined"))


def test_listing_every_candidate_gets_nothing(planted):
    _, history, golds = planted
    values = ", ".join(sorted({value for gold in golds for value in (gold.answer, *gold.rivals, *gold.outdated)}))
    for listing in (values, "\n".join(turn.text for turn in history.turns)):
        assert {mark_answer(gold, listing).score for gold in golds if gold.answerable} == {0}


def test_planted_turns_do_not_stand_out_by_id_speaker_place_or_length(planted):
    real, history, golds = planted
    said = iter((turn.speaker, turn.text, turn.caption) for turn in history.turns)
    assert all((turn.speaker, turn.text, turn.caption) in said for turn in real.turns)
    for session in history.sessions:
        assert [turn.id for turn in session.turns] == [f"{session.id}:{n + 1}" for n in range(len(session.turns))]

    def repeats(conversation):
        return sum(a.speaker == b.speaker for session in conversation.sessions for a, b in pairwise(session.turns))

    assert repeats(history) == repeats(real)
    evidence = [turn for turn in history.turns if any(turn.id in gold.evidence for gold in golds)]
    assert {turn.speaker for turn in evidence} == set(real.speakers)
    assert {turn.id.partition(":")[0] for turn in evidence} == {session.id for session in real.sessions}
    lengths = [fmean(len(turn.text) for turn in turns) for turns in (evidence, real.turns)]
    assert lengths[0] == pytest.approx(lengths[1], rel=0.25)


@pytest.mark.parametrize(("sessions", "categories"), [(0, 0), (1, 3), (2, 5)])
def test_a_short_history_gets_what_it_can_hold(sessions, categories):
    history, golds = Planter(10).plant("u", chat(sessions))
    assert (len({gold.category for gold in golds}), len(golds)) == (categories, 2 * categories)
    assert all(re.search(r"\bmy\b", gold.question) for gold in golds)
    assert {turn.speaker for turn in history.turns if any(turn.id in g.evidence for g in golds)} <= {"user"}


def test_only_a_person_states_facts():
    alone = chat(2)
    sessions = tuple(replace(session, turns=session.turns[1:]) for session in alone.sessions)
    assert Planter().plant("u", replace(alone, sessions=sessions))[1] == ()


def test_nothing_is_invented_about_what_the_user_really_has():
    history, _ = Planter(53).plant("u", chat(3, "I saw my old dentist."))
    assert all("dentist" not in turn.text.replace("I saw my old dentist.", "") for turn in history.turns)


def test_private_wording_is_used_and_checked(tmp_path):
    (path := tmp_path / "mine.toml").write_text(WORDING)
    history, (gold,) = Planter(1, wording=path).plant("u", chat(2))
    assert any(f"Ticket {gold.answer} is about" in turn.text for turn in history.turns)
    with pytest.raises(UsageError, match="1 to 1 questions"):
        Planter(5, wording=path)
    path.write_text(WORDING.replace("Ticket {value}", "Ticket {value.__class__}"))
    with pytest.raises(UsageError, match=r"mine\.toml.*placeholder"):
        Planter(1, wording=path)


def test_a_run_is_scored_by_accuracy_and_nothing_calls_it_f1(cli):
    for memory in ("lexical", "none"):
        printed = cli("run", "--dataset", "sample-planted", "--memory", memory, "--run-id", memory).stdout
    report = json.loads(cli("verify", "lexical", "--json").stdout)
    assert report["categories"]["literal"]["mean"] > report["categories"]["reworded"]["mean"]
    assert report["outcomes"]["answers"]["stale"] == 4 * report["figures"]["stale_share_of_updated"]
    for command in (
        ("compare", "none", "lexical", "--on", "accuracy"),
        ("report", "none", "lexical"),
        ("board", "runs"),
    ):
        printed += cli(*command).stdout
    assert "accuracy" in printed
    assert not re.search(r"\bF1\b", printed + cli("show", "lexical", "conv-1/2").stdout)
