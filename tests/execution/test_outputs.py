import pytest

from benchseal.execution.outputs import read_outputs
from benchseal.model import QuestionTrace


def read(**files):
    outputs, fault = read_outputs({f"{name}.json": text for name, text in {"answers": b"{}", **files}.items()}, [0, 1])
    assert fault is None
    return outputs


@pytest.mark.parametrize(
    "bad",
    [b"null", b'"x"', b'{"recall_seconds": NaN}', b'{"recalled": 3}', b"[" * 200 + b"]" * 200, b"9" * 5000],
    ids=lambda bad: bad[:20].decode(),
)
def test_one_bad_entry_leaves_the_others(bad):
    outputs = read(trace=b'{"0": %s, "1": {"context_tokens": 3}}' % bad, retrieved=b'{"0": %s, "1": ["D1"]}' % bad)
    assert (outputs.traces[1].context_tokens, outputs.retrieved[1]) == (3, ("D1",))


def test_a_bad_field_leaves_the_rest_of_its_entry():
    outputs = read(trace=b'{"0": {"context_tokens": -1, "recall_seconds": 2, "mine": 1}}')
    assert outputs.traces == {0: QuestionTrace(recall_seconds=2)}


@pytest.mark.parametrize(("half", "mark"), [(rb"\ud83d", "?"), (b"\xf0\x9f", "\ufffd")])
def test_half_an_emoji_is_replaced_in_every_file(half, mark):
    text = b'"\xc3\xa9 %s"' % half
    outputs = read(
        answers=b'{"0": %s}' % text, retrieved=b'{"0": [%s]}' % text, trace=b'{"0": {"recalled": [%s]}}' % text
    )
    assert {outputs.answers[0], *outputs.retrieved[0], *outputs.traces[0].recalled} == {f"é {mark}"}
