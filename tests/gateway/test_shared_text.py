"""Taking a shared text out of a request changes nothing about its call."""

import hashlib
import json

import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from benchseal.gateway.calls import CHAT, Call
from benchseal.gateway.shared_text import SharedTextFinder

PIECES = st.lists(st.sampled_from([" ", "a", '"', "\\", "\n", "é", "\U0001f600", "/", "\0", "\\u "]), max_size=12).map(
    "".join
)
LAYOUTS = [
    lambda text, question: {"model": "m", "messages": [{"role": "user", "content": text + question}]},
    lambda text, question: {"messages": [{"content": text}, {"content": question}], "tools": [question], "model": "m"},
    lambda text, question: {"stream": text, "model": "m", "messages": [{"content": question}]},
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(PIECES, st.lists(PIECES, min_size=4, max_size=6), st.sampled_from(LAYOUTS), st.booleans(), st.booleans())
def test_the_calls_are_the_same(piece, questions, layout, is_ascii, is_changed):
    finder, text = SharedTextFinder(), f"{piece} word" * 3000
    for number, question in enumerate(questions):
        request = layout(text[:9000] if is_changed and number == 3 else text, question)
        body, shared = finder.shorten(json.dumps(request, ensure_ascii=is_ascii).encode())
        call = Call.of_request(CHAT, orjson.loads(body), shared=shared)
        assert call == Call.of_request(CHAT, request)
        assert call.sha256 == hashlib.sha256(f"{CHAT}\n".encode() + call.body).hexdigest()
        assert number != 2 or len(body) < 5000
