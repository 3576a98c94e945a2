"""A held-out pool is measured once."""

import shutil
from pathlib import Path

import pytest

from support.datasets import conversations, write_dataset
from support.harnesses import write_harness

DECLINES = "save({q['index']: 'no idea' for q in QUESTIONS})"
pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture
def measure(cli, ours):
    """Runs a harness that declines on the held-out pool."""
    flags = ("--harness", write_harness("h", DECLINES), "--sandbox", "none", "--dataset", ours, "--side", "eval")
    return lambda *more, **options: cli("run", *flags, "--json", *more, **options)


def test_a_held_out_pool_is_measured_once_unless_forced(measure):
    first = measure("--run-id", "a").json
    assert (first["held_out_split"], list(first["tasks"])) == (True, ["ours/c3"])
    assert "already measured, by the run a" in measure(exit_code=2).stderr
    assert measure("--run-id", "a", "--resume").json["notes"] == first["notes"]
    forced = measure("--force").json
    assert (first["held_out_measurement"], forced["held_out_measurement"]) == (1, 2)
    assert any("measurement 2 of the held-out pool" in note for note in forced["notes"])


@pytest.mark.parametrize("route", ["another root", "deleted run", "cleared cache", "one question", "edited dataset"])
def test_no_route_gives_a_second_first_measurement(measure, ours, route):
    measure()
    if route in ("deleted run", "cleared cache"):
        shutil.rmtree("runs" if route == "deleted run" else "cache")
    if route == "edited dataset":
        write_dataset(ours, conversations(5), '[split]\neval = ["c3", "c4"]')
    flags = {"another root": ("--runs-root", "elsewhere"), "one question": ("--questions", "c3/0")}.get(route, ())
    assert "already measured" in measure(*flags, exit_code=2).stderr


def test_what_measured_nothing_is_not_counted(measure):
    measure("--dry-run")
    Path("file").touch()
    measure("--runs-root", "file", exit_code=1)
    assert not any("measurement" in note for note in measure().json["notes"])


def test_a_pool_that_earlier_runs_scored_is_flagged_and_never_held_out_from_them(cli):
    flags, harness = ("--dataset", "sample", "--sandbox", "none"), ("--harness", write_harness("h", DECLINES))
    cli("run", *flags, *harness, "--run-id", "all")
    held_out = (*flags, "--split", "default", "--side", "eval")
    assert "nothing is held out from it" in cli("run", *held_out, "--from-run", "all", exit_code=2).stderr
    assert any("scored in 1 earlier run" in note for note in cli("run", *held_out, *harness, "--json").json["notes"])


@pytest.mark.parametrize(
    ("task", "ledger"),
    [
        ("conv-1", "f3e60b7ce5c2802f300f27e2b3e77d62d2dc88f54da1d2728ea96a3fef9d7558"),
        ("conv-2", "006bb0d2508e80a017051b67b4ee766b0a6ade370868e3a1656e0eb0bc3290ad"),
    ],
)
def test_what_the_first_release_measured_stays_measured(cli, own_cache, task, ledger):
    """That release gave its ledgers these names, which are hashes of the conversations."""
    (own_cache / "held-out").mkdir(parents=True)
    (own_cache / "held-out" / f"{ledger}.json").write_text(
        '{"format": 1, "measurements": [{"run": "first", "started": "2026-12-25T13:28:13+00:00", "seed": 1}]}'
    )
    Path("s.yaml").write_text(f"eval: [{task}]")
    said = cli("run", "--dataset", "sample", "--split-file", "s.yaml", "--side", "eval", exit_code=2).stderr
    assert "already measured, by the run first" in said
