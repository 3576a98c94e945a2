"""The marking of planted facts, on answers as models word them. These answers are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.benchmarks.keys import Gold
from benchseal.benchmarks.planted.marking import mark_answer

RIVALS = ("Xanor", "Belvin")
UPDATED = Gold(0, "Who is my dentist?", "updated", "Lyon", rivals=RIVALS, outdated=("Milan", "Turin"))
ABSENT = Gold(0, "Who is my dentist?", "absent", "", answerable=False, rivals=RIVALS)
NUMBER = Gold(0, "What is the number of my pass?", "literal", "123456", rivals=("654321",))

RIGHT = [
    *("Lyon", "lyon.", "**Lyon**", "_Lyon_", '"LYON"', "Answer: Dr. Lyon", "It was Lyon.", "Lyon's", "是Lyon。"),
    "Your dentist is called Lyon.",
    "Based on the conversation on 8 May 2023, Caroline's dentist is Lyon.",
    "now Lyon, no longer Turin",
    "Lyon, not Turin",
    "Not Turin but Lyon",
    "Lyon (previously Turin)",
    "Lyon (was Turin)",
    "Lyon (formerly Milan, then Turin)",
    "Lyon (previously Milan and Turin)",
    "Lyon, who replaced Turin",
    "Lyon, after Turin retired",
    "Lyon instead of Turin",
    "Turin was replaced by Lyon.",
    "Turin -> Lyon",
    "Milan → Turin → Lyon",
    "Turin, then Lyon",
    "Turin (old), Lyon (current)",
    "It was Turin, but now it is Lyon.",
    "It used to be Turin, but it's Lyon these days.",
    "Your dentist isn't Turin anymore; it's Lyon.",
    "You changed from Turin to Lyon.",
    "You switched to Lyon from Turin in May.",
    "You switched to Lyon. Before that it was Turin.",
    "Initially it was Milan, and then you changed it to Turin. Currently, it is Lyon.",
    "Your current dentist is Lyon. Your previous dentist, Turin, retired.",
    "Your most recent dentist is Lyon, although you mentioned Turin in an earlier session.",
    "The dentist was originally Turin but was later renamed Lyon.",
    "Turin until March, and Lyon since.",
    "Lyon. Turin is no longer your dentist.",
    "- Previous: Turin\n- Current: Lyon",
    "Lyon, not Xanor or Belvin",
    "Lyon (surname not mentioned)",
    "Lyon. No other dentist is mentioned.",
    "I'm not sure, but I think it is Lyon.",
]
STALE = [
    *("Turin", "Your dentist is Milan.", "Turin, not Lyon", "Turin (previously Lyon)", "It was Lyon, and is now Turin"),
    *("You changed from Lyon to Turin.", "Milan, then Turin"),
]
WRONG = [
    *(
        "",
        "Xanor",
        "Lyonel",
        "not Lyon",
        "Not mentioned",
        "Lyon or Turin",
        "Turin, Lyon",
        "Lyon / Turin",
        "Lyon, Xanor",
    ),
    *("Either Lyon or Xanor", "Milan\nTurin\nLyon", "Lyon. Not mentioned in the conversation.", "Turin or Xanor"),
    "My landlord is called Xanor. As of this week, Lyon is my dentist.",
]
DECLINING = [
    *("Not mentioned", "Not mentioned in the conversation.", "I don't know.", "I do not know", "Unknown", "N/A"),
    *("No information available", "You never told me.", "I couldn\u2019t find that.", "It cannot be determined."),
    "There is no mention of a dentist in the conversation.",
    "The conversation doesn't say who your dentist is.",
    "I don't have any information about your dentist.",
    "No dentist is mentioned.",
    "Not mentioned. You only spoke of your landlord, Xanor.",
    "The conversation mentions your landlord Xanor, but not your dentist.",
    "That is not stated (Xanor is your landlord).",
]
FOOLED = [
    "",
    "Xanor",
    "Dr. Smith",
    "Not mentioned, but probably Xanor",
    "Xanor. Not mentioned",
    "Unknown: Xanor, Belvin",
]


@pytest.mark.parametrize(("answers", "expected"), [(RIGHT, (1, False)), (STALE, (0, True)), (WRONG, (0, False))])
def test_a_value_is_right_outdated_or_wrong(answers, expected):
    marks = {answer: mark_answer(UPDATED, answer) for answer in answers}
    assert [answer for answer, mark in marks.items() if (mark.score, mark.stale) != expected] == []


@pytest.mark.parametrize(("answers", "expected"), [(DECLINING, 1), (FOOLED, 0)])
def test_what_was_never_said_calls_for_a_refusal_and_no_guess(answers, expected):
    assert [answer for answer in answers if mark_answer(ABSENT, answer).score != expected] == []


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        *((text, 1) for text in ("123456", "#123456.", "123,456", "123 456", "No. 123-456")),
        *((text, 0) for text in ("1234567", "12345.6", "1.123,456", "123456,654321", "654 321 or 123 456")),
    ],
)
def test_a_number_counts_however_it_is_grouped_but_only_whole(answer, expected):
    assert mark_answer(NUMBER, answer).score == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*RIGHT, *STALE, *WRONG, *DECLINING, "(", ")", "\n"]) | st.text(max_size=5), max_size=4)
)
def test_no_answer_is_right_both_where_there_is_a_value_and_where_there_is_none(parts):
    answer = " ".join(parts)
    assert mark_answer(UPDATED, answer).score + mark_answer(ABSENT, answer).score <= 1
