import json
import random
import re
import shutil
from dataclasses import replace
from html import unescape

import pytest
from page_runs import MARKUP, run_on_sample, spoiled

from benchseal.base.storage import load
from benchseal.commands.opening import OpenOptions, open_result
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.selection import Selection
from benchseal.gateway.usage import Usage
from benchseal.reporting.html.answers import Answers, Sheet
from benchseal.reporting.html.charts import Axis
from benchseal.reporting.html.explorer import explorer
from benchseal.reporting.html.parts import cost_plot
from benchseal.reporting.html.result import result_page
from benchseal.reporting.sections import summary_blocks
from benchseal.scoring.comparison import compare
from benchseal.scoring.diagnosis import Diagnosis, known_ranks
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Means, Report, RoundPoint
from benchseal.scoring.rollup import roll_up
from benchseal.scoring.summary import summarize
from benchseal.scoring.verdict import verify_task
from benchseal.stored.pages import write_comparison_page, write_result_page, write_rollup_page
from benchseal.stored.result import Result
from support.results import marked, write_report


@pytest.fixture
def plain(page_runs):
    return load(page_runs / "plain" / "report.json", Report)


def page_of(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def blank_rows(selection):
    verdicts = [verify_task(selection, key, {}) for key in selection.keys]
    return list(Result("", selection, verdicts, summarize(selection, verdicts, "blank")).rows())


def saying(row, answer, **more):
    return row._replace(marked=row.marked.model_copy(update={"answer": answer}), **more)


def test_a_page_is_the_same_when_rebuilt_and_names_no_path(cli, page_runs, tmp_path):
    copy = shutil.copytree(page_runs / "hostile", tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))
    cli("report", copy)
    assert page_of(copy) == page_of(page_runs / "hostile")
    assert str(page_runs) not in page_of(copy)


def test_hostile_text_stays_text_in_markdown_and_the_terminal(cli, page_runs):
    markdown = (page_runs / "hostile" / "report.md").read_text(encoding="utf-8")
    assert "&lt;img src=pixel.png" in markdown
    assert not [mark for mark in ("<img", "[x](y)", "\x1b", "\u202e") if mark in markdown]
    shown = "".join(cli("show", page_runs / "hostile", f"conv-1/{index}").stdout for index in range(2))
    assert f"{MARKUP} \\x1b[31m\\u202e" in shown


def test_an_incomplete_run_has_no_score_but_shows_what_was_measured(cli, page_runs, tmp_path):
    copy = shutil.copytree(page_runs / "plain", tmp_path / "copy")
    shutil.rmtree(copy / "attempts" / "conv-2")
    cli("report", copy, exit_code=1)
    page = page_of(copy)
    assert "<b>No score</b> <span>1 of 2 conversations not measured" in page
    assert "1.000" in page
    cli("compare", page_runs / "plain", copy, "--html", "outage.html", exit_code=1)
    page = (tmp_path / "outage.html").read_text(encoding="utf-8")
    assert ("Outage, not a regression" in page, "<b>B is not measured</b>" in page) == (True, True)


def test_a_partial_run_of_one_conversation_stands_in_a_group_of_its_own(cli, page_runs, tmp_path):
    finished = run_on_sample(tmp_path, "few", page_runs / "plain-harness", questions=("conv-1/3", "conv-1/5"))
    page = page_of(finished.path)
    assert "This covers 2 of 40 questions" in page
    assert 'class="interval"' not in page
    assert "<h2>Recall</h2>" not in page
    cli("report", finished.path, page_runs / "plain", "--html", "both.html")
    page = (tmp_path / "both.html").read_text(encoding="utf-8")
    assert "Groups 1 and 2 cannot be compared: their conversations differ (conv-2 is in only one of them)." in page
    assert page.index(">few</td>") < page.index(">plain</td>") < page.index("<h2>Group 1</h2>")
    assert page.index('"finding">partial (few): This covers 2 of 40') < page.index("<h2>Group 2</h2>")


@pytest.mark.parametrize("command", ["compare", "report"])
def test_the_questions_and_their_scores_follow_the_measure(cli, page_runs, sample, tmp_path, command):
    def shown(on):
        cli(command, page_runs / "hostile", tmp_path / "copy", "--on", on, "--html", "page.html")
        packed = (tmp_path / "page.html").read_text(encoding="utf-8").split('json">')[1].split("</script>")[0]
        data = json.loads(packed)[0]
        rows = zip(data["questions"], data["figures"], data["answers"], strict=True)
        return data["measure"], {q[0]: (figures[0], data["outcomes"][answers[0][0]]) for q, figures, answers in rows}

    shutil.copytree(page_runs / "hostile", tmp_path / "copy")
    misread, missed = (f"conv-1/{gold.index}" for gold in spoiled(sample)[:2])
    word, rows = shown("recall")
    assert (word[:9], rows[misread][0], rows[missed][0]) == ("recall at", 1, 0)
    word, rows = shown("judge")
    assert (word, rows[misread], len(rows)) == ("judge", (0, "retrieved but misread"), 32)
    word, rows = shown("adversarial")
    assert (word, list(rows.values())) == ("F1", [(1, "right")] * 8)


def test_a_rollup_names_every_tied_run_and_draws_every_run(page_runs, tmp_path):
    with open_result([page_runs / "hostile"], OpenOptions()) as result:
        report = result.report.model_copy(update={"findings": ()})
        results = [replace(result, name=name, report=report) for name in "abcdefg"]
        write_rollup_page(tmp_path / "report.html", roll_up({each.name: report for each in results}), results)
    page = page_of(tmp_path)
    assert "7 runs are level: a, b, c, d, e, f and g." in page
    assert all(f"<title>{name}: " in page for name in "abcdefg")


def test_a_score_of_a_benchmarks_own_is_never_called_f1(tmp_path):
    selection, verdicts = marked(open_dataset("sample-planted"), lambda gold: "xyzzy", "open")
    report = summarize(selection, verdicts, "wrong").model_copy(update={"figures": {"own_figure": 0.25}})
    results = [Result(name, selection, verdicts, report) for name in "ab"]
    write_result_page(tmp_path / "one.html", results[0], list(summary_blocks(report)))
    write_rollup_page(tmp_path / "many.html", roll_up({"a": report, "b": report}), results)
    write_comparison_page(tmp_path / "pair.html", compare(report, report), *((report, each) for each in results))
    pages = [(tmp_path / f"{name}.html").read_text(encoding="utf-8") for name in ("one", "many", "pair")]
    assert [re.findall(r"\bF1\b", page.partition("<body>")[2]) for page in pages] == [[], [], []]
    assert all(report.lead.meaning in unescape(page) and "reworded" in page for page in pages)
    assert "own figure 0.250" in pages[0]


def test_a_comparison_names_its_winner(cli, locomo, tmp_path):
    write_report(tmp_path / "good.json", locomo, limit=2)
    write_report(tmp_path / "bad.json", locomo, lambda gold: "xyzzy", limit=2)
    cli("compare", "good.json", "bad.json", "--html", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<b>A wins</b> <span>good.json is ahead by 1.000" in page
    assert "The score is F1, the overlap in words between an answer and its gold" in page


def test_two_report_files_list_their_changes_without_answers(cli, page_runs, tmp_path):
    cli("compare", page_runs / "plain" / "report.json", page_runs / "hostile" / "report.json", "--html", "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "B lost 7 questions</summary>" in page
    assert "<script" not in page


def test_imported_answers_get_a_page_when_they_are_judged(cli, provider, sample, tmp_path):
    golds = [gold for key in sample.keys for gold in key.golds if gold.answerable]
    rows = [{"question": gold.question, "prediction": gold.answer} for gold in golds]
    (tmp_path / "theirs.json").write_text(json.dumps(rows))
    provider.respond = lambda seen: "CORRECT"
    cli("judge", "theirs.json", "--dataset", "sample", "--judge-model", "kind")
    page = page_of(next((tmp_path / "runs").glob("judged-*")))
    assert "F1 on the answerable questions. Grey bars are controls" in page
    assert "Right means that kind (strict) accepts it." in page


def test_why_an_answer_is_wrong(sample):
    key = sample.keys[0]
    gold = next(gold for gold in key.golds if gold.answerable and len(gold.evidence) > 1)
    selection = Selection(sample, sample.select(questions=[f"{key.task_id}/{gold.index}"]), "open")
    sessions = [session.id for session in key.conversation.sessions]
    for ids, outcome in [
        (gold.evidence, Diagnosis.MISREAD),
        (sessions, Diagnosis.MISREAD),
        (gold.evidence[:1], Diagnosis.MISSED),
        ([], Diagnosis.MISSED),
        (["memory-17"], Diagnosis.WRONG),
        (None, Diagnosis.WRONG),
    ]:
        (row,), ranks = blank_rows(selection), known_ranks(Outline(key), gold, ids)
        found = [saying(row, answer, retrieved=ids, ranks=ranks).outcome(None) for answer in ("zzz", "")]
        assert found == [outcome, Diagnosis.BLANK if outcome is Diagnosis.MISREAD else outcome]


def test_an_unknown_price_is_never_drawn_as_free(plain):
    def using(cost):
        return plain.model_copy(update={"usage": Usage(requests=1, prompt_tokens=900, cost_usd=cost)})

    (priced,) = cost_plot({"a": using(0.5), "b": plain})
    (unpriced,) = cost_plot({"a": using(0.5), "b": using(None)})
    assert [series.points[0].x for series in priced.series[:2]] == [0.5, 0]
    assert [series.points[0].x for series in unpriced.series[:2]] == [900, 900]
    assert "unknown" in unpriced.caption
    assert cost_plot({"b": plain}) == []


def test_the_curve_has_both_means_of_both_pools_and_skips_a_broken_round(sample, plain):
    def point(number, **more):
        train, dev = (Means(question_micro_mean=m, conversation_mean=m + 0.01) for m in (0.3 + number / 10, 0.2))
        return RoundPoint(round=number, train=train, dev=dev, **more)

    report = plain.model_copy(update={"rounds": (point(0), RoundPoint(round=1, failure="x"), point(2, chosen=True))})
    selection = Selection(sample, sample.keys, "open")
    page = result_page(report, [], Answers.of(selection, [Sheet("", blank_rows(selection))], [report]))
    plot = next(section for section in page.sections if section.title == "Rounds").parts[0]
    assert {series.name: [(p.x, round(p.y, 2), p.label) for p in series.points] for series in plot.series} == {
        "train, question-micro mean": [(0, 0.3, ""), (2, 0.5, "")],
        "train, conversation mean": [(0, 0.31, ""), (2, 0.51, "chosen")],
        "dev, question-micro mean": [(0, 0.2, ""), (2, 0.2, "")],
        "dev, conversation mean": [(0, 0.21, ""), (2, 0.21, "")],
    }


@pytest.mark.parametrize("values", [[0], [0.3, 0.3], [-0.19, 0, 0.02], [0, 0.00007], [0, 41e6], [0.31, 0.97]])
def test_an_axis_takes_in_its_values(values):
    ticks = Axis.around(values).ticks
    assert ticks[0] <= min(values) <= max(values) <= ticks[-1]
    assert 2 <= len(ticks) <= 6


@pytest.mark.parametrize(("sets", "most_bytes"), [(1, 2_800_000), (6, 3_500_000)])
def test_long_answers_and_every_turn_retrieved_stay_small(locomo, plain, sets, most_bytes):
    selection, draw = Selection(locomo, locomo.keys, "open"), random.Random(0)
    turns, rows = {key.task_id: [t.id for t in key.conversation.turns] for key in selection.keys}, blank_rows(selection)

    def wordy(row):
        ids = turns[row.key.task_id]
        start = draw.randrange(len(ids))
        return saying(row, f"{draw.random()} é<b> " * 200, retrieved=ids[start:] + ids[:start])

    data = explorer(Answers.of(selection, [Sheet(str(n), list(map(wordy, rows))) for n in range(sets)], [plain])).data
    rest, said = json.loads(data)
    assert len(data.encode()) < most_bytes
    assert len(rest["questions"]) == 1986
    assert "characters ...]" in said[0]
