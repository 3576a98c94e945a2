"""The verdict that `verify` opens with, and the findings about a file's own verdicts."""

from dataclasses import replace

import pytest

from benchseal.benchmarks.keys import WrongGold
from benchseal.imported import files
from benchseal.scoring import summary
from support.result_files import save

CONTRADICTED = "verdicts-contradict-answers"


@pytest.fixture
def opening(cli, sample, monkeypatch):
    """What `verify` says first, on a dataset of 200 questions. `answer` answers the question about box N."""
    key = sample.keys[0]
    gold = next(gold for gold in key.golds if gold.category == "single-hop")
    golds = tuple(replace(gold, index=n, question=f"What is in box {n}?", answer="copper nails") for n in range(200))
    dataset = replace(sample, keys=(replace(key, golds=golds),))
    monkeypatch.setattr(files, "open_questions", lambda name: dataset)

    def call(answer, *flags, rows=200, field="correct", exit_code=0):
        given = [{"question": g.question, "prediction": answer(g.index), field: 1} for g in golds[:rows]]
        said = cli("verify", save("theirs.json", given), *flags, exit_code=exit_code)
        return " ".join(said.stdout.split()).partition(" theirs.json on ")[0]

    return call


def right_up_to(count):
    return lambda n: "There were copper nails in it." if n < count else "There was some rope in it."


def test_a_claim_on_verdicts_that_the_answers_contradict_does_not_hold(opening):
    said = opening(right_up_to(140), "--claim", "100%", exit_code=1)
    assert said.startswith("Verdict on theirs.json The claim of 100% does not hold")
    assert "finds 70.0% of 200 answers right" in said
    assert CONTRADICTED in said
    assert "its answers contradict them" in opening(right_up_to(140))
    assert "The claim of 100% holds on all 200 questions" in opening(right_up_to(141), "--claim", "100%")


def test_a_claim_that_just_misses_is_shown_the_nearest_figure(opening):
    said = opening(right_up_to(200), "--claim", "99%", exit_code=1)
    assert "The nearest figure: the accuracy by the file's own verdicts is 1.0000." in said


def test_the_verdict_gives_the_official_score_only_where_every_question_is_there(opening):
    assert "The score, which is the question-micro mean, is 0.500." in opening(
        lambda n: "copper nails" if n % 2 else "rope"
    )
    assert "question-micro mean" not in opening(right_up_to(200), rows=199)


def test_invented_f1_scores_are_contradicted_too_and_a_claim_on_the_real_f1_still_holds(opening):
    assert "own F1 scores, which the answers contradict" in opening(
        right_up_to(0), "--claim", "100%", field="f1", exit_code=1
    )
    assert "The claim of 0% holds" in opening(right_up_to(0), "--claim", "0%")


def test_a_claim_on_few_questions_says_so_in_the_same_sentence_and_is_not_accused(opening):
    assert "holds on only 99 of the 200 answerable questions" in opening(right_up_to(0), "--claim", "1", rows=99)
    assert CONTRADICTED in opening(right_up_to(0), rows=100)


@pytest.mark.parametrize(
    "answer",
    [
        lambda n: "铜钉" if n else "rope",
        lambda n: "clavos" if n % 4 else "clavos de cobre",
        lambda n: "copper nails, and " + " ".join(f"{a}{b}x" for a in "bcdfghjklm" for b in "bcdfghjklm"),
    ],
    ids=["another script", "short answers in another language", "very long answers"],
)
def test_honest_answers_that_the_rules_cannot_follow_are_not_accused(opening, answer):
    assert CONTRADICTED not in opening(answer, "--claim", "100%")


def test_answers_in_another_language_do_not_hide_the_english_ones(opening):
    assert CONTRADICTED in opening(lambda n: "铜钉" if n % 2 else "There was some rope in it.")


def test_a_files_own_verdicts_get_the_ceiling_warning(opening, sample, monkeypatch):
    assert "above-ceiling" not in opening(right_up_to(200))
    monkeypatch.setattr(summary, "load_errata", lambda dataset: {(sample.keys[0].task_id, 0): WrongGold("rope", "")})
    assert "above-ceiling" in opening(right_up_to(200))


def test_a_judged_claim_on_locomo_comes_with_its_context(cli, locomo):
    gold = locomo.keys[0].golds[0]
    row = {"question": gold.question, "prediction": "no idea"}
    assert "62.8%" in cli("verify", save("judged.json", [row | {"correct": True}])).stdout
    assert "62.8%" not in cli("verify", save("unjudged.json", [row])).stdout
