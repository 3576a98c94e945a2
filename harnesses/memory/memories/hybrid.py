"""The lexical search, plus likeness of meaning from all-MiniLM-L6-v2 (Apache-2.0), run on the CPU through ONNX."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import CompiledTokenizer, Tokenizer

from kit.memory import Hit, Session
from kit.passages import Passages
from kit.task import ASSISTANT, render_turn

version = "1"
python = ">=3.11,<3.15"  # those for which its packages have wheels
requirements = ["numpy>=1.26", "onnxruntime>=1.20,<2", "tokenizers>=1,<2"]
model_files = {
    "minilm/model.onnx": {
        "url": "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model_quantized.onnx",
        "size": 22_972_370,
        "sha256": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    },
    "minilm/tokenizer.json": {
        "url": "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/tokenizer.json",
        "size": 711_661,
        "sha256": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
}

# Fitted to benchmark data: docs/measurements.md says how, and what they get on conversations left out of the fit.
WEIGHTS = {"lexical": 0.9, "meaning": 3.2, "meaning_before": 1.8}

Vector = NDArray[np.floating[Any]]
_NO_MEANING: Vector = np.zeros(384, np.float32)


class Hybrid:
    def __init__(self) -> None:
        self.histories: dict[str, History] = defaultdict(History)

    def retain(self, session: Session, user: str = "user") -> None:
        self.histories[user].add(session)

    def recall(self, question: str, k: int, user: str = "user") -> list[Hit]:
        return self.histories[user].best(question, k)

    def forget_user(self, user: str) -> None:
        self.histories.pop(user, None)

    def forget_session(self, user: str, session_id: str) -> None:
        """The index cannot take a session out, so it is made again from the others."""
        for session in self.histories.pop(user, History()).sessions:
            if session.id != session_id:
                self.retain(session, user)


class History:
    """One user's sessions, with their lexical index and a vector for each turn."""

    def __init__(self) -> None:
        self.sessions: list[Session] = []
        self.passages = Passages()
        self.vectors: Vector = np.empty((0, 384), np.float32)

    def add(self, session: Session) -> None:
        self.sessions.append(session)
        self.passages.add(session)
        # The model reads only the start of an assistant's long reply, which is found by the turn before it instead.
        vectors = (_NO_MEANING if turn.speaker == ASSISTANT else embed(render_turn(turn)) for turn in session.turns)
        self.vectors = np.vstack([self.vectors, *vectors])

    def best(self, question: str, k: int) -> list[Hit]:
        scores = np.sum([WEIGHTS[name] * signal for name, signal in self.signals(question).items()], axis=0)
        return self.passages.best(scores.tolist(), k)

    def signals(self, question: str) -> dict[str, Vector]:
        meaning = np.einsum("td,d->t", self.vectors, embed(question))  # `@` would wake a thread for every core
        return {
            "lexical": np.array(self.passages.index.scores(question)),
            "meaning": meaning,
            "meaning_before": np.roll(meaning, 1),  # an answer often follows the turn that is like the question
        }


def embed(text: str) -> Vector:
    """One text at a time: the int8 model scales a batch as a whole, so a vector would depend on its neighbours."""
    tokenizer, model = _model()
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    vector: Vector = model.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


@cache
def _model() -> tuple[CompiledTokenizer, InferenceSession]:
    folder = Path(os.environ["BENCHSEAL_MODELS"], "minilm")
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.padding = None
    options = SessionOptions()
    options.intra_op_num_threads = 1  # a run has a sandbox for each core already
    return tokenizer.compile(), InferenceSession(folder / "model.onnx", options, providers=["CPUExecutionProvider"])
