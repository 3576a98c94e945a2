"""Whatever is in the file, opening it ends in a report or a clear error, and writes only in its own folder."""

import json
import os
import random
import stat
import struct
import tempfile
import zipfile

import pytest

from benchseal import limits
from benchseal.bundles.archive import unpack
from benchseal.bundles.quotes import Quotes
from benchseal.bundles.text import bundle_blocks
from benchseal.errors import BenchsealError, UsageError
from support.bundles import edit_json, reseal, verify_bundle, write_zip

ROUNDS = int(os.environ.get("BENCHSEAL_FUZZ_ROUNDS", 25))
ODD_VALUES = [None, True, -1, 0, 10**400, 1e308, float("nan"), "", "\ud800", "../x", "\0", [], [[]], {}, {"0": {}}]


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    (scratch := tmp_path / "a" / "b").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    yield
    assert list((tmp_path / "a").rglob("*")) == [scratch]


def refusal(path):
    with pytest.raises(UsageError) as caught:
        verify_bundle(path)
    return str(caught.value)


@pytest.mark.parametrize("name", ["../x", "harness/../../x", "..\\x", "C:x", "a//b", "./x", "a\nb", "{root}/a/x"])
def test_names_that_leave_the_folder(tmp_path, name):
    assert "not a plain path" in refusal(write_zip(tmp_path / "x.zip", {name.format(root=tmp_path): b"x"}))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("names", "fault"),
    [
        (["x", "x"], "twice"),
        (["x", "x/y"], "one name to two things"),
        (["x/y", "x"], "one name to two things"),
        (["x/" * 101 + "y"], "nested"),
        (["x" * 256], "too long"),
        (["notes.txt"], "not a bundle"),
    ],
)
def test_names_that_cannot_be_files(tmp_path, names, fault):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    assert fault in refusal(tmp_path / "x.zip")


def test_links_and_other_compression(tmp_path):
    link, packed = zipfile.ZipInfo("harness"), zipfile.ZipInfo("x")
    link.external_attr, packed.compress_type = (stat.S_IFLNK | 0o777) << 16, zipfile.ZIP_BZIP2
    assert "a link" in refusal(write_zip(tmp_path / "x.zip", {link: b".."}))
    assert "another method" in refusal(write_zip(tmp_path / "x.zip", {packed: b""}))


@pytest.mark.parametrize(
    "limit", ["BUNDLE_BYTES", "BUNDLE_UNPACKED_BYTES", "BUNDLE_FILES", "OUTPUT_BYTES", "CALL_BYTES"]
)
def test_each_limit_is_enforced(bundle, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    assert " 10 " in refusal(bundle)


def test_an_entry_that_lies_about_its_size_gets_no_more(tmp_path):
    content = bytearray(write_zip(tmp_path / "x.zip", {"x": bytes(10**7)}).read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 100)
    (tmp_path / "x.zip").write_bytes(content)
    with pytest.raises(UsageError, match="not a sound zip"):
        unpack(tmp_path / "x.zip", tmp_path / "out")
    assert (tmp_path / "out" / "x").stat().st_size <= 100


def test_quotations_cannot_swell_without_end(sample, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE_UNPACKED_BYTES", 10**6)
    with pytest.raises(UsageError, match="too long"):
        list(Quotes(sample.keys[0]).restore_all([[[0, 10**9]] * 1000], "calls"))


@pytest.mark.parametrize(("trials", "said"), [(10**12, "the limit is 100"), (100, "conv-1/2/attempt.json is missing")])
def test_a_huge_number_of_trials_is_not_walked(tmp_path, files, trials, said):
    edit_json(files, "run.json", lambda run: run.update(trials=trials))
    assert said in refusal(write_zip(tmp_path / "x.zip", files))


def test_a_crowd_of_judges_is_not_compared_pair_by_pair(tmp_path, files):
    judge = next(content for name, content in files.items() if name.endswith("judge.json"))
    files |= {f"judges/{number}/judge.json": judge for number in range(limits.BUNDLE_JUDGES)}
    assert f"more than {limits.BUNDLE_JUDGES} judges" in refusal(write_zip(tmp_path / "x.zip", files))


@pytest.mark.parametrize("value", ["\ud800", float("nan")])
def test_values_that_json_does_not_have(tmp_path, files, value):
    edit_json(files, "run.json", lambda run: run["harness"]["settings"].update(odd=value))
    assert "run.json holds NaN" in refusal(write_zip(tmp_path / "x.zip", files))


def test_numbers_too_large_to_add_up(tmp_path, files):
    edit_json(files, "run.json", lambda run: run["harness"].update(memory="m 1"))
    recall = {"retrieved": {}, "traces": {"0": {"context_tokens": 10**400}}}
    files["attempts/conv-1/1/recall.json"] = json.dumps(recall).encode()
    assert "too large to add up" in refusal(write_zip(tmp_path / "x.zip", files))


def test_the_dataset_is_never_looked_for_where_the_bundle_says(tmp_path, files, sample):
    edit_json(files, "run.json", lambda run: run["dataset"].update(name=str(sample.folder)))
    assert "--dataset" in refusal(write_zip(tmp_path / "x.zip", files))


def test_a_benchmark_s_code_is_never_taken_from_a_bundle(tmp_path, files):
    edit_json(files, "run.json", lambda run: run["dataset"].update(benchmark="theirs"))
    for folder in ("", "harness/", "kit/"):
        files[f"{folder}theirs.py"] = f"open({str(tmp_path / 'ran')!r}, 'w')".encode()
        files[f"{folder}theirs-1.dist-info/METADATA"] = b"Name: theirs\nVersion: 1\n"
        files[f"{folder}theirs-1.dist-info/entry_points.txt"] = b"[benchseal.benchmarks]\ntheirs = theirs:B\n"
    assert "'theirs' is not installed" in refusal(write_zip(tmp_path / "x.zip", reseal(files)))
    assert not (tmp_path / "ran").exists()


def test_fuzzed_bytes(tmp_path):
    sound = write_zip(tmp_path / "x.zip", {"a/b.json": b"{}" * 40, "é": b"x", "c/": b""}).read_bytes()
    for seed in range(ROUNDS * 10):
        draw, content = random.Random(seed), bytearray(sound)
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(len(content))
            content[at : at + draw.choice([1, 1, 1, 4])] = draw.choice([draw.randbytes(1), b"\xff" * 4, b"\0", b""])
        (tmp_path / "x.zip").write_bytes(content)
        refusal(tmp_path / "x.zip")


def mutated(value, draw):
    if not (value and isinstance(value, dict | list)) or draw.random() < 0.05:
        return draw.choice(ODD_VALUES)
    place = draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if draw.random() < 0.1:
        del value[place]
    else:
        value[place] = mutated(value[place], draw)
    return value


def test_fuzzed_values_never_crash_and_never_change_the_score_unseen(tmp_path, files, judged_run):
    names = [name for name in files if name.endswith((".json", ".jsonl"))]
    outcomes = set()
    for seed in range(ROUNDS):
        draw = random.Random(seed)
        name = draw.choice([*names, "run.json", "run.json", "report.json"])
        first, *rest = files[name].splitlines() if name.endswith("l") else [files[name]]
        forged = files | {name: b"\n".join([json.dumps(mutated(json.loads(first), draw)).encode(), *rest, b""])}
        try:
            report = verify_bundle(write_zip(tmp_path / "x.zip", forged if name == "manifest.json" else reseal(forged)))
        except BenchsealError:
            outcomes.add("refused")
            continue
        assert list(bundle_blocks(report)) and report.model_dump_json()
        assert not report.holds or report.question_micro_mean == judged_run[0].report.question_micro_mean, seed
        outcomes.add("holds" if report.holds else "found out")
    assert outcomes == {"refused", "found out", "holds"}, "the seeds must reach every way in which verifying ends"
