"""Hindsight's server with its own Postgres, both inside the sandbox. Each user has a bank, each session a document."""

import time
from typing import Any
from urllib.parse import quote

from kit.dates import parse_moment
from kit.memory import Hit, Session
from kit.stores import call
from kit.task import render_session

version = "1.2.0"
python = ">=3.11,<3.15"  # those for which its packages have wheels
requirements = ["hindsight-api-slim[embedded-db]==1.2.0", "openai<3"]  # it gives a later SDK a time-out that is refused
settings: dict[str, Any] = {
    "infer": True,  # a model draws facts from each session; false stores the passages as they are
    "reply_tokens": 4_096,  # the most that one extraction may take. Hindsight splits a text whose reply is cut off
}
needs = {"model": "infer", "embedding_model": True, "sandbox": True, "settings": {"reply_tokens": {"minimum": 3_001}}}
concurrent = True
servers = [
    {
        # Hindsight would start Postgres itself, but with its programs among the data.
        "command": [
            "python3",
            "-c",
            """
import signal, socket, pg0
with pg0.Pg0(port=5432, data_dir="{state}/postgres"), socket.create_server(("127.0.0.1", 5431)):
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    signal.sigwait([signal.SIGTERM])
""",
        ],
        "ready": "tcp://127.0.0.1:5431",  # Postgres's own port is open while it still recovers
    },
    {
        "command": ["python3", "-m", "hindsight_api.main", "--host", "127.0.0.1", "--port", "8888"],
        "ready": "http://127.0.0.1:8888/health",
        "env": {
            "HINDSIGHT_API_DATABASE_URL": "postgresql://postgres:postgres@127.0.0.1:5432/postgres",
            "HINDSIGHT_API_LLM_PROVIDER": "openai",
            "HINDSIGHT_API_LLM_MODEL": "{model}",
            "HINDSIGHT_API_LLM_BASE_URL": "{gateway}",
            "HINDSIGHT_API_LLM_API_KEY": "unused",
            "HINDSIGHT_API_LLM_TIMEOUT": "86400",  # the gateway may hold a call for long
            "HINDSIGHT_API_SKIP_LLM_VERIFICATION": "true",
            "HINDSIGHT_API_RETAIN_MAX_COMPLETION_TOKENS": "{reply_tokens}",
            "HINDSIGHT_API_RETAIN_WALL_TIMEOUT": "86400",
            "HINDSIGHT_API_ENABLE_OBSERVATIONS": "{infer}",
            "HINDSIGHT_API_CONSOLIDATION_WALL_TIMEOUT": "86400",
            "HINDSIGHT_API_EMBEDDINGS_PROVIDER": "openai",
            "HINDSIGHT_API_EMBEDDINGS_OPENAI_MODEL": "{embedding_model}",
            "HINDSIGHT_API_EMBEDDINGS_OPENAI_BASE_URL": "{gateway}",
            "HINDSIGHT_API_EMBEDDINGS_OPENAI_API_KEY": "unused",
            "HINDSIGHT_API_RERANKER_PROVIDER": "rrf",  # its default is a model that it would download
            "HINDSIGHT_API_MCP_ENABLED": "false",
            "HINDSIGHT_API_LOG_LEVEL": "warning",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "HF_HUB_OFFLINE": "1",
        },
    },
]

TOKENS_PER_HIT = 1_000  # a recall is limited by tokens, and not by a count


class Hindsight:
    def retain(self, session: Session, user: str = "user") -> None:
        if settings["infer"]:
            passages = [Hit(render_session(session), [session.id])]
        else:
            passages = list(session.passages)
            call("PUT", _bank(user), {})
            call("PATCH", f"{_bank(user)}/config", {"updates": {"retain_extraction_mode": "chunks"}})
        moment = parse_moment(session.date)
        common = {"timestamp": moment.isoformat() if moment else "unset", "document_id": session.id}
        items = [{"content": passage.text, "metadata": {"id": passage.ids[0]}, **common} for passage in passages]
        call("POST", f"{_bank(user)}/memories", {"items": items})

    def wait_ready(self, user: str = "user") -> None:
        """Waits for the observations, which Hindsight draws from its facts in the background."""
        # One that is being processed may queue the next, so the pending ones are counted again.
        while any(_operations(user, status) for status in ("pending", "processing", "pending")):
            time.sleep(0.2)

    def recall(self, question: str, k: int, user: str = "user", date: str | None = None) -> list[Hit]:
        moment = parse_moment(date or "")
        search = {"query": question, "max_tokens": k * TOKENS_PER_HIT, "query_timestamp": moment and moment.isoformat()}
        found = call("POST", f"{_bank(user)}/memories/recall", search, may_be_missing=True) or {"results": []}
        return [Hit(row["text"], (row.get("metadata") or {}).get("id", ())) for row in found["results"]]

    def forget_user(self, user: str) -> None:
        call("DELETE", _bank(user), may_be_missing=True)

    def forget_session(self, user: str, session_id: str) -> None:
        call("DELETE", f"{_bank(user)}/documents/{quote(session_id, safe='')}", may_be_missing=True)


def _bank(user: str) -> str:
    return f"http://127.0.0.1:8888/v1/default/banks/{quote(user, safe='')}"


def _operations(user: str, status: str) -> int:
    listed = call("GET", f"{_bank(user)}/operations?status={status}&limit=1", may_be_missing=True)
    return int(listed["total"]) if listed else 0
