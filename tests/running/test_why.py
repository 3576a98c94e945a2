"""What a run says about each question: why it went wrong, and what the gateway measured. And the gates on that."""

import json
import time
from pathlib import Path

import pytest

from benchseal.errors import UsageError
from benchseal.scoring.gates import Limit, check_limit
from benchseal.scoring.measures import Named
from benchseal.scoring.report import GatewayFigures, Percentiles
from benchseal.scoring.summary import summarize
from support.harnesses import write_harness
from support.provider import completion
from support.results import marked

RUN = ("run", "--dataset", "sample", "--tasks", "conv-1", "--limit", 3, "--sandbox", "none", "--json", "--run-id")
# No request holds its question's words, and all share the first.
PLAIN_HTTP = """
from urllib.request import Request, urlopen
def ask(text, headers):
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": text}]}).encode()
    urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)).read()
for question in QUESTIONS:
    index, how = str(question["index"]), SETTINGS["how"]
    if how == "announce":
        urlopen(os.environ["BENCHSEAL_QUESTION_URL"] + "/" + index, b"").read()
    headers = {"Benchseal-Question": index} if how == "header" or (how == "some" and index == "0") else {}
    ask("x" * 10, headers)
    ask("x" * len(question["question"]), headers)
save({question["index"]: "a" for question in QUESTIONS})
"""


@pytest.fixture
def run(cli, provider):
    provider.respond = lambda seen: completion("a", prompt_tokens=len(seen.json["messages"][0]["content"]))
    write_harness("h", PLAIN_HTTP, toml="[settings]\nhow = 'silent'")
    return lambda name, *flags: cli(*RUN, name, "--harness", "h", "--model", "m", *flags).json


@pytest.mark.parametrize(
    "flags",
    [("--set", "how=header", "--presentation", "open"), ("--set", "how=announce"), ("--delivery", "independent")],
)
def test_the_gateway_knows_each_question_s_calls(cli, run, flags):
    report = run("r", *flags)
    shown = [cli("show", "runs/r", f"conv-1/{index}", "--json").json for index in range(3)]
    tokens = [10 + len(detail["question"]) + 2 * 2 for detail in shown]
    assert [detail["tokens"] for detail in shown] == tokens
    assert report["gateway"]["question_tokens"] == {"p50": sorted(tokens)[1], "p95": max(tokens)}
    assert report["gateway"]["question_seconds"]["p95"] == max(detail["seconds"] for detail in shown) > 0
    assert [(len(detail["calls"]), detail["calls_guessed"]) for detail in shown] == [(2, False)] * 3


def test_a_figure_that_would_cover_only_some_questions_is_not_given_and_does_not_pass(cli, run):
    gateway = run("r", "--set", "how=some")["gateway"]
    assert gateway["question_seconds"] is gateway["question_tokens"] is None
    assert "named no question for 4 calls" in Path("runs/r/report.md").read_text()
    gates = ("--max", "latency=9", "--max", "tokens=+0", "--max", "cost=9", "--max-drop", 0)
    compared = cli("compare", "runs/r", "runs/r", *gates, "--json", exit_code=1).json
    assert (compared["outcome"], [gate["outcome"] for gate in compared["gates"]]) == (
        "unknown",
        ["unknown", "pass", "unknown"],
    )


def test_reused_calls_gate_at_their_first_time_and_cost_and_a_bundle_gives_the_same(cli, run, provider):
    provider.respond = lambda seen: time.sleep(0.02) or completion("a")
    Path("prices.yaml").write_text("m: {input: 1, output: 1}")
    flags = ("--set", "how=header", "--prices", "prices.yaml")
    first, again = run("a", *flags), run("b", *flags, "--reuse-calls", "runs/a")
    assert again["reused_calls"]["paid"]["requests"] == 0
    assert again["gateway"] == first["gateway"]
    output = cli("compare", "runs/a", "runs/b", "--max", "cost=0.001", "--max-drop", 0, exit_code=1).output
    assert "Regression: cost" in output
    assert "Pass: the question-micro mean" in output
    cli("pack", "runs/b")
    verified = cli("verify", "b.zip", "--json").json
    assert [verified[key] for key in ("gateway", "environment")] == [again["gateway"], again["environment"]]


def test_a_memory_s_own_calls_count_for_their_question_and_its_misses_are_told_from_misreadings(cli, provider, sample):
    golds = [gold for gold in sample.keys[0].golds if gold.answerable and gold.evidence][:3]
    recalls = {gold.question: gold.evidence for gold in golds[1:]}
    Path("mine.py").write_text(
        "import json, os\nfrom urllib.request import urlopen\nfrom kit.memory import Hit\n"
        "class Mine:\n    def retain(self, session): ...\n    def recall(self, question, k):\n"
        "        body = {'model': 'm', 'messages': [{'role': 'user', 'content': question}]}\n"
        "        urlopen(os.environ['OPENAI_BASE_URL'] + '/chat/completions', json.dumps(body).encode())\n"
        f"        return [Hit(id, [id]) for id in {recalls!r}.get(question, ())]\n"
    )
    provider.respond = lambda seen: completion(golds[2].answer if golds[2].question in seen.text else "zebra")
    ids = [f"conv-1/{gold.index}" for gold in golds]
    chosen = ("--questions", ",".join(ids), "--memory", "mine.py", "--model", "m", "--sandbox", "none")
    printed = cli("run", "--dataset", "sample", *chosen, "--run-id", "r").output
    report = json.loads(Path("runs/r/report.json").read_bytes())
    assert report["outcomes"]["questions"] == {"missed": ids[:1], "misread": ids[1:2]}
    assert report["gateway"]["question_tokens"] == {"p50": 2004, "p95": 2004}
    for text in (printed, Path("runs/r/report.md").read_text()):
        assert "evidence not retrieved" in text
        assert "tokens p50 2,004" in " ".join(text.split())


@pytest.mark.parametrize(
    ("limit", "outcome"),
    [
        ("latency=3", "pass"),
        ("latency=2.9", "regression"),
        ("Latency = +50%", "pass"),
        ("latency=+49%", "regression"),
        ("latency=+1", "pass"),
        ("latency_p50=+0", "pass"),
        ("cost=5", "pass"),
        ("cost=+5", "unknown"),
        ("failed=0", "unknown"),
        ("recall-latency=1", "unknown"),
    ],
)
def test_limits(sample, limit, outcome):
    def side(p95, cost):
        figures = GatewayFigures(
            question_seconds=Percentiles(p50=1, p95=p95),
            question_tokens=None,
            shared_calls=0,
            tokens=0,
            cost_usd=cost,
            unknown={},
        )
        return Named("r", summarize(*marked(sample), "r").model_copy(update={"gateway": figures}))

    assert check_limit(Limit.parse(limit), side(2, None), side(3, 4)).outcome == outcome


@pytest.mark.parametrize("limit", ["costs=1", "cost", "cost=10%", "cost=-1", "cost=nan", "latency=200ms", "cost=1,5"])
def test_a_limit_that_could_be_misread_is_refused(limit):
    with pytest.raises(UsageError, match="--max"):
        Limit.parse(limit)
