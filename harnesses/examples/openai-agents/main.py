"""The OpenAI Agents SDK as a harness: an agent with one tool, which searches the conversation."""

import asyncio

from agents import Agent, ModelSettings, OpenAIResponsesModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from kit.answers import answer_all
from kit.calls import question_headers
from kit.llm import as_answer
from kit.prompts import how_to_answer, render_question
from kit.search import Index
from kit.task import Question, load_conversation, load_settings, model_name, render_turn

set_tracing_disabled(True)  # by default the SDK uploads a trace of every run
settings = load_settings()
index = Index(load_conversation().sessions)


def search(query: str) -> str:
    """Find the turns of the conversation that best match some words."""
    return "\n".join(render_turn(match.turn, match.session.date) for match in index.search(query, settings["top_k"]))


async def answer(question: Question) -> str:
    # The client finds the gateway in the environment. The gateway does the waiting and the retrying.
    async with AsyncOpenAI(max_retries=0, timeout=None, default_headers=question_headers()) as client:
        agent = Agent(
            name="reader",
            instructions=f"Search the conversation before you answer.\n\n{how_to_answer()}",
            tools=[function_tool(search)],
            model=OpenAIResponsesModel(model_name(), client),
            model_settings=ModelSettings(store=False),
        )
        result = await Runner.run(agent, render_question(question), max_turns=settings["max_steps"])
    return as_answer(result.final_output)


answer_all(lambda question: asyncio.run(answer(question)))
