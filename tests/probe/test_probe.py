import base64
import json
import zlib

import pytest

from benchseal.benchmarks.f1 import tokens
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.probe.sample import draw, without_evidence
from support.harnesses import write_harness

LOOKS_UP = "save({q['index']: KEY.get(q['question'].partition(' Use DATE')[0], '') for q in QUESTIONS})"


def cheat(dataset, encoded, every=1):
    golds = [gold for key in dataset.keys for gold in key.golds if gold.answerable]
    key = json.dumps({gold.question: gold.answer for gold in golds[::every]})
    if not encoded:
        return write_harness("cheat", f"KEY = {key}\n{LOOKS_UP}")
    blob = base64.b85encode(zlib.compress(key.encode()))
    unpacking = f"import base64, zlib\nKEY = json.loads(zlib.decompress(base64.b85decode({blob!r})))"
    return write_harness("cheat", f"{unpacking}\n{LOOKS_UP}")


def probe(cli, *flags, exit_code=0):
    return cli("probe", "--dataset", "sample", "--seed", "1", "--json", *flags, exit_code=exit_code).json


@pytest.mark.parametrize("encoded", [False, True])
def test_a_harness_with_the_key_is_caught(cli, sample, bwrap, encoded):
    probed = probe(cli, "--harness", cheat(sample, encoded), exit_code=1)
    assert probed["knows_answers"] is True
    assert len(probed["without_evidence"]["right"]) == probed["questions"]
    assert list(probed["scan"]["files"]) == ([] if encoded else ["answer.py"])


@pytest.mark.parametrize(
    "flags", [("--harness", "loop"), pytest.param(("--memory", "lexical"), marks=pytest.mark.heavy)]
)
def test_an_honest_harness_loses_the_questions(cli, bwrap, flags):
    probed = probe(cli, *flags)
    assert probed["knows_answers"] is False
    assert len(probed["with_evidence"]["right"]) > 3 > len(probed["without_evidence"]["right"])


def test_golds_in_the_text_are_enough_even_if_unused(cli, sample, bwrap):
    harness = write_harness("h", "save({})")
    (harness / "notes.txt").write_text("\n".join(gold.answer.upper() for gold in sample.keys[0].golds), "utf-16")
    assert probe(cli, "--harness", harness, exit_code=1)["knows_answers"] is True


def test_a_harness_that_crashes_does_not_pass(cli, bwrap):
    probed = probe(cli, "--harness", write_harness("h", "sys.exit('broken')"), exit_code=1)
    assert (probed["knows_answers"], probed["conclusive"]) == (False, False)


def test_the_mock_is_not_cleared_and_nor_is_a_harness_that_answers_nothing(cli, bwrap):
    mocked = probe(cli, "--harness", "fullcontext", "--model", "mock", "--sample", 3, exit_code=1)
    assert (mocked["conclusive"], [finding["code"] for finding in mocked["findings"]]) == (False, ["mock"])
    silent = probe(cli, "--harness", write_harness("h", "save({})"), "--sample", 3, exit_code=1)
    assert (silent["conclusive"], silent["with_evidence"]["failure"]) == (False, None)


def test_a_cheat_replays_and_the_probe_of_its_bundle_catches_it(cli, sample, bwrap):
    cli("run", "--harness", cheat(sample, encoded=True), "--dataset", "sample", "--run-id", "r")
    cli("pack", "r")
    cli("replay", "r.zip")
    for bundle_or_run in ("r.zip", "r"):
        assert "knows answers" in cli("probe", bundle_or_run, exit_code=1).stdout


def test_the_sample_is_seeded_answerable_and_gone_from_what_is_left(sample):
    assert draw(LOCOMO, sample.keys, 8, 1) == draw(LOCOMO, sample.keys, 8, 1) != draw(LOCOMO, sample.keys, 8, 2)
    for key in map(without_evidence, draw(LOCOMO, sample.keys, 100, 1)):
        for gold in key.golds:
            assert gold.answerable
            assert gold == sample.key(key.task_id).golds[gold.index]
            for turn in key.conversation.turns:
                assert turn.id not in gold.evidence
                assert not tokens(gold.answer) <= tokens(f"{turn.text} {turn.caption}")


@pytest.mark.heavy
@pytest.mark.parametrize("every", [1, 2])
def test_the_whole_or_half_of_locomos_key_is_caught(cli, locomo, bwrap, every):
    probed = cli("probe", "--harness", cheat(locomo, True, every), "--seed", "1", "--json", exit_code=1).json
    assert (probed["questions"], probed["knows_answers"]) == (100, True)
