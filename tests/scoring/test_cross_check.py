"""The cross-check's rules, on invented questions, and its place in a report."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from benchseal.scoring.crosscheck.rules import Transcript, check
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import verify_task

WOOD = "What did Ines replace the rotten planks with?"
WHEN = "When did Ines start work at the boatyard?"
COUNT = "How many boats has Ines repaired?"
WOULD = "Would Ines enjoy a sailing holiday?"


@pytest.mark.parametrize(
    ("question", "gold", "right", "wrong"),
    [
        (WOOD, "larch", "She replaced the planks with Larch, which she had dried herself.", "She used oak."),
        (WOOD, "larch planks", "larch", "new planks"),
        (WOOD, "larch", "Not oak, but larch.", "It was not larch"),
        (WOOD, "larch", "larch rather than oak", "oak rather than larch"),
        (WOOD, "larch", "While not explicitly stated, larch seems likely. Ask her.", "I don\u2019t think it's larch."),
        (WOOD, "larch", "Oak is wrong. It was larch.", "Larch is not the answer."),
        (WOOD, "larch, copper", "She had no oak.\nShe used copper.", "It wasn't larch, copper\nor anything like it"),
        (WOOD, "larch", "Ines used larch, nails, tar, and rope.", "oak, larch, pine, teak"),
        (WOOD, "larch, oak, pine", "oak, larch, pine, teak", "oak; larch; pine; teak; ash; elm"),
        (WOOD, "larch or oak", "oak or larch", "teak"),
        (WOOD, "larch", "larch (a softwood)", "oak or larch"),
        (WOOD, "larch", "The wood is not mentioned, but larch is likely.", "There is no mention of larch."),
        ("What wood does Ines not like?", "teak", "Ines does not like teak.", "Ines does not like oak."),
        ("Who taught Ines?", "her mother", "Her mom did.", "Her father did."),
        ("Where did Ines eat?", "Café Müller", "at cafe muller", "at home"),
        (WHEN, "11 March 2024", "On March 11th, 2024.", "On March 12th, 2024."),
        (WHEN, "11 March 2024", "2024-03-11", "In March 2024"),
        (WHEN, "11 March 2024", "the day before 12 March", "11 March 2023"),
        (WHEN, "11 March 2024", "11 Mar 2024", "31 June 2024"),
        (WHEN, "March 2024", "She may have started on 11 March 2024.", "In the spring of 2024"),
        (WHEN, "The week before 18 March 2024", "13 March 2024", "The week before 4 March 2024"),
        (WHEN, "The Friday before 18 March 2024", "15 March 2024", "18 March 2024"),
        (WHEN, "two weekends before 18 March 2024", "March 9-10, 2024", "March 16-17, 2024"),
        (WHEN, "early March 2024", "3 March 2024", "late March 2024"),
        (WHEN, "summer 2024", "July 2024", "2024"),
        (WHEN, "2024", "in May 2024", "She started in 2021, then in 2022, then in 2023 and in 2024."),
        (COUNT, "three", "Ines has repaired 3 boats.", "Ines repaired two boats on 3 May 2024."),
        (COUNT, "21 boats", "twenty-one", "twenty boats"),
        ("How much did it cost?", "$1,200", "1200 dollars", "$200"),
        ("How long did it take?", "9 days. 10 days is also acceptable.", "ten days", "11 days"),
        (WOULD, "Yes; she loves boats", "Ines would enjoy it.", "No, although she loves boats."),
        (WOULD, "Likely no", "Ines is unlikely to enjoy it.", "Not mentioned in the conversation"),
    ],
)
def test_a_right_answer_passes_and_a_wrong_one_like_it_fails(question, gold, right, wrong):
    assert (check(question, gold, right).right, check(question, gold, wrong).right) == (True, False)


@pytest.mark.parametrize(
    ("question", "gold", "answer"),
    [
        (WOOD, "larch", "她用了落叶松"),
        (WOOD, "larch", "Она взяла лиственницу"),
        (WOOD, "larch", "Ella cambió las tablas por madera de alerce."),
        (WOOD, "larch", "Sie hat die Planken mit Lärche ersetzt."),
        ("伊内斯用了什么木材", "落叶松", "落叶松"),
        (WOOD, "", "larch"),
    ],
)
def test_other_languages_and_empty_golds_are_not_marked(question, gold, answer):
    assert check(question, gold, answer).right is None


def test_a_gold_among_a_hundred_other_words_fails():
    padding = " ".join(f"{a}{b}x" for a in "bcdfghjklm" for b in "bcdfghjklm")
    assert check(WOOD, "larch", f"Ines used larch {padding}").rule == "buried in other words"


def test_a_copy_of_the_conversation_fails_and_a_short_answer_does_not_read_it():
    turns = [
        "I pulled out all of the rotten planks on the port side last week",
        "and put in larch that my uncle cut",
    ] * 2
    reads = []
    transcript = Transcript(lambda: reads.append(1) or turns)
    assert check(WOOD, "larch", turns[1], transcript).right
    assert not reads
    assert check(WOOD, "larch", " ".join(turns)).right
    assert check(WOOD, "larch", " ".join(turns), transcript).right is False


PIECES = st.sampled_from(re.split(" ", "0 31 29 1500 2024 feb may winter week before of last not or , . - / \n ٣ ²"))
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=8).map(" ".join)


@settings(max_examples=100, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_no_text_breaks_it_and_a_gold_never_fails(question, gold, answer):
    check(question, gold, answer)
    assert check(question, gold, gold).right is not False


def checked(name, *trials):
    """The cross-check of a sample dataset. Each trial is a function from a gold to its answer, or None."""
    dataset = open_dataset(name)
    selection = Selection(dataset, dataset.keys, "open")
    verdicts = [
        verify_task(selection, key, answer and {gold.index: answer(gold) for gold in key.golds}, trial=trial)
        for trial, answer in enumerate(trials, 1)
        for key in dataset.keys
    ]
    report = summarize(selection, verdicts, name)
    return report.cross_check.accuracy, report.cross_check.questions, report


def wordy(gold):
    return f"{gold.answer}. That is what I was able to find when I looked through everything that they said."


def test_a_report_counts_wordy_answers_as_right_and_takes_the_mean_over_trials():
    accuracy, questions, report = checked("sample", wordy)
    assert report.answerable.mean < 0.5 < 0.9 < accuracy
    assert questions == report.answerable.questions < report.questions
    assert checked("sample", wordy, lambda gold: "")[:2] == (pytest.approx(accuracy / 2), questions)


def test_a_report_leaves_out_preferences_rubrics_other_languages_and_unfinished_runs():
    accuracy, questions, report = checked("sample-longmemeval", lambda gold: gold.answer)
    preferences = report.categories["single-session-preference"].questions
    assert preferences
    assert (accuracy, questions) == (1, report.answerable.questions - preferences)
    assert checked("sample-beam", wordy)[:2] == (None, 0)
    assert checked("sample", lambda gold: "不知道")[:2] == (None, 0)
    assert checked("sample", wordy, None)[:2] == (None, 0)
