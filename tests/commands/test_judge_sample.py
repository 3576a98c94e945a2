"""`judge --sample`, and where a judge overturns a file's own verdicts. The judge is a stand-in that goes by rule."""

import zipfile
from pathlib import Path

import pytest

from support.result_files import save
from support.results import fair_judge


@pytest.fixture
def judge(cli, provider, rows):
    """The file passes every answer, and half of them are a walrus."""
    provider.respond = fair_judge
    answerable = [row for row in rows if row["category"] != 5]
    given = [row | {"prediction": row["gold"] if n % 2 else "a walrus"} for n, row in enumerate(answerable)]
    save("theirs.json", [row | {"correct": True} for row in given])

    def call(*flags, path="theirs.json", exit_code=0):
        provider.seen.clear()
        return cli("judge", path, "--judge-model", "gpt-4o-mini", "--dataset", "sample", *flags, exit_code=exit_code)

    return call


def test_a_sample_is_judged_alone_with_its_interval_and_what_it_overturns(judge, provider):
    assert judge("--sample", 12, "--dry-run", "--json").json["usage"]["requests"] == 12
    report = judge("--sample", 12, "--json").json
    (result,) = report["judges"]
    assert (len(provider.seen), result["questions"], report["partial"]) == (12, 12, True)
    low, high = result["intervals"]["accuracy"]
    assert low < result["accuracy"] < high
    assert {(case["answer"], case["own_verdict"], case["verdict"]) for case in report["overturned"]} == {
        ("a walrus", 1, 0)
    }
    assert len(report["overturned"]) == round(12 * (1 - result["accuracy"]))

    said = " ".join(judge("--sample", 12).stdout.split())
    assert not provider.seen
    assert f"the file gives 100.0% and the judge {result['accuracy']:.1%}" in said
    assert all(case["question_id"] in said for case in report["overturned"])


def test_a_seed_draws_another_sample_and_no_sample_stands_in_for_the_whole(judge):
    first, second = (judge("--sample", 12, *flags, "--json").json for flags in ((), ("--seed", 5)))
    whole = judge("--json").json
    assert first["signature"] != second["signature"]
    assert (whole["judges"][0]["questions"], len(whole["overturned"])) == (32, 16)
    assert len(list(Path("runs").glob("judged-*"))) == 3
    assert "--sample" in judge("--sample", 0, exit_code=2).output


def test_a_sample_of_a_run_leaves_the_run_as_it_was(judge):
    with zipfile.ZipFile(Path(__file__).parents[1] / "frozen/run-1.zip") as archive:
        archive.extractall("old")
    run = next(Path("old").rglob("run.json")).parent
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    report = judge("--sample", 3, "--json", path=run).json
    assert (report["questions"], report["judges"][-1]["model"]) == (3, "gpt-4o-mini")
    assert {path: path.read_bytes() for path in run.rglob("*") if path.is_file()} == before
