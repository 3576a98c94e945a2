"""A HEAMS memory plug-in, found by its entry point. Choose it with `--memory heams:NAME@CHECKOUT`."""

import json
import os
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Any

from kit.memory import Hit, Session, StoreError, embedding_model, memory_model
from kit.task import state_folder

settings: dict[str, Any] = {
    "plugin": "",  # set by --memory
    "config": "{}",  # the plug-in's `backend_config`, as JSON
}
needs = {"settings": {"config": {"json_object": True}}}
model_files = {  # tiktoken would download this, and finds it by the hash of its URL
    "tiktoken/9b5ad71b2ce5302211f9c61530b329a4922fc6a4": {
        "url": "https://openaipublic.blob.core.windows.net/encodings/cl100k_base.tiktoken",
        "size": 1_681_126,
        "sha256": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    }
}


class Heams:
    def __init__(self) -> None:
        os.environ["TIKTOKEN_CACHE_DIR"] = f"{os.environ['BENCHSEAL_MODELS']}/tiktoken"
        from heams.memory_systems.api import MemoryRuntimeContext

        plugin = entry_points(group="heams.memory_systems")[settings["plugin"]].load()
        try:
            chosen = {**json.loads(settings["config"]), "type": plugin.type_name, "top_k": settings["top_k"]}
            for part, defaults in _defaults(plugin.type_name).items():
                chosen[part] = defaults | chosen.get(part, {})
            config = plugin.config_model.model_validate(chosen)
        except (ValueError, TypeError) as error:
            raise StoreError(f"The setting config must be JSON that {plugin.type_name} accepts: {error}") from None
        folder = state_folder() / "heams"
        folder.mkdir(exist_ok=True)
        self.errors: list[str] = []
        self.sources: dict[str, list[str]] = {}
        self.system = plugin.create(config, MemoryRuntimeContext(storage_dir=folder, event_sink=self._note))

    def retain(self, session: Session) -> None:
        from heams.memory_systems.api import MemoryEntry

        entries = []
        for order, passage in enumerate(session.passages):
            self.sources.setdefault(passage.text, []).extend(passage.ids)
            hints = {"ingest_group_id": session.id, "ingest_order": order, "ingest_role": "user"}
            entries.append(MemoryEntry(content=passage.text, metadata=hints))
        self.system.prime_memory_entries(entries)
        self._raise_errors()

    def wait_ready(self) -> None:
        if self.system.config.consolidation.enabled:
            self.system.consolidate()
            self._raise_errors()

    def recall(self, question: str, k: int) -> list[Hit]:
        found = self.system.recall(question, k)
        self._raise_errors()
        return [Hit(text, self.sources.get(text, ())) for text in map(_content, found)]

    def close(self) -> None:
        self.system.close()

    def _note(self, event: Any) -> None:
        if event.status == "error":
            self.errors.append(str(event.error))

    def _raise_errors(self) -> None:
        """HEAMS swallows exceptions, and even returns their text as a hit. Only its events tell."""
        errors, self.errors = self.errors, []
        if errors:
            raise StoreError(f"The HEAMS plug-in failed: {errors[0]}")


def _defaults(plugin: str) -> dict[str, dict[str, object]]:
    """By itself MilaMem calls models that the run may not have, and consolidates only the first 50 entries."""
    if plugin != "milamem":
        return {}
    embedder = {"embed_model": f"openai:{embedding_model(plugin)}"}
    return {
        "consolidation": {"llm_model": f"openai:{memory_model()}", "max_pending_per_run": 10**9},
        "dedup_strategy": {"kind": "semantic", **embedder},
        "recall_strategy": {**embedder},
    }


def _content(rendered: str) -> str:
    """HEAMS renders an entry that has metadata as JSON."""
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(rendered)["content"])
    return rendered
