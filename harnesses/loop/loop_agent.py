"""The agent loop. Each request depends only on the task and earlier replies, so a recorded run can be replayed."""

from loop_settings import Settings
from loop_tools import Final, Tools

from kit.answers import Answer
from kit.errors import CallError, under_test
from kit.llm import Message, as_answer, chat, model_options
from kit.prompts import render_question
from kit.search import Index
from kit.task import Conversation, Question, bare_question, fill

LAST_STEP = "This is your last step. Answer or decline now."
EMPTY_REPLY = "Your reply was empty. Call a tool, or answer."


def solve(conversation: Conversation, index: Index, settings: Settings, question: Question) -> Answer:
    tools = Tools(conversation, index, settings)
    prompt = fill(
        settings.prompt,
        speakers=" and ".join(conversation.speakers),
        context=tools.search(bare_question(question.question)),
        question=render_question(question),
    )
    try:
        return Answer(_converse(prompt, tools, settings), list(tools.seen))
    except CallError as error:
        return Answer("", list(tools.seen), failure=error)


def _converse(prompt: str, tools: Tools, settings: Settings) -> str:
    """The model's answer. The question fails if it gives none within the steps."""
    problem, max_steps = None, settings.max_steps
    options = model_options(settings.temperature, settings.reasoning_effort)
    messages: list[Message] = [{"role": "user", "content": prompt}]
    for steps_left in reversed(range(max_steps)):
        if not steps_left:
            messages.append({"role": "user", "content": LAST_STEP})
        reply = chat(messages, tools=tools.schemas(only_final=not steps_left), **options)
        problem = reply.problem
        if not reply.tool_calls:
            if reply.text:
                return reply.answer()  # small models often skip the answer tool
            messages.append({"role": "user", "content": EMPTY_REPLY})
            continue
        messages.append(reply.message)
        for call in reply.tool_calls:
            result = tools.call(call)
            if isinstance(result, Final):
                return as_answer(result.answer)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise under_test(CallError(f"The model gave no answer within max_steps = {max_steps}.", problem=problem))
