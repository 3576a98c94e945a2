"""A harness to make your own: search the conversation, then answer from what was found."""

from kit.answers import Answer, answer_all
from kit.llm import as_answer, ask, model_options
from kit.prompts import for_this_task, render_question
from kit.reader import Evidence, read
from kit.search import Index
from kit.task import Question, bare_question, fill, load_conversation, load_settings, model_name, render_turn

settings = load_settings()
prompt = for_this_task(settings["prompt"])
options = model_options(settings["temperature"], settings["reasoning_effort"])
index = Index(load_conversation().sessions)


def answer(question: Question) -> Answer:
    matches = index.search(bare_question(question.question), settings["top_k"])
    if model_name():  # the run has --model
        context = "\n".join(render_turn(match.turn, match.session.date) for match in matches)
        text = as_answer(ask(fill(prompt, context=context, question=render_question(question)), **options))
    else:
        text = read(question.question, [Evidence.from_turn(match.turn, match.session.date) for match in matches])
    # The ids are optional. With them, the report shows how much of the evidence was found.
    return Answer(text, retrieved=[match.turn.id for match in matches])


# Calls `answer` for every question, in parallel when there is a model, and saves the answers as they come.
answer_all(answer)
