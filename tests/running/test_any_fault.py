"""A zero needs proof. Faults drawn by a seed go into a run whose score is known, and only three outcomes may follow."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

from benchseal.gateway import tries
from support.faults import NEVER_MEASURED, OF_ONE_QUESTION, PROMPT_TOKENS
from support.harnesses import write_harness
from support.provider import completion, error

QUESTIONS = 3  # of each of the sample's two conversations
SWALLOWS_ERRORS = """
from kit.llm import ask
def answer(question):
    try: return ask(question)
    except Exception: return "no idea"
save({q["index"]: answer(q["question"]) for q in QUESTIONS})
"""


def status_fault(chance):
    status = chance.choice([chance.randrange(400, 600), chance.choice([201, 202, 301, 400, 403, 413, 422, 429])])
    bodies = [b"", b"no", b"<html>no</html>", {"detail": "no"}, [], error(status, f"e{chance.random()}")[1]]
    fault = status, chance.choice(bodies), {}
    return lambda answer: fault, "too_long" if status == 413 and fault[1] is bodies[-1] else None


def body_fault(chance):
    fault, _ = chance.choice(list(NEVER_MEASURED.values()))
    return lambda answer: fault, None


def question_fault(chance):
    problem, fault = chance.choice(list(OF_ONE_QUESTION.items()))
    return lambda answer: fault, problem


def shape_fault(chance):
    """A right reply, with one of its parts replaced."""
    path = ["choices", 0, *chance.choice([["message", "content"], ["message", "tool_calls"], ["finish_reason"]])]
    *parents, last = path[: chance.randint(1, len(path))]
    junk = chance.choice([None, 7, [], {}, [7], {"a": 1}, True])

    def spoil(answer):
        part = body = completion(answer, PROMPT_TOKENS)
        for name in parents:
            part = part[name]
        part[last] = junk
        return body

    return spoil, "empty" if last == "content" and junk in (None, [], [7]) else None


def timing_fault(chance):
    seconds = chance.choice([0.05, 1.5, 1.5])
    return lambda answer: time.sleep(seconds) or answer, None


def signal_fault(chance):
    """To the sandboxes, which are this process's own children, or to the run itself."""
    to_run, sent = chance.random() < 0.3, []

    def send(answer):
        if not sent:
            sent.append(True)
            for pid in [os.getpid()] if to_run else sandboxes():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGINT if to_run else signal.SIGKILL)
        return answer

    return send, None


def sandboxes():
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            pid, name, _, parent, *_ = stat.read_text().split()
            if (name, parent) == ("(bwrap)", str(os.getpid())):
                yield int(pid)


KINDS = [status_fault, body_fault, question_fault, shape_fault, timing_fault, signal_fault]


def scores(report):
    return [score for task in report["tasks"].values() for score in task["scores"].values()]


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(n, marks=pytest.mark.heavy) for n in range(12, 240))])
def test_a_fault_leaves_the_score_or_no_score_or_a_named_failure(cli, provider, sample, bwrap, monkeypatch, seed):
    chance, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    golds = [gold for key in sample.select(limit=QUESTIONS) for gold in key.golds]
    spoil, provable = kind(chance)
    target, first = chance.choice(golds), chance.randrange(len(golds))
    hits = chance.choice(
        [
            lambda gold, number: True,
            lambda gold, number: gold is target,
            lambda gold, number: number == first,
            lambda gold, number: number >= first,
        ]
    )
    spoiled, mended = set(), False

    def respond(seen):
        gold = next(gold for gold in golds if gold.question.encode() in seen.body)
        answer = gold.answer if gold.answerable else "Not mentioned in the conversation"
        if mended or not hits(gold, provider.seen.index(seen)):
            return answer
        spoiled.add(gold.question)
        return spoil(answer)

    provider.respond = respond
    monkeypatch.setattr(tries, "pause", lambda *_: 0)
    harness = chance.choice(["fullcontext", write_harness("h", SWALLOWS_ERRORS)])
    run = ("run", "--harness", harness, "--dataset", "sample", "--limit", QUESTIONS, "--model", "m", "--run-id", "r")
    limits = ("--retries", 1, "--call-timeout", 0.5) if kind is timing_fault else ("--retries", 3)

    result = cli(*run, *limits, "--json", exit_code=None)
    report = result.json
    if not report["complete"]:
        assert result.exit_code != 0
        assert report["question_micro_mean"] is None
        cli("pack", "runs/r", exit_code=1)
        mended = True
        report = cli(*run, "--resume", "--json").json
    if lost := sum(score < 1 for score in scores(report)):
        assert provable in report["run"]["call_problems"]
        assert lost <= min(len(spoiled), len(golds) - 1)
        assert not mended
    else:
        assert report["question_micro_mean"] == 1
