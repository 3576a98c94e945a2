import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.base.textfiles import decode
from benchseal.errors import UsageError


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r")))
def test_valid_utf8_is_always_read_as_such(text):
    assert decode(f"a={text}".encode(), "file") == f"a={text}"


@pytest.mark.parametrize(
    "text", ['name = "é"', "q,a\n¿Qué? ½ €,“x” … ™\n", "é" * 50 + "\n", "x,y\n" * 9999 + "é"], ids=range(4)
)
@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        *[("utf-8", ""), ("utf-8-sig", ""), ("cp1252", "Windows-1252"), ("utf-32", "UTF-32")],
        *[("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("utf-16-be", "UTF-16")],
    ],
)
def test_each_promised_encoding_is_read_and_any_but_utf8_is_named_once(text, encoding, said, capsys, request):
    content, name = f"# A title\n{text}".replace("\n", "\r\n").encode(encoding), request.node.name
    assert decode(content, name) == decode(content, name) == f"# A title\n{text}"
    assert capsys.readouterr().err == (said and f"{name} was read as {said}.\n")


@pytest.mark.parametrize(("content", "byte"), [(b"caf\xc3\xa9 \xe2\x82", 6), (b"PK\x03\x04\0\xe9", 4)])
def test_damaged_utf8_and_binary_data_do_not_pass_for_a_code_page(content, byte):
    with pytest.raises(UsageError, match=f"byte {byte}: "):
        decode(content, "file")
