"""A worker that shares no loopback with the driver, so that it can reach neither the gateway nor the provider."""

import shutil
import socket
from pathlib import Path

import dask
import pytest
from dask_rig import Rig, second_host
from engine_rig import can_make_namespaces

from support.harnesses import stored_answers, write_harness

pytestmark = pytest.mark.heavy
SMALL = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 2, "--model", "m", "--json")
PREPARE = "(STATE / 'note').write_text('primed')"
ASKING = """
from kit.llm import ask
save({q["index"]: f"{(STATE / 'note').read_text()} {ask(q['question'])}" for q in QUESTIONS})
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory, bwrap):
    if not (shutil.which("ip") and can_make_namespaces()):
        pytest.skip("needs iproute2, and root with the right to make namespaces")
    with second_host() as host, Rig(tmp_path_factory.mktemp("dask"), *host) as rig:
        rig.have_workers(1)
        yield rig


@pytest.fixture
def cluster(running):
    with dask.config.set(running.config):
        yield running


def test_a_run_on_another_host_equals_one_here_and_its_bundle_replays(cluster, cli, provider):
    with pytest.raises(ConnectionRefusedError):
        cluster.client.run(socket.create_connection, provider.server_address)
    flags = (*SMALL, "--harness", write_harness("h", ASKING, PREPARE))
    there = cli(*flags, "--run-id", "there", "--cluster", cluster.address).json
    assert there["usage"]["requests"] == len(provider.seen) == 2
    here = cli(*flags, "--run-id", "here").json
    assert "primed " in str(stored_answers("runs/there"))
    assert stored_answers("runs/there") == stored_answers("runs/here")
    assert (there["signature"], there["tasks"]) == (here["signature"], here["tasks"])

    cli("pack", "runs/there")
    for where in ((), ("--cluster", cluster.address)):
        replayed = cli("replay", "there.zip", "--json", *where).json
        assert (replayed["outcome"], replayed["calls_replayed"], len(provider.seen)) == ("replayed", 2, 4)


def test_rounds_on_another_host_choose_a_round_that_verifies_and_replays(cluster, cli, ours, own_cache):
    answer = 'save({q["index"]: "Not mentioned" if SETTINGS["mode"] == 1 else "zzz" for q in QUESTIONS})'
    harness = write_harness("h", answer, toml="[settings]\nmode = 0\n[search]\nmode = [0, 1, 2]")
    flags = ("--dataset", ours, "--harness", harness, "--presentation", "open", "--rounds", 2, "--improver", "search")
    report = cli("run", *flags, "--run-id", "r", "--json", "--cluster", cluster.address).json
    assert [point["chosen"] for point in report["rounds"]] == [False, True, False]
    assert report["run"]["settings"] == {"mode": 1}
    assert cli("verify", "runs/r", "--json").json["rounds"] == report["rounds"]

    measure = ("run", "--side", "eval", "--from-run", "r", "--run-id", "held-out", "--json")
    held_out = cli(*measure, "--cluster", cluster.address).json
    assert (list(held_out["tasks"]), held_out["run"]["settings"]) == (["ours/c3"], {"mode": 1})
    for name in ("r", "held-out"):
        cli("pack", Path("runs", name))
        replay = ("replay", f"{name}.zip", "--dataset", ours, "--cluster", cluster.address, "--json")
        assert cli(*replay).json["outcome"] == "replayed"


def test_a_driver_address_that_workers_cannot_reach_is_named(cluster, cli, provider, monkeypatch):
    monkeypatch.setenv("BENCHSEAL_DRIVER_ADDRESS", "127.0.0.1")
    flags = (*SMALL, "--harness", write_harness("h", ASKING, PREPARE), "--cluster", cluster.address)
    assert "BENCHSEAL_DRIVER_ADDRESS" in cli(*flags, exit_code=1).stderr
    monkeypatch.setenv("BENCHSEAL_DRIVER_ADDRESS", f"{cluster.here}:0")
    assert cli(*flags).json["complete"]
