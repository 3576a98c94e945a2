"""HippoRAG 2: a model turns the passages into a knowledge graph, which is searched by personalised PageRank.

It calls eval() on what the model writes, so it runs only in a real sandbox.
"""

import os
import sys
from typing import Any
from unittest.mock import MagicMock

from kit.memory import Hit, Session, StoreError, embedding_model, memory_model, whole_reply, with_reply_limit
from kit.task import state_folder

version = "2.0.0a4"
python = ">=3.11,<3.13"
settings: dict[str, Any] = {"reply_tokens": 0}  # the most that one call may take; 0 leaves it to the provider
needs = {"model": True, "embedding_model": True, "sandbox": True, "settings": {"reply_tokens": {"minimum": 0}}}
requirements = [
    "hipporag[no-deps]==2.0.0a4",  # it pins openai 1.91.1, which is not to be had; the pins below are its own
    "openai==1.91.0",
    "torch==2.5.1",
    "transformers==4.45.2",
    "igraph==0.11.8",
    "pydantic==2.10.4",
    "tenacity==8.5.0",
    "pandas<3",
    "pyarrow",
]

# HippoRAG imports these for models on a GPU or on Bedrock. Here all calls go to the gateway, so they are not installed.
UNUSED_BACK_ENDS = ("vllm", "gritlm", "litellm", "boto3", "botocore", "botocore.exceptions")


class Hippo:
    def __init__(self) -> None:
        if os.environ.get("BENCHSEAL_SANDBOX") == "none":
            raise StoreError("hipporag runs what the model writes as code. Use --sandbox bwrap or docker.")
        self.sources: dict[str, list[str]] = {}  # HippoRAG keeps no metadata, so a passage is known by its text
        self.faults: list[StoreError] = []  # HippoRAG swallows them
        self.graph = _open(embedding_model("hipporag"), self.faults)

    def retain(self, session: Session) -> None:
        for passage in session.passages:
            self.sources.setdefault(passage.text, []).extend(passage.ids)

    def wait_ready(self) -> None:
        """HippoRAG goes on without a passage's facts when a call fails. Here that fails the ingest."""
        extract = self.graph.openie.batch_openie

        def extract_all(chunks: Any) -> Any:
            entities, facts = extract(chunks)
            self._raise_fault()
            for result in (*entities.values(), *facts.values()):
                if "error" in result.metadata:
                    raise StoreError(f"HippoRAG could not read a passage ({result.metadata['error']}).")
            if not any(result.triples for result in facts.values()):
                raise StoreError("HippoRAG has no graph: the model gave it no facts. Try another model.")
            return entities, facts

        self.graph.openie.batch_openie = extract_all
        self.graph.index(list(self.sources))

    def recall(self, question: str, k: int) -> list[Hit]:
        (solution,) = self.graph.retrieve([question], num_to_retrieve=k)
        self._raise_fault()
        return [Hit(text, self.sources[text]) for text in solution.docs]

    def _raise_fault(self) -> None:
        if self.faults:
            first = self.faults[0]
            self.faults.clear()
            raise first


def _open(embedder: str, faults: list[StoreError]) -> Any:
    os.environ["TQDM_DISABLE"] = "1"
    for name in UNUSED_BACK_ENDS:
        sys.modules.setdefault(name, MagicMock(__spec__=None))
    from hipporag import HippoRAG

    graph = HippoRAG(
        save_dir=str(state_folder() / "hipporag"),
        llm_model_name=memory_model(),
        llm_base_url=os.environ["OPENAI_BASE_URL"],
        embedding_model_name="text-embedding",  # only a name with these words makes it use the API
        embedding_base_url=os.environ["OPENAI_BASE_URL"],
    )
    graph.embedding_model.embedding_model_name = embedder
    create = graph.llm_model.openai_client.chat.completions.create

    def create_whole(**call: Any) -> Any:
        """HippoRAG allows 2,048 tokens, or 512 when it filters facts, and takes a cut reply for one with no facts."""
        try:
            return whole_reply(create(**with_reply_limit(call, settings["reply_tokens"])))
        except StoreError as fault:
            faults.append(fault)
            raise

    graph.llm_model.openai_client.chat.completions.create = create_whole
    return graph
