"""A row for each system across benchmarks: `report --table`, `report --figure` and the top of a rollup."""

import csv
from xml.etree import ElementTree

import pytest

from benchseal.datasets.dataset import open_dataset
from benchseal.errors import UsageError
from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.paper import paper_table
from benchseal.reporting.paper_figure import paper_figure
from benchseal.reporting.rollup import rollup_blocks
from benchseal.reporting.systems import Experiment
from benchseal.scoring.findings import MOCK
from benchseal.scoring.rollup import roll_up
from benchseal.scoring.summary import summarize
from support.results import marked

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = "<script>&\x1b"
KEPT = {"isolation": "broken", "durability": "kept", "forget-user": "not_tested"}


def report_of(dataset, subject, every):
    """Right on one question in `every`."""

    def answer(gold):
        return "xyzzy" if gold.index % every else dataset.benchmark.right_answer(gold)

    return summarize(*marked(dataset, answer, "open"), subject)


@pytest.fixture(scope="module")
def reports(sample):
    planted = open_dataset("sample-planted")
    return {
        "a1": report_of(sample, "a", 2),
        "b1": report_of(sample, "b", 3),
        "b2": report_of(planted, "b", 2),
        "a2": report_of(planted, "a", 4).with_findings(MOCK),
        "c2": report_of(planted, HOSTILE, 5),
    }


def heading(report):
    return f"{report.dataset.title} {report.lead.title}"


def rows_of(rollup, experiments=()):
    return {row["system"]: row for row in csv.DictReader(paper_table(rollup, "csv", experiments).splitlines())}


def test_a_system_has_one_row_with_its_score_on_each_benchmark_and_no_mean(reports):
    rows = rows_of(roll_up(reports))
    for name in ("a1", "a2", "b1", "b2"):
        report, row = reports[name], rows[name[0]]
        found = [float(row[heading(report) + end]) for end in ("", " low", " high")]
        assert found == pytest.approx([report.lead.overall.mean, *report.lead.overall.interval], abs=1e-6)
    assert (rows["a"]["findings"], rows["b"]["findings"]) == ("mock (the planted sample)", "none")
    assert (len(rows), list(rows.values())[-1][heading(reports["a1"])]) == (3, "")
    titles = tuple(report.dataset.title for report in reports.values())
    assert [name for name in rows["a"] if not name.startswith(titles)] == ["system", "findings"]
    assert "F1" not in heading(reports["a2"])


def test_neither_of_two_runs_of_one_system_is_joined_to_its_other_benchmark(reports):
    rows = rows_of(roll_up({"a1": reports["a1"], "again": reports["a1"], "a2": reports["a2"]}))
    assert list(rows) == ["a (a1)", "a (again)", "a (a2)"]


@pytest.mark.parametrize("names", [("a1", "b1"), ("a1", "b1", "a2", "b2")])
def test_the_guarantees_join_their_experiments_row(reports, names):
    rollup = roll_up({name: reports[name] for name in names})
    experiments = [Experiment("b", ["b1", "b2"]), Experiment("a", ["a1", "a2"], KEPT, [MOCK])]
    rows = rows_of(rollup, experiments)
    assert {name: list(row.values())[-3:] for name, row in rows.items()} == {
        "a": ["1 of 3 (mock)", "isolation", "forget-user"],
        "b": ["", "", ""],
    }
    printed = to_markdown(rollup_blocks(rollup, experiments))
    assert "| 1 of 3 (mock) | isolation | forget-user |" in printed
    assert "mock (a/guarantees): " in printed


def test_the_guarantees_are_shown_though_the_runs_cannot_be_compared(reports, sample):
    rollup = roll_up({"a1": reports["a1"], "b1": summarize(*marked(sample, lambda gold: "", "harbor"), "b")})
    printed = to_markdown(rollup_blocks(rollup, [Experiment("a", ["a1"], KEPT), Experiment("b", ["b1"])]))
    assert "They stand in 2 groups" in printed
    assert "| a | 1 of 3 | isolation | forget-user |" in printed


def test_the_figure_puts_each_score_interval_and_control_at_its_place(reports):
    svg = ElementTree.fromstring(paper_figure(roll_up(reports)))
    texts = [text.text for text in svg.iter(f"{SVG}text")]
    zero, one = (float(next(t for t in svg.iter(f"{SVG}text") if t.text == end).get("x")) for end in "01")

    def places(tag, *names):
        found = [tuple((float(each.get(n)) - zero) / (one - zero) for n in names) for each in svg.iter(SVG + tag)]
        return [pytest.approx(place, abs=1e-3) for place in found]

    lead = reports["a1"].lead
    assert lead.overall.interval in places("line", "x1", "x2")
    assert all((mean,) in places("circle", "cx") for mean in (lead.overall.mean, *lead.controls.values()))
    assert {"oracle (control)", "<script>&\\x1b", f"{reports['a2'].lead.overall.mean:.3f} (a)"} <= set(texts)
    assert "(a) Finding: mock." in " ".join(texts)


@pytest.mark.parametrize("draw", [paper_figure, lambda rollup: paper_table(rollup, "csv")])
def test_f1_never_stands_in_for_a_missing_judge(reports, draw):
    unjudged = report_of(open_dataset("sample-beam"), "a", 1)
    with pytest.raises(UsageError, match=r"no score yet on .* Or give --on f1"):
        draw(roll_up({"a1": reports["a1"], "a3": unjudged}))
