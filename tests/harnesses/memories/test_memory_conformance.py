"""What every bundled memory must do."""

from types import SimpleNamespace

import pytest
from memory_rig import FERRY, OFFICE, PARROT, Attempt
from memory_standins import AddSearch, Caura, Provider, heams_checkout

from benchseal.execution.harness.memories import bundled_memories

NEEDS_A_MODEL = {"mem0", "hipporag", "graphiti", "cognee", "langmem"}
BIG = {"hybrid", "mcp-qdrant", *NEEDS_A_MODEL}
# One finds only a question that it holds verbatim, and the other needs a real sandbox. tests/systems runs them.
TRIED_IN_SYSTEMS = {"mcp-memory", "hindsight"}
NAMES = [name for name in bundled_memories() if name not in TRIED_IN_SYSTEMS]
K = 2


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=[pytest.mark.heavy] if name in BIG else []) for name in NAMES],
)
def run(request, tmp_path_factory):
    """Two conversations through one memory, the second while the first is still there."""
    name, folder = request.param, tmp_path_factory.mktemp("conformance")
    memory = heams_checkout(folder / "heams") if name == "heams" else name
    with Provider() as provider, Caura() as caura, AddSearch() as add_search:
        stores = {"caura": caura.variables, "add-search": add_search.variables}
        variables = provider.variables if name in NEEDS_A_MODEL else stores.get(name, {})
        first = Attempt(folder, memory, variables=variables, top_k=K).prepare()
        second = Attempt(folder, memory, OFFICE, variables, top_k=K).prepare()
        yield SimpleNamespace(
            name=name,
            garden=first.answer(PARROT, FERRY, PARROT, '¿Qué?\n"{context}" 🦜'),
            office=second.answer(PARROT),
            reader_prompts=[
                chat[-1]["content"] for chat in provider.chats if chat[-1]["content"].endswith("Answer:\n")
            ],
        )


def test_every_question_is_answered_and_traced(run):
    assert list(run.garden.answers) == list(run.garden.trace) == ["0", "1", "2", "3"]
    assert all(run.garden.answers.values())
    assert all(trace["recall_seconds"] >= 0 for trace in run.garden.trace.values())


@pytest.mark.parametrize(("index", "turn", "word"), [("0", "D2:2", "Zephyrine"), ("1", "D3:1", "Gotland")])
def test_another_process_recalls_what_was_retained(run, index, turn, word):
    ids, session = run.garden.retrieved.get(index), turn.partition(":")[0]
    match run.name:
        case "none":
            assert (ids, run.garden.trace[index]["context_tokens"]) == ([], 0)
        case "in-context":
            assert ids == ["D1", "D2", "D3"]
        case "mem0" | "langmem":
            assert ids is None
            assert word in run.garden.recalled[index][0]
        case _:
            assert ids[0] in (turn, session)
            assert len(ids) <= K


def test_the_same_question_recalls_the_same(run):
    assert run.garden.retrieved.get("0") == run.garden.retrieved.get("2")
    assert run.garden.recalled["0"] == run.garden.recalled["2"]


def test_a_conversation_starts_empty(run):
    assert "Zephyrine" not in str([vars(run.office), run.reader_prompts[4:]])
    assert all(source.startswith("D1") for source in run.office.retrieved.get("0", []))
