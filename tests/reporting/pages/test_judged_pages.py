"""What a page says where a judge, a formula or a file's own verdict could be misread."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchseal.commands.opening import OpenOptions, open_result
from benchseal.datasets.dataset import open_dataset
from benchseal.reporting.conclusion import Conclusion
from benchseal.scoring.findings import finding
from benchseal.stored.pages import write_verdict_page
from support.judges import judge_answers
from support.results import case_in

REASON = 'It names "the plan" {at length}. ' * 40


def judged_page():
    return next(Path("runs").glob("judged-*/report.html"))


def story_of(page, category):
    page.select_option("[name=category]", category)
    row = page.locator(".questions > details").first
    row.locator("summary").first.click()
    return row.locator(".marked").inner_text().splitlines(), row.locator(".story")


def test_each_mark_stands_beside_its_point_and_a_floor_is_no_credit(visit, cli, provider):
    def respond(seen):
        if '"score"' not in seen.json["messages"][0]["content"]:
            return "WRONG"
        gold = case_in(seen)["Gold answer"]
        return f"```json\n{json.dumps({'score': 0, 'reason': f'On {gold} {REASON}'}, indent=2)}\n```"

    provider.respond = respond
    judge_answers(cli, "sample-beam", lambda gold: "One thing.\nAnother.", "--judge-prompt", "strict")
    page, golds = visit(judged_page()), open_dataset("sample-beam").keys[0].golds
    (outcome, mark, by_rule), story = story_of(page, "event_ordering")
    rubric = next(gold.rubric for gold in golds if gold.category == "event_ordering")
    assert (outcome, mark[:7], mark[-7:], by_rule[:3]) == ("wrong, retrieval unknown", "judge 0", "(floor)", "F1 ")
    assert float(mark.split()[1]) > 0
    points = story.locator(".judgement li").all_inner_texts()
    assert [text.partition(" It names")[0] for text in points] == [f"0 of 1 · {item}\nOn {item}" for item in rubric]
    assert f"said no to {2 * len(rubric)} further questions" in story.inner_text()
    assert '"score"' not in story.text_content()
    assert REASON.strip() in story.text_content()
    assert "The judge was not given this." in story_of(page, "abstention")[1].inner_text()


def test_an_abstention_shows_the_gold_that_its_judge_was_given(cli, provider):
    provider.respond = lambda seen: "WRONG"
    judge_answers(cli, "sample-longmemeval", lambda gold: "Blue.", "--judge-prompt", "strict")
    gold = next(g for key in open_dataset("sample-longmemeval").keys for g in key.golds if not g.answerable)
    assert [seen for seen in provider.seen if case_in(seen).get("Gold answer") == gold.answer]
    assert f"To decline. The dataset says: {gold.answer}" in judged_page().read_text(encoding="utf-8")


def test_a_judged_file_leads_with_the_gap_and_filters_what_was_overturned(visit, cli, provider, sample):
    asked = [(f"{key.sample_id}/{g.index}", g) for key in sample.keys for g in key.golds if g.answerable]
    rows = [{"question": gold.question, "prediction": gold.answer, "correct": True} for _, gold in asked]
    rows[0]["prediction"] = rows[1]["prediction"] = rows[2]["prediction"] = "xyzzy"
    rows[3]["correct"] = False
    Path("theirs.json").write_text(json.dumps(rows))
    provider.respond = lambda seen: "WRONG" if "xyzzy" in seen.text else "CORRECT"
    cli("judge", "theirs.json", "--dataset", "sample", "--judge-model", "fair")
    page = visit(judged_page())
    assert page.inner_text(".lead b") == f"{31 / 32:.1%} → {29 / 32:.1%}"
    assert "dropped-category: " in page.inner_text("header")
    for view, wanted in {"overturned to wrong": asked[:3], "overturned to right": asked[3:4]}.items():
        page.select_option("[name=view]", view)
        assert page.locator(".questions summary code").all_inner_texts() == [name for name, _ in wanted]
    assert page.inner_text(".marked").splitlines() == ["right", "judge 1.00", "own verdict 0.00", "F1 1.00"]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_verdict_has_its_reasons_and_the_rows_behind_a_finding(visit, page_runs, tmp_path, copies):
    conclusion = Conclusion("does not hold", "The claim is too high.", ["A reason."], ["A doubt."])
    suspect = [f"conv-1/{index}" for index in range(12)]
    with open_result([page_runs / "plain"], OpenOptions()) as result:
        report = result.report.with_findings(finding("gold-matches", "They match.", questions=suspect))
        write_verdict_page(tmp_path / "verdict.html", [(conclusion, replace(result, report=report), [])] * copies)
    page = visit(tmp_path / "verdict.html", width=375)
    assert " ".join(page.locator(".lead").first.inner_text().split()) == "It does not hold The claim is too high."
    assert all(words in page.inner_text("main") for words in ("A reason.", "A doubt.", "gold-matches: They match."))
    assert page.locator("[data-label=id]").all_inner_texts() == suspect[:10] * copies
    explorer = page.locator(".explorer").last
    explorer.locator("[name=view]").select_option("gold-matches")
    assert explorer.locator("summary code").all_inner_texts() == suspect
