"""A large file is read as a stream, which must give what reading it whole does."""

import json

import pytest

from benchseal.base import textfiles
from benchseal.errors import UsageError
from support.datasets import conversations

ITEMS = [*conversations(4), {"text": 'é € 🐕 "\\\n', "numbers": [0, -1, 2.5, 1e-3, 2**53 + 1], "none": None}, [], ""]


@pytest.fixture
def stream(tmp_path, monkeypatch):
    monkeypatch.setattr(textfiles, "_STREAMED_FROM_BYTES", 3)

    def items(content):
        (tmp_path / "large.json").write_bytes(content)
        return textfiles.json_items(tmp_path / "large.json")

    return items


@pytest.mark.parametrize("escaped", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_it_reads_the_same(stream, encoding, escaped):
    text = json.dumps(ITEMS, ensure_ascii=escaped, indent=1).replace("\n", "\r\n")
    assert repr(list(stream(text.encode(encoding)))) == repr(ITEMS)  # which tells 1 from 1.0


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused(stream, encoding):
    with pytest.raises(UsageError, match="save it as UTF-8"):
        list(stream('["plain", "café €"]'.encode(encoding)))


def test_an_item_comes_before_the_rest_is_read(stream):
    assert next(stream(json.dumps(ITEMS).encode() + b"not JSON")) == ITEMS[0]


def test_a_file_that_holds_no_list_has_no_items(stream):
    assert list(stream(b'{"other": [1]}')) == []


@pytest.mark.parametrize(
    "content",
    [b'[{"a": 1}, {"a"', b"[1, 2,, 3]", b"[1] [2]", b"<html>", b"    "],
)
def test_a_fault_is_named_with_its_file_and_place(stream, content):
    with pytest.raises(UsageError, match=r"large\.json, before byte \d+: not valid JSON \(.+\)"):
        list(stream(content))


def test_deep_nesting_is_refused(stream):
    with pytest.raises(UsageError, match=r"large\.json.*nested"):
        list(stream(b"[" * 5000 + b"]" * 5000))
