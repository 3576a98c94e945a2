"""An MCP server's error is never taken for a search that found nothing, nor for a hit."""

import pytest

from kit.memory import Hit, StoreError
from memory.memories._mcp.replies import Reply

AS_BLOCKS, AS_JSON, AS_TAGS = {}, {"hits": "results[].memory"}, {"pattern": "<note>(.*?)</note>"}


@pytest.mark.parametrize(
    "reply",
    [
        Reply(["anything"], is_marked_as_error=True),
        Reply(["Error: connection refused"]),
        Reply(["Error searching memory: timeout"], {"result": "Error searching memory: timeout"}),
        Reply(["❌ Failed to store the memory: disk full"]),
        Reply(["ConnectionError: no route"]),
        Reply(["An unexpected error occurred."]),
        Reply(['{"error": "the database is locked"}']),
        Reply([], {"success": False}),
    ],
    ids=str,
)
def test_an_error_is_known_whether_or_not_it_is_marked(reply):
    assert reply.is_error()


@pytest.mark.parametrize(
    "text", ["Failed her driving test in May.", "Terror films scare him.", '{"error": null, "results": []}', ""]
)
def test_a_fact_about_failure_is_no_error(text):
    assert not Reply([text]).is_error()


@pytest.mark.parametrize("search", [AS_JSON, AS_TAGS])
def test_words_that_hold_no_hit_fail_the_search_until_the_file_explains_them(search):
    reply = Reply(["The index is asleep."], {"result": "The index is asleep."})
    with pytest.raises(StoreError, match="The index is asleep"):
        reply.hits(search)
    assert reply.hits(search | {"no_hits": "asleep"}) == []
    assert reply.is_error("asleep")


@pytest.mark.parametrize("search", [AS_BLOCKS, AS_JSON, AS_TAGS])
@pytest.mark.parametrize("texts", [[], ["No relevant memories found."], ["Found 0 results"], ["Nothing was found"]])
def test_an_empty_search_is_no_error_and_no_hit(search, texts):
    assert Reply(texts).hits(search) == []


def test_words_may_go_with_a_structured_reply():
    assert Reply(["Here you are."], {"results": []}).hits(AS_JSON) == []
    assert Reply(["Here you are."], {"results": [{"memory": "A quince."}]}).hits(AS_JSON) == [Hit("A quince.")]
