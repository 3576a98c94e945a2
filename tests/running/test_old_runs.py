"""What earlier releases left unfinished is finished by the old command."""

import json
import shutil
from pathlib import Path

from benchseal.matrix.folder import members_of
from support.provider import StandIn

FROZEN = Path(__file__).parents[1] / "frozen"


def test_the_first_releases_false_zeros_are_made_again_and_its_scope_is_cleaned_up(cli, provider, bwrap):
    shutil.unpack_archive(FROZEN / "unproven-run-1.zip", "runs/unproven")
    shutil.copytree("runs/unproven/harness", "h")
    attempts = sorted(Path("runs/unproven/attempts/conv-1").glob("*/attempt.json"))
    sound, _, _, stopped = (json.loads(path.read_bytes()) for path in attempts)
    provider.respond = lambda seen: "in March"
    run = ("run", "--harness", "h", "--dataset", "sample", "--tasks", "conv-1", "--limit", 1, "--trials", 4)
    with StandIn(lambda seen: (200, {}, {})) as store:
        said = cli(*run, "--model", "m", "--service", f"store={store.url}", "--resume").stderr
    assert "3 attempts to make" in said
    assert json.loads(attempts[0].read_bytes()) == sound
    assert any(seen.path.endswith(f"/delete/{stopped['scope']}") for seen in store.seen)


def test_a_matrix_of_the_second_release_keeps_its_budget_and_its_presentation(cli, provider, bwrap):
    shutil.unpack_archive(FROZEN / "unfinished-matrix-2.zip")
    assert [member.path for member in members_of(Path("runs/m")).runs] == ["one", "two"]
    resume = ("run", "--config", "m.yaml", "--prices", "prices.yaml", "--resume", "--json")
    assert "The budget of $0.5 still holds" in cli(*resume, exit_code=1).stderr
    assert not provider.seen
    (ranking,) = cli(*resume, "--budget", 2).json["rankings"]
    assert [entry["report"]["presentation"] for entry in ranking["entries"]] == ["harbor"] * 3
