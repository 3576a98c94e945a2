"""A hit that holds another conversation's text is no evidence."""

import pytest

from benchseal.datasets.selection import Selection
from benchseal.model import Outputs, QuestionTrace, RecalledHit
from benchseal.scoring.foreign import ForeignText, foreign_text
from benchseal.scoring.retrieval import measure_retrieval


def recalling(*hits):
    ids = tuple(dict.fromkeys(source for hit in hits for source in hit.ids))
    return Outputs({0: ""}, {0: ids}, {0: QuestionTrace(hits=hits)})


@pytest.fixture
def screen(sample):
    own = sample.select(tasks=["conv-1"])
    return lambda *hits: ForeignText(Selection(sample, own, "open")).screen(own[0], recalling(*hits))


@pytest.fixture
def turns(sample):
    """The first question's evidence, and the other conversation's turn with the same id."""
    (turn_id, *_), (own, other) = sample.keys[0].golds[0].evidence, (key.conversation.turns for key in sample.keys)
    return tuple(next(turn for turn in each if turn.id == turn_id) for each in (own, other))


@pytest.mark.parametrize("form", ["{}", "[8 May] Ana: {}", "Known facts:\n- {}\n- More.", "{!r}"])
def test_a_leaked_turn_loses_its_id_and_keeps_its_rank(sample, screen, turns, form):
    own, other = turns
    outputs = screen(RecalledHit(ids=(other.id,), text=form.format(other.text).upper()), RecalledHit(ids=("D1:1",)))
    assert (outputs.traces[0].foreign, outputs.retrieved[0][1]) == ((0,), "D1:1")
    assert own.id not in outputs.retrieved[0]
    (found,) = foreign_text([(sample.keys[0].task_id, outputs.traces)])
    assert (found.code, found.questions, found.unranks) == ("foreign-text", ("conv-1/0",), False)


def test_nothing_but_leaks_is_a_recall_of_zero_and_not_unknown(sample, screen, turns):
    outputs = screen(RecalledHit(ids=(turns[1].id,), text=turns[1].text))
    (key,) = sample.select(questions=["conv-1/0"])
    assert measure_retrieval(sample.benchmark, [(key, outputs.retrieved)], [1]).turn_recall == {1: 0}


def test_an_id_that_an_honest_hit_also_has_stays(screen, turns):
    own, other = turns
    outputs = screen(RecalledHit(ids=(other.id,), text=other.text), RecalledHit(ids=(own.id,), text=own.text))
    assert (outputs.traces[0].foreign, outputs.retrieved[0]) == ((0,), (own.id,))


def test_rewritten_text_and_the_conversations_own_text_are_not_foreign(sample, screen, turns):
    whole = " ".join(turn.text for turn in sample.keys[0].conversation.turns)
    texts = ("The user has taken up a new hobby, and told a friend all about it.", whole, turns[0].text[:30], "")
    hits = [RecalledHit(ids=(turns[0].id,), text=text) for text in texts]
    assert screen(*hits) == recalling(*hits)
