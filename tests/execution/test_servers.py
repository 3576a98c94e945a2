"""Programs that run beside a memory, in its sandbox."""

import json
import shutil
from pathlib import Path

import pytest

from benchseal.execution.memory.operations import Open, Recall, Retain
from benchseal.model import Hit, Session, Turn

RUN = ("run", "--memory", "mine.py", "--dataset", "sample", "--tasks", "conv-1", "--limit", 2, "--json")
SERVES_THE_STATE = """
import os, pathlib, urllib.request
settings = {{"port": 8123}}
servers = [{{"command": {command}, "ready": "http://127.0.0.1:{{port}}/", "env": {{"WHERE": "{{state}}"}}}}]

class Mine:
    def retain(self, session):
        pathlib.Path(os.environ["BENCHSEAL_STATE"], "note").write_text("served")
    def recall(self, question, k):
        return [urllib.request.urlopen("http://127.0.0.1:8123/note").read().decode()]
"""
IN_POSTGRES = """
import subprocess
servers = [{
    "command": ["sh", "-c", '[ -d "$PGDATA" ] || PROGRAMS/initdb --no-sync; exec PROGRAMS/postgres -k /tmp'],
    "env": {"PGDATA": "{state}/data"},
    "ready": "tcp://127.0.0.1:5432",
}]

def sql(text):
    command = ["PROGRAMS/psql", "-h", "127.0.0.1", "-At", "-c", text, "postgres"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

class Mine:
    def __init__(self):
        while subprocess.run(["PROGRAMS/pg_isready", "-q", "-h", "127.0.0.1"]).returncode:
            pass
        sql("create table if not exists said (id text)")
    def retain(self, session):
        print("retaining")
        sql(f"insert into said values ('{session.id}')")
    def recall(self, question, k):
        return sql("select id from said order by id")
"""


def stored(name, run="*"):
    (path,) = Path("runs").glob(f"{run}/attempts/conv-1/1/{name}")
    return json.loads(path.read_text()) if name.endswith(".json") else path.read_text()


def recalled(run="*"):
    return [trace["hits"][0]["text"] for trace in stored("recall.json", run)["traces"].values()]


def test_a_server_is_ready_before_the_memory_and_is_no_paid_service(cli, bwrap):
    command = ["sh", "-c", "sleep 0.2; cd $WHERE; exec python3 -m http.server -b 127.0.0.1 {port}"]
    Path("mine.py").write_text(SERVES_THE_STATE.format(command=command))
    assert cli(*RUN).json["usage"]["requests"] == 0
    assert (recalled(), stored("state/.harness/ingest.json")["free"]) == (["served"] * 2, True)


def test_a_server_that_fails_shows_its_log(cli, bwrap):
    Path("mine.py").write_text(SERVES_THE_STATE.format(command=["sh", "-c", "echo first; echo no licence; exit 3"]))
    cli(*RUN, exit_code=None)
    assert "8123/ ended with exit code 3 before it was ready: no licence" in stored("attempt.json")["reason"]
    assert "first\nno licence" in stored("log.txt")


def test_a_server_that_was_killed_does_not_find_its_old_process_id_in_use(drive, bwrap, tmp_path):
    async def script(start):
        for _ in range(2):
            async with start() as memory:
                await memory.send(Open())

    command = ["sh", "-c", "echo $$ >> $WHERE/ids; exec python3 -m http.server -b 127.0.0.1 {port}"]
    drive(SERVES_THE_STATE.format(command=command), script, bwrap)
    first, second = map(int, (tmp_path / "state/ids").read_text().split())
    assert second > first


@pytest.fixture
def in_postgres():
    programs = Path(shutil.which("postgres") or "/").resolve().parent
    if not programs.is_relative_to("/usr"):
        pytest.skip("needs Postgres under /usr: apt-get install postgresql")
    return IN_POSTGRES.replace("PROGRAMS", str(programs))


@pytest.mark.heavy
def test_the_data_of_postgres_can_be_reused(cli, bwrap, in_postgres):
    Path("mine.py").write_text(in_postgres)
    cli(*RUN, "--run-id", "first")
    cli(*RUN, "--run-id", "again", "--reuse-state", "runs/first")
    assert recalled("first") == recalled("again") == ["D1"] * 2
    assert "retaining" not in stored("log.txt", "again")


@pytest.mark.heavy
def test_postgres_starts_again_after_a_kill(drive, bwrap, in_postgres):
    async def script(start):
        for number in range(1, 5):
            async with start() as memory:
                assert (await memory.send(Open(), 50)).message == ""
                await memory.send(Retain(Session(f"D{number}", "", (Turn("1", "Ines", "Hello.", None),)), "u"))
                found = await memory.send(Recall("?", 9, "u"))
            assert found.hits == tuple(Hit(f"D{each + 1}") for each in range(number))

    drive(in_postgres, script, bwrap)
