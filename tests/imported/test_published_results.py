"""Other teams' real files, against figures that were worked out independently."""

import json

import pytest

from benchseal.datasets.manifest import find_manifest
from benchseal.datasets.pins import PinnedFiles
from benchseal.imported import files
from support.result_files import verify_file

PLAIN_FACTS = {"dropped-category", "dropped-questions"}
FURTHER_FINDINGS = {
    "memu.json": {"altered-questions", "altered-golds", "mixed-denominators", "above-ceiling"},
    "evermemos.json": {"above-ceiling"},
    "fullcontext-cot.json": {"above-ceiling"},
    "statewave.json": {"above-ceiling"},
    "wrong-on-purpose.json": {"verdicts-contradict-answers"},
    "mirix.json": {"mixed-denominators"},
    "verdicts-only.json": {"adversarial-grading", "category-names"},
}
QUICK = ["memu.json", "paper-format.json", "openviking.csv", "retrieval-only.json", "summary-only.json"]
QUICK += ["verdicts-only.json"]
OTHERS = ["zep.json", "memobase.json", "mirix.json", "evermemos.json", "wrong-on-purpose.json"]
OTHERS += ["statewave.json", "fullcontext-cot.json", "fullcontext-short.json"]


@pytest.fixture
def verified(reference, locomo, monkeypatch):
    monkeypatch.setattr(files, "open_questions", lambda name: locomo)
    return lambda name: verify_file(reference / "results" / name)


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.heavy) for name in OTHERS)])
def test_a_published_file_reads_as_expected(reference, verified, name):
    expected = json.loads((reference / "results" / "expected.json").read_text())[name]
    result = verified(name)
    report = result.report
    found = {
        "rows": report.rows.read,
        "aligned": report.rows.aligned,
        "unaligned": report.rows.unaligned,
        "answerable_aligned": report.answerable.questions,
        "adversarial_aligned": report.categories["adversarial"].questions,
        "f1_answerable": report.answerable.mean,
        "stored_accuracy": report.claimed.stored_accuracy,
    }
    wanted = {"f1_answerable": None, "stored_accuracy": None} | {key: expected[key] for key in found if key in expected}
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-6)
    assert result.holds == ("f1_answerable" in expected)
    assert {finding.code for finding in result.report.findings} - PLAIN_FACTS == FURTHER_FINDINGS.get(name, set())


@pytest.mark.heavy
def test_renamed_speakers_find_their_own_questions(reference, verified):
    rows = json.loads((reference / "results" / "memu.json").read_text())["detailed_results"]
    near = verified("memu.json").report.near_matches
    indexes = {(row["question"], str(row["qa_index"])) for row in rows}
    assert sum((match.question, match.question_id.split("/")[1]) in indexes for match in near) == len(near) == 188


@pytest.mark.parametrize(
    "name",
    [
        "longmemeval-official.jsonl",
        "longmemeval-statewave.json",
        *(pytest.param(name, marks=pytest.mark.heavy) for name in ("longmemeval-cognitive.json", "beam-mem0.json")),
    ],
)
def test_results_on_the_other_benchmarks_read_as_expected(reference, name):
    expected = json.loads((reference / "results" / "expected-longmemeval-beam.json").read_text())[name]
    manifest, _ = find_manifest(expected["dataset"])
    missing = PinnedFiles(*find_manifest(manifest.questions_from or manifest.name)).missing
    if any("/chat" not in file for file in missing):
        pytest.skip(f"needs the questions of {manifest.name} under BENCHSEAL_DATA")
    result = verify_file(reference / "results" / name, manifest.name)
    rows = result.report.rows
    assert (rows.read, rows.aligned) == (expected["rows"], expected["aligned"])
    assert result.claimed.stored_accuracy == pytest.approx(expected["stored_accuracy"], abs=1e-6)
    assert [finding.code for finding in result.report.findings] == (
        [] if result.report.complete else ["dropped-questions"]
    )
    assert result.report.fields.also_plausible == ()
