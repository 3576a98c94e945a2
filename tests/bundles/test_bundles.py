import json
from pathlib import Path

import jsonschema
import pytest

from benchseal.bundles.manifest import BundleManifest
from benchseal.bundles.quotes import Quotes
from support.bundles import edit_json, entries, reseal, verify_bundle, write_zip
from support.harnesses import write_harness
from support.provider import KEY

ANSWERS = "attempts/conv-1/1/answers.json"


def test_a_bundle_gives_the_figures_of_its_run(cli, bundle, judged_run):
    ran, report = judged_run[0].report, cli("verify", bundle, "--json").json
    assert (report["level"], report["changes"]) == ("rescored", [])
    assert 0 < report["question_micro_mean"] == ran.question_micro_mean
    assert (report["signature"], report["usage"]) == (ran.signature, ran.usage.model_dump())
    assert report["judges"][0]["accuracy"] == ran.judges[0].accuracy
    page = " ".join(cli("verify", bundle).stdout.split())
    assert "not checked: why answers are wrong, the count of failed questions, the judge's replies" in page
    assert "does not prove" in page


def test_the_manifest_declares_and_fits_its_schema(files):
    manifest = json.loads(files["manifest.json"])
    jsonschema.validate(manifest, BundleManifest.model_json_schema())
    assert (manifest["metric"], manifest["held_out_split"]) == ("sample.open.question_micro_mean.v1", False)
    assert manifest["files"].keys() == files.keys() - {"manifest.json"}


def test_packing_lists_its_files_is_repeatable_and_overwrites_nothing(cli, bundle, judged_run):
    assert "harness/prompt.txt" in cli("pack", judged_run[0].path, "--output", "again.zip").stdout
    assert Path("again.zip").read_bytes() == bundle.read_bytes()
    assert "already exists" in cli("pack", judged_run[0].path, "--output", "again.zip", exit_code=2).stderr


def test_requests_and_a_judges_reasons_stay_out(files, sample):
    packed = b"".join(files.values()).decode()
    golds = [gold for key in sample.keys for gold in key.golds]
    assert not [gold.question for gold in golds if gold.question in packed]
    answered = "".join(gold.answer for gold in golds if gold.index % 2)
    unanswered = [gold.answer for gold in golds if len(gold.answer) > 10 and gold.answer not in answered]
    assert unanswered
    assert not [answer for answer in unanswered if answer in packed]


def test_no_way_of_quoting_the_conversation_gets_it_in(cli, provider, bwrap, sample):
    provider.respond = lambda seen: seen.json["messages"][0]["content"]
    code = """
    from kit.llm import ask
    text = (TASK / "conversation.md").read_text()
    lines = sorted(text.splitlines(), key=len)
    save({0: str(len(ask(text)))})
    (OUT / "retrieved.json").write_text(json.dumps({0: [*lines[-2:], "D1:1"]}))
    (OUT / "trace.json").write_text(json.dumps({0: {"recalled": lines, "hits": [{"ids": lines[-1:], "text": text}]}}))
    print(text)
    sys.exit(lines[-1])
    """
    harness = write_harness("h", code, prepare="(STATE / 'copy').write_text((TASK / 'conversation.md').read_text())")
    cli(
        "run",
        "--harness",
        harness,
        "--dataset",
        "sample",
        "--tasks",
        "conv-1",
        "--model",
        "m",
        "--run-id",
        "r",
        exit_code=1,
    )
    cli("pack", "r")
    packed = b"".join(entries("r.zip").values()).decode()
    turns = [turn.text for turn in sample.keys[0].conversation.turns if len(turn.text) > 40]
    assert not [text for text in turns if text[:40] in packed or text[-40:] in packed]
    assert cli("replay", "r.zip", "--json").json["level"] == "replayed"


@pytest.mark.parametrize("encode", [str, json.dumps, lambda text: f'é"{text[7:]}\\'])
def test_quotations_come_back_exactly(sample, encode):
    quotes = Quotes(sample.keys[0])
    reply = {"text": encode(" ".join(turn.text for turn in sample.keys[0].conversation.turns[3:9]))}
    stored = json.loads(json.dumps(quotes.cut(reply)))
    assert len(json.dumps(stored)) < len(json.dumps(reply)) / 2
    assert list(quotes.restore_all([stored], "calls")) == [reply]


def test_answers_only_keeps_code_prompts_and_replies_out(cli, judged_run):
    finished = judged_run[0]
    assert "One level remains" in cli("pack", finished.path, "--answers-only", "--output", "a.zip").stdout
    files = entries("a.zip")
    assert not [name for name in files if name.startswith(("harness/", "kit/"))]
    assert not [name for name, content in files.items() if b"secret prompt" in content]
    assert not [name for name, content in files.items() if name.startswith("attempts/") and b"choices" in content]
    report = verify_bundle(Path("a.zip"))
    assert (report.level, report.signature, report.usage) == (
        "rescored",
        finished.report.signature,
        finished.report.usage,
    )
    assert "--answers-only" in cli("replay", "a.zip", exit_code=2).stderr


def test_an_unfinished_run_is_not_packed(cli, provider, bwrap):
    provider.respond = lambda seen: (401, {"error": {"message": "no"}}, {})
    cli("run", "--dataset", "sample", "--limit", "1", "--model", "m", "--run-id", "r", exit_code=1)
    assert "--resume" in cli("pack", "r", exit_code=1).stderr
    assert not Path("r.zip").exists()


@pytest.mark.parametrize(
    ("name", "line"),
    [("metric", '"metric": "sample.open.question_micro_mean.v1",'), ("held_out_split", '"held_out_split": false,')],
)
def test_a_missing_declaration_is_rejected_with_the_line_to_add(cli, files, name, line):
    edit_json(files, "manifest.json", lambda manifest: manifest.pop(name))
    assert line in cli("verify", write_zip("x.zip", files), exit_code=2).stderr
    files["manifest.json"] = files["manifest.json"].replace(b"{", b"{" + line.encode(), 1)
    cli("verify", write_zip("x.zip", files))


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        (ANSWERS, lambda answers: answers.update({"1": "other"}), "tasks.sample/conv-1.scores.1 is 1.0"),
        ("manifest.json", lambda manifest: manifest.update(question_micro_mean=0.99), "question_micro_mean is 0.99"),
        ("manifest.json", lambda manifest: manifest.update(held_out_split=True), "held_out_split is true"),
        ("manifest.json", lambda manifest: manifest.update(metric="other.v1"), "the metric is not"),
        ("report.json", lambda report: report["usage"].update(prompt_tokens=1), "usage.prompt_tokens is 1,"),
        ("report.json", lambda report: report["judges"][0].update(accuracy=0.5), "judges[0].accuracy is 0.5"),
        ("report.json", lambda report: report["judges"].append({"accuracy": 1}), "judges is"),
        ("report.json", lambda report: report.update(conversation_mean="0.99"), "conversation_mean is"),
        ("run.json", lambda run: run["harness"]["settings"].update(prompt="Other."), "the setting prompt"),
    ],
)
def test_a_changed_number_is_named_even_under_new_hashes(cli, files, name, change, named):
    edit_json(files, name, change)
    report = cli("verify", write_zip("x.zip", reseal(files)), "--json", exit_code=1).json
    assert report["level"] is None
    assert named in " ".join(report["changes"])


def test_changed_added_and_missing_files_are_named(cli, files):
    files |= {"harness/answer.py": b"pass", "extra.txt": b""}
    del files[ANSWERS]
    page = " ".join(cli("verify", write_zip("x.zip", files), exit_code=1).stdout.split())
    for words in ("harness/answer.py was changed", "extra.txt was added", f"{ANSWERS} is in the manifest, but missing"):
        assert words in page
    assert "Rescored" not in page


def test_what_differs_between_releases_is_no_finding(tmp_path, files):
    def as_another_release(report):
        report.update(signature="scorer:v1@0123456789ab", notes=["Other words."], a_new_figure=0.5)
        del report["answer_length"]

    edit_json(files, "report.json", as_another_release)
    assert verify_bundle(write_zip(tmp_path / "x.zip", reseal(files))).holds


def test_a_self_declared_split_is_not_declared_held_out(cli, bwrap, monkeypatch, tmp_path):
    monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path / "cache"))
    harness = write_harness("h", 'save({q["index"]: "" for q in QUESTIONS})')
    cli("run", "--harness", harness, "--dataset", "sample", "--split", "default", "--side", "eval", "--run-id", "r")
    cli("pack", "r")
    report = verify_bundle(Path("r.zip"))
    assert (report.holds, report.held_out_split) == (True, False)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("notes.txt", f"key = {KEY}", "harness/notes.txt holds the key in HG_AGENT_API_KEY"),
        ("settings.py", "TOKEN = 'ghp_" + "a1B" * 12 + "'", "harness/settings.py holds what looks like a GitHub token"),
        ("tool.zip", KEY, "tool/key.py in harness/tool.zip holds the key"),
    ],
)
def test_a_file_with_a_key_is_named_and_never_packed(cli, provider, name, content, named):
    harness = write_harness("h", "save({})")
    if name.endswith(".zip"):
        write_zip(harness / name, {"tool/key.py": content})
    else:
        (harness / name).write_text(content)
    cli(
        "run",
        "--harness",
        harness,
        "--dataset",
        "sample",
        "--limit",
        1,
        "--sandbox",
        "none",
        "--run-id",
        "r",
        exit_code=None,
    )
    said = cli("pack", "r", exit_code=1).stderr
    assert named in said
    assert content not in said
    assert not Path("r.zip").exists()
    cli("pack", "r", "--answers-only")
