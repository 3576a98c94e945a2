import hashlib
import json
import re
import shutil
from collections import Counter

import pytest

from benchseal.base import locations
from benchseal.benchmarks.beam.ordering import order_score
from benchseal.benchmarks.beam.rules import BENCHMARK, blind
from benchseal.datasets.dataset import open_dataset, open_questions
from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.datasets.selection import Selection
from support.provider import StandIn

SAMPLE = locations.DATASETS / "sample-beam"
EVENTS = ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize(
    ("lines", "score"),
    [("abcde", 1), ("edcba", 0), ("a", 0.816), ("#abcde", 0.667), (["#", "", *"abcde"], 0.5), ("?", 0.211)],
)
def test_orderings_score_as_the_authors_scorer_has_them(lines, score):
    answer = "\n".join(line.upper() for line in lines)
    assert order_score(EVENTS, answer, {(event, event.upper()) for event in EVENTS}) == pytest.approx(score, abs=5e-4)


def test_a_line_takes_the_first_unused_event_that_it_matches():
    assert order_score(["a", "b"], "both\nboth", {("a", "both"), ("b", "both")}) == 1


def test_a_rubric_gives_half_credit():
    key, gold = open_dataset("sample-beam").question("1/1")
    assert [case.gold for case in BENCHMARK.cases(key, gold, "Yes.", "open")] == list(gold.rubric)
    assert BENCHMARK.combine(gold, "Yes.", [0.5, 1]) == 0.75


@pytest.fixture
def own(cli, tmp_path):
    """`own()` pins the folder as it is now, by the hash that the error gives."""
    folder = shutil.copytree(SAMPLE, tmp_path / "ours")

    def pin():
        (folder / "dataset.toml").write_text(manifest := 'name = "ours"\nbenchmark = "beam"\n')
        line = re.search('sha256 = ".*"', cli("data", "verify", "--dataset", folder, exit_code=1).stderr)[0]
        (folder / "dataset.toml").write_text(manifest + line)
        return str(folder)

    pin.folder = folder
    return pin


def test_a_truncated_chat_is_preferred_and_plans_are_unwrapped(own):
    batches = json.loads((SAMPLE / "1/chat.json").read_bytes())
    (own.folder / "1/chat_trunecated.json").write_text(json.dumps([{"plan-1": batches[:1]}, {"plan-2": batches[1:2]}]))
    sessions = open_dataset(own()).key("1").conversation.sessions
    assert sessions == open_dataset("sample-beam").key("1").conversation.sessions[:2]
    assert [session.date for session in sessions] == ["April-04-2022", "April-18-2022"]


def test_a_changed_or_faulty_folder_gives_no_number(cli, own):
    folder = own()
    (own.folder / "2/chat.json").write_text("[]")
    assert "not the pinned folder" in cli("control", "--noop", "--dataset", folder, exit_code=1).stderr
    assert "2/chat.json must be a list" in cli("run", "--dataset", own(), exit_code=2).stderr


def test_only_the_chats_that_are_asked_for_are_downloaded(cli, tmp_path, monkeypatch):
    files = {path.relative_to(SAMPLE).as_posix(): path.read_bytes() for path in sorted(SAMPLE.rglob("*.json"))}
    pins = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    pins["2/chat.json"] = hashlib.sha1(b"blob %d\0%b" % (len(chat := files["2/chat.json"]), chat)).hexdigest()
    listing = "".join(f"{pins[name]}  {name}\n" for name in sorted(pins))
    table = "".join(
        f'"{n}" = {json.dumps([len(files[n]), pin] if len(pin) == 64 else pin)}\n' for n, pin in pins.items()
    )
    with StandIn(lambda seen: (200, files[seen.path.removeprefix("/")], {})) as server:
        (tmp_path / "bundled/far").mkdir(parents=True)
        (tmp_path / "bundled/far/dataset.toml").write_text(
            f'name = "far"\nbenchmark = "beam"\nfile = "chats/far"\nurl = "{server.origin}"\n'
            f'sha256 = "{hashlib.sha256(listing.encode()).hexdigest()}"\n[files]\n{table}'
        )
        monkeypatch.setattr(locations, "DATASETS", tmp_path / "bundled")
        monkeypatch.setenv("BENCHSEAL_DATA", str(tmp_path / "data"))
        assert open_questions("far").key("1").conversation.sessions == ()
        cli("data", "download", "--dataset", "far", "--tasks", "2")
        assert sorted(seen.path[1:] for seen in server.seen) == sorted(files.keys() - {"1/chat.json"})
        assert "lacks 1 file, such as 1/chat.json" in cli("data", "verify", "--dataset", "far", exit_code=1).stderr
        (tmp_path / "data/beam/chats/far/2/chat.json").write_bytes(chat.replace(b"700", b"701"))
        assert "not the pinned file" in cli("run", "--dataset", "far", "--tasks", "2", exit_code=1).stderr


@pytest.mark.parametrize(("name", "chats"), [("beam-100k", 20), ("beam-500k", 35), ("beam-1m", 35), ("beam-10m", 10)])
def test_each_tier_pins_two_files_for_each_chat(name, chats):
    files = PinnedFiles(*find_manifest(name))
    files.check()
    assert Counter(path.partition("/")[0] for path in files.names) == {str(n): 2 for n in range(1, chats + 1)}


def test_the_smallest_tier_has_the_published_counts_and_the_known_leak(real_data):
    dataset = real_data("beam-100k")
    golds = [gold for key in dataset.keys for gold in key.golds]
    assert (len(golds), sum(len(gold.rubric) for gold in golds)) == (400, 1051)
    assert sum(len(key.conversation.turns) for key in dataset.keys) == 5094
    selection = Selection(dataset, dataset.keys, "open")
    guessed = [
        key.golds[index].category
        for key in dataset.keys
        for index, answer in blind(selection.asked(key)).items()
        if "contradictory" in answer
    ]
    assert guessed.count("contradiction_resolution") == 40
