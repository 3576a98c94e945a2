"""MCP memory servers. The heavy tests run real ones in a real sandbox."""

import socket
import subprocess
import time

import pytest
from memory_rig import memory_harness
from memory_standins import is_listening

from benchseal.errors import UsageError
from benchseal.execution.harness.memories import bundled_memories, with_memory
from benchseal.execution.harness.runtime import provide

FROM_NPM = bundled_memories()["mcp-memory"].read_text()
AS_A_SERVICE = """
service = "qdrant"
path = "/mcp/"
[retain]
tool = "qdrant-store"
arguments = { information = "{text}", collection_name = "c{scope}" }
[recall]
tool = "qdrant-find"
arguments = { query = "{question}", collection_name = "c{scope}" }
hits = "@"
pattern = "<content>(.*)</content>"
"""


@pytest.fixture
def described(tmp_path):
    def write(text):
        (tmp_path / "server.toml").write_text(text)
        return str(tmp_path / "server.toml")

    return write


def test_a_server_needs_what_its_file_names(described):
    harness = with_memory(memory_harness(), described(AS_A_SERVICE.replace("c{scope}", "{scope}-{embedding_model}")))
    needs = harness.needs
    assert (needs.services, needs.embedding_model, needs.model) == (("qdrant",), True, False)
    assert (harness.cleanup, harness.bundled) == ((), False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('service = "qdrant"', "", "either `command`"),
        ("[recall]", "[search]", "line 7: unknown key 'search'"),
        ("{text}", "{txt}", "{txt} stands for nothing in `retain`. Did you mean 'text'"),
        ("{question}", "question", r"under \[recall\] lack {question}"),
        ("c{scope}", "all", r"\[retain\] must keep to its own"),
        ('</content>"', '</content>"\n[cleanup]\ntool = "forget-all"', r"\[cleanup\] must keep to its own"),
        ('"{text}", collection_name = "c{scope}"', '"{text}", collection_name = "{user}"', r"\[recall\] need it too"),
        ("[recall]", '[forget_user]\ntool = "drop"\n[recall]', r"\[forget_user\] lack {user}"),
        ("[recall]", '[forget_session]\ntool = "drop"\narguments = {a = "{id}"}\n[recall]', "must keep to its own"),
        ('path = "/mcp/"', 'path = "/{user}"', "{user} stands for nothing in `path`"),
        ("(.*)", ".*", "needs a group"),
        ("(.*)", "(.*", "line 11: recall.pattern"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(described, old, new, message):
    with pytest.raises(UsageError, match=message):
        with_memory(memory_harness(), described(AS_A_SERVICE.replace(old, new)))


def recall_of(report):
    return report["retrieval"]["turn_recall"]["10"], report["retrieval"]["random"]["turn_recall"]["10"]


@pytest.mark.heavy
def test_qdrant_s_server_beats_the_random_line_in_the_sandbox_and_as_a_service(cli, described, tmp_path):
    inside = cli("run", "--memory", "mcp-qdrant", "--dataset", "sample", "--json").json
    recall, at_random = recall_of(inside)
    assert recall > 3 * at_random

    runtime = provide(with_memory(memory_harness(), "mcp-qdrant"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {
        "PYTHONPATH": runtime.packages,
        "FASTEMBED_CACHE_PATH": runtime.models,
        "HF_HUB_OFFLINE": "1",
        "QDRANT_LOCAL_PATH": tmp_path / "qdrant",
        "FASTMCP_SERVER_PORT": str(port),
    }
    command = [runtime.python, "-S", runtime.packages / "bin/mcp-server-qdrant", "--transport", "streamable-http"]
    with subprocess.Popen(command, env=variables) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.2)
            flags = ("--dataset", "sample", "--service", f"qdrant=http://127.0.0.1:{port}", "--run-id", "remote")
            remote = cli("run", "--memory", described(AS_A_SERVICE), *flags, "--json").json
        finally:
            server.kill()
    assert recall_of(remote) == (recall, at_random)
    cli("pack", "runs/remote")
    assert "40 of 40 answers came out the same" in cli("replay", "remote.zip", "--install").output


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("", "", None),
        ("entities[]", "nodes[]", "gave no hit. Check `hits`"),
        ('"search_nodes"', '"search"', "has no tool 'search'"),
        ("query =", "text =", "The MCP tool search_nodes failed"),
        ('["mcp-server-memory"]', '["false"]', "The MCP server did not start"),
    ],
)
def test_a_server_from_npm_runs_and_a_wrong_mapping_is_named(cli, described, old, new, message):
    flags = ("--dataset", "sample", "--tasks", "sample/conv-1", "--strict")
    ran = cli("run", "--memory", described(FROM_NPM.replace(old, new)), *flags, exit_code=1 if message else 0)
    assert (message or "recall p50") in " ".join(ran.output.split())
