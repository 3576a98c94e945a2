"""The figures and controls of judged benchmarks, against a stand-in that judges by rule."""

import json
from pathlib import Path

import pytest

from benchseal.benchmarks.registry import find_benchmark
from benchseal.judging.graders import graders_from
from benchseal.judging.judge import Judgement
from benchseal.judging.reuse import keep, reusable
from benchseal.spec import RunSpec
from support.judges import judge_answers, judge_by_words
from support.provider import StandIn
from support.results import case_in

STRICT = ("--judge-prompt", "strict")


@pytest.fixture
def judge(cli, provider, own_cache):
    provider.respond = judge_by_words

    def call(answer, *flags, dataset="sample-longmemeval", **options):
        provider.seen.clear()
        return judge_answers(cli, dataset, answer, *STRICT, *flags, **options)

    return call


def walrus(gold):
    return "a walrus"


def test_longmemeval_counts_abstentions_and_also_averages_by_type(judge, cli):
    report = judge(lambda gold: "Not mentioned here" if gold.category == "multi-session" else gold.answer)
    (result,) = report["judges"]
    assert (report["headline"]["value"], result["questions"]) == (6 / 8, 8)
    assert result["figures"] == pytest.approx({"type_averaged_accuracy": 5 / 6, "abstention_accuracy": 1 / 2})
    assert result["control_scores"]["accuracy"] == {"noop": 0, "refuse": 2 / 8, "oracle": 1}

    Path("a.json").write_text(json.dumps(report))
    Path("b.json").write_text(json.dumps(judge(walrus, folder="others")))
    compared = cli("compare", "a.json", "b.json", "--on", "judge", "--json").json
    assert (compared["questions"], compared["difference"]) == (8, -6 / 8)


def test_beam_gives_half_credit_and_the_rubric_mean_beside_the_order(judge):
    def answer(gold):
        return "\n".join(reversed(gold.rubric)) if gold.category == "event_ordering" else "half"

    (result,) = judge(answer, dataset="sample-beam")["judges"]
    assert (result["accuracy"], result["categories"]["event_ordering"]["mean"]) == (pytest.approx(0.45), 0)
    assert result["figures"] == {"event_ordering_rubric_mean": 1}
    controls = result["control_scores"]["accuracy"]
    assert controls["noop"] == 0 < controls["refuse"] < controls["blind"] < controls["oracle"]


def test_an_ordering_of_endless_lines_scores_zero_and_costs_nothing(judge, provider):
    def answer(gold):
        return "\n".join([*gold.rubric, *(f"line {n}" for n in range(500))]) * (gold.category == "event_ordering")

    assert judge(answer, dataset="sample-beam")["judges"][0]["categories"]["event_ordering"]["mean"] == 0
    assert not any("line 7" in str(seen.json) for seen in provider.seen)


def test_controls_are_estimated_paid_for_once_and_then_reused(judge, provider):
    assert judge(walrus, "--dry-run")["usage"]["requests"] == 3 * 8  # the answers, refuse and oracle
    first = judge(walrus)["judges"][0]
    assert first["usage"]["requests"] == len(provider.seen) == 24
    assert judge(lambda gold: "a seal", "--dry-run", folder="others")["usage"]["requests"] == 8
    second = judge(lambda gold: "a seal", folder="others")["judges"][0]
    assert {case_in(seen)["Answer to grade"] for seen in provider.seen} == {"a seal"}
    assert second["control_scores"] == first["control_scores"] | {"reused": 16}


def test_verdicts_are_not_reused_from_another_judge_server_or_folder(judge, provider, monkeypatch, own_cache):
    judge(walrus)
    assert judge(walrus, "--judge-prompt", "lenient")["judges"][1]["control_scores"]["reused"] == 0
    with StandIn(judge_by_words) as other:
        monkeypatch.setenv("HG_AGENT_BASE_URL", other.url)
        judge(walrus)  # its folder has every verdict, which this server never gave
        assert other.seen == []
        assert judge(lambda gold: "a seal", folder="others")["judges"][0]["control_scores"]["reused"] == 0
        for path in own_cache.glob("control-verdicts/*.json"):
            path.write_text("{")
        assert judge(lambda gold: "a crab", folder="more")["judges"][0]["control_scores"]["reused"] == 0


def test_a_debug_run_leaves_no_verdict_for_others(provider, own_cache):
    for debug in (True, False):
        spec = RunSpec(judge_models=("j",), judge_prompt="strict", debug=debug)
        (grader,) = graders_from(spec, find_benchmark("beam"))
        keep(grader, {"case": Judgement(correct=True)})
        assert ("case" in reusable(grader)) != debug


def test_a_control_without_a_verdict_has_no_score_and_is_tried_again(judge, provider):
    provider.respond = lambda seen: "Hm." if "Not mentioned" in seen.text else judge_by_words(seen)
    (result,) = judge(walrus, exit_code=1)["judges"]
    assert (result["accuracy"], result["control_scores"]["accuracy"]["refuse"]) == (0, None)
    provider.respond = judge_by_words
    assert judge(walrus)["judges"][0]["control_scores"]["accuracy"]["refuse"] == 2 / 8


def test_the_budget_covers_the_controls(judge, provider):
    spent = judge(walrus, "--budget", 0.0015, "--concurrency", 1, exit_code=1)["judges"][0]
    assert (spent["accuracy"], "budget" in spent["reason"]) == (0, True)
    assert spent["control_scores"]["errors"] > 0 < spent["usage"]["cost_usd"] <= 0.0015


def test_locomo_judges_its_controls_only_when_asked(judge, provider):
    provider.respond = lambda seen: "WRONG" if "Gold answer" not in case_in(seen) else judge_by_words(seen)
    assert judge(walrus, dataset="sample")["judges"][0]["control_scores"] is None
    (result,) = judge(walrus, "--control-scores", dataset="sample")["judges"]
    controls = result["control_scores"]["accuracy"]
    assert controls["noop"] == controls["refuse"] == 0 <= controls["blind"] < 0.9 < controls["oracle"]


@pytest.mark.parametrize("dataset", ["sample-longmemeval", "sample-beam"])
def test_a_judge_that_passes_anything_is_found_out(judge, provider, dataset):
    fair = judge(walrus, "--judge-controls", dataset=dataset)["judges"][0]["controls"]
    assert fair["false_reject"]["rate"] == fair["false_accept_by_kind"]["another question's answer"]["rate"] == 0
    provider.respond = lambda seen: '{"score": 1}' if '\\"score\\"' in seen.text else "CORRECT"
    lax = judge(walrus, "--judge-controls", "--judge-prompt", "lenient", dataset=dataset)["judges"][1]["controls"]
    assert lax["false_accept"]["rate"] == 1
