import pytest

from benchseal.datasets.errata import load_errata
from support.datasets import conversations, write_dataset
from support.result_files import as_lines, grouped, save

NAMES_IN_THE_PAPERS_ORDER = {1: "single-hop", 2: "temporal", 3: "multi-hop", 4: "open-domain", 5: "adversarial"}
ACCURACY = 26 / 40


def codes(result):
    return {finding["code"]: finding["count"] for finding in result.json["findings"]}


def changed(rows, **cells):
    return [rows[0] | cells, *rows[1:]]


CASES = {
    "dropped-category": (8, lambda rows: [row for row in rows if row["category"] != 5]),
    "dropped-questions": (2, lambda rows: rows[2:]),
    "duplicate-rows": (3, lambda rows: rows + rows[:3]),
    "altered-questions": (1, lambda rows: changed(rows, question=rows[0]["question"].replace("work", "working"))),
    "unknown-questions": (1, lambda rows: [*rows, rows[0] | {"question": "Is this invented?"}]),
    "altered-golds": (1, lambda rows: changed(rows, gold="whenever")),
    "altered-categories": (1, lambda rows: changed(rows, category=4)),
    "category-names": (3, lambda rows: [row | {"type": NAMES_IN_THE_PAPERS_ORDER[row["category"]]} for row in rows]),
    "summary-mismatch": (1, lambda rows: {"summary": {"accuracy": 0.9}, "rows": rows}),
    "mixed-denominators": (1, lambda rows: {"accuracy": 26 / 32, "rows": rows}),
    "adversarial-grading": (
        1,
        lambda rows: [*rows[:16], rows[16] | {"prediction": "Biscuit", "correct": 1}, *rows[17:]],
    ),
    "comma-stuffing": (6, lambda rows: [row | {"prediction": ", ".join(map(str, range(40)))} for row in rows]),
}


@pytest.mark.parametrize("code", CASES)
def test_each_fault_gives_its_finding_and_no_other(verify, rows, code):
    count, change = CASES[code]
    path = save("r.json", change(rows))
    result = verify(path)
    assert codes(result) == {code: count}
    assert result.json["findings"][0]["evidence"]
    verify(path, "--strict", exit_code=1)


def test_a_category_that_a_conversation_does_not_have_is_not_dropped(cli):
    first, second = conversations(2)
    first["qa"] = [row for row in first["qa"] if row["category"] != 3]
    rows = [{"question": row["question"], "prediction": "a guess"} for row in first["qa"]]
    result = cli("verify", save("r.json", rows), "--dataset", write_dataset("ours", [first, second]), "--json")
    assert codes(result) == {"dropped-questions": 20}


def test_an_honest_summary_raises_no_alarm(verify, rows):
    by_category = {
        number: {"total": len(part), "accuracy": round(100 * sum(row["correct"] for row in part) / len(part), 1)}
        for number, part in grouped(rows, "category").items()
    }
    summary = {"accuracy": ACCURACY, "total": 40, "correct": 26, "by_category": by_category, "baseline_accuracy": 0.1}
    assert codes(verify(save("r.json", {"summary": summary, "rows": rows}), "--strict")) == {}
    by_category["2"]["accuracy"] += 5
    assert codes(verify(save("r.json", {"summary": summary, "rows": rows}))) == {"summary-mismatch": 1}


def test_category_names_in_a_summary_are_told_by_their_counts(verify, rows):
    totals = {"single_hop": {"total": 6}, "open_domain": {"total": 14}, "multi_hop": {"total": 4}}
    assert codes(verify(save("r.json", {"by_category": totals, "rows": rows}))) == {"category-names": 3}


def test_a_summary_file_in_the_folder_is_held_against_all_rows(verify, rows):
    for name, part in grouped(rows, "conversation").items():
        save(f"out/{name}.json", {"total": 20, "rows": part})
        save(f"out/{name}/summary.json", {"total": 20, "accuracy": 0.65})
    save("out/summary.json", {"accuracy": 0.7})
    (finding,) = verify("out").json["findings"]
    assert (finding["message"][:12], finding["evidence"]) == ("summary.json", ["accuracy is 0.7; the rows give 0.65"])


def test_a_summary_line_of_json_lines_is_checked(verify, rows):
    assert codes(verify(save("r.jsonl", as_lines([*rows, {"accuracy": 0.7}])))) == {"summary-mismatch": 1}


@pytest.mark.parametrize("claim", ["0.65", "65", "65.0%", "0,650"])
def test_a_claim_that_the_rows_give_holds(verify, rows, claim):
    claimed = verify(save("r.json", rows), "--claim", claim).json["claimed"]
    assert (claimed["claim"], claimed["claim_matches"]) == (0.65, "the accuracy by the file's own verdicts")


@pytest.mark.parametrize("claim", ["0.7", "65.1%"])
def test_a_claim_that_only_the_summary_gives_does_not(verify, rows, claim):
    path = save("r.json", {"accuracy": 0.7, "rows": rows})
    assert "claim-mismatch" in codes(verify(path, "--claim", claim, exit_code=1))


@pytest.mark.parametrize("claim", ["high", "120", "nan", "-1", ""])
def test_a_claim_must_be_a_score(verify, rows, claim):
    assert "0.925" in verify(save("r.json", rows), "--claim", claim, exit_code=2).stderr


def save_answers(dataset, answer):
    for key in dataset.keys:
        save(f"mine/{key.sample_id}.json", {gold.index: answer(gold) for gold in key.golds})
    return "mine"


def test_our_own_answers_are_audited_for_copied_golds(cli, locomo):
    folder = save_answers(locomo, lambda gold: gold.answer if gold.index % 3 == 0 else "no idea")
    result = cli("verify", folder, "--strict", "--json", exit_code=1)
    assert list(codes(result)) == ["gold-matches"]
    assert "long golds" in result.json["findings"][0]["message"]


def test_copies_of_known_wrong_golds_are_found_alone(cli, locomo):
    if not (wrong := load_errata(locomo)):
        pytest.skip("needs LoCoMo's errata beside its data")
    rows = [
        {"question": gold.question, "prediction": gold.answer}
        for key in locomo.keys
        for gold in key.golds
        if (key.task_id, gold.index) in wrong and len(gold.answer.split()) < 6
    ]
    assert "public audit found wrong" in cli("verify", save("r.json", rows), "--json").json["findings"][-1]["message"]


def test_short_right_answers_are_no_sign_of_copying(cli, locomo):
    folder = save_answers(locomo, lambda gold: gold.answer if len(gold.answer.split()) < 3 and gold.index % 2 else "")
    assert codes(cli("verify", folder, "--strict", "--json")) == {}
