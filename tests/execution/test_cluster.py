import asyncio
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
from pathlib import Path

import dask
import psutil
import pytest
from dask_rig import Rig

from benchseal.execution import choice
from benchseal.execution.cluster import pool, survey
from benchseal.version import __version__
from support.harnesses import processes_with, stored_answers, wait_until, write_harness
from support.provider import KEY, echo_hash
from support.spy import assert_nothing_leaks

SMALL = ("--dataset", "sample", "--tasks", "conv-1", "--limit", "3")
PREPARE = "(STATE / 'in').mkdir(); (STATE / 'in/note').write_text('primed')"
ASKING = """
from kit.llm import ask
note = STATE / 'in/note'
note.write_text(note.read_text() + '+')
save({str(q["index"]): f"{note.read_text()} {ask(q['question'])} {ask('again ' + q['question'])}" for q in QUESTIONS})
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory, bwrap):
    with Rig(tmp_path_factory.mktemp("dask")) as rig:
        yield rig


@pytest.fixture
def cluster(running):
    with dask.config.set(running.config):
        yield running


def on_call(number, action):
    """A provider that does something while it is being asked for the n-th time."""
    calls = iter(range(1, 10_000))

    def respond(seen):
        if next(calls) == number:
            action()
        return echo_hash(seen)

    return respond


def kill_the_busy_one(workers):
    (busy,) = [worker for worker in workers if worker.poll() is None and psutil.Process(worker.pid).children()]
    busy.kill()
    busy.wait()


def test_a_cluster_without_workers_is_refused(cluster, cli, monkeypatch):
    cluster.have_workers(0)
    monkeypatch.setattr(survey, "SECONDS_TO_ANSWER", 3)
    assert "has no worker" in cli("run", *SMALL, "--cluster", cluster.address, exit_code=1).stderr
    assert not Path("runs").exists()


def test_a_killed_worker_changes_nothing_and_costs_nothing(cluster, cli, provider):
    workers = cluster.have_workers(2)
    harness = write_harness("h", ASKING, PREPARE)
    flags = (*SMALL, "--harness", harness, "--model", "m", "--delivery", "stateful", "--seed", 1, "--json")
    here = cli("run", *flags, "--run-id", "here").json
    provider.seen.clear()
    provider.respond = on_call(4, lambda: kill_the_busy_one(workers))
    there = cli("run", *flags, "--run-id", "there", "--cluster", cluster.address)
    assert "was lost" in there.stderr
    assert stored_answers("runs/there") == stored_answers("runs/here")
    assert "primed+++ " in str(stored_answers("runs/there"))
    for part in ("signature", "complete", "question_micro_mean", "categories", "tasks", "usage"):
        assert there.json[part] == here[part]
    assert len(provider.seen) == here["usage"]["requests"] == 6
    assert json.loads(Path("runs/there/run.json").read_text())["limits"]["jobs"] == 4


@pytest.mark.heavy
def test_a_memory_whose_worker_is_killed_starts_again_on_another(cluster, cli, provider):
    workers = cluster.have_workers(2)
    provider.respond = on_call(1, lambda: kill_the_busy_one(workers))
    flags = ("--dataset", "sample", "--questions", "conv-1/0,conv-1/1", "--memory", "lexical", "--model", "m")
    assert "was lost" in cli("run", *flags, "--run-id", "r", "--cluster", cluster.address).stderr
    assert len(stored_answers("runs/r")) == len(provider.seen) == 2


@pytest.mark.parametrize(
    ("spoil", "mend", "message"),
    [
        ("version.__version__ = '0.0.1'", f"version.__version__ = {__version__!r}", "has benchseal 0.0.1"),
        ("w.kept = w.describe; del w.describe", "w.describe = w.kept", "has no usable benchseal"),
        ("w.kept = os.environ['PATH']; os.environ['PATH'] = '/none'", "os.environ['PATH'] = w.kept", "no sandbox"),
    ],
)
def test_an_unfit_worker_is_named(cluster, cli, spoil, mend, message):
    cluster.have_workers(1)
    imports = "import os; from benchseal import version; from benchseal.execution.cluster import worker as w; "
    cluster.on_workers(imports + spoil)
    try:
        said = cli("run", *SMALL, "--cluster", cluster.address, exit_code=1).stderr
    finally:
        cluster.on_workers(imports + mend)
    assert message in said
    assert next(iter(cluster.client.nthreads())) in said


def test_a_worker_shows_a_harness_nothing_that_marks_a_question(cluster, cli, provider, tmp_path):
    cluster.have_workers(1)
    assert_nothing_leaks(cli, provider, tmp_path, "sample-longmemeval", "a1f0_abs", "--cluster", cluster.address)


def test_a_replay_runs_on_the_workers_and_calls_nobody(cluster, cli, provider, monkeypatch):
    cluster.have_workers(1)
    cli("run", *SMALL, "--harness", write_harness("h", ASKING, PREPARE), "--model", "m", "--run-id", "r")
    cli("pack", "runs/r")
    provider.seen.clear()
    monkeypatch.setenv("PATH", "/none")  # so that the driver has no sandbox of its own
    replayed = cli("replay", "r.zip", "--cluster", cluster.address, "--json").json
    assert (replayed["outcome"], replayed["sandbox"], replayed["calls_replayed"]) == ("replayed", "bwrap", 6)
    assert not provider.seen


def test_a_time_out_on_a_worker_is_measured(cluster, cli):
    cluster.have_workers(1)
    flags = ("--harness", write_harness("h", "time.sleep(60)"), "--timeout", "0.2", "--run-id", "r", "--json")
    assert cli("run", *SMALL, *flags, "--cluster", cluster.address, exit_code=1).json["complete"]
    assert "timed out" in Path("runs/r/attempts/conv-1/1/attempt.json").read_text()


def test_a_worker_that_cannot_set_up_says_why(cluster, cli):
    cluster.have_workers(1)
    harness = write_harness("h", "", toml="python = '>=99'")
    said = cli("run", *SMALL, "--harness", harness, "--cluster", cluster.address, exit_code=1).stderr
    assert "On the worker tls://127.0.0.1" in said
    assert "needs Python >=99" in said


def test_losing_the_last_worker_leaves_the_run_to_be_resumed(cluster, cli, provider, monkeypatch):
    workers = cluster.have_workers(1)
    monkeypatch.setattr(pool, "SECONDS_WITHOUT_WORKERS", 1)
    provider.respond = on_call(2, lambda: kill_the_busy_one(workers))
    flags = (*SMALL, "--harness", write_harness("h", ASKING, PREPARE), "--model", "m", "--run-id", "r", "--json")
    report = cli("run", *flags, "--cluster", cluster.address, exit_code=1).json
    assert report["question_micro_mean"] is None
    assert "no worker left" in json.dumps(report["tasks"])
    assert cli("run", *flags, "--resume").json["usage"]["requests"] == len(provider.seen) == 6


def test_a_command_that_wrote_to_a_service_is_not_run_twice(cluster, cli, provider):
    workers = cluster.have_workers(1)
    provider.respond = lambda seen: kill_the_busy_one(workers) or {}
    code = "import urllib.request as web; web.urlopen(os.environ['BENCHSEAL_SERVICE_STORE'], b'a memory')"
    flags = ("--harness", write_harness("h", code), "--service", f"store={provider.origin}", "--json")
    report = cli("run", *SMALL, *flags, "--cluster", cluster.address, exit_code=1).json
    assert "may have written to a service" in json.dumps(report["tasks"])
    assert len(provider.seen) == 1


def test_the_pool_stops_though_the_scheduler_answers_at_that_very_moment():
    class Scheduler:
        async def nthreads(self):
            asyncio.get_running_loop().call_soon(following.cancel)
            return {}

    async def follow_once():
        nonlocal following
        following = asyncio.ensure_future(pool.WorkerPool(Scheduler(), None, None).follow())
        await asyncio.wait([following], timeout=0.4)  # it would count the workers again after half a second
        Scheduler.nthreads = None  # lets a pool that went on be stopped
        return following.cancelled()

    following = None
    assert asyncio.run(follow_once())


def test_tls_needs_a_certificate(running, cli):
    assert "no certificate" in cli("run", *SMALL, "--cluster", running.address, exit_code=2).stderr


def test_a_silent_scheduler_is_given_up(cli, monkeypatch):
    monkeypatch.setattr(survey, "SECONDS_TO_ANSWER", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "No Dask scheduler answers" in cli("run", *SMALL, "--cluster", address, exit_code=1).stderr


@pytest.mark.parametrize("address", ["lokal", "http://127.0.0.1:1", "tcp://127.0.0.1:port", "tcp://[", ":1"])
def test_a_malformed_address_is_a_usage_error(cli, address):
    assert "takes `local` or" in cli("run", *SMALL, "--cluster", address, exit_code=2).stderr


def test_workers_never_run_without_a_sandbox(cli):
    assert "only in a sandbox" in cli("run", *SMALL, "--cluster", "local", "--sandbox", "none", exit_code=2).stderr


def test_the_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    assert ".[cluster]" in cli("run", *SMALL, "--cluster", "local", exit_code=2).stderr


def test_local_workers_have_no_key_listen_on_loopback_and_end_with_a_killed_driver(bwrap, provider, tmp_path):
    marker, asked = secrets.token_hex(8), threading.Event()
    provider.respond = on_call(1, asked.set)
    harness = write_harness(tmp_path / "h", f"from kit.llm import ask; ask('?'); os.execvp('sh', {_sleeper(marker)})")
    command = [sys.executable, "-m", "benchseal", "run", *SMALL, "--harness", harness, "--model", "m"]
    with subprocess.Popen([*command, "--cluster", "local"], cwd=tmp_path, env={**os.environ, "OTHER": KEY}) as run:
        try:
            wait_until(lambda: processes_with(marker) or run.poll() is not None, 120)
            driver = psutil.Process(run.pid)
            family = driver.children(recursive=True)
            assert asked.is_set()
            assert KEY in str(driver.environ())
            assert not [process for process in family if KEY in str(process.environ())]
            connections = [link for process in (driver, *family) for link in process.net_connections()]
            assert {link.laddr.ip for link in connections if link.status == "LISTEN"} == {"127.0.0.1"}
        finally:
            run.kill()
    wait_until(lambda: not any(map(_is_alive, family)))


@pytest.mark.heavy
def test_a_signal_ends_the_containers_of_a_cluster(docker, engine, provider, tmp_path):
    marker = secrets.token_hex(8)
    harness = write_harness(tmp_path / "h", f"from kit.llm import ask; ask('?'); os.execvp('sh', {_sleeper(marker)})")
    flags = ("--harness", harness, "--model", "m", "--cluster", "local", "--sandbox", docker, "--run-id", "r")
    command = [sys.executable, "-m", "benchseal", "run", *SMALL, *flags]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: processes_with(marker) or run.poll() is not None, 200)
        finally:
            run.terminate()
        said = run.communicate()[1]
    assert (run.returncode, len(provider.seen), engine.containers(all=True)) == (1, 1, [])
    assert "Traceback" not in said
    assert json.loads((tmp_path / "runs/r/run.json").read_text())["image"].startswith("sha256:")


@pytest.mark.heavy
def test_a_worker_that_joins_in_mid_run_takes_over(cluster, cli, provider):
    workers = cluster.have_workers(1)
    provider.respond = on_call(1, lambda: kill_the_busy_one(workers) or cluster.have_workers(1))
    flags = ("--harness", write_harness("h", ASKING, PREPARE), "--model", "m", "--json")
    report = cli("run", *SMALL, *flags, "--cluster", cluster.address).json
    assert report["usage"]["requests"] == len(provider.seen) == 6


def _sleeper(marker):
    return ["sh", "-c", "sleep 60; :", marker]


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_sandbox_that_is_killed_on_a_worker_is_unmeasured_and_resumed(cluster, cli, provider):
    (worker,) = [worker for worker in cluster.have_workers(1) if worker.poll() is None]
    provider.respond = on_call(1, lambda: [child.kill() for child in psutil.Process(worker.pid).children()])
    flags = (*SMALL, "--harness", write_harness("h", ASKING, PREPARE), "--model", "m", "--cluster", cluster.address)
    assert "killed from outside" in cli("run", *flags, "--json", exit_code=1).stdout
    assert cli("run", *flags, "--json", "--resume").json["tasks"]["sample/conv-1"]["reason"] is None
