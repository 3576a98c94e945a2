import pytest
from kit_rig import calls, says

from kit import llm
from kit.blame import EXIT_UNDER_TEST
from kit.reasoning import without_reasoning

DOUBT = "It is not mentioned, or is it?"
FORMS = [
    ("<think>\n", "\n</think>\n\n", ""),
    ("<THINKING>", "</Thinking>", ""),
    ('<reasoning effort="low">', "</reasoning>", ""),
    ("<thought>", "</thought>", ""),
    ("<seed:think>", "</seed:think>", ""),
    ("[THINK]", "[/THINK]", ""),
    ("◁think▷", "◁/think▷", ""),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>", "<|end_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>", ""),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    ("analysis", "assistantfinal", ""),
    ("Here is my thought process:\n", "\nHere is my response:\n", ""),
    ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
]


@pytest.mark.parametrize(("opens", "closes", "ends"), FORMS)
def test_reasoning_goes_whether_it_is_closed_cut_off_or_never_opened(opens, closes, ends):
    assert without_reasoning(f"{opens}{DOUBT}{closes}Oslo{ends}") == "Oslo"
    assert without_reasoning(f"{DOUBT}{closes}Oslo{ends}") == "Oslo"
    assert without_reasoning(f"{opens}{DOUBT}") == ""


@pytest.mark.parametrize("text", ["I think so", "analysis of soil", "a < b > c", "<b>Thinking</b>, Fast and Slow"])
def test_an_answer_that_only_looks_like_reasoning_stays(text):
    assert without_reasoning(text) == text


def test_an_answer_between_two_thoughts_stays():
    assert without_reasoning("<think>a</think>Oslo<think>b <think>c</think>") == "Oslo"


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
