"""One request per question, with the whole conversation in it.

The prompt puts the conversation first, so that all requests of a task share a prefix that providers can cache.
"""

import gc
import sys

from kit.answers import answer_all
from kit.llm import model_options, replier
from kit.prompts import for_this_task, render_question
from kit.task import Question, fill, load_conversation, load_settings, render_conversation


def main() -> None:
    gc.freeze()  # a run may start thousands of these, and each would search its modules for garbage as it ends
    settings = load_settings()
    prompt = for_this_task(settings["prompt"])
    for placeholder in ("{conversation}", "{question}"):
        if placeholder not in prompt:
            sys.exit(f"The prompt lacks {placeholder}. Add it to the file given with --set prompt=FILE.")
    conversation = render_conversation(load_conversation())
    start, _, end = prompt.partition("{question}")
    options = model_options(settings["temperature"], settings["reasoning_effort"])
    reply = replier(fill(start, conversation=conversation), **options)

    def answer(asked: Question) -> str:
        question = render_question(asked)
        return reply(question + fill(end, conversation=conversation, question=question)).answer()

    answer_all(answer)


if __name__ == "__main__":
    main()
