"""Every real sandbox passes these. Each probe also runs without a sandbox, where it must find what it looks for."""

import asyncio
import ctypes
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from benchseal.execution.choice import open_sandbox
from benchseal.execution.harness.harness import load_harness
from benchseal.execution.sandboxes.protocol import Launch, Limits
from benchseal.limits import MB
from support.commands import Command
from support.harnesses import processes_with, stored_answers, wait_until, write_harness
from support.provider import KEY

SMALL = Limits(memory=256 * MB, processes=32, output=1 * MB, state=2 * MB, tmp=2 * MB, log=1 * MB)

LOOKS_AROUND = """
import grp, pwd
def status(process):
    return dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
me = pwd.getpwuid(os.getuid())
save({
    "host and session": [os.uname().nodename, os.getsid(0)],
    "account": [me.pw_name, grp.getgrgid(os.getgid()).gr_name, me.pw_dir],
    "python": sys.version,
    "powers": [os.getuid() != 0, int(status("self")["CapEff"], 16), int(status("self")["NoNewPrivs"])],
    "read-only": [bool(os.statvfs(path).f_flag & os.ST_RDONLY) for path in ("/", "/usr", TASK, ".")],
    "process 1": status(1),
})"""


@pytest.fixture(params=["bwrap", "docker"])
def sandbox(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def marker():
    return f"marker-{secrets.token_hex(8)}"


@pytest.fixture
def launch(tmp_path):
    def run(sandbox, code, deadline=lambda: asyncio.sleep(60), private=(), **options):
        harness = load_harness(str(write_harness(tmp_path / "harness", code)))

        async def go():
            async with open_sandbox(sandbox, harness, SMALL, private) as place:
                return await place.run(Launch(harness.answer, {"settings.json": b"{}"}, "scope", deadline, **options))

        return asyncio.run(go())

    return run


@pytest.fixture
def finds(launch):
    """Whether the code's `probe()` returns something true. An OSError or a MemoryError counts as no."""

    def run(sandbox, code):
        outcome = launch(sandbox, f"{code}\ntry: save(bool(probe()))\nexcept (OSError, MemoryError): save(False)")
        assert outcome.failure is None
        return json.loads(outcome.outputs["answers.json"])

    return run


@pytest.fixture(scope="module")
def seen_in():
    return {}


@pytest.fixture
def inside(sandbox, launch, seen_in):
    """What a harness sees when it looks around. Each sandbox is started only once for it."""
    if sandbox not in seen_in:
        seen_in[sandbox] = json.loads(launch(sandbox, LOOKS_AROUND).outputs["answers.json"])
    return seen_in[sandbox]


def writes_only_without(sandbox, launch, folders, size, name):
    code = f"""
    def can_write(path):
        try: return bool(path.write_bytes(bytes({size})))
        except OSError: return False
        finally: path.exists() and path.unlink()
    save({{folder: can_write(eval(folder) / {name!r}) for folder in {folders}}})"""
    for place, can_write in (("none", True), (sandbox, False)):
        outcome = launch(place, code)
        assert outcome.failure is None
        assert json.loads(outcome.outputs["answers.json"]) == dict.fromkeys(folders, can_write)


def only_without(sandbox, finds, code):
    assert finds("none", code) is True
    assert finds(sandbox, code) is False


def test_the_hosts_files_are_out_of_sight(sandbox, finds, tmp_path, marker, monkeypatch, sample):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "secret").write_text(marker)
    paths = [str(tmp_path / "secret"), str(sample.path), __file__]
    only_without(sandbox, finds, f"def probe(): return any(os.path.exists(path) for path in {paths})")


def test_a_private_folder_inside_a_system_folder_is_covered(bwrap, launch):
    code = "save(bool(os.listdir('/usr/share')))"
    assert launch(bwrap, code).outputs["answers.json"] == b"true"
    assert launch(bwrap, code, private=[Path("/usr/share")]).outputs["answers.json"] == b"false"


def test_the_hosts_shared_memory_is_out_of_sight(sandbox, finds):
    libc, key, create, remove = ctypes.CDLL(None), 10**9 + secrets.randbelow(10**9), 0o1666, 0
    segment = libc.shmget(key, ctypes.c_size_t(4096), create)
    try:
        only_without(sandbox, finds, f"def probe(): return '{key}' in Path('/proc/sysvipc/shm').read_text()")
    finally:
        libc.shmctl(segment, remove, None)


def test_it_has_a_host_name_and_a_session_of_its_own(inside):
    assert inside["host and session"] == ["sandbox", 1]


def test_its_user_has_a_name_and_a_home(inside):
    assert inside["account"] == ["harness", "harness", "/tmp"]


def test_python3_is_the_chosen_interpreter(inside):
    assert inside["python"] == sys.version


def test_the_hosts_network_is_out_of_reach(sandbox, finds):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        only_without(sandbox, finds, f"import socket\ndef probe(): return socket.create_connection({address}, 5)")


def test_the_hosts_processes_and_their_environment_are_out_of_sight(sandbox, finds, marker, monkeypatch):
    monkeypatch.setenv("SECRET", marker)
    code = f"""
def holds(path):
    try: return {marker.encode()!r} in path.read_bytes()
    except OSError: return False
def probe(): return any(holds(path) for path in Path("/proc").glob("[0-9]*/environ"))"""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as neighbour:
        only_without(sandbox, finds, code)
        neighbour.kill()


def test_no_variable_of_the_host_is_passed_on(sandbox, launch, marker, monkeypatch):
    monkeypatch.setenv("SECRET", marker)
    variables = json.loads(launch(sandbox, "save(dict(os.environ))").outputs["answers.json"])
    assert "BENCHSEAL_TASK" in variables
    assert marker not in str(variables)


def test_bubblewraps_own_processes_hold_no_variable_of_the_host(bwrap, launch, marker, monkeypatch):
    monkeypatch.setenv("SECRET", marker)
    environments = []

    async def look():
        await asyncio.to_thread(wait_until, lambda: processes_with(marker))
        (process,) = processes_with(marker)
        while (process := parent_of(process)) != os.getpid():
            environments.append(Path(f"/proc/{process}/environ").read_bytes())

    launch(bwrap, f"{daemon(marker)}\ntime.sleep(60)", deadline=look)
    assert len(environments) >= 3
    assert marker.encode() not in b"".join(environments)


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def test_the_harness_and_the_task_are_read_only(sandbox, launch, marker):
    writes_only_without(sandbox, launch, ["Path.cwd()", "TASK"], 1, marker)


def test_the_root_is_read_only_and_the_user_has_no_powers(inside):
    assert (inside["powers"], inside["read-only"]) == ([True, 0, 1], [True] * 4)


def test_process_1_can_do_no_more_than_change_user(sandbox, inside):
    # In a container it is not root, so only the bound shows what was dropped.
    capabilities = inside["process 1"]["CapBnd" if sandbox == "docker" else "CapPrm"]
    set_user_and_group = 0b1100_0000
    assert int(capabilities, 16) & ~set_user_and_group == 0


def test_memory_is_refused_before_it_is_used(sandbox, finds):
    only_without(sandbox, finds, "import mmap\ndef probe(): return mmap.mmap(-1, 400_000_000, mmap.MAP_PRIVATE)")


def test_memory_is_limited_over_all_processes(sandbox, launch):
    code = """
    children = [os.fork() or (data := b'x' * 150_000_000, time.sleep(20), os._exit(0)) for _ in range(3)]
    if os.wait()[1] == 0: save('held')"""
    assert "answers.json" not in launch(sandbox, code).outputs


def test_processes_are_limited(sandbox, finds):
    code = "def probe(): return [os.fork() or os.execvp('sleep', ['sleep', '30']) for _ in range(48)]"
    only_without(sandbox, finds, code)


def test_writable_folders_are_capped(sandbox, launch, marker):
    folders = ["OUT", "STATE", "Path(os.environ['TMPDIR'])", "Path('/dev/shm')"]
    writes_only_without(sandbox, launch, folders, 3 << 20, marker)


def test_a_flood_of_output_ends_the_command(sandbox, launch):
    outcome = launch(sandbox, "save({'0': 'kept'})\nwhile True: print('x' * 9999)")
    assert outcome.failure == "printed more than 1 MB"
    assert json.loads(outcome.outputs["answers.json"]) == {"0": "kept"}
    assert len(outcome.log) < 300_000


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("(OUT / 'answers.json').symlink_to('/etc/hosts')", "regular file"),
        ("os.mkfifo(OUT / 'answers.json')", "regular file"),
        ("(OUT / 'answers.json').mkdir()", "regular file"),
        ("open(OUT / 'answers.json', 'w').truncate(1 << 40)", "size limit"),
        ("sys.exit('my own words')", "exit code 1: my own words"),
        ("os.kill(os.getpid(), 9)", "SIGKILL"),
    ],
)
def test_a_bad_ending_is_named(sandbox, launch, code, reason):
    outcome = launch(sandbox, code)
    assert reason in outcome.failure
    assert outcome.outputs == {}


def test_state_is_carried_without_links(sandbox, launch, tmp_path):
    code = "(STATE / 'a').mkdir(); (STATE / 'a/b').write_text('1'); (STATE / 'link').symlink_to('/etc/hosts')"
    launch(sandbox, code, state_to=tmp_path / "first")
    assert [path.name for path in (tmp_path / "first").rglob("*")] == ["a", "b"]
    code = "with open(STATE / 'a/b', 'a') as file: file.write('2')"
    launch(sandbox, code, state_from=tmp_path / "first", state_to=tmp_path / "second")
    assert [(tmp_path / name / "a/b").read_text() for name in ("first", "second")] == ["1", "12"]


def test_a_sparse_state_is_not_copied_out(sandbox, launch, tmp_path):
    outcome = launch(sandbox, "open(STATE / 'hole', 'w').truncate(1 << 28)", state_to=tmp_path / "state")
    assert "state over the limit" in outcome.failure
    assert not (tmp_path / "state").exists()


def daemon(marker):
    return f"""
import subprocess
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", {marker!r}], start_new_session=True,
                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
save({{"0": "started"}})
"""


def test_no_child_outlives_the_command(sandbox, launch, marker):
    assert launch(sandbox, daemon(marker)).outputs
    assert processes_with(marker) == []
    assert launch("none", daemon(marker)).outputs
    assert processes_with(marker) == []


def test_no_child_outlives_a_time_out(sandbox, tmp_path, marker):
    harness = load_harness(str(write_harness(tmp_path, f"{daemon(marker)}\ntime.sleep(60)")))

    async def go():
        def deadline():
            return asyncio.to_thread(wait_until, lambda: processes_with(marker))

        async with open_sandbox(sandbox, harness, SMALL) as place:
            outcome = await place.run(Launch(harness.answer, {"settings.json": b"{}"}, "scope", deadline))
            return outcome.ending == "timed_out", processes_with(marker)

    assert asyncio.run(go()) == (True, [])


# SIGINT and SIGTERM have one handler, which knows nothing of the kind of sandbox.
@pytest.mark.parametrize(
    ("sandbox", "stop"),
    [
        pytest.param(name, stop, marks=[pytest.mark.heavy] if (name, stop) == ("docker", signal.SIGINT) else [])
        for name in ("bwrap", "docker")
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
    ],
    indirect=["sandbox"],
)
def test_a_signal_ends_every_sandbox_of_that_run_alone(sandbox, tmp_path, monkeypatch, marker, stop):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as started:
        runs = {}
        for name in ("stopped", "other") if stop == signal.SIGTERM else ("stopped",):
            harness = write_harness(name, f"{daemon(f'{marker}-{name}')}\ntime.sleep(60)")
            flags = f"--dataset sample --tasks conv-1 --sandbox {sandbox} --run-id {name} --json".split()
            runs[name] = started.enter_context(Command("run", "--harness", harness, *flags, stdout=f"{name}.json"))
        wait_until(lambda: len(processes_with(marker)) == len(runs))
        runs["stopped"].send_signal(stop)
        exit_code = runs["stopped"].wait()
        if stop == signal.SIGKILL:
            wait_until(lambda: not processes_with(marker), 20)
        else:
            assert (exit_code, json.loads(Path("stopped.json").read_bytes())["complete"]) == (1, False)
        assert processes_with(f"{marker}-stopped") == []
        assert len(processes_with(f"{marker}-other")) == len(runs) - 1


def test_the_gateway_is_reached_and_the_key_is_not(sandbox, cli, provider):
    code = """
    from kit.llm import ask
    seen = [str(os.environ), *(path.read_text() for path in TASK.iterdir())]
    save({"0": ask("hello"), "1": "".join(seen)})"""
    provider.respond = lambda seen: f"you sent {seen.headers['authorization']}"
    flags = f"--dataset sample --tasks conv-1 --limit 2 --sandbox {sandbox} --model m --run-id r".split()
    flags += ["--presentation", "harbor"]  # which keeps the order of the questions
    cli("run", "--harness", write_harness("h", code), *flags)
    assert provider.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert stored_answers("runs/r")["0"] == "you sent Bearer [key]"
    assert not [path for path in Path("runs").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_answers_are_the_same_as_without_a_sandbox(sandbox, cli):
    flags = ("--memory", "lexical", "--dataset", "sample", "--tasks", "conv-1")
    for name in (sandbox, "none"):
        cli("run", *flags, "--sandbox", name, "--run-id", name)
    assert stored_answers(f"runs/{sandbox}") == stored_answers("runs/none") != {}
