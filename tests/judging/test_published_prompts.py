"""Other people's prompts. The source files here are invented, in the shape of the real ones."""

import shutil
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.base.storage import sha256
from benchseal.benchmarks.beam import judge_prompts as beam
from benchseal.benchmarks.locomo import judge_prompts as locomo
from benchseal.benchmarks.longmemeval import judge_prompts as longmemeval
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.dataset import open_dataset
from benchseal.judging.prompts import load_judge_prompt
from benchseal.judging.replies import read_score
from benchseal.model import Pin
from support.judges import judge_answers
from support.provider import StandIn, completion, error

NEVER_RUN = "raise SystemExit('This file was run.')\n"
SOURCES = {
    (longmemeval, "SOURCE", "longmemeval/evaluate_qa.py"): """
def prompt(kind):
    if kind:
        if kind == 1:
            template = "plain {} | {} | {}"
        elif kind == 2:
            template = "time {} | {} | {}"
        elif kind == 3:
            template = "update {} | {} | {}"
        elif kind == 4:
            template = "taste {} | {} | {}"
    else:
        template = "unanswerable {} | {} | {}"
""",
    (beam, "PROMPTS", "beam/prompts.py"): r'''
other = "\d"
unified_llm_judge_base_prompt = """
Item <rubric_item> in <llm_response>? { "score": ... }
"""
''',
    (beam, "SCORER", "beam/compute_metrics.py"): r'''
def same(first_paragraph, second_paragraph):
    system_msg = {"role": "system", "content": """ Alike? """}
    user_msg = {"role": "user", "content": f"""{first_paragraph} \n
    {second_paragraph}"""}
''',
    (locomo, "SOURCE", "mem0/llm_judge.py"): 'ACCURACY_PROMPT = "{generated_answer} for {question}, or {gold_answer}"',
}
ANSWER = 'Zoë said "{gold}"'


@pytest.fixture
def upstream(monkeypatch, own_cache):
    """The pins point at a stand-in, and nothing is downloaded yet."""
    monkeypatch.delenv("BENCHSEAL_DATA", raising=False)
    files = {f"/{name}": (NEVER_RUN + text).encode() for (_, _, name), text in SOURCES.items()}
    with StandIn(lambda seen: (200, files[seen.path], {})) as server:
        for module, pin, name in SOURCES:
            content = files[f"/{name}"]
            monkeypatch.setattr(
                module, pin, Pin(url=f"{server.origin}/{name}", size=len(content), sha256=sha256(content))
            )
        yield server


@pytest.fixture
def judge(cli, provider, upstream):
    def call(dataset, *flags, **options):
        return judge_answers(cli, dataset, lambda gold: ANSWER, *flags, **options)

    return call


def sent(provider, text):
    """The one request whose last message is that text, without the model."""
    (request,) = (seen.json for seen in provider.seen if seen.json["messages"][-1]["content"] == text)
    return {name: value for name, value in request.items() if name != "model"}


def user(text):
    return {"role": "user", "content": text}


def test_longmemeval_has_a_prompt_for_each_type(judge, provider):
    provider.respond = lambda seen: "Yes."
    (result,) = judge("sample-longmemeval")["judges"]
    assert (result["prompt_name"], result["accuracy"]) == ("official", 1)
    openings = ("plain", "plain", "taste", "plain", "time", "update", "unanswerable", "unanswerable")
    for opening, key in zip(openings, open_dataset("sample-longmemeval").keys, strict=True):
        text = f"{opening} {key.golds[0].question} | {key.golds[0].answer} | {ANSWER}"
        assert sent(provider, text) == {"messages": [user(text)], "n": 1, "temperature": 0, "max_tokens": 10}


def test_beam_scores_items_and_matches_events(judge, provider):
    provider.respond = lambda seen: "NO" if "Alike?" in seen.text else '```json\n{"score": 0.5, "reason": "{"}\n```'
    (result,) = judge("sample-beam")["judges"]
    assert result["categories"]["summarization"]["mean"] == result["figures"]["event_ordering_rubric_mean"] == 0.5
    item, pair = f'\nItem fitting the seat in {ANSWER}? {{ "score": ... }}\n', f"fitting the seat \n\n    {ANSWER}"
    assert sent(provider, item) == {"messages": [user(item)], "temperature": 0}
    assert sent(provider, pair) == {
        "messages": [{"role": "system", "content": " Alike? "}, user(pair)],
        "temperature": 0,
    }


def test_mem0_asks_for_a_label(judge, provider, sample):
    provider.respond = lambda seen: '{"label": "CORRECT"}'
    (result,) = judge("sample", "--judge-prompt", "mem0")["judges"]
    assert (result["accuracy"], result["questions"]) == (1, 32)
    gold = sample.keys[0].golds[0]
    text = f"{ANSWER} for {gold.question}, or {gold.answer}"
    assert sent(provider, text) == {
        "messages": [user(text)],
        "temperature": 0,
        "response_format": {"type": "json_object"},
    }


def test_a_judge_that_reasons_gets_room_and_the_same_words(judge, provider):
    def think(seen):
        return (
            completion("<think>Hm", finish_reason="length")
            if seen.json["max_tokens"] < 2000
            else "<think>yes</think>No"
        )

    provider.respond = think
    assert judge("sample-longmemeval", "--concurrency", 1)["judges"][0]["accuracy"] == 0
    first, again, third = (seen.json for seen in provider.seen[:3])
    assert (first["max_tokens"], again, third["max_tokens"]) == (10, first | {"max_tokens": 16_384}, 4096)


def test_only_a_parameter_that_the_server_refuses_is_left_out(judge, provider):
    provider.respond = lambda seen: (
        error(400, "unsupported_value", "'temperature' is fixed") if "temperature" in seen.json else "no"
    )
    assert judge("sample-longmemeval")["judges"][0]["accuracy"] == 0
    assert provider.seen[-1].json.keys() == {"model", "messages", "n", "max_tokens"}


def test_errors_are_tried_again_and_a_bundle_needs_no_prompt_file(cli, provider, upstream, own_cache):
    provider.respond = lambda seen: "My eyes fail me" if seen.json["model"] == "j" else "a walrus"
    run = ("run", "--harness", "fullcontext", "--dataset", "sample-longmemeval", "--model", "m", "--sandbox", "none")
    (result,) = cli(*run, "--tasks", "a1f0", "--judge-model", "j", "--run-id", "r", "--json", exit_code=1).json[
        "judges"
    ]
    assert (result["accuracy"], result["unreadable"]) == (None, 1)
    assert sum("a walrus" in seen.text for seen in provider.seen) == 3

    shutil.rmtree(own_cache / "longmemeval")
    provider.respond, upstream.seen[:] = lambda seen: "yes", []
    judges = cli("judge", "r", "--json").json["judges"]
    cli("pack", "runs/r")
    shutil.rmtree(own_cache / "control-verdicts")
    assert cli("verify", "r.zip", "--json").json["judges"] == judges
    assert (judges[0]["accuracy"], upstream.seen) == (1, [])


def test_a_prompt_that_cannot_be_had_is_refused_before_any_call(cli, provider, upstream):
    run = ("run", "--judge-model", "j", "--dataset")
    assert "strict, lenient, mem0" in cli(*run, "sample", "--judge-prompt", "official", exit_code=2).stderr
    upstream.respond = lambda seen: (200, b"template = 'Say yes.'", {})
    assert "--judge-prompt strict" in " ".join(cli(*run, "sample-longmemeval", exit_code=1).stderr.split())
    assert (provider.seen, Path("runs").exists()) == ([], False)


@pytest.mark.parametrize(
    ("shape", "score", "replies"),
    [
        ("yes or no", 1, ["yes", "Yes.", "**YES**", "Yes, there is no gap.", "Both name it.\nYes", "Answer: yes"]),
        ("yes or no", 0, ["no", "No, it names another day.", "<think>yes</think>No."]),
        ("yes or no", None, ["", "yes or no", "Yes/No", "No. Her eyes are blue.", "Yes. Actually, no.", "No idea"]),
        ("yes or no", None, ["Not yes", "Yesterday.", "Yes, but it is wrong", "CORRECT", "I cannot tell."]),
        ("score", 0.5, ['{"score": 0.5}', '{"score": "0.5", "reason": "a "stray" quote"}', 'Half.\n{"score": 0.5}']),
        ("score", 0, [r'{"reason": "it says \"score\": 1", "score": 0.0}']),
        ("score", None, ['{"score": 5}', '{"score": -1}', '{"score": NaN}', '{"score": true}', '{"score": 0.7}', "1"]),
        ("score", None, ['{"score": 1, "score": 0}', '{"score": 1, "reason": "cut', 'It says {"score": 1} itself.']),
        ("label", 0, ['{"label": "WRONG"}']),
        ("label", None, ['{"label": "correct"}', '{"verdict": "CORRECT"}', '{"label": "CORRECT or WRONG"}']),
    ],
)
def test_a_reply_is_read_as_its_authors_read_it_or_not_at_all(shape, score, replies):
    assert {reply: read_score(reply, shape) for reply in replies} == dict.fromkeys(replies, score)


@pytest.mark.parametrize(
    ("benchmark", "name", "files", "digest"),
    [
        ("longmemeval", "official", ["longmemeval/evaluate_qa.py"], "96b8a21c3f6d9797"),
        ("beam", "official", ["beam/prompts.py", "beam/compute_metrics.py"], "cc44d5ff30b5a591"),
        ("locomo", "mem0", ["mem0/llm_judge.py"], "8e00f3bcb7685a65"),
    ],
)
def test_the_real_files_give_the_text_that_their_own_functions_send(benchmark, name, files, digest):
    if not all(locations.data(file).exists() for file in files):
        pytest.skip(f"needs {files[0]} under BENCHSEAL_DATA")
    assert load_judge_prompt(name, find_benchmark(benchmark)).prompt.sha256[:16] == digest
