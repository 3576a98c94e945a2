"""Prime a memory with the sessions, recall for each question, and let one shared reader answer."""

import os
import sys
from typing import Any

from memory_reader import Reader, Recalled, check_settings
from memory_store import Store, clean_up, prime

from kit.answers import Answer, answer_all
from kit.memory import StoreError
from kit.task import Question, load_questions, load_settings


def answer(settings: dict[str, Any]) -> None:
    stateful = os.environ.get("BENCHSEAL_DELIVERY") == "stateful"
    # Every recall runs on the thread that made the memory, as sqlite and event loops demand. Only reading is parallel.
    with Store(settings, save_changes=stateful) as store:
        recalled = {q.index: Recalled.by(store.recall, q.question, settings["top_k"]) for q in load_questions()}
    reader = Reader(settings, keep_history=stateful)

    def read(question: Question) -> Answer:
        return reader.answer(question.question, recalled[question.index])

    answer_all(read)


def main(command: str) -> None:
    settings = load_settings()
    try:
        check_settings(settings)
        {"prepare": prime, "answer": answer, "cleanup": clean_up}[command](settings)
    except StoreError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(sys.argv[1])
