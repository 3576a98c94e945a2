import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchseal.base.textfiles import decode, parse_json
from benchseal.errors import UsageError


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r")))
@example("u = (1/√2, 1/√2)")
@example("aß中ñ")
def test_valid_utf8_is_always_read_as_such(text):
    assert decode(f"a={text}".encode(), "file") == f"a={text}"


@pytest.mark.parametrize(
    "text", ['name = "é"', "q,a\n¿Qué? ½ €,“x” … ™\n", "é" * 50 + "\n", "x,y\n" * 9999 + "é"], ids=range(4)
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_promised_encoding_is_read_and_the_code_page_is_named_once(text, encoding, capsys, request):
    content, name = f"# A title\n{text}".replace("\n", "\r\n").encode(encoding), request.node.name
    assert decode(content, name) == decode(content, name) == f"# A title\n{text}"
    assert capsys.readouterr().err == (f"{name} was read as Windows-1252.\n" if encoding == "cp1252" else "")


def test_what_is_no_text_is_refused():
    with pytest.raises(UsageError, match="file is not text in UTF-8"):
        decode(b"\x81\x8d\xff", "file")


def test_a_file_of_our_own_is_utf8_and_nothing_else():
    assert parse_json('"café"'.encode(), "file") == "café"
    with pytest.raises(UsageError, match="file, byte 4: this is not UTF-8"):
        parse_json('"café"'.encode("cp1252"), "file")
