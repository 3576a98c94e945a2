"""What users stored with a release still opens, and what they wrote against it still works."""

import inspect
import json
import re
import shutil
from importlib import import_module
from pathlib import Path

import click
import jsonschema
import pytest

import benchseal
from benchseal.base import locations
from benchseal.cli import benchseal as commands
from benchseal.datasets.dataset import open_dataset
from benchseal.execution.harness.harness import HarnessManifest, load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.gateway.record import read_calls
from benchseal.scoring.comparison import Comparison
from benchseal.spec import RunSpec
from support.harnesses import write_harness
from write_schemas import FOLDER, KINDS, schema_of

FROZEN = Path(__file__).with_name("frozen")
PROMISED = set((FROZEN / "surface.txt").read_text().splitlines())
VARIABLES = {line for line in PROMISED if line.startswith("sandbox ")}


def command_line(command, path="benchseal"):
    yield path
    yield from (f"{path} {flag}" for option in command.params for flag in option.opts if flag.startswith("--"))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_line(command.get_command(context, name), f"{path} {name}")


def surface():
    yield from command_line(commands)
    yield from (f"python benchseal.{name}" for name in benchseal.__all__ if hasattr(benchseal, name))
    yield from (f"python benchseal.benchmark.{name}" for name in import_module("benchseal.benchmark").__all__)
    yield from (f"python benchseal.run({name})" for name in RunSpec.model_fields)
    for function in (benchseal.verify, benchseal.compare, benchseal.rows):
        yield from (f"python benchseal.{function.__name__}({name})" for name in inspect.signature(function).parameters)
    yield from (f"compare --json {name}" for name in Comparison.model_fields)
    yield from (
        f"report.json {name}" for name in (*benchseal.Report.model_fields, *benchseal.Report.model_computed_fields)
    )
    yield from (f"harness.toml {name}" for name in HarnessManifest.model_fields)
    for module in ("answers", "calls", "debugger", "llm", "memory", "prompts", "reader", "search", "task"):
        yield from (f"python kit.{module}.{name}" for name in vars(import_module(f"kit.{module}")))


def check_schemas(folder, manifest=1):
    """Every JSON file that benchseal wrote there fits the published schema of its name."""
    paths = [path for path in Path(folder).rglob("*.json*") if not {"state", "harness", "kit"} & set(path.parts)]
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8")
        for document in map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text]):
            schema = FOLDER / f"{'rollup' if 'rankings' in document else path.stem}.schema.json"
            jsonschema.Draft202012Validator(json.loads(schema.read_bytes())).validate(document)
            formats = {"answers": [None], "calls": [1, 2, 3], "manifest": [manifest]}
            assert document.get("format") in formats.get(path.stem, [1]), path


def without_new_keys(rebuilt, stored):
    """A later release may add keys to a report, and must keep the value of every one that was stored."""
    if isinstance(rebuilt, dict) and isinstance(stored, dict):
        return {key: without_new_keys(value, stored[key]) for key, value in rebuilt.items() if key in stored}
    if isinstance(rebuilt, list) and isinstance(stored, list) and len(rebuilt) == len(stored):
        return list(map(without_new_keys, rebuilt, stored))
    return rebuilt


def test_no_promised_name_or_flag_is_gone():
    assert PROMISED - VARIABLES - set(surface()) == set()


def test_no_promised_variable_of_the_sandbox_is_gone(cli, provider, tmp_path):
    seen = tmp_path / "seen"
    harness = write_harness("h", f"open({str(seen)!r}, 'a').write(' '.join(os.environ) + ' ')")
    run = ("run", "--harness", harness, "--dataset", "sample", "--tasks", "conv-1", "--sandbox", "none", "--model", "m")
    cli(*run, "--embedding-model", "e", "--service", f"store={provider.origin}", exit_code=1)  # it answers nothing
    cli(*run, "--dry-run")
    assert VARIABLES
    assert VARIABLES - {f"sandbox {name}" for name in seen.read_text().split()} == set()


@pytest.mark.parametrize("name", KINDS)
def test_the_published_schemas_are_current(name):
    def without_prose(part):  # pydantic's wording of a schema varies with its version
        return {key: value for key, value in part.items() if key not in ("title", "description") or type(value) is dict}

    published, current = (FOLDER / f"{name}.schema.json").read_bytes(), json.dumps(schema_of(KINDS[name]))
    published, current = (json.loads(text, object_hook=without_prose) for text in (published, current))
    assert published == current, "run `make schemas`"


def test_a_run_folder_of_the_first_release_opens_whole(cli):
    shutil.unpack_archive(FROZEN / "run-1.zip", "old")
    check_schemas("old")
    stored = json.loads(Path("old/report.json").read_bytes())
    assert benchseal.verify("old").question_micro_mean == pytest.approx(stored["question_micro_mean"])
    rebuilt = cli("report", "old", "--json").json
    for name in ("usage", "tasks", "retrieval", "run"):
        assert without_new_keys(rebuilt[name], stored[name]) == stored[name]
    assert rebuilt["judges"][0]["accuracy"] == stored["judges"][0]["accuracy"] == 1
    assert "larch" in cli("show", "old", "conv-1/0").stdout
    cli("pack", "old")


def test_a_bundle_of_the_first_release_holds_and_replays(cli, bwrap):
    replayed = cli("replay", FROZEN / "bundle-1.zip", "--json").json
    assert (replayed["level"], replayed["calls_replayed"]) == ("replayed", 40)
    shutil.unpack_archive(FROZEN / "bundle-1.zip", "bundle")
    check_schemas("bundle")


def test_a_config_of_the_first_release_runs(cli, provider):
    provider.respond = lambda seen: "CORRECT"
    assert cli("run", "--config", FROZEN / "matrix-1.yaml", "--json").json["complete"]
    assert {seen.json["model"] for seen in provider.seen} == {"reader", "judge"}
    check_schemas("runs")


@pytest.mark.parametrize(
    ("name", "score", "answers", "reply"), [("longmemeval", 1 / 3, 3, "In spring."), ("beam", 0.565825, 10, "Reply ")]
)
def test_a_judged_run_folder_of_the_second_release_opens_whole(cli, name, score, answers, reply):
    shutil.unpack_archive(FROZEN / f"{name}-run-2.zip", "old")
    check_schemas("old")
    stored = json.loads(Path("old/report.json").read_bytes())
    assert benchseal.verify("old").headline.value == pytest.approx(score, abs=1e-6)
    rebuilt = cli("report", "old", "--json").json
    # The scorer's hash is that of its source, which any release may reword.
    recipe, _, judge = re.sub(r"scorer:\S+", "", rebuilt["signature"]).partition(" | judge:")
    assert recipe == re.sub(r"scorer:\S+", "", stored["signature"])
    assert judge.startswith("openai/judge | judge-prompt:strict@")
    for part in ("usage", "tasks", "retrieval", "run", "judges", "environment", "reused_calls"):
        assert without_new_keys(rebuilt.get(part), stored.get(part)) == stored.get(part), part
    assert rebuilt["environment"]["python"] == "3.11.7"
    assert len(benchseal.rows("old")) == answers
    calls = cli("show", "old", f"{next(iter(stored['tasks']))}/0", "--json").json["calls"]
    assert calls[-1]["reply"].startswith(reply)
    cli("pack", "old")
    cli("verify", "old.zip")


@pytest.mark.parametrize(
    ("name", "score", "routes", "calls", "reused"),
    [("longmemeval", 1 / 3, {"responses", "messages"}, 6, None), ("beam", 0.565825, {"chat/completions"}, 10, 18)],
)
def test_a_bundle_of_the_second_release_holds_and_replays(cli, bwrap, name, score, routes, calls, reused):
    bundle = FROZEN / f"{name}-bundle-2.zip"
    verified = benchseal.verify(bundle)
    assert verified.headline.value == pytest.approx(score, abs=1e-6)
    assert (verified.reused_calls and verified.reused_calls.reused.requests) == reused
    replayed = cli("replay", bundle, "--json").json
    assert (replayed["level"], replayed["calls_replayed"]) == ("replayed", calls)
    shutil.unpack_archive(bundle, "bundle")
    check_schemas("bundle", manifest=2)
    recorded = [call for path in Path("bundle/attempts").rglob("calls.jsonl") for call in read_calls(path)]
    assert {(call.format, call.route) for call in recorded} == {(2, route) for route in routes}


def test_a_run_and_a_bundle_of_the_second_release_keep_the_harbor_presentation(cli, bwrap):
    shutil.unpack_archive(FROZEN / "locomo-run-2.zip", "old")
    stored = json.loads(Path("old/report.json").read_bytes())
    for path in ("old", FROZEN / "locomo-bundle-2.zip"):
        verified = benchseal.verify(path)
        assert "presentation:harbor" in verified.signature
        assert without_new_keys(verified.model_dump(mode="json"), stored)["retrieval"] == stored["retrieval"]
        assert verified.judges[0].accuracy == stored["judges"][0]["accuracy"]
    assert cli("replay", FROZEN / "locomo-bundle-2.zip", "--json").json["level"] == "replayed"


def test_an_unfinished_run_of_the_second_release_resumes_with_its_old_command(cli, provider, bwrap):
    shutil.unpack_archive(FROZEN / "unfinished-run-2.zip", "runs/memory-20261230-050252-0303")
    command = ("run", "--dataset", "sample", "--memory", "lexical", "--model", "gpt-4.1-mini", "--budget", 5)
    report = cli(*command, "--resume", "--json").json
    assert (report["run"]["id"], report["complete"]) == ("memory-20261230-050252-0303", True)
    assert "presentation:harbor" in report["signature"]
    assert len(provider.seen) == 20  # the first conversation is not asked again


def test_mcp_servers_of_the_second_release_are_understood():
    started, running = (
        with_memory(load_harness("memory"), str(FROZEN / f"mcp-{kind}-2.toml")) for kind in ("command", "service")
    )
    assert "notes-server==1.0" in started.requirements
    assert (started.needs.model, started.needs.services, bool(started.cleanup)) == (True, (), False)
    assert (running.needs.embedding_model, running.needs.services, bool(running.cleanup)) == (True, ("notes",), True)


@pytest.mark.parametrize(("name", "questions"), [("longmemeval", 8), ("beam", 20)])
def test_a_dataset_of_the_second_release_keeps_its_benchmark(tmp_path, name, questions):
    folder = shutil.copytree(locations.ROOT / f"data/datasets/sample-{name}", tmp_path / "ours")
    shutil.copy(FROZEN / f"dataset-{name}-2.toml", folder / "dataset.toml")
    dataset = open_dataset(str(folder))
    assert (dataset.ref.name, dataset.benchmark.name) == (f"our-{name}", name)
    assert sum(len(key.golds) for key in dataset.keys) == questions


def test_what_rounds_store_fits_the_schemas(tmp_path):
    flags = {"dataset": "sample", "limit": 1, "split": "default", "rounds": 1, "improver": "search"}
    report = benchseal.run(runs_root=tmp_path, **flags)
    assert len(report.rounds) == 2
    check_schemas(tmp_path)


def test_a_file_from_a_newer_release_is_refused(cli):
    shutil.unpack_archive(FROZEN / "run-1.zip", "new")
    Path("new/run.json").write_text(Path("new/run.json").read_text().replace('"format": 1', '"format": 2', 1))
    assert "Upgrade benchseal" in cli("report", "new", exit_code=2).stderr


def test_the_python_api_names_a_wrong_argument():
    with pytest.raises(benchseal.BenchsealError, match="Did you mean 'trials'"):
        benchseal.run(trails=2)
