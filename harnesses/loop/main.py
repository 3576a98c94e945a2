"""For each question, an agent with tools. With no model, the extractive reader answers from the same search."""

import pickle
import sys
from functools import partial

from loop_settings import Settings

from kit.answers import Answer, answer_all
from kit.reader import Evidence, read
from kit.search import Index
from kit.task import Question, bare_question, load_conversation, model_name, state_folder


def prepare() -> None:
    Settings.load()  # so that a bad one fails early
    (state_folder() / "index.pickle").write_bytes(pickle.dumps(Index(load_conversation().sessions)))


def answer() -> None:
    settings = Settings.load()
    index: Index = pickle.loads((state_folder() / "index.pickle").read_bytes())
    if model_name():
        from loop_agent import solve  # only a run with a model pays for importing the HTTP client

        answer_all(partial(solve, load_conversation(), index, settings))
    else:
        answer_all(partial(extract, index, settings))


def extract(index: Index, settings: Settings, question: Question) -> Answer:
    matches = index.search(bare_question(question.question), settings.top_k)
    evidence = [Evidence.from_turn(match.turn, match.session.date) for match in matches]
    return Answer(read(question.question, evidence, settings.decline_margin), [match.turn.id for match in matches])


if __name__ == "__main__":
    {"prepare": prepare, "answer": answer}[sys.argv[1]]()
