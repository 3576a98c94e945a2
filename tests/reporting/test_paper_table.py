"""Rollups on a measure, and `report --table`."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest

from benchseal.errors import UsageError
from benchseal.reporting.paper import paper_table
from benchseal.scoring.comparison import compare
from benchseal.scoring.rollup import roll_up
from benchseal.scoring.summary import summarize
from support.results import marked, right

NAME = '=1+1;@x "a" \\input{x} 5% & b_c ~^#$ <|> [z]--`'


@pytest.fixture(scope="module")
def reports(sample):
    answers = {"half": lambda gold: right(gold) if gold.index % 2 else "xyzzy", NAME: right, "none": lambda gold: "x"}
    return {name: summarize(*marked(sample, answer), name) for name, answer in answers.items()}


def table_of(text):
    return {row["run"]: row for row in csv.DictReader(text.splitlines())}


@pytest.mark.parametrize("on", [None, "answerable", "temporal"])
def test_the_figures_are_those_of_a_comparison(reports, on):
    rolled, pair = roll_up(reports, on), compare(reports["half"], reports["none"], on=on)
    rows = table_of(paper_table(rolled, "csv"))
    title = f"mean over {on} questions" if on else "question-micro mean"
    wanted = {title: pair.b.mean, "minus half": pair.difference, "minus half low": pair.interval[0]}
    wanted |= {"questions": pair.questions, "corrected p": min(1, 3 * pair.p_value)}
    assert {name: float(rows["none"][name]) for name in wanted} == pytest.approx(wanted, abs=1e-6)
    assert (rows["half"]["minus half"], rows["half"]["latency p50 (s)"]) == ("", "")
    if on != "temporal":
        own = float(rows["half"]["temporal"]), float(rows["half"]["temporal high"])
        assert own == pytest.approx((pair.categories["temporal"].a, reports["half"].intervals["temporal"][1]), abs=1e-6)


def test_a_name_stays_text(reports):
    rolled = roll_up({NAME: reports[NAME], "half": reports["half"]})
    lines = paper_table(rolled, "csv").splitlines()
    for delimiter in ",;":
        assert not [
            cell for row in csv.reader(lines, delimiter=delimiter) for cell in row if cell.startswith(("=", "@"))
        ]
    assert next(csv.reader(lines[1:]))[0].replace("'", "") == NAME
    assert r"\textbackslash{}input\{x\} 5\% \& b\_c" in paper_table(rolled, "latex")
    assert {line.replace(r"\|", "").count("|") for line in paper_table(rolled, "markdown").splitlines()} == {19}


@pytest.mark.heavy
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_with_no_package(reports, tmp_path):
    table = paper_table(roll_up(reports), "latex")
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)


def test_what_cannot_be_ranked_is_refused(reports, sample):
    other = summarize(*marked(sample, presentation="open"), "other")
    with pytest.raises(UsageError, match="half and other cannot share a table: their questions were put"):
        paper_table(roll_up({"half": reports["half"], "other": other}), "csv")
    with pytest.raises(UsageError, match="needs a judge"):
        roll_up(reports, "judge")


def test_runs_go_by_what_differs_and_show_their_failures_tokens_and_time(cli, provider, sample, monkeypatch):
    monkeypatch.setenv("HG_AGENT_MODEL", "m")
    first = sample.keys[0].golds[0].question
    provider.respond = lambda seen: "" if top_k == 1 and first in seen.text else "x"
    for top_k in (1, 9):
        flags = ("--dataset", "sample", "--limit", 2, "--sandbox", "none")
        cli("run", *flags, "--memory", "lexical", "--set", f"top_k={top_k}")
    runs = sorted(map(str, Path("runs").iterdir()))
    printed = cli("report", *runs, "--table", "csv")
    rows = {row["system"]: row for row in table_of(printed.stdout).values()}
    assert {name: row["failed"] for name, row in rows.items()} == {"top_k=1": "1", "top_k=9": "0"}
    assert "This covers 4 of 40" in printed.stderr
    entries = cli("report", *runs, "--json").json["rankings"][0]["entries"]
    assert {entry["title"] for entry in entries} == {"top_k=1", "top_k=9"}
    for entry in entries:
        row, spent = rows[entry["title"]], entry["report"]["gateway"]
        assert float(row["tokens per question p50"]) == spent["question_tokens"]["p50"] > 0
        assert float(row["latency p95 (s)"]) == round(spent["question_seconds"]["p95"], 6) > 0
    assert cli("report", runs[0], "--table", "markdown").stdout.count("\n") == 3
