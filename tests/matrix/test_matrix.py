import json
import signal
import textwrap
from pathlib import Path

import pytest

from benchseal.base import locations
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.matrix.folder import members_of
from benchseal.matrix.planning import plan_experiment
from benchseal.matrix.reading import read_matrix
from benchseal.running import runner
from benchseal.spec import RunSpec
from support.commands import Command
from support.harnesses import wait_until, write_harness
from support.provider import completion, error

CONFIGS = locations.ROOT / "configs"
BENCHMARK = """\
benchmark:
  type: sample
  questions: [conv-1/0]
  answer_prompt: "{context} Q: {question}"
"""
KEY = "sk-" + "0a" * 16
ONE = "experiments:\n  - name: a\n"
LEXICAL = "    memory_system: {type: lexical}\n"
RUN = ("run", "--config", "m.yaml", "--run-id", "m", "--json")


def matrix(experiments):
    Path("m.yaml").write_text(f"{BENCHMARK}experiments:\n{textwrap.dedent(experiments)}")


def reports(rollup):
    return {entry["name"]: entry["report"] for ranking in rollup["rankings"] for entry in ranking["entries"]}


def rows(experiment):
    return [json.loads(line) for line in Path("runs/m", experiment, "results.jsonl").read_text().splitlines()]


def test_the_smoke_matrix_leaves_runs_and_a_rollup(cli, sample):
    flags = ("--questions", "conv-1/0", "--set", "top_k=3", "--run-id", "m", "--json")
    by_name = reports(cli("run", "--config", CONFIGS / "smoke.yaml", *flags).json)
    assert by_name["lexical"]["question_micro_mean"] > by_name["none"]["question_micro_mean"]
    assert {(r["run"]["delivery"], r["run"]["settings"]["top_k"]) for r in by_name.values()} == {("independent", 3)}
    gold, (row,) = sample.keys[0].golds[0], rows("lexical")
    assert (row["question"], row["target"], len(row["retrieved"])) == (gold.question, gold.answer, 3)
    page = Path("runs/m/report.md").read_text()
    assert "| lexical |" in page
    assert gold.question not in page
    assert gold.question in Path("runs/m/report.html").read_text()
    assert cli("verify", "runs/m/lexical", "--json").json["complete"]

    resolved = Path("runs/m/lexical/experiment_config.json")
    assert str(locations.ROOT) not in resolved.read_text()
    assert (
        reports(cli("run", "--config", resolved, "--json").json)["lexical"]["signature"]
        == by_name["lexical"]["signature"]
    )


@pytest.mark.parametrize(
    ("name", "size", "judges"), [("six-memories", 6, 0), ("full-campaign", 7, 2), ("three-benchmarks", 2, 1)]
)
def test_the_shipped_matrices_can_be_planned(name, size, judges, provider, bwrap):
    _, experiments = read_matrix(CONFIGS / f"{name}.yaml")
    flags = RunSpec(dataset="sample", sandbox=bwrap)
    plans = [plan for written in experiments for plan in plan_experiment(written, flags).runs.values()]
    assert len({(plan.harness.memory, plan.harness.settings["reader"]) for plan in plans}) == size
    assert {len(plan.graders) for plan in plans} == {judges}


def test_each_experiment_runs_on_each_dataset_with_its_own_prompt_and_a_sample(cli, provider):
    Path("m.yaml").write_text(
        "run_name: 实验\nbenchmark: {type: [sample, sample-beam], sample: 2, agent_conversation: batch}\n"
        "experiments: [{name: a, agent: {model_id: m}, memory_system: {type: none}}]",
        encoding="utf-8",
    )
    run = ("run", "--config", "m.yaml", "--sandbox", "none", "--json")
    by_name = reports(cli(*run).json)
    assert {name: report["questions"] for name, report in by_name.items()} == {"a/sample": 2, "a/sample-beam": 2}
    assert ["short phrase" in seen.text for seen in provider.seen] == [True, True, False, False]
    (folder,) = Path("runs").glob("实验-*")
    assert [member.path for member in members_of(folder).runs] == list(by_name)
    assert "another number of datasets" in cli(*run, "--resume", "--dataset", "sample", exit_code=2).stderr
    assert cli(*run, "--reuse-calls", folder, "--dry-run").json["usage"]["requests"] == 0


def test_an_experiment_has_its_guarantees_tested_once(cli):
    Path("mixes.py").write_text(
        "class Mixes:\n    said = []\n"
        "    def retain(self, session, user): self.said += [turn.text for turn in session.turns]\n"
        "    def recall(self, question, k, user): return self.said"
    )
    experiments = """
      - {name: a, memory_system: {type: mixes.py}, guarantees: {only: isolation%s}}
      - {name: b, memory_system: {type: none}}
    """
    matrix(experiments % "")
    printed = cli(*RUN, "--sandbox", "none", exit_code=1).json
    assert (printed["complete"], list(printed["guarantees"])) == (True, ["a"])
    assert printed["guarantees"]["a"]["guarantees"]["isolation"]["status"] == "broken"
    assert "isolation" in Path("runs/m/report.html").read_text(encoding="utf-8")
    assert "Guarantees of" not in cli(*RUN, "--sandbox", "none", "--resume", exit_code=1).stderr
    matrix(experiments % ", allow: isolation")
    cli(*RUN, "--sandbox", "none", "--resume")


def test_each_part_reaches_the_model_and_paths_are_relative_to_their_file(cli, provider):
    provider.respond = lambda seen: "CORRECT" if seen.json["model"] != "m" else "an answer"
    Path("parts").mkdir()
    Path("parts/prompt.txt").write_text("<{context}> {question}")
    Path("parts/b.yaml").write_text(
        "type: sample\nquestions: conv-1/0\nanswer_prompt_file: prompt.txt\n"
        "evaluator: {judge_model_id: [j1, 'openai:j2'], judge_prompt: strict}"
    )
    matrix("""
      - name: a
        benchmark_config_file: parts/b.yaml
        agent: {model_id: "openai:m", instructions: Be brief., memory_strategy: deterministic}
        memory_system: {type: lexical, top_k: 2}
    """)
    assert cli(*RUN, "--dry-run").json["experiments"]["a"]["usage"]["requests"] == 3
    assert not (provider.seen or Path("runs").exists())
    cli(*RUN)
    system, user = (message["content"] for message in provider.seen[0].json["messages"])
    assert (system, user[0], user.count("\n")) == ("Be brief.", "<", 1)
    assert rows("a")[0]["judges"] == {"j1 (strict)": True, "j2 (strict)": True}


def test_with_tool_use_the_model_searches_the_experiments_own_memory(cli, provider):
    Path("echo.py").write_text(
        "class Echo:\n    def retain(self, session): pass\n    def recall(self, question, k): return [f'<{question}>']"
    )
    arguments = ['{"query": "boats"}', "not JSON", '{"query": 3}', '{"query": "cats"}']

    def respond(seen):
        if seen.json.get("tool_choice") == "none":
            return "at last"
        function = {"name": "search_memory", "arguments": arguments[len(seen.json["messages"]) // 2]}
        return completion(None, tool_calls=[{"id": "1", "type": "function", "function": function}])

    provider.respond = respond
    matrix("  - {name: a, agent: {model_id: m, memory_strategy: tool_use}, memory_system: {type: echo.py}}")
    cli(*RUN, "--questions", "conv-1/0", "--sandbox", "none")
    results = [message["content"] for message in provider.seen[-1].json["messages"] if message["role"] == "tool"]
    assert (results[0], results[3]) == ("<boats>", "<cats>")
    assert all("There is one tool" in result for result in results[1:3])
    assert [row["answer"] for row in rows("a")] == ["at last"]
    assert "<cats>" in cli("show", next(Path("runs").glob("*/a")), "conv-1/0", "--json").json["recalled"]


def test_failed_experiments_do_not_stop_the_others_and_resume_mends_them(cli, provider, monkeypatch):
    provider.respond = lambda seen: error(404, "model_not_found") if seen.json["model"] == "late" else "an answer"
    matrix("""
      - {name: no-model, agent: {model_id: late}, memory_system: {type: none}}
      - {name: no-sandbox, memory_system: {type: example}}
      - {name: fine, agent: {model_id: m}, memory_system: {type: none}}
    """)

    def open_runner(plan, *others):
        if plan.spec.memory == "example":
            raise SandboxError(f"It broke in {Path.cwd()}.")
        return runner.open_runner(plan, *others)

    with monkeypatch.context() as patch:
        patch.setattr("benchseal.running.run.open_runner", open_runner)
        first = reports(cli(*RUN, exit_code=1).json)
    assert [name for name, report in first.items() if report["complete"]] == ["fine"]
    assert json.loads(Path("runs/m/no-sandbox/status.json").read_text())["reason"] == "It broke in .."
    assert "already exists" in cli(*RUN, exit_code=2).stderr
    assert "top_k was 10" in cli(*RUN, "--resume", "--set", "top_k=1", exit_code=2).stderr

    provider.respond = lambda seen: "an answer"
    assert cli("run", "--config", "m.yaml", "--resume", "--json").json["complete"]
    assert [seen.json["model"] for seen in provider.seen] == ["late", "m", "late"]


def test_the_budget_caps_the_whole_matrix(cli, provider):
    provider.respond = lambda seen: completion("an answer", prompt_tokens=1)
    Path("prices.yaml").write_text("m: {input: 0, output: 500000}")  # a dollar a call
    write_harness("h", "from kit.llm import chat\nsave({0: chat([dict(role='user', content='?')], max_tokens=2).text})")
    matrix("".join(f"- {{name: {name}, agent: {{harness: h}}}}\n" for name in "abc"))
    flags = ("--model", "m", "--prices", "prices.yaml", "--sandbox", "none")
    for more, calls in ((("--budget", 1.5), 1), (("--budget", 2.5, "--resume"), 2), (("--resume",), 2)):
        by_name = reports(cli(*RUN, *flags, *more, exit_code=1).json)
        assert len(provider.seen) == sum(report["complete"] for report in by_name.values()) == calls
    assert any("prompt was not used" in note for note in by_name["a"]["notes"])


def test_what_the_guarantees_cost_before_a_kill_still_counts_against_the_budget(cli, provider):
    Path("prices.yaml").write_text("m: {input: 0, output: 500000}")  # a dollar a call
    Path("pays.py").write_text(
        "import os, time\nfrom kit.llm import chat\nclass Pays:\n"
        "    def recall(self, question, k, user): return []\n"
        "    def retain(self, session, user):\n"
        f"        if os.path.exists({str(Path.cwd() / 'runs/m/a/guarantees')!r}):\n"
        "            chat([dict(role='user', content=str(time.time()))], model='m', max_tokens=2)\n"
    )
    matrix("- {name: a, memory_system: {type: pays.py, model_id: m}, guarantees: {only: isolation}}")
    run = (*RUN, "--prices", "prices.yaml", "--sandbox", "none", "--jobs", 1)

    def respond(seen):
        if len(provider.seen) == 2:
            process.send_signal(signal.SIGKILL)
        return completion("an answer", prompt_tokens=1)

    provider.respond = respond
    with Command(*run, "--budget", 5) as process:
        assert process.wait() == -signal.SIGKILL
    printed = cli(*run, "--resume", "--budget", 1.5, exit_code=1).json
    assert (printed["complete"], len(provider.seen)) == (True, 2)


def test_ctrl_c_ends_the_matrix_with_a_rollup(cli):
    write_harness("h", f"Path({str(Path.cwd() / 'started')!r}).touch()\ntime.sleep(60)")
    matrix("- {name: a, agent: {harness: h}}\n- {name: b, memory_system: {type: none}}")
    with Command(*RUN, "--sandbox", "none", stdout="printed.json") as process:
        wait_until(Path("started").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1
    by_name = reports(json.loads(Path("printed.json").read_bytes()))
    assert by_name["b"]["tasks"]["sample/conv-1"]["reason"] == "The matrix was interrupted."


BOMB = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}*a{n}]}}\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{BENCHMARK}{ONE}    memory_system: {{type: none, topk: 1}}", "line 7: unknown key"),
        (f"{BENCHMARK}{ONE}    memory: {{type: none}}", "Did you mean 'memory_system'?"),
        (f"{BENCHMARK}{ONE}{LEXICAL}  - name: b\n    memory_system:\n      type: lexcal", "line 10: Unknown memory"),
        (f"{BENCHMARK}{ONE}{LEXICAL}{LEXICAL}", "line 8: 'memory_system' is on line 7 too"),
        (f"{BENCHMARK}{ONE}{LEXICAL}  - name: A\n{LEXICAL}", "line 8: Two experiments"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    agent:\n      settings: {{unti: turn}}", "line 9: Unknown memory setting"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    agent_config_file: a.yaml", "line 8: There is no file a.yaml"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    agent_config_file: typo.yaml", "typo.yaml, line 2: unknown key 'model'"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    agent: {{memory_strategy: tool-use}}", "Did you mean 'tool_use'?"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    agent: {{instructions: {KEY}}}", "line 6: The setting instructions holds"),
        (f"{BENCHMARK}  trials: 1000000000\n{ONE}{LEXICAL}", "line 5: benchmark.trials"),
        (f"{BENCHMARK}{ONE}", "line 6: There is no memory part"),
        (f"{BENCHMARK}  evaluator: {{judge_prompt: strict}}\n{ONE}{LEXICAL}", "judge_model_id' is missing"),
        (f"benchmark: {{type: [sample, sample]}}\n{ONE}{LEXICAL}", "line 1: The name 'sample' is taken"),
        (f"benchmark: {{type: []}}\n{ONE}{LEXICAL}", "line 1: benchmark.type"),
        (f"{BENCHMARK.replace('sample', '[sample, sample-beam]')}{ONE}{LEXICAL}", "belong to one dataset"),
        (f"{BENCHMARK}{ONE}    agent: {{harness: loop}}\nguarantees: true", "line 8: Guarantees are a memory's"),
        (f"{BENCHMARK}{ONE}{LEXICAL}    guarantees: {{only: isolaton}}", "line 8: Unknown"),
        (f"{BENCHMARK.replace('{context}', '')}{ONE}{LEXICAL}", "line 4: The prompt lacks {context}"),
        (f"{BENCHMARK.replace('sample', 'sampel')}{ONE}{LEXICAL}", "Did you mean 'sample'?"),
        (f"{BENCHMARK}experiments: [{{name: ../a}}]", "cannot be a run id"),
        (f"{BENCHMARK}experiments: [{{name: report.md}}]", "cannot end like a file"),
        (f"{BENCHMARK}  answer_prompt_file: p.txt\n{ONE}{LEXICAL}", "are both given"),
        (f"{ONE}{LEXICAL}", "no benchmark part"),
        (f"format: 2\n{BENCHMARK}{ONE}{LEXICAL}", "line 1: this benchseal reads format 1"),
        (BOMB, "with its aliases written out"),
        ("a: &a [*a]", "nested more than"),
        ("a: !!python/object/apply:print [1]", "not valid YAML"),
        ("experiments:\n\t- name: a", "line 2: not valid YAML"),
        ("# nothing", "is empty"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_a_fault_is_refused_with_its_place_before_anything_runs(cli, text, message):
    Path("m.yaml").write_text(text)
    Path("typo.yaml").write_text("instructions: Be brief.\nmodel: m")
    assert message in cli(*RUN, exit_code=2).stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--rounds 1 --improver search", "Drop --rounds"), ("--split default --side eval", "would measure the held-out")],
)
def test_flags_that_do_not_fit_a_matrix_are_refused(cli, flags, message):
    assert message in cli("run", "--config", CONFIGS / "smoke.yaml", *flags.split(), exit_code=2).stderr
