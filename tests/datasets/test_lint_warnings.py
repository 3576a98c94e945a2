"""Data that loads, and would give a misleading score."""

import pytest

from benchseal.datasets.lint import lint
from support.datasets import conversations, write_dataset


def warnings(folder, conversation):
    return [
        remark.code for remark in lint(str(write_dataset(folder, [conversation]))).remarks if remark.severity != "note"
    ]


@pytest.mark.parametrize(
    ("first_date", "expected"),
    [
        *((date, []) for date in ("1st of May 2001", "May 8th, 2001", "2001-05-08T13:56", "May-08-2001", "2001/05/08")),
        *((date, ["unreadable-date"]) for date in ("08/05/2001", "31 June, 2001", "last spring", "2001年5月8日")),
        ("2:00 pm on 8 May, 2099", ["sessions-out-of-order"]),
    ],
)
def test_dates_must_be_readable_and_in_order(tmp_path, first_date, expected):
    (conversation,) = conversations(1)
    conversation["conversation"]["session_1_date_time"] = first_date
    assert warnings(tmp_path, conversation) == expected


@pytest.mark.parametrize(("gold", "is_split"), [("一只橘猫", False), ("แมวสีส้ม", False), ("주황색 고양이", True)])
def test_f1_cannot_split_a_script_without_spaces(tmp_path, gold, is_split):
    (conversation,) = conversations(1)
    conversation["qa"][0]["answer"] = gold
    assert warnings(tmp_path, conversation) == ([] if is_split else ["unspaced-script"])


def test_the_flattened_form_is_named(tmp_path):
    (fault,) = lint(str(write_dataset(tmp_path, {"0": {"conversation": [], "question": []}}))).remarks
    assert "locomo10_rag.json" in fault.message and "locomo10.json" in fault.message
