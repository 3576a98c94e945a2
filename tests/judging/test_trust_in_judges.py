"""A judge's controls say whether it is sound, and its record whether its verdicts are its own."""

import errno
import json
import re
from pathlib import Path

import pytest

from benchseal.base import storage
from benchseal.datasets.dataset import open_dataset
from benchseal.judging.backing import Backing, public_calls
from benchseal.judging.explanation import explain
from benchseal.judging.folder import judges_on_record
from benchseal.judging.judge import Answer, Judge, Judgement, answers_in, cases_of
from benchseal.judging.prompts import load_judge_prompt
from benchseal.judging.replies import bare_reply, read_score
from support.judges import judge_answers, judge_by_words
from support.provider import error
from support.results import marked

JUDGE = ("--judge-model", "j", "--judge-prompt", "strict")


def codes(report):
    return [finding["code"] for finding in report["findings"] if finding["judge"]]


def walrus(gold):
    return "a walrus"


@pytest.mark.parametrize("dataset", ["sample-longmemeval", "sample-beam"])
@pytest.mark.parametrize(("mark", "fault"), [(None, None), (0, "rejects 100.0%"), (1, "accepts 100.0%")])
def test_a_judge_that_fails_the_oracle_or_passes_refusals_is_unsound(cli, provider, own_cache, dataset, mark, fault):
    def fixed(seen):
        wants_score = '"score"' in seen.json["messages"][0]["content"]
        return json.dumps({"score": mark}) if wants_score else ("WRONG", "CORRECT")[mark]

    provider.respond = judge_by_words if mark is None else fixed
    report = judge_answers(cli, dataset, walrus, "--judge-prompt", "strict")
    messages = [finding["message"] for finding in report["findings"] if finding["code"] == "judge-unsound"]
    assert [fault in message for message in messages] == ([True] if fault else [])


@pytest.fixture
def judged(cli, provider, own_cache):
    """The folder of a judge that was refused its temperature, gave no verdict at first, and then failed everything."""

    def respond(seen):
        if "temperature" in seen.json:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return "Not a walrus.\nWRONG" if "This is try 3" in seen.body.decode() else "Hard to say."

    provider.respond = respond
    assert codes(judge_answers(cli, "sample", walrus, "--sample", 4, "--seed", 1)) == []
    (folder,) = Path("runs").glob("*/judges/*")
    return folder


@pytest.mark.parametrize("keeps_calls", [True, False])
def test_an_edited_verdict_is_unbacked_until_it_is_judged_again(cli, provider, judged, keeps_calls):
    path, home = judged / "judge.json", judged.parents[1]
    path.write_text(path.read_text().replace('"correct":false', '"correct":true'))
    if not keeps_calls:
        (judged / "calls.jsonl").unlink()
    report = cli("report", home, "--json").json
    (found,) = (finding for finding in report["findings"] if finding["judge"])
    assert (found["code"], found["count"], len(found["questions"])) == ("verdicts-unbacked", 4, 4)
    provider.seen.clear()
    report = cli("judge", home, "--json").json
    assert (codes(report), report["judges"][0]["accuracy"], bool(provider.seen)) == ([], 0, not keeps_calls)


def test_published_calls_back_the_verdicts_without_the_reasons(judged, sample):
    ((judge, calls),) = judges_on_record(judged.parents[1])
    selection, verdicts = marked(sample, walrus)
    public = list(public_calls(judge, calls, selection, verdicts))
    assert "walrus" not in str([call.reply for call in public])
    cases = [case for case in cases_of(answers_in(selection, verdicts).values()) if case.digest in judge.judgements]
    assert {Backing(judge, public).support(case) for case in cases} == {"reply"}
    bare = [call.model_copy(update={"reply": None}) for call in calls]  # as a bundle of 0.1.0 has them
    assert {Backing(judge, bare).support(case) for case in cases} == {"call"}
    broken = [call.model_copy(update={"reply": {"choices": 7}}) for call in calls]
    assert {Backing(judge, broken).support(case) for case in cases} == {"contradicted"}


@pytest.mark.parametrize(
    ("shape", "reply"),
    [
        *(("verdict", f"Both name Oslo.\n{word}") for word in ("CORRECT", "WRONG", "Hm")),
        *(("yes or no", f"{word}. It is Oslo.") for word in ("Yes", "No")),
        *(("score", json.dumps({"score": score, "reason": "Oslo"})) for score in (0, 0.5, 1)),
        *(("label", json.dumps({"reasoning": "Oslo", "label": word})) for word in ("CORRECT", "WRONG")),
    ],
)
def test_a_bare_reply_reads_as_the_whole_one(shape, reply):
    bare = bare_reply(reply, shape)
    assert (read_score(bare, shape), "Oslo" in bare) == (read_score(reply, shape), False)


def test_a_judge_that_a_full_disk_stops_leaves_a_run_that_verifies(cli, provider, monkeypatch):
    provider.respond = lambda seen: "CORRECT"
    cli(
        "run",
        "--dataset",
        "sample",
        "--questions",
        "conv-1/0",
        "--harness",
        "fullcontext",
        "--model",
        "m",
        "--run-id",
        "r",
    )
    write = storage.write

    def until_the_report(path, *arguments, **options):
        if path.name == "report.json":
            raise storage.cannot_write(path, OSError(errno.ENOSPC, "No space left on device"))
        write(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(storage, "write", until_the_report)
        assert "No space left" in cli("judge", "r", *JUDGE, exit_code=1).stderr
    assert cli("verify", "r", "--json").json["judges"][0]["accuracy"] == 1
    provider.seen.clear()
    cli("judge", "r")
    assert (json.loads(Path("runs/r/status.json").read_text())["state"], provider.seen) == ("complete", [])


def test_the_floor_of_an_ordering_is_explained_and_earns_nothing():
    selection, _ = marked(beam := open_dataset("sample-beam"), walrus, "open")
    key, gold = next((key, gold) for key in beam.keys for gold in key.golds if gold.category == "event_ordering")
    answer, reply = Answer.of(selection, key, gold, "a walrus"), '```json\n{"score": 0, "reason": "No event."}\n```'
    failed = {case.digest: Judgement.of(0, reply) for case in answer.cases}
    judge = Judge(model="j", backend="openai", brief=load_judge_prompt("strict", beam.benchmark), judgements=failed)
    judgement = judge.on_answer(beam.benchmark, answer)
    assert (judgement.score > 0, judgement.earned) == (True, 0)
    parts, working, saw_gold = explain(beam.benchmark, gold, answer.text, judgement)
    assert (parts[0], saw_gold) == ((gold.rubric[0], 0, "No event."), False)
    assert re.search(rf"{judgement.score:.2f} .* is no credit", working)
