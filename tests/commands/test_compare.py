"""`compare` and rollups."""

import json
import shutil
from pathlib import Path

import pytest

from benchseal.reporting.markdown import to_markdown
from benchseal.reporting.rollup import rollup_blocks
from benchseal.scoring.rollup import roll_up
from benchseal.scoring.summary import summarize
from support.results import fair_judge, marked, right, write_answers, write_report


def no_dates(gold):
    return "" if gold.category == "temporal" else right(gold)


@pytest.fixture
def compare(cli, sample):
    """Compare a perfect report with that of the given answers."""
    write_report("base.json", sample)

    def call(answer, *flags, exit_code=0, **options):
        return cli(
            "compare", "base.json", write_report("new.json", sample, answer, **options), *flags, exit_code=exit_code
        )

    return call


def test_the_difference_is_b_minus_a_with_the_questions_lost(compare):
    found = compare(no_dates, "--json").json
    assert (found["difference"], found["p_value"], found["outcome"]) == (pytest.approx(-0.2), 0.5, "compared")
    assert found["interval"][0] < -0.2 < found["interval"][1]
    assert (found["won"], len(found["lost"])) == ([], 8)
    assert found["lost"][0] == {"question_id": "conv-1/0", "category": "temporal", "a": 1, "b": 0}
    assert {name for name, part in found["categories"].items() if part["difference"]} == {"temporal"}


@pytest.mark.parametrize(
    ("on", "max_drop", "outcome"),
    [("f1", 0.2, "pass"), ("f1", 0.19, "regression"), ("temporal", 0.9, "regression"), ("single-hop", 0, "pass")],
)
def test_the_gate(compare, on, max_drop, outcome):
    flags, exit_code = ("--on", on, "--max-drop", max_drop), int(outcome == "regression")
    assert compare(no_dates, *flags, "--json", exit_code=exit_code).json["outcome"] == outcome
    assert f"{outcome.capitalize()}:" in compare(no_dates, *flags, exit_code=exit_code).stdout


def test_an_outage_is_not_a_regression(compare):
    found = compare(lambda gold: None, "--max-drop", 0.1, "--json", exit_code=1).json
    assert (found["outcome"], found["difference"], found["p_value"]) == ("outage", None, None)
    assert "In new.json, 2 of 2 tasks are not measured. The quota is spent." in found["reason"]
    assert "Outage, not a regression" in compare(lambda gold: None, exit_code=1).stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"presentation": "open"}, "--presentation harbor and open"),
        ({"tasks": ["conv-1"]}, "conv-2 is in only one"),
        ({"limit": 19}, "40 and 38; conv-1/19, conv-2/19 are in only one"),
    ],
)
def test_unlike_results_are_refused_by_name(compare, options, said):
    assert said in compare(right, exit_code=2, **options).stderr


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--on", "judge"), "base.json has none"),
        (("--on", "recall"), "has no recall"),
        (("--on", "temporl"), "Did you mean 'temporal'"),
        (("--max-drop", 2), "0.02"),
        (("--max-drop", "nan"), "0.02"),
    ],
)
def test_a_gate_that_could_not_fail_is_refused(compare, flags, said):
    assert said in compare(right, *flags, exit_code=2).stderr


def test_one_conversation_gives_a_difference_and_no_test(cli, sample):
    pair = (write_report(name, sample, how, tasks=["conv-1"]) for name, how in (("a", no_dates), ("b", right)))
    found = cli("compare", *pair, "--json").json
    assert (found["difference"], found["interval"], found["p_value"]) == (pytest.approx(0.2), None, None)
    assert "One conversation" in found["notes"][0]


def test_a_report_may_be_saved_as_other_tools_save_it(cli, sample):
    printed = cli("verify", write_answers("answers", sample, no_dates), "--dataset", "sample", "--json").json
    Path("sorted.json").write_text(json.dumps(printed, sort_keys=True), encoding="utf-16")
    found = cli("compare", "sorted.json", write_report("b", sample), "--on", "temporal", "--json").json
    assert (found["difference"], found["questions"]) == (1, 8)
    assert cli("compare", "answers", "b", "--dataset", "sample", "--on", "temporal", "--json").json["difference"] == 1


def test_on_judge_needs_only_the_reports_and_takes_judge_errors_for_an_outage(cli, provider, sample):
    def judged(name, answer, exit_code=0):
        flags = ("--dataset", "sample", "--judge-model", "m", "--json")
        Path(f"{name}.json").write_text(
            cli("judge", write_answers(name, sample, answer), *flags, exit_code=exit_code).stdout
        )

    provider.respond = lambda seen: "Hmm." if "walrus" in seen.text else fair_judge(seen)
    judged("a", right)
    judged("b", no_dates)
    judged("c", lambda gold: right(gold) if gold.index else "walrus", exit_code=1)
    shutil.rmtree("runs")
    gate = ("--on", "judge", "--max-drop", 0.1, "--json")
    found = cli("compare", "a.json", "b.json", *gate, exit_code=1).json
    assert (found["outcome"], found["difference"], found["questions"]) == ("regression", -0.25, 32)
    assert cli("compare", "a.json", "c.json", *gate, exit_code=1).json["outcome"] == "outage"


def test_runs_are_compared_on_recall_at_a_k_that_both_have_and_rolled_up(cli):
    run = ("run", "--dataset", "sample", "--sandbox", "none", "--limit", 8, "--json")
    a = cli(*run, "--memory", "lexical", "--run-id", "a").json["retrieval"]["turn_recall"]
    b = cli(*run, "--memory", "example", "--set", "top_k=3", "--run-id", "b").json["retrieval"]["turn_recall"]
    found = cli("compare", "runs/a/report.json", "b", "--on", "recall", "--html", "pair.html", "--json").json
    assert (found["measure"], found["a"]["mean"]) == ("turn recall at 3", pytest.approx(a["3"]))
    assert found["difference"] == pytest.approx(b["3"] - a["3"]) != 0
    (ranking,) = cli("report", "b", "runs/a", "runs/b", "--html", "all.html", "--json").json["rankings"]
    cli("report", "a", "--html", "one.html")
    assert all("lexical" in Path(page).read_text() for page in ("pair.html", "all.html", "one.html"))
    assert ([entry["name"] for entry in ranking["entries"]], len(ranking["contrasts"])) == (["a", "b"], 1)


def test_a_rollup_ranks_only_what_is_alike(sample):
    results = {
        "weak": marked(sample, no_dates),
        "lost": marked(sample, lambda gold: None),
        "open": marked(sample, presentation="open"),
        "few": marked(sample, limit=3),
        "best": marked(sample),
    }
    rolled = roll_up({name: summarize(*result, name) for name, result in results.items()})
    names = [[entry.name for entry in ranking.entries] for ranking in rolled.rankings]
    assert (names, rolled.complete) == ([["best", "weak", "lost"], ["open"], ["few"]], False)
    assert [(pair.a, pair.b) for pair in rolled.rankings[0].contrasts] == [("weak", "best")]
    page = to_markdown(rollup_blocks(rolled))
    assert "3 groups" in page
    assert "lost: 2 tasks not measured" in page


@pytest.mark.parametrize(("runs", "comparisons"), [(3, 3), (9, 8)])
def test_a_rollup_corrects_for_its_comparisons(locomo, runs, comparisons):
    def knows(number):
        return summarize(*marked(locomo, lambda gold: right(gold) if gold.index < number else "", limit=9), "test")

    (ranking,) = roll_up({str(number): knows(number) for number in range(runs)}).rankings
    assert [(pair.p_value, pair.corrected_p_value) for pair in ranking.contrasts] == [
        (2 / 1024, comparisons * 2 / 1024)
    ] * comparisons
