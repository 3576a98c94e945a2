"""What only Docker has. The rest is in test_sandbox_conformance.py."""

import hashlib
import json
import socket
import time
import zipfile
from pathlib import Path

import pytest
from engine_rig import PYTHON_IMAGE, SHELL_IMAGE

from benchseal.execution.sandboxes.docker import engine as docker_engine
from benchseal.execution.sandboxes.local import obstacle
from benchseal.limits import GB
from support.harnesses import stored_answers, write_harness

SMALL = ("--dataset", "sample", "--tasks", "conv-1", "--limit", "1", "--run-id", "r", "--json")
IN_DOCKER = (*SMALL, "--sandbox", "docker")


def test_an_image_without_python_reaches_the_gateway_and_keeps_its_variables(docker, cli, provider):
    Path("h").mkdir()
    Path("h/harness.toml").write_text(f'name = "shell"\nimage = "{SHELL_IMAGE}"\nanswer = ["bash", "main.sh"]')
    Path("h/main.sh").write_text(r"""
body='{"model": "m", "messages": [{"role": "user", "content": "hello"}]}'
origin=${OPENAI_BASE_URL#http://}; origin=${origin%/v1}
exec 3<>"/dev/tcp/${origin/://}"
printf 'POST /v1/chat/completions HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s' ${#body} "$body" >&3
[[ $(cat <&3) =~ heard ]] && echo "{\"0\": \"$BASH_REMATCH $GREETING\"}" > "$BENCHSEAL_OUT/answers.json"
""")
    provider.respond = lambda seen: "heard"
    assert cli("run", *SMALL, "--harness", "h", "--model", "m").json["sandbox"] == "docker"
    assert stored_answers("runs/r") == {"0": "heard hello"}


def test_many_large_calls_share_the_streams(docker, cli, provider):
    code = """
    from concurrent.futures import ThreadPoolExecutor
    from kit.llm import ask
    prompts = [f"{number:08}" * (200_000 if number < 3 else 10) for number in range(24)]
    save({"0": str(list(ThreadPoolExecutor(24).map(ask, prompts)) == prompts)})"""
    provider.respond = lambda seen: seen.json["messages"][-1]["content"]
    cli("run", *IN_DOCKER, "--harness", write_harness("h", code), "--model", "m")
    assert stored_answers("runs/r") == {"0": "True"}


def test_the_harness_cannot_touch_the_link_to_the_driver_and_the_digest_is_recorded(docker, engine, cli):
    code = """
    for number in (2, 9, 15, 19): os.kill(1, number)
    save({"0": str([os.access(f"/proc/{process}/fd/1", os.W_OK) for process in ("self", "1")])})"""
    cli("run", *IN_DOCKER, "--harness", write_harness("h", code))
    assert stored_answers("runs/r") == {"0": "[True, False]"}
    assert json.loads(Path("runs/r/run.json").read_text())["image"] == engine.inspect_image(PYTHON_IMAGE)["Id"]


def test_a_time_out_leaves_no_container(docker, engine, cli):
    cli("run", *IN_DOCKER, "--harness", write_harness("h", "time.sleep(60)"), "--timeout", "0.2", exit_code=1)
    assert engine.containers(all=True) == []
    assert "timed out" in Path("runs/r/attempts/conv-1/1/attempt.json").read_text()


def test_a_container_that_someone_kills_is_unmeasured(docker, engine, cli, provider):
    provider.respond = lambda seen: engine.kill(engine.containers()[0]["Id"]) or "too late"
    harness = write_harness("h", "from kit.llm import ask; ask('?')")
    report = cli("run", *IN_DOCKER, "--harness", harness, "--model", "m", exit_code=1).json
    assert "The container was lost" in json.dumps(report["tasks"])


def test_the_kernel_caps_a_containers_memory_whatever_process_1_does(docker, engine, cli, provider):
    provider.respond = lambda seen: json.dumps(engine.inspect_container(engine.containers()[0])["HostConfig"])
    harness = write_harness("h", "from kit.llm import ask; save({'0': ask('?')})")
    cli("run", *IN_DOCKER, "--harness", harness, "--model", "m", "--sandbox-memory", "1")
    assert json.loads(stored_answers("runs/r")["0"])["Memory"] > GB


def test_only_our_own_stale_containers_are_swept(docker, engine, monkeypatch):
    _, other = (engine.create_container(PYTHON_IMAGE, "x", labels=labels) for labels in (["benchseal"], []))
    docker_engine.remove_stale(engine)
    assert len(engine.containers(all=True)) == 2
    monkeypatch.setattr(docker_engine, "_SECONDS_UNTIL_STALE", -10)
    docker_engine.remove_stale(engine)
    assert [container["Id"] for container in engine.containers(all=True)] == [other["Id"]]
    engine.remove_container(other, v=True)


def test_requirements_are_installed_for_the_image(docker, cli, monkeypatch):
    Path("index").mkdir()
    for system in ("musllinux_1_2", "manylinux_2_17"):
        for machine in ("x86_64", "aarch64"):
            write_wheel(Path("index"), f"py3-none-{system}_{machine}")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(Path("index").resolve()))
    code = "import tagged; save({'0': tagged.TAG.replace(os.uname().machine, 'here')})"
    cli("run", *IN_DOCKER, "--harness", write_harness("h", code, toml="requirements = ['tagged']"))
    assert stored_answers("runs/r") == {"0": "py3-none-manylinux_2_17_here"}


def write_wheel(folder, tag):
    with zipfile.ZipFile(folder / f"tagged-1-{tag}.whl", "w") as wheel:
        wheel.writestr("tagged.py", f"TAG = {tag!r}")
        wheel.writestr("tagged-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tagged\nVersion: 1\n")
        wheel.writestr("tagged-1.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr("tagged-1.dist-info/RECORD", "")


@pytest.mark.parametrize(
    ("toml", "exit_code", "message"),
    [
        ("image = '127.0.0.1:1/absent'", 1, "could not get the image"),  # on the engine's own, empty network
        ("image = 'two words'", 2, "not the name of an image"),
        ("python = '>=99'", 2, "needs Python >=99"),
        (f"image = '{SHELL_IMAGE}'\nrequirements = ['tagged']", 2, "has no python3"),
    ],
)
def test_an_unsuitable_image_is_explained(docker, cli, toml, exit_code, message):
    assert message in cli("run", *IN_DOCKER, "--harness", write_harness("h", "", toml=toml), exit_code=exit_code).stderr
    assert not Path("runs/r").exists()


def test_the_current_context_is_followed(engine, tmp_path, monkeypatch):
    context = {"Name": "desktop", "Metadata": {}, "Endpoints": {"docker": {"Host": engine.host}}}
    folder = tmp_path / "contexts/meta" / hashlib.sha256(b"desktop").hexdigest()
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text(json.dumps(context))
    (tmp_path / "config.json").write_text('{"currentContext": "desktop"}')
    assert "No Docker engine answers" in obstacle("docker")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    monkeypatch.delenv("DOCKER_HOST")
    assert obstacle("docker") is None


def test_a_silent_engine_is_given_up(monkeypatch):
    monkeypatch.setattr(docker_engine, "_SECONDS_TO_ANSWER", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
        assert "timed out" in obstacle("docker")


def test_a_container_is_removed_while_its_output_waits_to_be_read(docker, engine, cli, monkeypatch):
    """The state is refused at its first file, and the container goes on sending it until every buffer is full."""
    remove = docker_engine.Container.remove
    monkeypatch.setattr(docker_engine.Container, "remove", lambda container: time.sleep(1) or remove(container))
    prepare = "open(STATE / 'hole', 'w').truncate(1 << 40)"
    report = cli("run", *IN_DOCKER, "--harness", write_harness("h", "", prepare), exit_code=1).json
    assert (report["complete"], engine.containers(all=True)) == (True, [])


@pytest.mark.heavy
def test_the_guarantees_kill_scan_and_write_at_once_in_a_container(docker, cli):
    names = ["erased-from-disk", "durability", "concurrency"]
    report = cli("guarantees", "--memory", "sqlite", "--sandbox", docker, "--only", ",".join(names), "--json").json
    assert {name: outcome["status"] for name, outcome in report["guarantees"].items()} == dict.fromkeys(names, "kept")
