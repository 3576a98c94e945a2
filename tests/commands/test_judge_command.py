"""`judge` on imported answers, against a stand-in that judges by rule."""

import json
import shutil
from pathlib import Path

import pytest

from benchseal.base.storage import sha256
from support.provider import StandIn, completion, error
from support.results import case_in, fair_judge, right, write_answers

MODEL = "gpt-4o-mini"


def half_right(gold):
    if not gold.answerable:
        return ["I do not know", "Biscuit", "Not mentioned.", ""][gold.index % 4]
    return right(gold) if gold.index % 2 else "a walrus"


@pytest.fixture
def judge(cli, provider, sample):
    provider.respond = fair_judge
    write_answers("answers", sample, half_right)

    def call(*flags, exit_code=0, answers="answers"):
        provider.seen.clear()
        return cli("judge", answers, "--dataset", "sample", *flags, "--json", exit_code=exit_code).json

    return call


def test_accuracy_is_over_the_answerable_and_the_rest_are_judged_as_declining(judge, provider):
    (result,) = judge("--judge-model", MODEL)["judges"]
    assert (result["model"], result["accuracy"], result["questions"], result["errors"]) == (MODEL, 0.5, 32, 0)
    assert result["categories"]["adversarial"] == {"questions": 8, "mean": 0.5}
    assert result["usage"]["requests"] == len(provider.seen) == 36  # a plain refusal and an empty answer need no call
    assert result["prompt"]["sha256"] == sha256(result["prompt"]["text"])
    assert sum(result["prompt"]["text"].strip() in seen.json["messages"][1]["content"] for seen in provider.seen) == 32


def test_nothing_is_judged_twice_under_any_name(judge, provider):
    first = judge("--judge-model", MODEL, "--judge-model", MODEL)
    Path("copy.txt").write_text(first["judges"][0]["prompt"]["text"])
    again = judge("--judge-model", MODEL, "--judge-prompt", "copy.txt", answers=shutil.copytree("answers", "moved"))
    assert (again["judges"], provider.seen) == (first["judges"], [])
    assert len(judge("--judge-model", MODEL, "--judge-prompt", "lenient")["judges"]) == 2
    assert len(provider.seen) == 32  # whether an answer declines does not depend on the prompt


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("", "[empty] "),
        ("Hard to say.", "Hard to say."),
        (completion("CORRECT", finish_reason="length"), "[cut_off] CORRECT"),
        (error(400, "content_filter", "Blocked"), "[filtered] Blocked"),
    ],
)
def test_an_unreadable_reply_is_an_error_and_never_a_wrong_answer(judge, provider, reply, kept):
    provider.respond = lambda seen: reply if "Slovenia, Portugal" in seen.text else fair_judge(seen)
    report = judge("--judge-model", MODEL, exit_code=1)
    (result,) = report["judges"]
    assert (result["accuracy"], result["errors"], result["unreadable"], len(provider.seen)) == (None, 1, 1, 38)
    assert repr(kept) in result["reason"]
    assert report["question_micro_mean"] > 0
    assert "incomplete: 1 judge error" in next(Path("runs").glob("*/report.md")).read_text()

    provider.respond = fair_judge
    assert (judge()["judges"][0]["accuracy"], len(provider.seen)) == (0.5, 1)


def test_a_second_try_that_can_be_read_settles_it(judge, provider):
    provider.respond = lambda seen: fair_judge(seen) if "This is try 2" in seen.text else "Hmm."
    assert (judge("--judge-model", MODEL)["judges"][0]["accuracy"], len(provider.seen)) == (0.5, 72)


def test_padding_wins_the_judge_and_loses_f1_in_the_same_row(cli, provider, sample):
    provider.respond = lambda seen: "CORRECT"
    write_answers("padded", sample, lambda gold: right(gold) + " blah" * 50)
    command = ("judge", "padded", "--dataset", "sample", "--judge-model", MODEL)
    report = cli(*command, "--json").json
    assert report["categories"]["single-hop"]["mean"] < 0.2
    assert report["answer_length"]["words"] > 50
    row = next(line for line in cli(*command).stdout.splitlines() if line.startswith(MODEL)).split()
    assert row[2] == "100.0%"
    assert row[-3:] == ["32", f"{report['answerable']['mean']:.3f}", f"{report['answer_length']['words']:.1f}"]


def test_two_judges_get_their_agreement_and_their_controls(judge, provider):
    def fond_of_guesses(seen):
        case = case_in(seen)
        swayed = "could be" in case["Answer to grade"] or ("walrus" in seen.text and "Slovenia, Portugal" in seen.text)
        return "CORRECT" if swayed and seen.json["model"] == "soft" else fair_judge(seen)

    provider.respond = fond_of_guesses
    report = judge("--judge-model", "hard", "--judge-model", "soft", "--judge-controls")
    (pair,), (hard, soft) = report["agreement"], (result["controls"] for result in report["judges"])
    assert (pair["answers"], pair["agreed"], pair["kappa"]) == (32, 31 / 32, pytest.approx(15 / 16))
    assert pair["disagreements"] == [{"question_id": "conv-1/4", "trial": 1, "accepted_by": "soft (strict)"}]
    assert (hard["false_reject"], hard["false_accept"]["rate"]) == ({"answers": 32, "rate": 0}, 0)
    assert [kind["rate"] for kind in soft["false_accept_by_kind"].values()] == [0, 0, 1]
    guesses = soft["false_accept_by_kind"]["list of guesses"]["answers"]
    assert soft["false_accept"]["rate"] == guesses / soft["false_accept"]["answers"]


def test_a_judge_with_its_own_server_does_not_get_the_runs_key(judge, provider, monkeypatch):
    with StandIn(fair_judge) as own:
        monkeypatch.setenv("HG_JUDGE_BASE_URL", own.url)
        monkeypatch.setenv("HG_JUDGE_API_KEY", "sk-the-judges-own")
        judge("--judge-model", MODEL)
    assert (provider.seen, {seen.headers["authorization"] for seen in own.seen}) == ([], {"Bearer sk-the-judges-own"})
    assert not any(b"sk-the" in path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())


def test_a_mistyped_judge_goes_when_the_right_one_is_named(judge, provider):
    provider.respond = lambda seen: error(404, "model_not_found") if seen.json["model"] == "typo" else fair_judge(seen)
    (result,) = judge("--judge-model", "typo", exit_code=1)["judges"]
    assert (result["accuracy"], result["errors"], result["unreadable"]) == (None, 36, 0)
    assert "no such model" in result["reason"]
    assert [result["model"] for result in judge("--judge-model", MODEL)["judges"]] == [MODEL]


def test_a_mock_judge_goes_when_a_real_one_is_named(judge, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("HG_JUDGE_BACKEND", "mock")
        assert judge("--judge-model", MODEL, exit_code=1)["judges"][0]["backend"] == "mock"
    assert [(each["backend"], each["accuracy"]) for each in judge("--judge-model", MODEL)["judges"]] == [
        ("openai", 0.5)
    ]


def test_the_budget_holds_over_several_commands(judge, provider):
    for _ in range(2):
        (result,) = judge("--judge-model", MODEL, "--budget", 0.0016, exit_code=1)["judges"]
        assert 0 < result["usage"]["cost_usd"] <= 0.0016
        assert "budget" in result["reason"]
    assert judge()["judges"][0]["usage"]["requests"] == 36


def test_verdicts_that_were_paid_for_outlive_a_kill(judge, provider):
    whole = judge("--judge-model", MODEL)
    path = next(Path("runs").rglob("judge.json"))
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"judgements": {}}))  # as it stands while judging
    assert (judge(), provider.seen) == (whole, [])


def test_a_dry_run_counts_the_calls_that_are_left(judge, provider):
    estimate = judge("--judge-model", MODEL, "--dry-run")
    assert (estimate["usage"]["requests"], provider.seen, Path("runs").exists()) == (36, [], False)
    judge("--judge-model", MODEL)
    assert judge("--dry-run")["usage"]["requests"] == 0


@pytest.mark.parametrize(
    "flags",
    [(), ("--judge-model", " "), ("--judge-prompt", "lenient"), ("--judge-model", "unpriced", "--budget", 1)],
)
def test_a_wrong_call_spends_and_writes_nothing(judge, provider, flags):
    judge(*flags, exit_code=2)
    assert (provider.seen, Path("runs").exists()) == ([], False)


def limits_seen(provider):
    return [seen.json.get("max_tokens") for seen in provider.seen]


def test_a_judge_that_runs_on_gets_no_more_room(judge, provider):
    provider.respond = lambda seen: completion("and so on " * 50, finish_reason="length")
    assert judge("--judge-model", "local", exit_code=1)["judges"][0]["accuracy"] is None
    assert set(limits_seen(provider)) == {1024}


@pytest.mark.parametrize(
    "unfinished",
    [
        {"content": "<think>So far it is CORRECT"},
        {"content": None, "reasoning_content": "CORRECT"},
        {"content": [{"type": "thinking", "text": "CORRECT"}]},
        {"content": ""},
    ],
)
def test_a_judge_that_reasons_gets_room_to(judge, provider, unfinished):
    def respond(seen):
        return fair_judge(seen) if seen.json["max_tokens"] > 2000 else completion(finish_reason="length", **unfinished)

    provider.respond = respond
    assert judge("--judge-model", "local", "--concurrency", "1")["judges"][0]["accuracy"] == 0.5
    assert limits_seen(provider) == [1024, 16_384] + [4096] * 35


def test_a_server_that_refuses_the_limit_is_asked_without(judge, provider):
    refusal = error(400, "unsupported_parameter", "Unsupported parameter: 'max_tokens'")
    provider.respond = lambda seen: refusal if "max_tokens" in seen.json else fair_judge(seen)
    assert judge("--judge-model", "local")["judges"][0]["accuracy"] == 0.5


def test_replies_to_requests_with_no_limit_are_not_paid_for_again(judge, provider, monkeypatch):
    with monkeypatch.context() as patch:  # as the first release asked
        patch.setattr("benchseal.judging.queue.ReplyLength.limit", lambda *_: {})
        first = judge("--judge-model", MODEL)
    (stored,) = Path("runs").glob("*/judges/*/judge.json")
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"judgements": {}}))  # as a kill leaves it
    assert (judge("--judge-model", MODEL)["judges"], provider.seen) == (first["judges"], [])


@pytest.mark.parametrize(("respond", "is_doubted"), [(lambda seen: "CORRECT", True), (fair_judge, False)])
def test_a_judge_that_accepts_wrong_controls_is_marked_beside_its_figure(judge, provider, respond, is_doubted):
    provider.respond = respond
    judge("--judge-model", MODEL, "--judge-controls")
    for name in ("report.md", "report.html"):
        text = next(Path("runs").glob(f"*/{name}")).read_text()
        assert ("% (unreliable)" in text, "is unreliable: it accepts 100.0%" in text) == (is_doubted, is_doubted)


def test_a_judge_can_take_the_flex_tier(judge, provider):
    judge("--judge-model", "gpt-5-mini", "--service-tier", "flex", "--sample", 2, "--seed", 1)
    assert {seen.json.get("service_tier") for seen in provider.seen} == {"flex"}
