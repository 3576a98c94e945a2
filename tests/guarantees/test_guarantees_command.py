import json
import shlex
import shutil
from pathlib import Path

import jsonschema
import pytest
from planted_defects import write_memory

import benchseal
from benchseal.base import storage
from benchseal.guarantee.checks.losses import chance_of
from support.provider import error
from write_schemas import FOLDER


@pytest.fixture(scope="module")
def leaky(tmp_path_factory, bwrap):
    folder = tmp_path_factory.mktemp("leaky")
    flags = {"only": "similar-names", "seed": 7, "runs_root": folder / "runs", "run_id": "leaky"}
    assert not benchseal.guarantees(memory=write_memory("StarReadsAll", folder), **flags).holds
    return folder / "runs/leaky"


def test_sqlite_keeps_all_that_applies_to_it(cli):
    report = cli("guarantees", "--memory", "sqlite", "--run-id", "r", "--json").json
    untested = [name for name, outcome in report["guarantees"].items() if outcome["status"] != "kept"]
    assert untested == ["private-prompts", "erased-from-prompts", "no-silent-loss"]
    assert all(0 <= rate <= 1 for rate in report["rates"].values())
    assert cli("verify", "runs/r", "--json").json == report
    lines = Path("runs/r/history.jsonl").read_text().splitlines()
    examples = {event["operation"]: event for event in map(json.loads, lines)}
    for name, documents in (("guarantees", [report]), ("history", examples.values())):
        validator = jsonschema.Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_bytes()))
        assert [error.message for document in documents for error in validator.iter_errors(document)] == []


def test_the_printed_command_repeats_the_example_and_allow_passes_it(cli, leaky):
    printed = cli("verify", leaky, exit_code=1).stdout
    assert "“*” asks" in printed
    command = shlex.split(printed.partition("Repeat it: ")[2].splitlines()[0])
    again = cli(*command[1:], "--allow", "similar-names", "--json").json
    assert again["guarantees"] == json.loads((leaky / "report.json").read_bytes())["guarantees"]
    assert "<caption>One user recalls another&#39;s fact.</caption>" in (leaky / "report.html").read_text()


def edit_the_report(folder, **changes):
    report = json.loads((folder / "report.json").read_bytes())
    (folder / "report.json").write_text(json.dumps(report | changes))


def drop_the_leak(folder):
    lines = (folder / "history.jsonl").read_text().splitlines(keepends=True)
    (folder / "history.jsonl").write_text("".join(line for line in lines if '"user":"*"' not in line))


def drop_the_leak_and_reseal(folder):
    drop_the_leak(folder)
    edit_the_report(folder, history_sha256=storage.sha256_of_file(folder / "history.jsonl"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda folder: edit_the_report(folder, holds=True), "'holds' differs"),
        (lambda folder: edit_the_report(folder, guarantees={"similar-names": {"status": "kept"}}), "'similar-names'"),
        (lambda folder: edit_the_report(folder, rates={"stale": 0.0}), "'rates' differs"),
        (drop_the_leak, "not the history"),
        (drop_the_leak_and_reseal, "lacks an operation"),
    ],
)
def test_verify_refuses_an_edited_folder(cli, leaky, edit, message):
    edit(shutil.copytree(leaky, Path("copy")))
    assert message in cli("verify", "copy", exit_code=1).stderr


def test_another_tools_history_is_not_taken_for_ours(cli, rows):
    Path("history.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert cli("verify", "history.jsonl", "--dataset", "sample", "--json").json["questions"] == len(rows)


def test_a_failing_provider_is_no_result(cli, provider, tmp_path):
    provider.respond = lambda seen: error(401, "invalid_api_key")
    memory = write_memory("DropsQueuedWrites", tmp_path)
    report = cli("guarantees", "--memory", memory, "--model", "m", "--json", exit_code=1).json
    assert {outcome["status"] for outcome in report["guarantees"].values()} == {"not_tested"}
    assert not report["complete"]
    assert "API key" in report["guarantees"]["isolation"]["reason"]
    assert "built-in embedder" in report["notes"][0]


def test_a_dry_run_counts_the_calls_of_a_real_one(cli, model, tmp_path):
    flags = ("--memory", write_memory("CallsModels", tmp_path), "--model", "gpt-4.1-mini", "--only", "durability")
    estimate = cli("guarantees", *flags, "--dry-run", "--json").json["usage"]
    assert (model.seen, Path("runs").exists()) == ([], False)
    assert estimate["cost_usd"] > 0
    cli("guarantees", *flags)
    assert estimate["requests"] == len(model.seen) > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((), "--memory sqlite"),
        (("--memory", "sqlite", "--only", "isolaton"), "Did you mean 'isolation'"),
        (("--memory", "sqlite", "--allow", "stale"), "Unknown guarantee 'stale'"),
    ],
)
def test_a_wrong_flag_is_named(cli, flags, message):
    assert message in cli("guarantees", *flags, exit_code=2).stderr


def test_a_memory_that_cannot_start_is_not_tested(cli):
    Path("m.py").write_text("import nowhere\nclass M:\n def retain(s, session): ...\n def recall(s, question, k): ...")
    printed = cli("guarantees", "--memory", "m.py", exit_code=1).stdout
    assert "No module named 'nowhere'" in printed
    assert "10 not tested" in printed


def test_fishers_test_gives_the_textbook_value():
    assert chance_of(missing=3, present=1, dropped=1, kept=3) == pytest.approx(17 / 70)
    assert chance_of(missing=0, present=4, dropped=0, kept=12) == 1
