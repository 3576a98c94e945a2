"""What goes wrong around a run: kills at any moment, a full disk, a second run, and input past every limit."""

import gzip
import json
import random
import resource
import shlex
import signal
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from benchseal import limits
from support.commands import Command
from support.harnesses import stored_answers, wait_until, write_harness
from support.provider import echo_hash

BENCHSEAL = (sys.executable, "-m", "benchseal")
RUN = ("run", "--harness", "fullcontext", "--dataset", "sample", "--model", "m", "--concurrency", "4", "--json")


def answers(run):
    return [stored_answers(run, name) for name in ("conv-1", "conv-2")]


def test_a_run_that_is_killed_again_and_again_ends_as_a_clean_one(cli, provider):
    clean = cli(*RUN, "--run-id", "clean").json
    provider.seen.clear()
    provider.respond = lambda seen: threading.Event().wait(0.02) or echo_hash(seen)
    chance = random.Random(0)
    moments = [
        Path("runs/r").exists,
        *(lambda calls=calls: len(provider.seen) >= calls for calls in sorted(chance.sample(range(1, 36), 2))),
        lambda: any(Path("runs/r").rglob("answers.json")),
    ]
    for moment in moments:
        with Command(*RUN, "--run-id", "r", "--resume") as process:
            wait_until(moment)
            process.send_signal(signal.SIGKILL)
    assert cli(*RUN, "--run-id", "r", "--resume").json["usage"] == clean["usage"]
    assert answers("runs/r") == answers("runs/clean")
    assert len(provider.seen) <= 40 + 4 * len(moments)
    cli("verify", "runs/r")


@pytest.mark.parametrize("free_kb", [pytest.param(40, marks=pytest.mark.heavy), 180])
def test_a_full_disk_is_named_and_the_run_can_be_resumed(cli, provider, bwrap, tmp_path, free_kb):
    cli(*RUN, "--run-id", "clean")
    run = shlex.join([*BENCHSEAL, *RUN, "--sandbox", "none", "--runs-root", "disk", "--run-id", "r", "--resume"])
    script = (
        f"head -c {(2048 - free_kb) * 1024} /dev/zero > disk/ballast; {run} 2> said; echo $? > code; "
        f"rm disk/ballast; {run} && cp -r disk/r runs/r"
    )
    small_disk = ("bwrap", "--dev-bind", "/", "/", "--size", str(2048 * 1024), "--tmpfs", tmp_path / "disk")
    subprocess.run([*small_disk, "sh", "-c", script], check=True, stdout=subprocess.DEVNULL)
    assert Path("code").read_text() == "1\n"
    assert "No space left" in Path("said").read_text()
    assert "Traceback" not in Path("said").read_text()
    assert answers("runs/r") == answers("runs/clean")


def test_runs_at_once_in_one_folder_keep_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["run", "--dataset", "sample", "--tasks", "conv-1", "--limit", "1"]
    flags = ([], ["--run-id", "same"], ["--run-id", "same"])
    processes = [Command(*command, *more) for more in flags]
    assert sorted(process.wait() for process in processes) == [0, 0, 2]
    reports = [json.loads((run / "report.json").read_bytes()) for run in (tmp_path / "runs").iterdir()]
    assert [report["complete"] for report in reports] == [True, True]


def sparse(path, size):
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size + 1)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(b" " * limits.MB) * (limits.RESULTS_BYTES // limits.MB + 1))


def crowded_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in ("manifest.json", *map(str, range(limits.BUNDLE_FILES))):
            archive.writestr(name, "")


def crowded_folder(path):
    write_harness(path, "")
    for number in range(limits.HARNESS_FILES):
        (path / str(number)).touch()


def own_dataset(path, fill):
    fill(path / "conversations.json")
    (path / "dataset.toml").write_text('name = "own"')


def text(content):
    return lambda path: path.parent.mkdir(exist_ok=True) or path.write_text(content)


DEEP = "[" * 50_000 + "]" * 50_000
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
PAST_A_LIMIT = {
    "large results": ("verify f.json", lambda: sparse(Path("f.json"), limits.RESULTS_BYTES), "512 MB"),
    "gzip bomb": ("verify f.json.gz", lambda: gzip_bomb(Path("f.json.gz")), "512 MB"),
    "deep results": ("verify f.json", lambda: text(DEEP)(Path("f.json")), "nested"),
    "crowded bundle": ("verify f.zip", lambda: crowded_zip(Path("f.zip")), "20,000"),
    "large harness": ("run --harness h", lambda: sparse(write_harness("h", "") / "x", limits.HARNESS_BYTES), "256 MB"),
    "crowded harness": ("run --harness h", lambda: crowded_folder(Path("h")), "5,000"),
    "deep harness.toml": ("run --harness h", lambda: text(f"x = {DEEP}")(Path("h/harness.toml")), "nested"),
    "large prompt": ("run --set prompt=p", lambda: sparse(Path("p"), limits.CONFIG_BYTES), "1 MB"),
    "deep config": ("run --config c.yaml", lambda: text("- " * 2000)(Path("c.yaml")), "nested"),
    "deep brackets": ("run --config c.yaml", lambda: text(DEEP)(Path("c.yaml")), "nested"),
    "alias bomb": ("run --config c.yaml", lambda: text(ALIASES)(Path("c.yaml")), "alias"),
    "large dataset": (
        "data lint --dataset d",
        lambda: own_dataset(Path("d"), lambda path: sparse(path, limits.DATASET_BYTES)),
        "4 GB",
    ),
    "deep dataset": ("data lint --dataset d", lambda: own_dataset(Path("d"), text(DEEP)), "nested"),
}


SWELLING = ("large results", "gzip bomb", "alias bomb", "large dataset")  # unguarded, these would fill the memory
SLOW = ("deep brackets",)  # meets the same guard as "deep config", after seconds in the YAML scanner


def arguments(command):
    return [*command.split(), *([] if "--dataset" in command else ["--dataset", "sample"])]


@pytest.mark.parametrize("case", [case for case in PAST_A_LIMIT if case not in SWELLING + SLOW])
def test_input_past_a_limit_is_refused(cli, case):
    command, make, message = PAST_A_LIMIT[case]
    make()
    assert message in cli(*arguments(command), exit_code=2).stderr


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[] if case in SWELLING else [pytest.mark.heavy]) for case in PAST_A_LIMIT]
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, monkeypatch, case):
    command, make, message = PAST_A_LIMIT[case]
    monkeypatch.chdir(tmp_path)
    make()
    caps = {resource.RLIMIT_DATA: 1500 * limits.MB, resource.RLIMIT_CPU: 60}
    exit_code = Command(*arguments(command), stderr="said", rlimits=caps).wait()
    said = Path("said").read_text()
    assert (exit_code, "Traceback" in said) == (2, False), said
    assert message in said
