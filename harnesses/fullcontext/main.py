"""One request per question, with the whole conversation in it.

The prompt puts the conversation first, so that all requests of a task share a prefix that providers can cache.
"""

import sys

from kit.answers import answer_all
from kit.llm import ask
from kit.task import fill, load_conversation, load_settings, render_conversation


def main() -> None:
    prompt = load_settings()["prompt"]
    for placeholder in ("{conversation}", "{question}"):
        if placeholder not in prompt:
            sys.exit(f"The prompt lacks {placeholder}. Add it to the file given with --set prompt=FILE.")
    conversation = render_conversation(load_conversation())
    answer_all(lambda question: ask(fill(prompt, conversation=conversation, question=question.question)))


if __name__ == "__main__":
    main()
