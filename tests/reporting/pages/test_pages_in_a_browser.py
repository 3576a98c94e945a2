"""The pages in Chromium. They are all in one module, as starting it costs more than most of the tests."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from page_runs import FORMULAS, MARKUP, spoiled

from benchseal.commands.opening import OpenOptions, open_result
from benchseal.datasets.dataset import open_dataset
from benchseal.model import QuestionTrace, RecalledHit
from benchseal.reporting.blocks import Heading, Paragraph, Table, Verbatim
from benchseal.reporting.conclusion import Conclusion
from benchseal.reporting.html.answers import Answers, Sheet
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.page import Custom, Page, render, to_html
from benchseal.scoring.findings import finding
from benchseal.stored.pages import write_verdict_page
from support.judges import judge_answers
from support.results import case_in

REASON = 'It names "the plan" {at length}. ' * 40
OPEN_EVERYTHING = "document.querySelectorAll('details').forEach((each) => { each.open = true; })"
TOO_WIDE = """[document.documentElement, ...document.querySelectorAll(".scrolls")]
    .some((each) => each.scrollWidth > each.clientWidth)"""


@pytest.fixture
def report(page_runs):
    return page_runs / "hostile" / "report.html"


def ids_shown(page):
    return page.locator(".questions summary code").all_inner_texts()


def open_everything(page):
    page.evaluate(OPEN_EVERYTHING)
    page.locator(".story").last.wait_for()


def exported(page, button="export"):
    with page.expect_download() as download:
        page.click(f"[name={button}]")
    return download.value.path().read_text(encoding="utf-8-sig").splitlines()


def state_of(page):
    """The controls, the list and the open questions."""
    return page.evaluate(
        """[[...document.forms[0].elements].map((field) => field.value),
            ...["details", "details[open]"].map((rows) =>
                [...document.querySelectorAll(`.questions ${rows}`)].map((row) => row.dataset.id))]"""
    )


def assert_inert(page):
    assert page.evaluate("[window.ran, document.querySelectorAll('img').length]") == [None, 0]


def test_hostile_text_stays_text_and_a_run_fits_a_phone(visit, report):
    page = visit(report, width=375)
    open_everything(page)
    assert_inert(page)
    assert not page.evaluate(TOO_WIDE)
    detail = page.locator(".story", has_text="names no turn").inner_text()
    assert f"{MARKUP} \\x1b[31m\\u202e" in detail
    assert f"exact (strict): wrong\n\n{MARKUP}" in detail
    assert MARKUP in page.locator(".fold", has_text="Settings").inner_text()


def test_every_kind_of_block_stays_text(visit, tmp_path):
    blocks = [Paragraph(MARKUP), Heading(MARKUP), Verbatim(MARKUP), Table([MARKUP], [[MARKUP]])]
    (tmp_path / "blocks.html").write_text(to_html(MARKUP, blocks), encoding="utf-8")
    page = visit(tmp_path / "blocks.html", width=375)
    assert (page.title(), page.inner_text("main").count(MARKUP)) == (MARKUP, 6)
    assert_inert(page)
    assert not page.evaluate(TOO_WIDE)


def test_a_features_own_template_is_escaped_and_its_style_applies(visit, tmp_path):
    (tmp_path / "own.html").write_text('<p class="own">{{ value }}</p>')
    (tmp_path / "own.css").write_text(".own { width: 123px; }")
    part = Custom(tmp_path / "own.html", MARKUP, tmp_path / "own.css")
    (tmp_path / "page.html").write_text(render(Page("own", [part])), encoding="utf-8")
    page = visit(tmp_path / "page.html")
    assert (page.inner_text(".own"), page.locator(".own").bounding_box()["width"]) == (MARKUP, 123)


def test_a_hit_shows_the_text_that_the_memory_returned(visit, page_runs, tmp_path):
    with open_result([page_runs / "hostile"], OpenOptions()) as result:
        row = next(row for row in result.rows() if row.ranks == (1,))
    (turn,) = (turn for turn in row.key.conversation.turns if turn.id == row.retrieved[0])
    hits = [RecalledHit(ids=row.retrieved, text=text) for text in ("leaked", "reworded", None)]
    sheets = [Sheet("", [row._replace(trace=QuestionTrace(hits=hits, foreign=[0]))])]
    part = explorer(Answers.of(result.selection, sheets, [result.report]))
    (tmp_path / "hits.html").write_text(render(Page("hits", [part])), encoding="utf-8")
    page = visit(tmp_path / "hits.html")
    open_everything(page)
    leaked, reworded, verbatim = page.locator(".story ol li").all_inner_texts()
    assert leaked == f"{turn.id} · another conversation's text, which is no evidence\nleaked"
    assert reworded == f"{turn.id} · in the memory's words · evidence\nreworded"
    assert turn.text in verbatim


def test_the_policy_stops_markup_that_got_in_all_the_same(tab, report, provider, tmp_path):
    planted = f'<img src="{provider.origin}/pixel"><script>window.ran=1</script></main>'
    copy = tmp_path / "planted.html"
    copy.write_text(report.read_text(encoding="utf-8").replace("</main>", planted), encoding="utf-8")
    tab.goto(copy.as_uri())
    assert (tab.locator("img").count(), tab.evaluate("window.ran"), provider.seen) == (1, None, [])


def test_filters_and_search(visit, report, sample):
    page = visit(report)
    misread, *missed = (f"conv-1/{gold.index}" for gold in spoiled(sample))
    assert page.inner_text("[role=status]") == "1 to 20 of 40"
    for view, wanted in {
        "retrieved but misread": [misread],
        "evidence not retrieved": missed,
        "judges disagree": [misread, *missed],
    }.items():
        page.select_option("[name=view]", view)
        assert ids_shown(page) == wanted
    page.fill("[name=words]", "sum(1)")
    assert ids_shown(page) == [missed[3]]
    page.select_option("[name=conversation]", "conv-2")
    assert (ids_shown(page), page.inner_text("[role=status]")) == ([], "No question matches.")


def test_category_order_and_an_exact_id(visit, report, sample):
    page = visit(report)
    page.fill("[name=words]", "conv-1/1")
    assert ids_shown(page) == ["conv-1/1"]
    page.fill("[name=words]", "(conv-2/1,conv-1/3, conv-9/9, conv-1/12, ...).")
    assert ids_shown(page) == ["conv-1/3", "conv-1/12", "conv-2/1"]
    page.fill("[name=words]", "")
    page.select_option("[name=order]", "F1, highest first")
    assert set(page.locator(".marked small").all_inner_texts()) == {"F1 1.00"}
    page.select_option("[name=category]", "adversarial")
    assert ids_shown(page) == [f"{k.sample_id}/{g.index}" for k in sample.keys for g in k.golds if not g.answerable]


def test_the_keyboard_reaches_a_question_on_the_next_page(visit, report, sample):
    page = visit(report)
    page.focus("[name=order]")
    for key in (
        "Tab",
        "Tab",
        "Enter",
        "Enter",
        "Tab",
        "Tab",
        "Tab",
        "Enter",
    ):  # Next twice, though there is no third page
        page.keyboard.press(key)
    key, gold = [(key, gold) for key in sample.keys for gold in key.golds][20]
    turn = next(turn for turn in key.conversation.turns if turn.id == gold.evidence[0])
    detail = page.inner_text(".story")
    assert turn.text in detail
    assert "retrieved at rank 1" in detail


@pytest.mark.parametrize("state", ["", "#order=as+asked"])
def test_the_keyboards_focus_goes_where_the_page_does(visit, report, state):
    page = visit(report, state=state)
    page.press("nav a:text('Questions')", "Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.name") == "words"
    page.press(".below [name=next]", "Enter")
    assert page.evaluate("document.activeElement.parentElement.dataset.id") == ids_shown(page)[0] == "conv-2/0"


def test_a_reload_a_link_and_back_keep_the_controls_the_list_and_the_export_together(visit, report):
    page = visit(report)
    start = state_of(page)
    page.click(".below [name=next]")
    second_page = state_of(page)
    page.select_option("[name=sheet]", "trial 2")
    page.select_option("[name=view]", "evidence not retrieved")
    filtered = state_of(page)
    page.type("[name=words]", "1+1")
    page.click(".questions summary")
    page.wait_for_url("**open=*")
    page.click("nav a")
    searched, link = state_of(page), page.url
    assert [len(state[1]) for state in (start, second_page, filtered, searched)] == [20, 20, 6, 5]
    assert (start != second_page, searched[2]) == (True, searched[1][:1])
    page.reload()
    assert state_of(page) == searched
    page.go_back()
    assert state_of(page) == filtered
    rows = list(csv.DictReader(exported(page)))
    assert [(row["id"], row["answers_of"]) for row in rows] == [(name, "trial 2") for name in filtered[1]]
    page.goto("about:blank")
    page.go_back()
    assert state_of(page) == filtered
    page.go_back()
    page.go_back()
    assert state_of(page) == second_page
    assert state_of(visit(report, state=link[link.index("#") :])) == searched
    last = second_page[1][-1]
    assert state_of(visit(report, state=f"#view=gone&page=x&open={last}")) == [*second_page[:2], [last]]


def test_search_ignores_the_kind_of_quote_and_accents(visit, report, sample):
    gold = next(gold for gold in sample.keys[0].golds if "'s " in gold.question)
    page = visit(report)
    page.fill("[name=words]", "\u201c" + gold.question.replace("'", "\u2019").replace("e", "\u00e9") + "\u201d")
    assert ids_shown(page) == [f"conv-1/{gold.index}"]
    page.fill("[name=words]", f'"{" ".join(reversed(gold.question.split()))}"')
    assert ids_shown(page) == []


def test_the_export_holds_no_formula(visit, report):
    page = visit(report)
    page.select_option("[name=view]", "evidence not retrieved")
    lines = exported(page, "export-all")
    rows = list(csv.DictReader(lines))
    assert f"({len(rows)} rows)" in page.inner_text("[name=export-all]")
    assert [row["answer"].replace("'", "") for row in rows if row["answers_of"] == "trial 2"] == FORMULAS
    assert {(row["exact (strict)"], row["generous (strict)"]) for row in rows} == {("wrong", "correct")}
    for delimiter in ",;":
        cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_light_and_dark(visit, report):
    colours = "['backgroundColor', 'color'].map((name) => parseInt(getComputedStyle(document.body)[name].slice(4)))"
    page = visit(report)
    paper, ink = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    dark_paper, dark_ink = page.evaluate(colours)
    assert min(paper, dark_ink) > 200 > 50 > max(ink, dark_paper)


def test_a_comparison_filters_on_what_was_won(visit, cli, page_runs, sample, tmp_path):
    cli("compare", page_runs / "hostile", page_runs / "plain", "--html", "page.html")
    page = visit(tmp_path / "page.html", width=375)
    page.select_option("[name=view]", "B won")
    assert ids_shown(page) == [f"conv-1/{gold.index}" for gold in spoiled(sample)]
    assert set(page.locator(".side + .side .outcome").all_inner_texts()) == {"right"}
    rows = list(csv.DictReader(exported(page)))
    assert [(row["id"], row["A F1"], row["B F1"]) for row in rows] == [(name, "0", "1") for name in ids_shown(page)]
    assert page.inner_text(".lead b") == "No winner"
    assert "only one side has the finding judge-unsound" in page.inner_text(".lead")
    assert "B minus A is +0.175" in page.inner_text(".lead")
    open_everything(page)
    assert not page.evaluate(TOO_WIDE)


def test_a_rollup_and_a_board_fit_a_phone(visit, cli, page_runs, tmp_path):
    cli("report", page_runs / "hostile", page_runs / "plain", "--html", "page.html")
    cli("board", page_runs)
    page = visit(tmp_path / "page.html", width=375)
    open_everything(page)
    assert_inert(page)
    assert not page.evaluate(TOO_WIDE)
    page = visit(tmp_path / "board" / "board.html", width=375)
    assert "no-sandbox" in page.locator("[data-label=findings]").first.inner_text()
    assert not page.evaluate(TOO_WIDE)


def test_a_wide_table_is_in_sight_on_a_wide_screen(visit, tmp_path):
    table = Table(["entry", *["figure"] * 7, "findings"], [["e" * 60, *["0.123 (0.100 to 0.200)"] * 7, "mock"]])
    (tmp_path / "wide.html").write_text(to_html("wide", [table]))
    assert not visit(tmp_path / "wide.html", width=1920).evaluate(TOO_WIDE)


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
