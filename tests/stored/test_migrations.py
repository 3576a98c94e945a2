"""Run folders and reports of earlier releases. The migrations of resuming are tested in tests/running."""

import json
import zipfile
from pathlib import Path

import pytest

from benchseal.errors import UsageError
from benchseal.scoring.comparison import compare
from benchseal.scoring.report import EDITION
from benchseal.stored.check import verify_run
from benchseal.stored.folder import RunFolder
from benchseal.stored.migrations import Edition
from benchseal.stored.reports import read_report

FROZEN = Path(__file__).parents[1] / "frozen"


@pytest.fixture
def thaw(tmp_path):
    def unzip(name):
        with zipfile.ZipFile(FROZEN / f"{name}.zip") as archive:
            archive.extractall(tmp_path / name)
        return RunFolder(next((tmp_path / name).rglob("run.json")).parent)

    return unzip


def test_reports_are_written_in_the_latest_edition():
    assert max(Edition) == EDITION


def test_the_harness_of_an_earlier_release_is_known_as_ours(thaw):
    assert {"memory_snapshot.py", "memory_store.py"} <= set(thaw("run-1").bundled_files())
    bundle = thaw("locomo-bundle-2")
    assert bundle.ran_bundled_code()
    (bundle.path / "harness" / "chosen_memory.py").write_text("print('mine')")
    assert not bundle.ran_bundled_code()


def test_failures_of_an_older_run_are_corrected_with_a_note(thaw):
    run = thaw("crashed-run-1")
    stated = json.loads((run.path / "report.json").read_text())["retrieval"]["turn_recall"]
    _, report = verify_run(run)
    assert max(report.retrieval.turn_recall.values()) < max(stated.values())
    assert report.outcomes.answers["failed"] == report.failed.questions == 9
    assert "a failed question now has recall 0" in report.notes[-1]


def test_the_recall_of_such_a_report_alone_is_not_compared(thaw):
    report = read_report(thaw("crashed-run-1").path / "report.json")
    with pytest.raises(UsageError, match="older report"):
        compare(report, report, on="recall")


def test_the_outcomes_of_the_second_release_verify_by_its_rules(thaw):
    run = thaw("beam-run-2")
    stated = json.loads((run.path / "report.json").read_text())
    _, report = verify_run(run)
    assert (report.headline.value, stated["edition"]) == (stated["headline"]["value"], 2)
    assert not report.has("verdicts-unbacked")


def test_the_notes_of_an_older_report_become_findings(thaw):
    path = thaw("run-1").path / "report.json"
    stated = json.loads(path.read_text())
    stated["notes"] = [
        "The mock backend gave one fixed reply to every call. This checks the plumbing and measures nothing.",
        "No sandbox: the harness ran as a plain process, and could have read the answers.",
        "This covers 1 of 2 conversations.",
        "No model was used.",
    ]
    path.write_text(json.dumps(stated))
    report = read_report(path)
    assert [(one.code, one.unranks) for one in report.findings][:3] == [
        ("mock", True),
        ("no-sandbox", True),
        ("partial", False),
    ]
    assert report.notes == ("No model was used.",)


def test_a_stranger_cannot_state_more_trials_than_there_are(thaw):
    path = thaw("run-1").path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"trials": 10**9}))
    with pytest.raises(UsageError, match="1,000,000,000 trials, and the limit is 100"):
        verify_run(RunFolder(path.parent))


def test_a_report_whose_benchmark_is_not_installed_says_so(thaw):
    path = thaw("run-1").path / "report.json"
    stated = json.loads(path.read_text())
    path.write_text(json.dumps(stated | {"dataset": stated["dataset"] | {"benchmark": "quiz"}}))
    with pytest.raises(UsageError, match="'quiz' is not installed"):
        read_report(path)


def test_the_version_of_a_store_is_in_the_signature(thaw):
    run = thaw("run-1")
    assert "store:" not in verify_run(run)[1].signature
    for path in run.path.glob("attempts/*/*/attempt.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"store_version": "pg | 16.2\n"}))
    assert "| store:pg / 16.2 |" in verify_run(run)[1].signature
