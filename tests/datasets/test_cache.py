"""The cache of tasks saves time, and never changes what is read."""

import errno
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from benchseal.base import storage
from benchseal.datasets import cache, pins
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.pins import PinError
from benchseal.errors import BenchsealError
from support.datasets import conversations, write_dataset
from support.harnesses import stored_answers, write_harness

pytestmark = pytest.mark.usefixtures("own_cache")

DAMAGES = {
    "missing": Path.unlink,
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "edited": lambda path: path.write_bytes(path.read_bytes().replace(b"only-in-c1", b"only-in-c7")),
}


def read(folder):
    """All that a new command would read."""
    cache._load.cache_clear()
    return [(key, key.conversation) for key in open_dataset(str(folder)).keys]


def cached_files():
    return {path: path.read_bytes() for path in cache.tasks_folder().glob("*/*")}


def cached_file(kind):
    """The index, or the file of the task c1."""
    holding = [path for path, content in cached_files().items() if b"only-in-c1" in content]
    (path,) = [path for path in holding if path.name.startswith("keys-") == (kind == "index")]
    return path


def change_a_byte(folder):
    """The size and the time of the last change stay the same."""
    path = folder / "conversations.json"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"only-in-c1", b"only-in-c7", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_data_is_parsed_once(ours, monkeypatch):
    first = read(ours)
    monkeypatch.setattr(pins.PinnedFiles, "items", lambda *_: pytest.fail("the data was parsed again"))
    assert read(ours) == first
    assert ["only-in-c1" in repr(conversation) for _, conversation in first] == [False, True, False, False]


def test_a_task_is_not_read_before_it_is_needed(ours):
    read(ours)
    (path := cached_file("task")).unlink()
    keys = open_dataset(str(ours)).keys
    assert "only-in-c0" in repr(keys[0].conversation)
    assert not path.exists()


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("kind", ["task", "index"])
def test_a_damaged_file_is_made_again(ours, kind, damage):
    first, files = read(ours), cached_files()
    DAMAGES[damage](cached_file(kind))
    assert cached_files() != files
    assert (read(ours), cached_files()) == (first, files)


@pytest.mark.parametrize("is_large", [False, True])
def test_changed_data_is_refused_though_its_tasks_are_cached(ours, own_cache, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr(pins, "_ALWAYS_HASHED_BYTES", 0)
    read(ours)
    assert (own_cache / "hashes").exists() == is_large
    change_a_byte(ours)
    with pytest.raises(PinError, match="not the pinned file"):
        read(ours)


def test_a_lost_task_is_not_made_again_from_data_that_has_changed_since(ours):
    read(ours)
    keys = open_dataset(str(ours)).keys
    cached_file("task").unlink()
    change_a_byte(ours)
    with pytest.raises(PinError, match="not the pinned file"):
        keys[1].load()


def test_data_that_is_pinned_anew_is_read_anew(ours):
    read(ours)
    samples = conversations(4)
    samples[0]["qa"][0]["answer"] = "another day"
    assert read(write_dataset(ours, samples))[0][0].golds[0].answer == "another day"


def test_a_cache_that_loses_what_is_written_is_named(ours, monkeypatch):
    monkeypatch.setattr(storage, "write", lambda *_, **__: None)
    with pytest.raises(BenchsealError, match="Set BENCHSEAL_CACHE"):
        read(ours)


def test_a_read_only_cache_reads_the_same(ours, monkeypatch):
    """Permissions do not bind root, so the system's refusal is simulated."""
    first = read(ours)
    cached_file("task").unlink()
    files, real_open = cached_files(), os.open

    def read_only(path, flags, *arguments, **options):
        if str(path).startswith(str(cache.tasks_folder())) and flags & (os.O_WRONLY | os.O_RDWR):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return real_open(path, flags, *arguments, **options)

    cache._writable.cache_clear()
    monkeypatch.setattr(os, "open", read_only)
    assert (read(ours), cached_files()) == (first, files)


def test_a_command_with_no_place_for_a_cache_leaves_no_answers_behind(ours, own_cache):
    own_cache.write_text("a file, where the folder should be")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "benchseal", "control", "--oracle", "--dataset", ours, "--json"]
        ended = subprocess.run(command, env=os.environ | {"TMPDIR": scratch}, capture_output=True, check=True)
        assert (json.loads(ended.stdout)["question_micro_mean"], list(Path(scratch).iterdir())) == (1, [])


def test_no_sandbox_sees_the_cached_answers(cli, bwrap, own_cache, tmp_path):
    """The cache lies inside the harness's own folder. With no sandbox, the same search finds it."""
    code = """
    folders = [Path(SETTINGS["cache"]), Path(__file__).parent]
    save({"0": sum(1 for folder in folders for _ in folder.rglob("keys-*"))})"""
    flags = ("--dataset", "sample", "--questions", "conv-1/0", "--set", f"cache={own_cache}")
    for sandbox in ("none", bwrap):
        cli("run", "--harness", write_harness(tmp_path, code), *flags, "--sandbox", sandbox, "--run-id", sandbox)
    assert [stored_answers(f"runs/{sandbox}")["0"] for sandbox in ("none", bwrap)] == ["1", "0"]
    assert not list(Path("runs").rglob("keys-*"))


def test_the_cited_part_of_a_conversation_is_its_evidence_and_is_read_once(sample):
    key, loads = sample.keys[0], []
    narrowed = replace(key, golds=key.golds[:2], load=lambda: loads.append(1) or key.conversation)
    cited = {turn for gold in narrowed.golds for turn in gold.evidence}
    for _ in range(2):
        assert narrowed.cited_part.turns == [turn for turn in key.conversation.turns if turn.id in cited] != []
    assert loads == [1]
