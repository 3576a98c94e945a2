"""The large matrices, whole, on two questions. The libraries are real, and every model is a stand-in."""

import json
from pathlib import Path

import pytest
from memory_standins import Provider

from benchseal.base import locations
from support.provider import KEY, completion

SIX = ["none", "in-context", "lexical", "hybrid", "mem0", "hipporag"]
JUDGES = ["gpt-4o-mini", "gpt-4.1"]


class EveryModel(Provider):
    """It also judges, and searches once where it is given a tool."""

    def reply(self, method, path, query, headers, body):
        if body["model"] in JUDGES:
            return 200, completion("WRONG")
        if body.get("tools") and body["messages"][-1]["role"] != "tool":
            function = {"name": body["tools"][0]["function"]["name"], "arguments": '{"query": "work"}'}
            return 200, completion(None, tool_calls=[{"id": "1", "type": "function", "function": function}])
        status, reply = super().reply(method, path, query, headers, body)
        reply["usage"]["prompt_tokens"] = len(json.dumps(body)) // 4  # far fewer would look like a prompt cut short
        return status, reply


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("matrix", "names", "judges"), [("full-campaign", [*SIX, "lexical-as-a-tool"], JUDGES), ("six-memories", SIX, [])]
)
def test_every_experiment_answers_and_verifies(cli, bwrap, monkeypatch, matrix, names, judges):
    flags = ("--dataset", "sample", "--tasks", "conv-1", "--limit", 2, "--budget", 5, "--run-id", "m", "--json")
    with EveryModel() as provider:
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        (ranking,) = cli("run", "--config", locations.ROOT / f"configs/{matrix}.yaml", *flags).json["rankings"]
    assert sorted(entry["name"] for entry in ranking["entries"]) == sorted(names)
    assert {seen.json["model"] for seen in provider.seen} == {"gpt-4.1-mini", "text-embedding-3-small", *judges}
    assert any(chat[-1]["role"] == "tool" for chat in provider.chats) == ("lexical-as-a-tool" in names)
    for name in names:
        rows = [json.loads(line) for line in Path("runs/m", name, "results.jsonl").read_text().splitlines()]
        assert [(row["answer"], len(row["judges"])) for row in rows] == [("A reply.", len(judges))] * 2, name
        cli("verify", Path("runs/m", name))
