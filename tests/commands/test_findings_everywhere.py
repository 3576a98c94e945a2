"""Every command opens every kind of result, and tells the same findings about it in every form."""

import json
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from benchseal.bundles.pack import pack
from benchseal.commands.run import start
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder
from benchseal.stored.reports import refresh_reports
from support.bundles import entries, forge
from support.harnesses import write_harness
from support.provider import KEY, StandIn
from support.result_files import make_rows, save

ANSWERS_ONE = """
from kit.llm import ask
save({QUESTIONS[0]["index"]: ask(QUESTIONS[0]["question"])})
"""
LEAKS = """
save({q["index"]: "oak" for q in QUESTIONS})
(OUT / "trace.json").write_text(json.dumps({q["index"]: {"hits": [{"text": TEXT}]} for q in QUESTIONS}))
"""
OF_THE_BROKEN = {"mock", "no-sandbox", "partial", "mostly-failed"}
OF_THE_LEAKY = {"foreign-text", "judge-unsound", "partial", "verdicts-unbacked"}
FINDINGS = {
    "broken": OF_THE_BROKEN,
    "broken.zip": OF_THE_BROKEN,
    "leaky": OF_THE_LEAKY,
    "leaky.zip": OF_THE_LEAKY,
    "errors.json": {"error-answers"},
    "judged": {"error-answers"},
}
CODES = set().union(*FINDINGS.values())


def without_judges_calls(files):
    return {name: content for name, content in files.items() if not (name.startswith("judges/") and "calls" in name)}


@pytest.fixture(scope="module")
def root(tmp_path_factory, bwrap, sample):
    """A folder with the results in FINDINGS."""
    root = tmp_path_factory.mktemp("findings")
    foreign = max((turn.text for turn in sample.keys[1].conversation.turns), key=len)
    with chdir(root), pytest.MonkeyPatch.context() as patch:
        flags = {"dataset": "sample", "tasks": ("conv-1",), "limit": 4, "runs_root": root}
        start(
            RunSpec(
                harness=str(write_harness("a", ANSWERS_ONE)), model="mock", sandbox="none", run_id="broken", **flags
            )
        )
        with StandIn(lambda seen: "CORRECT") as lenient:
            patch.setenv("HG_AGENT_BASE_URL", lenient.url)
            patch.setenv("HG_AGENT_API_KEY", KEY)
            harness = str(write_harness("b", f"TEXT = {foreign!r}{LEAKS}"))
            start(RunSpec(harness=harness, judge_models=("j",), judge_controls=True, run_id="leaky", **flags))
        for name in ("broken", "leaky"):
            pack(RunFolder(root / name))
        forge("leaky.zip", without_judges_calls(entries("leaky.zip")))
        for calls in root.glob("leaky/judges/*/calls.jsonl"):
            calls.write_text(calls.read_text().replace("CORRECT", "WRONG"))
        refresh_reports(RunFolder(root / "leaky"))
        save("errors.json", [row | {"prediction": "Error: Request timed out."} for row in make_rows(sample)])
    return root


@pytest.fixture(params=FINDINGS)
def name(request, cli, provider, root):
    if request.param == "judged" and not (root / "judged").exists():
        provider.respond = lambda seen: "WRONG"
        cli("judge", root / "errors.json", "--dataset", "sample", "--judge-model", "j")
        shutil.move(next(Path("runs").glob("judged-*")), root / "judged")
    return request.param


def codes_in_json(document):
    if isinstance(document, list):
        return set().union(*map(codes_in_json, document))
    if not isinstance(document, dict):
        return set()
    return ({document["code"]} & CODES if "code" in document else set()) | codes_in_json(list(document.values()))


def codes_in_text(text):
    """As a finding's line shows them, alone or with the result's name."""
    return {code for code in CODES if f"{code}: " in text or f"{code} (" in text}


def test_the_results_have_every_finding_of_the_design():
    assert len(CODES) == 8


def test_every_command_tells_the_same_findings(cli, root, name):
    where = ("--runs-root", root, "--dataset", "sample")
    page = ("--html", "page.html")
    commands = [
        ("verify", name, *page),
        ("report", name, *page),
        ("report", name, "--on", "answerable", *page),
        ("compare", name, name, *page),
        ("show", name, "conv-1/1"),
        *([("replay", name)] if name.endswith(".zip") else []),
    ]
    for command in commands:
        assert codes_in_text(cli(*command, *where, exit_code=None).stdout) == FINDINGS[name], command
        if "--html" in command:
            assert codes_in_text(Path("page.html").read_text()) == FINDINGS[name], command
        as_json = cli(*(word for word in command if word not in page), *where, "--json", exit_code=None).json
        assert codes_in_json(as_json) == FINDINGS[name], command
    if (root / name).is_dir():
        assert codes_in_json(json.loads((root / name / "report.json").read_text())) == FINDINGS[name]
        for file in ("report.md", "report.html"):
            assert codes_in_text((root / name / file).read_text()) == FINDINGS[name], file


def test_a_board_tells_them_too_and_ranks_only_what_they_allow(cli, root, name):
    Path("all").mkdir()
    (shutil.copytree if (root / name).is_dir() else shutil.copy)(root / name, Path("all", name))
    board = cli("board", "all", "--dataset", "sample", "--json").json
    assert codes_in_json(board) == FINDINGS[name]
    assert bool(board["rankings"]) == (name in ("errors.json", "judged"))
    for file in ("board.md", "board.html"):
        assert codes_in_text(Path("board", file).read_text()) == FINDINGS[name], file


def test_verdicts_that_no_reply_backs_reach_no_level(cli, root):
    for command in ("verify", "replay"):
        assert cli(command, root / "leaky.zip", "--json", exit_code=1).json["level"] is None
    assert "no reply backs" in cli("pack", root / "leaky", exit_code=1).stderr


def test_show_prints_what_the_memory_returned_and_a_bundle_keeps_it_out(cli, root, sample):
    (hit,) = cli("show", root / "leaky", "conv-1/1", "--json").json["hits"]
    assert hit["text"] in [turn.text for turn in sample.keys[1].conversation.turns]
    assert (hit["is_foreign"], hit["is_evidence"]) == (True, False)
    assert f"[from another conversation] {hit['text'][:20]}" in cli("show", root / "leaky", "conv-1/1").stdout
    assert hit["text"][:30].encode() not in entries(root / "leaky.zip")["attempts/conv-1/1/recall.json"]
