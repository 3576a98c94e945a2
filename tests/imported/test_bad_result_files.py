import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal import limits
from benchseal.commands.verify_text import verdict_blocks
from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.reporting.markdown import to_markdown
from support.result_files import as_lines, as_table, make_rows, save, true_mean, verify_file

SAMPLE = open_dataset("sample")
ROWS = make_rows(SAMPLE)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.json", '[{"é🙂": 1,}]', "line 1, column 11"),
        ("r.jsonl", as_lines(ROWS[:2]) + '{"question": ', "line 3"),
        ("r.csv", as_table(ROWS[:2]) + '"never closed,1\n', "line 4"),
        ("r.csv", as_table(ROWS[:2]) + "a,b,c,d,e,f,g\n", "line 4: 7 cells"),
        ("r.json.gz", gzip.compress(b"[1, 2, 3]")[:-5], "damaged gzip"),
        ("r.json", "[" * 101 + "]" * 101, "nested more than 100"),
        ("r.json", "[" * 100_000, "nested more than 100"),
        ("r.json", b'["\x81\xff"]', "is not text in UTF-8"),
        ("r.json", f"[{'1' * 5000}]", "thousands of digits"),
        ("r.xlsx", b"PK\x03\x04", "Save it as CSV"),
        ("notes.txt", "Our score is high.", "line 1"),
    ],
    ids=range(11),
)
def test_a_malformed_file_is_an_error_with_its_place(cli, name, content, message):
    assert message in cli("verify", save(name, content), "--dataset", "sample", exit_code=2).stderr


def test_a_gzip_file_is_not_unpacked_beyond_the_limit(cli, monkeypatch):
    monkeypatch.setattr(limits, "RESULTS_BYTES", limits.MB)
    path = save("r.json.gz", gzip.compress(b" " * 5 * limits.MB))
    assert "more than the limit of 1 MB" in cli("verify", path, "--dataset", "sample", exit_code=2).stderr


def verified(folder, name, content):
    """What the command would do, down to both kinds of output."""
    result = verify_file(save(folder / name, content), "sample")
    result.report.model_dump_json()
    to_markdown(verdict_blocks([result], {}))
    return result.report


QUESTIONS = st.sampled_from([row["question"] for row in ROWS[:4]])
WORDS = ["answer", "accuracy", "f1", "total", "columns", "role", "content", "multi-hop", "category_1", "0", "1", "a.b"]
NAMES = QUESTIONS | st.sampled_from([*ROWS[0], *WORDS, "", "\ud800"])
SCALARS = st.one_of(NAMES, st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=5))
DOCUMENTS = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(NAMES, inner, max_size=5))


@seeded
@given(document=DOCUMENTS, cells=st.dictionaries(NAMES, DOCUMENTS, max_size=3), where=st.integers(0, 2))
def test_any_json_gives_a_report_or_a_clear_error(tmp_path_factory, document, cells, where):
    content = [document, [row | cells for row in ROWS[:5]], cells | {"rows": ROWS[:5]}][where]
    with suppress(UsageError):
        rows = verified(tmp_path_factory.getbasetemp(), "any.json", json.dumps(content)).rows
        assert rows.read == rows.aligned + rows.unaligned >= rows.aligned


@seeded
@given(
    content=st.sampled_from([as_table(ROWS[:6]), as_table(ROWS[:6], "\t"), as_lines(ROWS[:6])]),
    encoding=st.sampled_from(["utf-8", "utf-16"]),
    edits=st.lists(st.tuples(st.integers(0, 1200), st.integers(0, 3), st.binary(max_size=3)), max_size=4),
)
def test_any_damage_gives_a_report_or_a_clear_error(tmp_path_factory, content, encoding, edits):
    damaged = bytearray(content.encode(encoding))
    for start, length, replacement in edits:
        damaged[start : start + length] = replacement
    with suppress(UsageError):
        assert verified(tmp_path_factory.getbasetemp(), "damaged", bytes(damaged)).rows.aligned <= 6


@settings(seeded, max_examples=10)
@given(rows=st.permutations(ROWS), write=st.sampled_from([as_table, as_lines, json.dumps]))
def test_order_and_format_never_change_the_score(tmp_path_factory, rows, write):
    report = verified(tmp_path_factory.getbasetemp(), "shuffled", write(rows))
    assert report.question_micro_mean == pytest.approx(true_mean(SAMPLE))
