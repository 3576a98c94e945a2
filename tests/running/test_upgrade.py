"""Runs go on across an upgrade that changes the kit and the bundled harnesses."""

import json
import shutil
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.execution.harness import memories, provenance
from support.harnesses import stored_answers, write_harness
from support.provider import echo_hash, error

SMALL = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 1, "--json")
ASKS = "from kit.llm import ask; save({0: ask('?')})"


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """After it, every bundled program fails at once, so a run that ends well has used its own copy."""

    def install():
        newer = shutil.copytree(locations.HARNESSES, tmp_path / "newer")
        for path in [*newer.glob("*/main.py"), newer / "kit/llm.py", newer / "memory/memories/lexical.py"]:
            path.write_text(path.read_text() + "\nraise SystemExit('the newer one')\n")
        for path in [*newer.glob("*/prompt.txt"), newer / "improvers/search.py"]:
            path.write_text(path.read_text() + "\n# Newer.\n")
        (newer / "loop/harness.toml").write_text(
            (newer / "loop/harness.toml").read_text().replace("[settings]", "[settings]\nadded = 1")
        )
        monkeypatch.setattr(locations, "HARNESSES", newer)
        monkeypatch.setattr(memories, "BUNDLED", newer / "memory/memories")
        provenance._bundled_hashes.cache_clear()

    yield install
    provenance._bundled_hashes.cache_clear()


def stopped(cli, provider, *run):
    provider.respond = lambda seen: error(401, "invalid_api_key")
    report = cli(*run, exit_code=1).json
    provider.respond = echo_hash
    return report


def test_a_bundled_harness_is_resumed_with_its_own_copy(cli, provider, upgrade):
    run = (*SMALL, "--model", "m", "--set", "top_k=3")
    before = stopped(cli, provider, *run)
    upgrade()
    assert "setting top_k" not in cli(*run, "--set", "added=2", "--resume", exit_code=2).stderr
    assert "top_k was 3 and is now 10" in cli(*SMALL, "--model", "m", "--resume", exit_code=2).stderr
    after = cli(*run, "--resume")
    assert "own copy" in after.stderr
    assert (after.json["signature"], after.json["complete"]) == (before["signature"], True)
    assert stored_answers(f"runs/{before['run']['id']}") == {"0": echo_hash(provider.seen[-1])}


def test_a_users_harness_is_resumed_with_the_old_kit_unless_it_changed(cli, provider, upgrade, bwrap):
    run = (*SMALL, "--model", "m", "--run-id", "r", "--harness", write_harness("h", ASKS))
    stopped(cli, provider, *run)
    upgrade()
    write_harness("h", f"{ASKS} # changed")
    assert "harness was test@" in cli(*run, "--resume", exit_code=2).stderr
    write_harness("h", ASKS)
    assert cli(*run, "--resume").json["tasks"]["sample/conv-1"]["reason"] is None


def test_a_users_copy_of_a_bundled_harness_does_not_pass_for_it(cli, provider, bwrap):
    main = shutil.copytree(locations.HARNESSES / "fullcontext", Path("mine")) / "main.py"
    main.write_text(main.read_text() + "# mine\n")
    stopped(cli, provider, *SMALL, "--model", "m", "--harness", "mine")
    assert "harness was" in cli(*SMALL, "--model", "m", "--harness", "fullcontext", "--resume", exit_code=2).stderr


def test_a_changed_manifest_in_a_users_copy_is_no_upgrade(cli, provider, bwrap):
    manifest = shutil.copytree(locations.HARNESSES / "memory", Path("mine")) / "harness.toml"
    run = (*SMALL, "--model", "m", "--harness", "mine")
    stopped(cli, provider, *run)
    manifest.write_text(manifest.read_text().replace("top_k = 10", "top_k = 4"))
    assert "harness was" in cli(*run, "--resume", exit_code=2).stderr


def test_a_state_is_reused_with_the_harness_that_made_it(cli, upgrade):
    first = cli(*SMALL, "--memory", "lexical", "--run-id", "first").json
    upgrade()
    second = cli(*SMALL, "--memory", "lexical", "--reuse-state", "first", "--set", "top_k=3").json
    assert (second["run"]["harness_sha256"], second["run"]["settings"]["top_k"]) == (first["run"]["harness_sha256"], 3)
    assert second["tasks"]["sample/conv-1"]["reason"] is None
    refused = cli(*SMALL, "--memory", "lexical", "--reuse-state", "first", "--set", "unit=session", exit_code=2)
    assert "another setting unit" in refused.stderr


def test_rounds_are_resumed_with_their_own_copy(cli, provider, upgrade):
    run = (*SMALL, "--model", "m", "--rounds", 1, "--improver", "search")
    stopped(cli, provider, *run)
    upgrade()
    assert [point["failure"] for point in cli(*run, "--resume").json["rounds"]] == [None, None]


def test_a_run_that_never_got_ready_can_be_given_the_model_that_it_lacked(cli, provider, bwrap):
    harness = write_harness("h", "save({0: 'ready'})", "os.environ['BENCHSEAL_EMBEDDING_MODEL']")
    run = (*SMALL, "--harness", harness, "--run-id", "r", "--resume")
    cli(*run, exit_code=1)
    cli(*run, "--embedding-model", "e")
    assert stored_answers("runs/r") == {"0": "ready"}
    assert json.loads(Path("runs/r/run.json").read_bytes())["embedding_model"] == "e"
    assert "model was None and is now m" in cli(*run, "--embedding-model", "e", "--model", "m", exit_code=2).stderr
