"""What a run says while it works."""

import resource
import subprocess
import sys

import pytest

from benchseal.base import console
from support.harnesses import write_harness

RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--harness", "fullcontext", "--model", "m", "--json")


def test_progress_counts_questions_within_an_attempt(cli, monkeypatch, bwrap):
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LINES", 0)
    harness = write_harness("h", """save({0: 'a "1": b', 1: ''}); time.sleep(2)""")
    said = cli("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 4, "--harness", harness).stderr
    assert "50%  2 of 4 questions, 0 of 1 attempts" in said


@pytest.mark.parametrize(("limit", "exit_code"), [(56, 0), (30, 2)])
def test_a_run_keeps_within_the_limit_on_open_files_or_names_it(provider, tmp_path, limit, exit_code):
    ended = subprocess.run(
        [sys.executable, "-m", "benchseal", *RUN],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
    )
    assert (ended.returncode, "ulimit -n" in ended.stderr, "Traceback" in ended.stderr) == (exit_code, True, False)
