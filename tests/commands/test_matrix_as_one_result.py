"""Every command takes a matrix, or its bundle, as one result."""

import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import benchseal
from benchseal.commands.compare import Criteria
from benchseal.commands.compare_matrices import compare_any
from benchseal.commands.opening import OpenOptions, open_all
from benchseal.commands.pack import pack_any
from benchseal.scoring.findings import MOCK
from support.bundles import edit_json, entries, write_zip

MATRIX = """
benchmark: {type: [sample, sample-longmemeval], sample: 2, agent_conversation: batch}
experiments:
  - {name: kept, memory_system: {type: sqlite}, guarantees: {only: [isolation]}}
  - {name: blank, memory_system: {type: none}}
"""
RUNS = ["kept/sample", "kept/sample-longmemeval", "blank/sample", "blank/sample-longmemeval"]


@pytest.fixture(scope="module")
def matrix(tmp_path_factory, bwrap):
    with chdir(root := tmp_path_factory.mktemp("matrix")):
        Path("m.yaml").write_text(MATRIX)
        made = benchseal.run(config=Path("m.yaml"), run_id="m", seed=1)
    assert made.complete and made.guarantees["kept"].named("kept") == ["isolation"]
    return root / "runs/m"


@pytest.fixture(scope="module")
def bundle(matrix):
    return pack_any(Path("m"), matrix.parent, None, matrix.parent.with_name("m.zip"), answers_only=False).bundle


def test_its_bundle_is_verified_replayed_and_read_as_rows(cli, matrix, bundle):
    verified = cli("verify", bundle, "--json", "--html", "verdict.html").json
    assert "isolation" in Path("verdict.html").read_text().partition("<h2>Guarantees</h2>")[2]
    assert [(one["name"], one["level"]) for one in verified["results"]] == [(name, "rescored") for name in RUNS]
    assert verified["guarantees"]["kept"]["guarantees"]["isolation"]["status"] == "kept"
    replayed = cli("replay", bundle, "--json").json
    assert (replayed["outcome"], replayed["level"], list(replayed["results"])) == ("replayed", "replayed", RUNS)
    rows = benchseal.rows(bundle)
    assert [f"{row['name']}/{row['dataset']}" for row in rows[::2]] == RUNS
    assert rows == benchseal.rows(matrix)
    assert len(benchseal.verify(bundle).rankings) == 2
    shown = cli("show", bundle, rows[0]["id"], "--json").json["results"]
    assert (list(shown), "retrieval" in shown[RUNS[0]]["stated"]) == (RUNS[::2], True)


def test_python_gets_the_guarantees_that_the_command_shows(cli, matrix, bundle):
    for path in (matrix, bundle):
        shown = cli("verify", path, "--json").json["guarantees"]
        assert benchseal.verify(path).model_dump(mode="json")["guarantees"] == shown != {}


def test_its_table_and_figure_have_a_row_for_each_experiment(cli, bundle):
    printed = cli("report", bundle, "--on", "f1", "--table", "csv", "--figure", "scores.svg")
    assert [line.partition(",")[0] for line in printed.stdout.splitlines()] == ["system", "kept", "blank"]
    assert "Stated by the submitter" in printed.stderr
    assert ElementTree.parse("scores.svg").getroot().tag.endswith("svg")
    assert "scores.svg" in cli("report", bundle, "--figure", "scores.png", exit_code=2).stderr


def test_a_rollup_of_a_bundle_marks_what_is_only_stated_in_every_form(cli, bundle):
    rolled = cli("report", bundle, "--on", "recall", "--html", "page.html", "--figure", "scores.svg", "--json").json
    assert "retrieval" in rolled["stated"][RUNS[0]]
    assert "not checked: the retrieval figures, " in Path("page.html").read_text()
    assert "not checked: the retrieval figures." in " ".join(
        "".join(ElementTree.parse("scores.svg").getroot().itertext()).split()
    )


def test_a_guarantee_that_is_kept_only_under_the_mock_fails_a_gate(matrix):
    with open_all([matrix], OpenOptions()) as real:
        mocked = replace(real, guarantees={"kept": real.guarantees["kept"].model_copy(update={"findings": (MOCK,)})})
        worse, same = (compare_any(a, mocked, Criteria("f1", max_drop=0.01)) for a in (real, mocked))
    assert (worse.outcome, same.outcome) == ("regression", "pass")
    assert worse.guarantee_findings["B: kept/guarantees"] == (MOCK,)


def test_report_writes_the_matrix_s_own_reports_anew(cli, matrix):
    shutil.copytree(matrix, "m", ignore=lambda folder, names: ["report.md"])
    cli("report", "m/report.json")
    assert Path("m/report.md").read_text() == (matrix / "report.md").read_text()


def test_a_run_that_is_dropped_or_changed_is_named(cli, matrix, bundle):
    files = entries(bundle)
    edit_json(files, "members.json", lambda members: members["runs"].pop())
    assert "members.json was changed" in cli("verify", write_zip("x.zip", files), exit_code=1).stderr
    shutil.copytree(matrix, "part", ignore=lambda folder, names: ["sample"] * folder.endswith("blank"))
    for command in ("verify", "pack", "report"):
        assert "has not run blank/sample." in cli(command, "part", exit_code=1).stderr


def test_gates_hold_for_each_run_and_each_guarantee(cli, matrix, bundle):
    gate = ("--on", "f1", "--max-drop", 0.01, "--json")
    same = cli("compare", bundle, matrix / "report.json", *gate).json
    assert (same["outcome"], list(same["comparisons"])) == ("pass", RUNS)

    worse = cli("compare", matrix / "kept", matrix / "blank", *gate, exit_code=1).json
    assert (worse["outcome"], list(worse["guarantees_lost"].values())) == ("regression", [["isolation"]])
    assert "regression" in {one["outcome"] for one in worse["comparisons"].values()}

    shutil.copytree(matrix, "fewer")
    members = {"members.json": Path("fewer/members.json").read_bytes()}
    edit_json(members, "members.json", lambda listed: listed["runs"].pop())
    Path("fewer/members.json").write_bytes(members["members.json"])
    assert f"no counterpart of {RUNS[-1]}" in cli("compare", matrix, "fewer", *gate, exit_code=2).stderr
    assert RUNS[-1] in benchseal.compare(matrix, "fewer", on="f1").notes[0]


def test_guarantees_are_verified_and_reported_but_have_no_answers(cli, matrix):
    folder = matrix / "kept/guarantees"
    assert cli("verify", folder, "--json").json == cli("report", folder, "--json").json
    assert "isolation" in cli("report", folder, matrix / "kept/sample").stdout
    assert "test of guarantees" in cli("show", folder, "conv-1/0", exit_code=2).stderr
