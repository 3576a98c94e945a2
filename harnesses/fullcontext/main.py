"""One request per question, with the whole conversation in it.

The prompt puts the conversation first, so that all requests of a task share a prefix that providers can cache.
"""

import sys

from kit.answers import answer_all
from kit.llm import ask
from kit.task import fill, load_conversation, load_settings, model_name, render_conversation


def main() -> None:
    if not model_name():
        sys.exit("The fullcontext harness needs a model. Name one with --model, or use --harness loop.")
    prompt = load_settings()["prompt"]
    for placeholder in ("{conversation}", "{question}"):
        if placeholder not in prompt:
            sys.exit(f"The prompt lacks {placeholder}. Add it to the file given with --set prompt=FILE.")
    conversation = render_conversation(load_conversation())
    answer_all(lambda question: ask(fill(prompt, conversation=conversation, question=question.question)))


if __name__ == "__main__":
    main()
