import pytest
from kit_rig import calls, says

from kit import llm
from kit.blame import EXIT_UNDER_TEST
from kit.reasoning import without_reasoning
from support.reasoning_cases import CASES, DOUBT


def test_reasoning_goes_and_the_answer_stays():
    assert [(reply, without_reasoning(reply)) for reply, _ in CASES] == CASES


def cut_off(message):
    return 200, {"choices": [{"message": message, "finish_reason": "length"}]}


@pytest.mark.parametrize(
    ("reply", "options", "text"),
    [
        (says([{"type": "reasoning", "text": DOUBT}, {"type": "text", "text": "Oslo"}]), {}, "Oslo"),
        (says([{"type": "thinking", "thinking": [{"text": DOUBT}]}, {"text": "Oslo"}]), {}, "Oslo"),
        (says([{"text": DOUBT, "thought": True}, {"text": "Oslo"}]), {}, "Oslo"),
        ({**says(None), "reasoning_content": DOUBT}, {}, ""),
        (cut_off(says(DOUBT)), {}, ""),
        (cut_off({**says(DOUBT), "reasoning": DOUBT}), {}, ""),
        (cut_off({**says("Oslo, in"), "reasoning": DOUBT}), {}, "Oslo, in"),
        (cut_off(says(f"{DOUBT}</think>Oslo, in")), {}, "Oslo, in"),
        (cut_off(says("Oslo, in")), {"max_tokens": 3}, "Oslo, in"),
    ],
)
def test_a_reply_is_read_without_its_reasoning(rig, reply, options, text):
    with rig.script(reply):
        assert llm.ask("?", **options) == text


def test_a_malformed_tool_call_does_not_go_back_as_it_came(rig):
    with rig.script(calls("", '{"query": "cut')):
        reply = llm.chat([])
    assert reply.tool_calls[0].arguments == '{"query": "cut'
    assert reply.message["tool_calls"][0]["function"] == {"name": "unnamed", "arguments": "{}"}


def test_reasoning_beside_a_tool_call_goes_back_to_the_provider(rig):
    with rig.script({**calls("search", {}), "reasoning_content": DOUBT}):
        assert llm.chat([]).message["reasoning_content"] == DOUBT


@pytest.mark.parametrize(("name", "settings"), [("fullcontext", {}), ("starter", {}), ("loop", {"max_steps": 1})])
def test_cut_off_reasoning_fails_its_question_by_name(rig, name, settings):
    replies = says(f"<think>{DOUBT}</think><answer>Oslo</answer>"), cut_off(says(f"<think>{DOUBT}"))
    with rig.script(*replies), pytest.raises(SystemExit, match="1 of 2 questions failed: The model gave no") as ended:
        rig.run(name, ["Where?", "When?"], **settings)
    assert rig.output("answers") == {"0": "Oslo"}
    assert name == "starter" or rig.output("trace") == {"1": {"problem": "cut_off"}}
    assert ended.value.code == EXIT_UNDER_TEST
