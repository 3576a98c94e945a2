"""Nothing that marks a question or its evidence reaches a harness, a store or a model. The cluster has its own test."""

import pytest

from benchseal.datasets.dataset import open_dataset
from support.harnesses import write_harness
from support.provider import StandIn
from support.spy import assert_nothing_leaks, leaks_in

SAMPLES = [("sample-longmemeval", "a1f0_abs"), ("sample-beam", "1")]
TELLING = """
import urllib.request
urllib.request.urlopen(f"{os.environ['BENCHSEAL_SERVICE_STORE']}/{sys.argv[0]}/{os.environ['BENCHSEAL_SCOPE']}", b"")
"""


@pytest.fixture(params=["bwrap", "docker", "none"])
def sandbox(request):
    return request.param if request.param == "none" else request.getfixturevalue(request.param)


def test_a_spy_finds_nothing(cli, provider, tmp_path, sandbox):
    """Only LongMemEval's ids tell something, and only an id could reach one kind of sandbox and not another."""
    for name, task in SAMPLES if sandbox == "bwrap" else SAMPLES[:1]:
        assert_nothing_leaks(cli, provider, tmp_path / name, name, task, "--sandbox", sandbox)


@pytest.mark.heavy
@pytest.mark.parametrize(("name", "task"), [("longmemeval-oracle", "gpt4_372c3eed_abs"), ("beam-100k", "2")])
def test_a_spy_finds_nothing_in_the_real_data(cli, provider, tmp_path, sandbox, real_data, name, task):
    real_data(name)
    assert_nothing_leaks(cli, provider, tmp_path, name, task, "--sandbox", sandbox)


@pytest.mark.parametrize(
    ("name", "task", "wanted"),
    [
        (*SAMPLES[0], {"answer_", "has_answer", "a1f0_abs", "question_type", "multi-session"}),
        (*SAMPLES[1], {"rubric", "event_ordering", "source_chat_ids"}),
    ],
)
def test_the_same_search_finds_the_marks_in_the_data(name, task, wanted):
    dataset = open_dataset(name)
    folder = dataset.path if dataset.path.is_dir() else dataset.path.parent
    text = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.json"))
    assert wanted <= set(leaks_in(text, dataset.key(task), dataset.benchmark))


def test_the_order_of_the_tasks_is_not_that_of_the_file(cli, provider):
    flags = ("--harness", "fullcontext", "--model", "m", "--jobs", 1, "--seed", 1, "--sandbox", "none")
    keys = open_dataset("sample-longmemeval").keys[:4]
    cli("run", "--dataset", "sample-longmemeval", "--tasks", ",".join(key.task_id for key in keys), *flags)
    order = [next(n for n, key in enumerate(keys) if key.golds[0].question in seen.text) for seen in provider.seen]
    assert order != sorted(order) == [0, 1, 2, 3]


def test_a_store_holds_one_history_for_each_job_and_none_at_the_end(cli):
    held, most = set(), []

    def keep(seen):
        _, command, scope = seen.path.split("/")
        (held.discard if command == "answer.py" else held.add)(scope)
        most.append(len(held))
        return {}

    harness = write_harness("h", TELLING, TELLING)
    (harness / "harness.toml").write_text(
        'name = "test"\nprepare = ["python3", "prepare.py"]\nanswer = ["true"]\ncleanup = ["python3", "answer.py"]'
    )
    with StandIn(keep) as store:
        flags = ("--harness", harness, "--service", f"store={store.origin}", "--jobs", 2, "--sandbox", "none")
        tasks = ",".join(key.task_id for key in open_dataset("sample-longmemeval").keys[:4])
        cli("run", "--dataset", "sample-longmemeval", "--tasks", tasks, *flags, exit_code=1)
    assert (len(most), max(most), held) == (8, 2, set())
