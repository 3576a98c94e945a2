import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from benchseal.base.storage import sha256
from benchseal.benchmarks.locomo.presentation import DATE_HINT
from benchseal.benchmarks.locomo.rules import BENCHMARK as LOCOMO
from benchseal.datasets.selection import Selection
from benchseal.execution.task_files import files_without_questions, questions_file


def hand_out(dataset, key, presentation, seed=1):
    return Selection(dataset, (key,), presentation).hand_out(key, seed)


def harness_input(dataset, key, presentation):
    task, _ = hand_out(dataset, key, presentation)
    return files_without_questions(task, {}) | questions_file(task.questions)


def test_category_names_fit_the_data(locomo):
    golds = [gold for key in locomo.keys for gold in key.golds]
    assert Counter((LOCOMO.categories.index(gold.category) + 1, gold.category) for gold in golds) == {
        (1, "multi-hop"): 282,
        (2, "temporal"): 321,
        (3, "open-domain"): 96,
        (4, "single-hop"): 841,
        (5, "adversarial"): 446,
    }

    def most_often(trait):
        shares = {c: [trait(gold) for gold in golds if gold.category == c] for c in LOCOMO.categories}
        return max(shares, key=lambda category: sum(shares[category]) / len(shares[category]))

    assert most_often(lambda gold: gold.question.startswith("When")) == "temporal"
    assert most_often(lambda gold: len(gold.evidence) > 1) == "multi-hop"
    assert most_often(lambda gold: "likely" in gold.question) == "open-domain"
    assert most_often(lambda gold: bool(gold.trap)) == "adversarial"


def test_declining_passes_and_the_trap_fails(locomo):
    adversarial = [(key, gold) for key in locomo.keys for gold in key.golds if not gold.answerable and not gold.answer]
    assert len(adversarial) == 444
    assert all(LOCOMO.mark(key, gold, "Not mentioned", "harbor").score == 1 for key, gold in adversarial)
    passing = [
        f"{key.sample_id}/{gold.index}"
        for key, gold in adversarial
        if LOCOMO.mark(key, gold, gold.trap, "harbor").score
    ]
    assert passing == ["conv-30/79", "conv-30/103", "conv-42/222", "conv-47/171"]


def test_every_caption_and_date_is_handed_over_and_nothing_else(locomo):
    captions = 0
    for key, raw in zip(locomo.keys, json.loads(locomo.path.read_bytes()), strict=True):
        files = harness_input(locomo, key, "harbor")
        markdown = files["conversation.md"].decode()
        for number, session in enumerate(json.loads(files["conversation.json"])["sessions"], 1):
            assert session["date"] == raw["conversation"][f"session_{number}_date_time"]
            assert session["date"] in markdown
            for turn, source in zip(session["turns"], raw["conversation"][f"session_{number}"], strict=True):
                assert list(turn) == ["id", "speaker", "text", "caption"]
                assert turn["caption"] == source.get("blip_caption")
                captions += bool(turn["caption"]) and turn["caption"] in markdown
    assert captions == 1226


@pytest.mark.parametrize(
    ("presentation", "instruction", "questions"),
    [("open", "a75b0b304093", "9291755d75a4"), ("harbor", "22d63e0ba0e7", "c3e69f26e089")],
)
def test_input_is_the_same_bytes_on_any_day(sample, presentation, instruction, questions):
    """The hashes are of what the first release handed out, which its bundles' replays depend on too."""
    files = harness_input(sample, sample.keys[0], presentation)
    assert json.loads(files.pop("task.json")) == {"wants_a_phrase": True}
    files["questions.json"] = re.sub(rb',"bare":"[^"]*"', b"", files["questions.json"])
    assert {name: sha256(content)[:12] for name, content in files.items()} == {
        "instruction.md": instruction,
        "conversation.md": "afbaf2395b01",
        "conversation.json": "87a4f6e3f203",
        "settings.json": "ca3d163bab05",
        "questions.json": questions,
    }


def test_open_input_does_not_depend_on_the_key(sample):
    key = sample.keys[0]
    changes = {"answer": "x", "trap": "y", "category": "temporal", "cited": (), "evidence": ()}
    other = replace(key, golds=tuple(replace(gold, **changes) for gold in key.golds))
    assert harness_input(sample, other, "open") == harness_input(sample, key, "open")
    assert harness_input(sample, other, "harbor") != harness_input(sample, key, "harbor")


def test_open_shuffles_by_seed_and_maps_back(sample):
    key = sample.keys[0]
    task, index_of = hand_out(sample, key, "open", seed=1)
    assert [question.index for question in task.questions] == list(range(len(key.golds)))
    assert all(question.question == key.golds[index_of[question.index]].question for question in task.questions)
    assert index_of not in (hand_out(sample, key, "open", seed=2)[1], hand_out(sample, key, "harbor", seed=1)[1])


def test_harbor_adds_its_suffixes(sample):
    key = sample.keys[0]
    for gold, question in zip(key.golds, hand_out(sample, key, "harbor")[0].questions, strict=True):
        suffix = question.question.removeprefix(gold.question)
        if gold.answerable:
            assert suffix == (DATE_HINT if gold.category == "temporal" else "")
        else:
            options = [gold.trap, "Not mentioned in the conversation"]
            assert suffix in [f" Select the correct answer: (a) {a} (b) {b}." for a, b in (options, options[::-1])]


@pytest.mark.parametrize("presentation", ["harbor", "open"])
def test_the_instruction_holds_no_real_answer(locomo, presentation):
    example = LOCOMO.instruction(presentation).splitlines()[-1]
    golds = {gold.answer.lower() for key in locomo.keys for gold in key.golds}
    assert golds.isdisjoint(answer.lower() for answer in json.loads(example).values())
