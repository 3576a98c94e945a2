"""What users stored with a release still opens, and what they wrote against it still works."""

import json
import shutil
from importlib import import_module
from pathlib import Path

import click
import jsonschema
import pytest

import benchseal
from benchseal.cli import benchseal as commands
from benchseal.execution.harness.harness import HarnessManifest
from benchseal.model import RunSpec
from write_schemas import FOLDER, KINDS, schema_of

FROZEN = Path(__file__).with_name("frozen")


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
    yield from (f"python benchseal.run({name})" for name in RunSpec.model_fields)
    yield from (f"report.json {name}" for name in benchseal.Report.model_fields)
    yield from (f"harness.toml {name}" for name in HarnessManifest.model_fields)
    for module in ("answers", "llm", "memory", "reader", "search", "task"):
        yield from (f"python kit.{module}.{name}" for name in vars(import_module(f"kit.{module}")))


def check_schemas(folder):
    """Every JSON file that benchseal wrote there fits the published schema of its name."""
    paths = [path for path in Path(folder).rglob("*.json*") if not {"state", "harness", "kit"} & set(path.parts)]
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8")
        for document in map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text]):
            schema = FOLDER / f"{'rollup' if 'rankings' in document else path.stem}.schema.json"
            jsonschema.Draft202012Validator(json.loads(schema.read_bytes())).validate(document)
            assert document.get("format") in {"answers": [None], "calls": [1, 2]}.get(path.stem, [1]), path


def test_no_promised_name_or_flag_is_gone():
    assert set((FROZEN / "surface.txt").read_text().splitlines()) - set(surface()) == set()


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
        assert rebuilt[name] == stored[name]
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
