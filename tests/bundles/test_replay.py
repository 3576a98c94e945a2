import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from benchseal.base.storage import sha256
from benchseal.bundles.pack import pack
from benchseal.execution import choice
from benchseal.stored.result import find_run
from support.bundles import ASKS_THE_MODEL, PROMPT, edit_json, entries, forge, reseal, write_zip
from support.harnesses import write_harness

SMALL = ("--dataset", "sample", "--tasks", "conv-1", "--limit", "3", "--run-id", "r")
LIVE = ("--reproduce", "--model", "m", "--budget", "1", "--prices", "prices.json", "--seed", "1", "--sample", "30")


def packed(cli, *flags):
    cli("run", *SMALL, *flags, exit_code=None)
    pack(find_run(Path("r")))
    return "r.zip"


def asking(extra):
    harness = write_harness("h", f"EXTRA = {extra}" + ASKS_THE_MODEL, toml=PROMPT)
    (harness / "prompt.txt").write_text("Answer.\n")
    return "--harness", harness, "--model", "m"


@pytest.fixture
def live(cli, provider, judged_run):
    Path("prices.json").write_text(json.dumps({"m": {"input": 1, "output": 1}}))
    provider.respond = judged_run[1]
    return provider


def test_a_replay_gets_the_same_answers_and_calls_nobody(cli, bundle, provider, monkeypatch):
    monkeypatch.setenv("HG_AGENT_MODEL", "another")
    replayed = cli("replay", bundle, "--json").json
    assert (replayed["level"], replayed["questions"], replayed["calls_replayed"]) == ("replayed", 40, 40)
    assert not provider.seen


def test_the_bundled_agent_replays_shuffled_and_from_another_sandbox(cli, provider, bwrap):
    bundle = packed(cli, "--model", "m", "--presentation", "open", "--sandbox", "none")
    assert "does not prove" in cli("replay", bundle).stdout


def test_a_replay_uses_the_bundles_own_kit(cli, files):
    files["kit/llm.py"] = b"def ask(prompt): return 'from its own kit'"
    replayed = cli("replay", write_zip("x.zip", files), "--json", exit_code=1).json
    assert {difference["replayed"] for difference in replayed["differences"]} == {"from its own kit"}


def test_an_edited_answer_is_shown_though_the_bundle_rescores(cli, bwrap):
    files = entries(packed(cli, "--harness", write_harness("h", "save(dict.fromkeys(range(3), 'wrong'))")))
    edit_json(files, "attempts/conv-1/1/answers.json", lambda answers: answers.update({"0": "forged"}))
    replayed = cli("replay", write_zip("x.zip", reseal(files)), "--json", exit_code=1).json
    assert (replayed["outcome"], replayed["level"]) == ("differs", "rescored")
    assert [(found["question_id"], found["stored"]) for found in replayed["differences"]] == [("conv-1/0", "forged")]


def test_edited_retrieval_is_only_stated_until_a_rerun_finds_it_out(cli, bwrap, sample):
    flags = ("--dataset", "sample", "--tasks", "conv-1", "--memory", "lexical", "--set", "top_k=1", "--run-id", "r")
    ran = cli("run", *flags, "--json").json
    cli("pack", "r")
    honest = cli("replay", "r.zip", "--json").json
    assert (honest["level"], "retrieval" in honest["stated"]) == ("replayed", False)
    assert cli("replay", "r.zip", "--reproduce", "--json").json["recall"]["difference"] == 0

    files = entries("r.zip")
    best = {gold.index: gold.evidence[:1] for gold in sample.keys[0].golds}
    edit_json(files, "attempts/conv-1/1/recall.json", lambda recall: recall.update(retrieved=best))
    forged = forge("x.zip", files)
    verified = cli("verify", forged, "--json").json
    assert verified["retrieval"]["turn_recall"]["1"] > ran["retrieval"]["turn_recall"]["1"]
    assert (verified["level"], "retrieval" in verified["stated"]) == ("rescored", True)
    replayed = cli("replay", forged, "--json", exit_code=1).json
    assert (replayed["level"], {found["part"] for found in replayed["differences"]}) == ("rescored", {"retrieved"})
    reproduced = cli("replay", forged, "--reproduce", "--json", exit_code=1).json
    assert (reproduced["level"], reproduced["difference"]) == ("rescored", 0)
    assert reproduced["recall"]["interval"][1] < 0


def test_a_failure_that_the_bundle_hides_is_shown(cli, bwrap):
    honest = entries(packed(cli, "--harness", write_harness("h", "save({0: 'a', 1: 'b'}); sys.exit(3)")))
    for name, change, shown in (
        ("answers.json", lambda answers: answers.update(dict.fromkeys("012", "") | answers), "no answer"),
        ("attempt.json", lambda attempt: attempt.update(reason=None, failure=None), "the harness failed"),
    ):
        files = dict(honest)
        edit_json(files, f"attempts/conv-1/1/{name}", change)
        replayed = cli("replay", forge("x.zip", files), "--json", exit_code=1).json
        assert {(found["part"], found["replayed"]) for found in replayed["differences"]} == {("failure", shown)}


def test_a_changed_prompt_is_shown_though_every_hash_fits(cli, files):
    def change(run):
        run["harness"]["settings"]["prompt"], run["prompt_sha256"]["prompt"] = "A fair one.", sha256("A fair one.")

    edit_json(files, "run.json", change)
    page = cli("replay", write_zip("x.zip", reseal(files)), exit_code=1).stdout
    for words in (": differs", "Not on record: 40 requests", "-A fair one.", "+Our secret prompt."):
        assert words in page


def test_a_changed_prompt_file_is_named_and_shown(cli, files):
    files["harness/prompt.txt"] = b"A fair one.\n"
    replayed = cli("replay", write_zip("x.zip", files), "--json", exit_code=1).json
    assert (replayed["outcome"], replayed["level"]) == ("differs", None)
    assert "harness/prompt.txt was changed" in replayed["changes"][0]
    assert "+A fair one." in replayed["prompt_diff"]


def test_requests_that_vary_are_not_replayable(cli, provider, bwrap):
    replayed = cli("replay", packed(cli, *asking("str(time.time())")), "--json", exit_code=1).json
    assert (replayed["outcome"], replayed["level"]) == ("not replayable", "rescored")


def test_requests_with_the_date_are_not_replayable_on_a_later_day(cli, provider, bwrap):
    files = entries(packed(cli, *asking("time.strftime(' Today is %B %d, %Y.')")))
    edit_json(files, "run.json", lambda run: run.update(started=datetime(2020, 1, 1, tzinfo=UTC).isoformat()))
    calls = "attempts/conv-1/1/calls.jsonl"
    files[calls] = files[calls].replace(b'"sha256":"', b'"sha256":"of another day ')
    assert "today's date" in cli("replay", write_zip("x.zip", reseal(files)), "--json", exit_code=1).json["reason"]


def test_a_remote_store_is_played_back_in_order_and_labelled(cli, provider, bwrap, sample):
    said = max((turn.text for turn in sample.keys[0].conversation.turns), key=len)
    provider.respond = lambda seen: {"hit": said, "call": len(provider.seen)}
    code = """
    from urllib.request import urlopen
    url = f"{os.environ['BENCHSEAL_SERVICE_STORE']}/search?private={os.environ['BENCHSEAL_SCOPE']}"
    replies = [json.load(urlopen(url)) for _ in QUESTIONS]
    save({n: f"{reply['call']} {len(reply['hit'])}" for n, reply in enumerate(replies)})
    """
    bundle = packed(cli, "--harness", write_harness("h", code), "--service", f"store={provider.origin}")
    calls = entries(bundle)["attempts/conv-1/1/calls.jsonl"].decode()
    assert not [text for text in (said[:30], "private", provider.origin) if text in calls]
    replayed = cli("replay", bundle, "--json").json
    assert "store was not re-run" in replayed["notes"][0]
    assert len(provider.seen) == 3
    assert "--service store=URL" in cli("replay", bundle, "--reproduce", exit_code=2).stderr


def test_nothing_is_fetched_without_consent(cli, provider, bwrap):
    pin = f'{{url = "{provider.origin}/m", size = 2, sha256 = "{sha256("hi")}"}}'
    provider.respond = lambda seen: (200, b"hi", {})
    harness = write_harness("h", "save({})", toml=f"model_files = {{m = {pin}}}")
    bundle = packed(cli, "--harness", harness)
    provider.seen.clear()
    for command in ("replay", "probe"):
        assert f"2 bytes from {provider.origin}/m" in cli(command, bundle, exit_code=2).stderr
    assert not provider.seen


def test_packages_and_images_are_listed_and_paths_are_never_read(cli, files, tmp_path):
    def needing(line):
        return write_zip("x.zip", files | {"harness/harness.toml": line.encode() + files["harness/harness.toml"]})

    said = cli("replay", needing('requirements = ["left-pad"]\nimage = "their/image"\n'), exit_code=2).stderr
    assert all(words in said for words in ("--install", "package left-pad", "image their/image"))
    assert "package left-pad@1, and" in cli("replay", needing('npm = ["left-pad@1"]\n'), exit_code=2).stderr
    (tmp_path / "secret.py").write_text("")
    said = cli("replay", needing(f'requirements = ["{tmp_path}/secret.py"]\n'), "--install", exit_code=2).stderr
    assert "not a wheel among the harness's files" in said


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("attempts/conv-1/1/attempt.json", {"scope": "a\0b"}),
        ("run.json", {"model": "a\0b"}),
        ("run.json", {"services": ["a=b"]}),
    ],
)
def test_odd_text_never_reaches_the_sandboxs_environment(cli, files, name, values):
    edit_json(files, name, lambda document: document.update(values))
    assert "cannot be a model" in cli("replay", write_zip("x.zip", reseal(files)), exit_code=2).stderr


def test_a_bundled_harness_in_a_bundle_is_a_strangers(cli, provider, monkeypatch):
    bundle = packed(cli, "--harness", "fullcontext", "--model", "m", "--sandbox", "none")
    monkeypatch.setattr(choice, "obstacle", lambda name: "Not here.")
    assert "no sandbox" in cli("replay", bundle, exit_code=2).stderr


def test_a_live_sample_agrees_with_an_honest_bundle(cli, bundle, live):
    reproduced = cli("replay", bundle, *LIVE, "--json").json
    assert (reproduced["level"], reproduced["questions"], len(live.seen)) == ("reproduced", 30, 30)
    assert reproduced["live_mean"] == reproduced["stored_mean"] > 0


def test_a_live_sample_shows_replies_that_the_model_does_not_give(cli, bundle, live):
    live.respond = lambda seen: "no idea"
    reproduced = cli("replay", bundle, *LIVE, "--json", exit_code=1).json
    assert (reproduced["outcome"], reproduced["level"]) == ("differs", "rescored")
    assert reproduced["interval"][1] < 0


def test_nothing_is_spent_without_a_named_model_and_a_budget(cli, bundle, live):
    assert "--model m --budget USD" in cli("replay", bundle, "--reproduce", exit_code=2).stderr
    assert "--budget USD" in cli("replay", bundle, "--reproduce", "--model", "m", exit_code=2).stderr
    assert "--reproduce" in cli("replay", bundle, "--model", "m", exit_code=2).stderr
    assert "not measured" in cli("replay", bundle, *LIVE, "--budget", "0", exit_code=1).stderr
    assert not live.seen


def test_a_result_on_imported_logs_is_packed_replayed_compared_and_ranked_with_no_key(cli, bwrap):
    cli("data", "import", "sample", "--output", "mine", "--plant", 5, "--seed", 1)
    ran = cli("run", "--dataset", "mine", "--memory", "lexical", "--run-id", "r", "--json").json
    cli("pack", "r", "--output", "all/r.zip")
    assert cli("replay", "all/r.zip", "--json").json["level"] == "replayed"
    assert cli("compare", "r", "all/r.zip", "--max-drop", 0, "--json").json["difference"] == 0
    (table,) = cli("board", "all", "--json").json["rankings"]
    assert [row["score"] for row in table["rows"] if row["rank"]] == [ran["question_micro_mean"]]
    printed = [cli(*command).stdout for command in (("verify", "all/r.zip"), ("show", "r", "conv-1/0"))]
    assert "F1" not in "".join([*printed, Path("board/board.md").read_text()])
