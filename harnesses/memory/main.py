"""Prime a memory with the sessions, recall for each question, and let one shared reader answer."""

import os
import sys
from collections.abc import Callable
from functools import partial

from memory_plugin import FOLDER
from memory_store import Settings, Store, clean_up, prime

from kit.blame import EXIT_UNDER_TEST, is_under_test
from kit.memory import StoreError
from kit.prompts import for_this_task
from kit.task import load_questions, load_settings


def check(settings: Settings) -> None:
    for placeholder in ("{context}", "{question}"):
        if placeholder not in settings["prompt"]:
            sys.exit(f"The prompt lacks {placeholder}. Add it to the file given with --set prompt=FILE.")


def answer(settings: Settings, *, primed: bool = True) -> None:
    from memory_reader import Reader, Recalled

    from kit.answers import answer_all
    from kit.calls import announce

    stateful = os.environ.get("BENCHSEAL_DELIVERY") == "stateful"
    reader = Reader(settings, keep_history=stateful)
    announce(None)
    # Every recall runs on the thread that made the memory, as sqlite and event loops demand. Only reading is parallel.
    with Store(settings, primed=primed, save_changes=stateful) as store:

        def recall(question: str) -> Recalled:
            return Recalled.by(store.recall, question, settings["top_k"])

        if settings["reader"] == "tools":
            answer_all(lambda asked: reader.answer(asked, recall(asked.question), recall), threads=1)
            return
        recalled = {}
        for each in load_questions():
            announce(each.index)  # a memory makes its calls with clients of its own
            recalled[each] = recall(each.question)
        announce(None)
    answer_all(lambda question: reader.answer(question, recalled[question]))


def traceback_from_the_memory(error: Exception) -> str:
    """It starts at the memory's own first line, if it passes through the memory at all."""
    import traceback

    start = error.__traceback__
    while start and not start.tb_frame.f_code.co_filename.startswith(str(FOLDER)):
        start = start.tb_next
    return "".join(traceback.format_exception(type(error), error, start or error.__traceback__)).rstrip()


def main(command: str) -> None:
    settings = load_settings()
    settings["prompt"] = for_this_task(settings["prompt"])
    check(settings)
    commands: dict[str, Callable[[Settings], None]] = {
        "prepare": prime,
        "answer": answer,
        "cleanup": clean_up,
        "ingest-and-answer": partial(answer, primed=False),
    }
    try:
        commands[command](settings)
    except Exception as error:
        print(error if isinstance(error, StoreError) else traceback_from_the_memory(error), file=sys.stderr)
        sys.exit(EXIT_UNDER_TEST if is_under_test(error) else 1)


if __name__ == "__main__":
    main(sys.argv[1])
