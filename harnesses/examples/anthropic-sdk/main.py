"""The Anthropic SDK as a harness: its tool runner with one tool, which searches the conversation."""

import os

from anthropic import Anthropic, beta_tool

from kit.answers import answer_all
from kit.calls import question_headers
from kit.llm import as_answer
from kit.prompts import how_to_answer, render_question
from kit.search import Index
from kit.task import Question, load_conversation, load_settings, render_turn

settings = load_settings()
index = Index(load_conversation().sessions)
# The client finds the gateway in the environment. The gateway does the waiting and the retrying.
client = Anthropic(max_retries=0, timeout=None, open_telemetry=False)


def search(query: str) -> str:
    """Find the turns of the conversation that best match some words."""
    return "\n".join(render_turn(match.turn, match.session.date) for match in index.search(query, settings["top_k"]))


def answer(question: Question) -> str:
    last = client.beta.messages.tool_runner(
        model=os.environ["BENCHSEAL_MODEL"],
        system=f"Search the conversation before you answer.\n\n{how_to_answer()}",
        messages=[{"role": "user", "content": render_question(question)}],
        tools=[beta_tool(search)],
        max_tokens=settings["max_tokens"],
        max_iterations=settings["max_steps"],
        extra_headers=question_headers(),
        thread=False,  # by default the runner keeps the conversation on the provider's side
    ).until_done()
    if last.stop_reason == "tool_use":
        raise RuntimeError(f"The model had no answer after {settings['max_steps']} steps.")
    problem = {"max_tokens": "cut_off", "refusal": "filtered"}.get(str(last.stop_reason))
    return as_answer("" if problem else "".join(block.text for block in last.content if block.type == "text"), problem)


answer_all(answer)
