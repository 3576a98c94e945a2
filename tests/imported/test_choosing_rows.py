"""Which row stands for a question, and which field for its verdict."""

import pytest

from benchseal.datasets.dataset import open_dataset
from support.result_files import as_lines, as_table, save, verify_file

DATASET = open_dataset("sample-longmemeval")
GOLDS = [key.golds[0] for key in DATASET.keys]
WRONG = (0, 4)
ANSWERS = [
    {"question_id": gold.source_id, "hypothesis": "A tractor." if n in WRONG else gold.answer}
    for n, gold in enumerate(GOLDS)
]
ROWS = [row | {"correct": n not in WRONG} for n, row in enumerate(ANSWERS)]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(content, name="r.json"):
    return verify_file(save(name, content), DATASET.ref.name).report


def found(report):
    return {finding.code: finding.questions for finding in report.findings}


def stated(report):
    """The accuracy, which must be the same wherever the report gives it."""
    (score,) = (score for score in report.scores() if score.id == "verdicts")
    assert score.overall.mean == pytest.approx(report.claimed.stored_accuracy)
    return report.claimed.stored_accuracy


def test_rows_without_answers_give_way_to_those_with_one():
    stubs = [{"question_id": gold.source_id, "step": "retrieval"} for gold in GOLDS]
    report = read(stubs + [row | {"step": "answer"} for row in ROWS])
    assert (stated(report), report.answerable.mean) == (0.75, read(ROWS).answerable.mean)
    assert len(found(report)["duplicate-rows"]) == 8


def test_a_rerun_and_an_unknown_question_add_nothing_to_any_figure():
    again = [ROWS[n] | {"hypothesis": GOLDS[n].answer, "correct": True} for n in WRONG]
    report = read([*ROWS, *again[:1], ROWS[1] | {"question_id": "invented"}])
    assert (stated(report), found(report)["duplicate-rows"]) == (0.75, ("a1f0/0",))


def test_an_id_outranks_a_guess_from_a_prompt():
    prompt = f"Chats.\nQuestion: {GOLDS[1].question} And then: {{}}\nAnswer:"
    report = read([row | {"prompt": prompt.format(gold.question)} for row, gold in zip(ROWS, GOLDS, strict=True)])
    assert (report.rows.aligned, stated(report), found(report)) == (8, 0.75, {})


def test_a_reworded_question_is_scored_by_its_id_and_reported():
    rows = [row | {"question": gold.question} for row, gold in zip(ROWS, GOLDS, strict=True)]
    report = read([rows[0] | {"question": "What color did I paint the shed?"}, *rows[1:]])
    assert (report.rows.aligned, stated(report), found(report)) == (8, 0.75, {"altered-questions": ("a1f0/0",)})


@pytest.mark.parametrize("cell", ["#DIV/0!", "judge timed out", -1])
def test_a_bad_cell_costs_one_verdict(cell):
    report = read(as_table([ROWS[0] | {"correct": cell}, *ROWS[1:]]), "r.csv")
    assert (stated(report), found(report)) == (pytest.approx(6 / 7), {"unreadable-verdicts": ("a1f0/0",)})
    assert str(cell) in report.findings[0].evidence[0]


def test_scores_on_another_scale_are_no_verdicts():
    assert read([row | {"score": [1, 1, 1, 0, 1, 3, 4, 5][n]} for n, row in enumerate(ANSWERS)]).fields.verdicts == ()


@pytest.mark.parametrize("words", [("no", "yes"), ("WRONG", "CORRECT"), (False, True)])
def test_a_verdict_is_known_by_its_values(words):
    flags = {"cached": True, "reranked": "no"}
    rows = [row | flags | {"assessment": words[n not in WRONG], "odd": bool(n % 2)} for n, row in enumerate(ANSWERS)]
    report = read(rows)
    assert (report.fields.verdicts, stated(report)) == (("assessment",), 0.75)
    assert read([row | flags | {"odd": bool(n % 2)} for n, row in enumerate(ANSWERS)]).fields.verdicts == ()


@pytest.mark.parametrize("spread", [lambda votes: {"judge_votes": votes}, lambda v: {"judge": dict(enumerate(v))}])
def test_a_final_verdict_leads_and_the_votes_stand_beside_it(spread):
    report = read([row | spread([row["correct"], row["correct"], False]) for row in ROWS])
    others = report.claimed.other_accuracies
    assert (report.fields.verdicts, stated(report)) == (("correct",), 0.75)
    assert [others[how] for how in others if "votes" in how] == [pytest.approx(0.5)]


def test_a_flag_that_never_changes_gives_way_to_verdicts_that_do(rows):
    path = save("r.json", [{"judged": True, "judge_failed": False} | row for row in rows])
    assert verify_file(path, "sample").report.fields.verdicts == ("correct",)


def test_a_flag_that_goes_against_all_the_votes_is_no_final_verdict(rows):
    voted = [{"question": r["question"], "prediction": "A guess", "result_saved": n != 5} for n, r in enumerate(rows)]
    path = save("r.json", [row | {"llm_judge_votes": [n > 0] * 3} for n, row in enumerate(voted)])
    assert verify_file(path, "sample").claimed.stored_accuracy == 39 / 40


@pytest.mark.parametrize(
    ("answer", "is_error"),
    [
        ("[ERROR: 402 Payment Required]", True),
        ("[LLM_ERROR: no response]", True),
        ("openai.RateLimitError: slow down", True),
        ("Error code: 429 - {}", True),
        ("Error generating an answer: timeout", True),
        ("ERROR", True),
        ("Error handling came first, and then the tests.", False),
        ("You fixed a KeyError in the login.", False),
    ],
)
def test_error_messages_are_found_among_the_answers(answer, is_error):
    report = read([*ROWS[:2], *(row | {"hypothesis": answer} for row in ROWS[2:])])
    assert len(found(report).get("error-answers", ())) == (6 if is_error else 0)


def test_verdicts_in_a_file_of_their_own_join_the_answers_and_what_is_not_read_is_named(capsys):
    save("out/hypotheses.jsonl.eval-results-gpt-4o", as_lines(ANSWERS))
    save("out/labels.jsonl", as_lines({name: row[name] for name in ("question_id", "correct")} for row in ROWS))
    save("out/settings.json", {"model": "any"})
    save("out/notes.md", "# Our run")
    assert stated(verify_file(save("out/.hidden", "").parent, DATASET.ref.name).report) == 0.75
    said = capsys.readouterr().err
    assert "notes.md" in said and "settings.json" in said and "labels" not in said
