"""The MCP client against a server on the official SDK that speaks only revision 2026-07-28, and has users."""

import json
import socket
import subprocess
from pathlib import Path

import pytest
from memory_rig import memory_harness
from memory_standins import is_listening

from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.runtime import provide
from support.harnesses import wait_until

pytestmark = pytest.mark.heavy

PROGRAM = Path(__file__).with_name("notes_server.py")
AS_A_COMMAND = f"""
requirements = [{str(PROGRAM)!r}]
command = ["python3", "-m", "notes_server"]
env = {{ NOTES = "{{state}}/notes.db", FAILS_ON = "never" }}
"""
AS_A_SERVICE = 'service = "notes"\npath = "/mcp"\n'
TOOLS = """
retain = { tool = "add", arguments = { user = "{user}", session = "{session}", text = "{text}" } }
recall = { tool = "find", arguments = { user = "{user}", query = "{question}" }, pattern = "<note>(.*?)</note>" }
forget_user = { tool = "forget", arguments = { user = "{user}" } }
forget_session = { tool = "forget", arguments = { user = "{user}", session = "{session}" } }
"""
RUN = ("run", "--memory", "notes.toml", "--dataset", "sample", "--tasks", "conv-1", "--run-id", "r", "--json")


def kept(report):
    return {name for name, each in report["guarantees"].items() if each["status"] == "kept"}


def test_its_users_are_kept_apart_and_forgotten(cli, bwrap):
    Path("notes.toml").write_text(AS_A_COMMAND + TOOLS)
    wanted = {"isolation", "forget-user", "forget-session", "erased-from-disk", "durability", "concurrency"}
    assert kept(cli("guarantees", "--memory", "notes.toml", "--only", ",".join(wanted), "--json").json) == wanted


def test_an_error_in_words_fails_its_questions(cli, bwrap):
    Path("notes.toml").write_text(AS_A_COMMAND.replace("never", "When") + TOOLS)
    cli(*RUN)
    assert "The index is being rebuilt" in Path("runs/r/report.json").read_text()


def test_a_server_that_does_not_start_is_not_scored(cli, bwrap):
    Path("notes.toml").write_text(AS_A_COMMAND.replace('"notes_server"', '"absent"') + TOOLS)
    cli(*RUN, exit_code=1)
    attempt = json.loads(Path("runs/r/attempts/conv-1/1/attempt.json").read_text())
    assert attempt["status"] == "unmeasured"
    assert "The MCP server did not start" in attempt["reason"]


def test_it_is_reached_as_a_service(cli, bwrap, tmp_path):
    Path("notes.toml").write_text(AS_A_SERVICE + TOOLS)
    runtime = provide(with_memory(memory_harness(), "notes.toml"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {"PYTHONPATH": runtime.packages, "NOTES": tmp_path / "notes.db"}
    with subprocess.Popen([runtime.python, "-S", PROGRAM, str(port)], env=variables) as server:
        try:
            wait_until(lambda: is_listening(port), 120)
            retrieval = cli(*RUN, "--service", f"notes=http://127.0.0.1:{port}").json["retrieval"]
        finally:
            server.kill()
    assert retrieval["turn_recall"]["10"] > 2 * retrieval["random"]["turn_recall"]["10"]
