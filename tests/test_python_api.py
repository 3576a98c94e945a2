"""The names of `import benchseal`, as a notebook uses them."""

import asyncio
import json
import signal
import threading
from pathlib import Path
from statistics import fmean

import pytest

import benchseal
from benchseal.base.concurrency import InterruptError, run_until_signal
from benchseal.commands.opening import OpenOptions, open_result
from support.harnesses import write_harness
from support.results import fair_judge, right


def test_a_run_in_a_running_loop_is_compared_and_read_as_rows(cli, provider, sample):
    async def cell():
        flags = {"dataset": "sample", "presentation": "open", "sandbox": "none", "limit": 3, "trials": 2}
        return benchseal.run(harness=harness, run_id="a", judge_models=["j"], **flags)

    gold = sample.keys[0].golds[0]
    harness = write_harness("h", f'save({{q["index"]: {right(gold)!r} for q in QUESTIONS}})')
    provider.respond = fair_judge
    report, rows = asyncio.run(cell()), benchseal.rows("runs/a")
    assert (len(rows), rows[0]["id"], rows[0]["score"], rows[0]["j (strict)"]) == (12, "conv-1/0", 1, 1)
    assert fmean(row["score"] for row in rows) == pytest.approx(report.question_micro_mean)
    assert {type(value) for row in rows for value in row.values()} <= {str, int, float, bool, type(None)}
    cli("pack", "runs/a")
    assert benchseal.rows("a.zip") == [row | {"name": "a.zip"} for row in rows]
    assert benchseal.compare("runs/a", report, on="judge").a.mean == pytest.approx(report.judges[0].accuracy)
    with pytest.raises(benchseal.BenchsealError, match="Did you mean 'temporal'"):
        benchseal.compare(report, report, on="tempral")


def test_the_rows_of_another_tools_file_have_its_verdicts(sample, tmp_path):
    golds = [gold for gold in sample.keys[0].golds if gold.answerable]
    theirs = [{"question": g.question, "prediction": g.answer, "llm_score": g.index % 2} for g in golds]
    (tmp_path / "theirs.json").write_text(json.dumps(theirs))
    rows = benchseal.rows(tmp_path / "theirs.json", dataset="sample")
    assert [(row["answer"], row["own_verdict"]) for row in rows] == [(g.answer, g.index % 2) for g in golds]


def test_an_interrupt_in_a_running_loop_lets_the_work_tidy_up():
    async def work():
        try:
            await asyncio.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            await asyncio.sleep(30)
        except asyncio.CancelledError:
            tidied.append(True)
            raise

    async def cell():
        run_until_signal(work())

    tidied, loop = [], asyncio.new_event_loop()
    with pytest.raises(InterruptError):
        loop.run_until_complete(cell())
    loop.close()
    assert tidied


def test_a_run_is_found_beside_the_harness_that_it_is_named_for_and_fails_trial_by_trial(cli, provider):
    provider.respond = lambda seen: "oak" if len(provider.seen) > 1 else "skip"
    code = """
    from kit.llm import ask
    reply = ask("Which tree?")
    save({} if reply == "skip" else {0: reply})
    """
    flags = {"dataset": "sample", "questions": ["conv-1/0"], "trials": 2, "jobs": 1, "sandbox": "none", "model": "m"}
    report = benchseal.run(harness=write_harness("mine", code), run_id="mine", **flags)
    with open_result([Path("mine")], OpenOptions()) as result:
        outcomes = [row.outcome(None).name.lower() for row in result.rows()]
    assert outcomes == ["failed", "wrong"] == sorted(report.outcomes.questions)


def test_the_guarantees_take_their_own_flags_and_no_others(cli, bwrap):
    report = benchseal.guarantees(memory="sqlite", only="isolation, forget-user", jobs=1, run_id="g")
    assert report.named("kept") == ["isolation", "forget-user"]
    assert benchseal.verify("g") == report
    with pytest.raises(benchseal.BenchsealError, match="takes no 'dataset'"):
        benchseal.guarantees(memory="sqlite", dataset="sample")
