import pytest

from benchseal.bundles.pack import pack
from benchseal.commands.run import start
from benchseal.spec import RunSpec
from benchseal.stored.folder import RunFolder
from support.bundles import ASKS_THE_MODEL, PROMPT, entries
from support.harnesses import write_harness
from support.provider import KEY, StandIn, echo_hash


@pytest.fixture(scope="session")
def judged_run(tmp_path_factory, bwrap, sample):
    """Half of the model's replies are the gold answer, and the judge's reasons repeat its whole prompt."""
    golds = {gold.question: gold.answer for key in sample.keys for gold in key.golds if gold.index % 2}

    def respond(seen):
        if seen.json["model"] == "referee":
            return f"{seen.text}\nCORRECT"
        return next((gold for question, gold in golds.items() if gold and question in seen.text), echo_hash(seen))

    root = tmp_path_factory.mktemp("judged")
    harness = write_harness(root / "harness", "EXTRA = ''" + ASKS_THE_MODEL, toml=PROMPT)
    (harness / "prompt.txt").write_text("Our secret prompt.\n")
    with pytest.MonkeyPatch.context() as patch, StandIn(respond) as provider:
        patch.setenv("HG_AGENT_BASE_URL", provider.url)
        patch.setenv("HG_AGENT_API_KEY", KEY)
        spec = RunSpec(harness=str(harness), dataset="sample", model="m", judge_models=("referee",), runs_root=root)
        finished = start(spec)
    assert finished.report.holds
    return finished, respond


@pytest.fixture(scope="session")
def bundle(judged_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("bundle") / "result.zip"
    pack(RunFolder(judged_run[0].path), path)
    return path


@pytest.fixture
def files(bundle):
    return entries(bundle)
