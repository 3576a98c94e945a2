"""What a memory is given, and what it gives back."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kit import task
from kit.errors import StoreError as StoreError

OWN_FOLDER = ".harness"  # the rest of the state folder is the memory's


@dataclass(frozen=True)
class Hit:
    """Recalled text, with the ids of the turns or sessions that it came from. Without ids, recall is not measurable."""

    text: str
    ids: Sequence[str] = ()


class Session(task.Session):
    """A session as `retain` gets it. `passages` is its dated text, cut by the `unit` setting."""

    passages: tuple[Hit, ...]

    @classmethod
    def cut(cls, session: task.Session, unit: str) -> "Session":
        if unit == "session":
            passages = [Hit(task.render_session(session), (session.id,))]
        else:
            passages = [Hit(task.render_turn(turn, session.date), (turn.id,)) for turn in session.turns]
        return cls(session.id, session.date, session.turns, tuple(passages))


def own_file(name: str) -> Path:
    """A file in the state that is kept apart from the memory's data."""
    (task.state_folder() / OWN_FOLDER).mkdir(exist_ok=True)
    return task.state_folder() / OWN_FOLDER / name


def embedding_model(memory: str) -> str:
    """The run's embedding model, for a memory that cannot do without one."""
    if name := os.environ.get("BENCHSEAL_EMBEDDING_MODEL"):
        return name
    raise StoreError(f"The {memory} memory needs embeddings. Name a model for them with --embedding-model.")


def embedding_width(memory: str) -> int:
    """The length of that model's vectors, which some stores must be told. It is asked for once."""
    file = own_file("embedding-width")
    if not file.exists():
        from openai import OpenAI

        reply = OpenAI().embeddings.create(model=embedding_model(memory), input=["width"], encoding_format="float")
        file.write_text(str(len(reply.data[0].embedding)))
    return int(file.read_text())


def memory_model() -> str | None:
    """The language model that a memory should call: that of --memory-model, or else the reader's."""
    return os.environ.get("BENCHSEAL_MEMORY_MODEL") or task.model_name()


def with_reply_limit(call: Mapping[str, Any], tokens: int) -> dict[str, Any]:
    """A library's chat request with this limit on the reply in place of its own. 0 leaves the limit to the provider."""
    others = {name: value for name, value in call.items() if name not in ("max_tokens", "max_completion_tokens")}
    return others | ({"max_tokens": tokens} if tokens else {})


def whole_reply(completion: Any) -> Any:
    """For a library that takes a reply that is cut off or empty for "no facts". Leaves only the answer in it."""
    from kit.reasoning import without_reasoning

    choice = completion.choices[0]
    if choice.finish_reason == "length":
        raise StoreError("The model's reply was cut off. Give it more room with --set reply_tokens=N.")
    choice.message.content = without_reasoning(choice.message.content or "")
    if not choice.message.content:
        raise StoreError("The model's reply was empty, or ended while it was reasoning. Try another model.")
    return completion
