"""Stand-ins on loopback for what memories talk to. They prove protocol, never quality."""

import json
import re
import socket
import threading
import zlib
from textwrap import dedent
from urllib.parse import parse_qsl, urlsplit

from support.provider import StandIn

SOON = {"retry-after-ms": 1}
OWNER = ("tenant_id", "agent_id", "fleet_id")


class JsonStandIn(StandIn):
    """Serves `reply(method, path, query, headers, body) -> (status, document)`, one call at a time."""

    def __init__(self):
        super().__init__(self._respond)
        self.faults = []  # statuses to give before the next real reply to a write or a search
        self._lock = threading.Lock()

    def _respond(self, seen):
        url = urlsplit(seen.path)
        with self._lock:
            if self.faults and seen.method != "GET":
                return self.faults.pop(0), {"error": {"message": "Not now."}}, SOON
            body = json.loads(seen.body or "null")
            status, document = self.reply(seen.method, url.path, dict(parse_qsl(url.query)), seen.headers, body)
        return status, b"" if document is None else document, SOON


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def words(text):
    return re.findall(r"[a-z]{5,}", text.lower())


class Provider(JsonStandIn):
    """Embeds a text as its bag of words, and fills the forms of the bundled memories by copying."""

    WIDTH = 256
    fixed_reply = None
    thinks_for = 0  # tokens before each reply

    @property
    def variables(self):
        models = {"BENCHSEAL_MODEL": "copyist", "BENCHSEAL_EMBEDDING_MODEL": "bag"}
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "dummy", **models}

    @property
    def chats(self):
        return [seen.json["messages"] for seen in self.seen if seen.path.endswith("/chat/completions")]

    def reply(self, method, path, query, headers, body):
        read = len(json.dumps(body)) // 4
        usage = {"prompt_tokens": read, "completion_tokens": 1, "total_tokens": read + 1}
        common = {"model": body["model"], "usage": usage}
        if path.endswith("/embeddings"):
            texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
            return 200, {**common, "data": [{"index": n, "embedding": self._embed(t)} for n, t in enumerate(texts)]}
        first, last = body["messages"][0]["content"], body["messages"][-1]["content"]
        form = _fill_form(body.get("response_format", {}).get("json_schema", {}).get("name"), first, last)
        text = self.fixed_reply or (self._complete(first, last) if form is None else json.dumps(form))
        is_cut = (body.get("max_tokens") or body.get("max_completion_tokens") or self.thinks_for) < self.thinks_for
        message = {"role": "assistant", "content": "" if is_cut else text}
        if body.get("tools") and not (is_cut or self.fixed_reply):
            message = {"role": "assistant", "content": None, "tool_calls": _memories_as_calls(str(body["messages"]))}
        choice = {"index": 0, "finish_reason": "length" if is_cut else "stop", "message": message}
        return 200, {**common, "choices": [choice]}

    def _embed(self, text):
        vector = [0.001] * self.WIDTH
        for word in words(text):
            vector[zlib.crc32(word.encode()) % self.WIDTH] += 1
        return vector

    def _complete(self, first, last):
        if "## New Messages" in last:
            new = last.partition("## New Messages")[2].partition("##")[0]
            return json.dumps({"memory": [{"text": line} for line in re.findall(r"user: (.+)", new)]})
        if "Extract facts from the following chunk" in last:
            lines = [line for line in last.partition("\nContent:\n")[2].splitlines() if re.match(r"\w+: ", line)]
            unknown = dict.fromkeys(("when", "where", "who", "why"), "N/A")
            return json.dumps({"facts": [{"what": line, "fact_type": "world", **unknown} for line in lines]})
        if "### New facts" in last:
            facts = re.findall(r"^\s*\[(F\d+)\] (.+?)(?: \(\w+=.*)?$", last, re.MULTILINE)
            return json.dumps({"facts": [{"fact_id": id, "adds": "yes", "new": [text]} for id, text in facts]})
        if "[[ ## fact_before_filter ## ]]" in last:
            question, facts = re.findall(r"## \]\]\n(.+)", last)[:2]
            kept = [fact for fact in json.loads(facts)["fact"] if fact[2] in words(question)]
            return f"[[ ## fact_after_filter ## ]]\n{json.dumps({'fact': kept})}"
        if "extract named entities" in first:
            return json.dumps({"named_entities": words(last.rpartition(":")[2])})
        if "RDF" in first:
            entities = json.loads(last.strip().splitlines()[-1])["named_entities"]
            return json.dumps({"triples": [[entities[0], "goes with", other] for other in entities[1:]]})
        return "A reply."


def _memories_as_calls(prompt):
    """LangMem's model calls a tool for each new memory."""
    _, *lines = re.search(r"Session \S+, (.*?)</session", prompt)[1].split("\\n")
    calls = [{"name": "Memory", "arguments": json.dumps({"content": line})} for line in lines if line]
    return [{"id": f"call{n}", "type": "function", "function": call} for n, call in enumerate(calls)]


def _fill_form(name, first, last):
    """Graphiti names its forms in the request, and Cognee in the prompt."""

    def tagged(tag):
        return last.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()

    if '"KnowledgeGraph"' in first:
        things = list(dict.fromkeys(words(last)))
        edges = [{"source_node_id": things[0], "target_node_id": each, "relationship_name": "near"} for each in things]
        return {"nodes": [{"id": each, "type": "Thing", "description": each} for each in things], "edges": edges[1:]}
    if name == "ExtractedEntities":
        speaker, _, said = tagged("CURRENT MESSAGE").partition("] ")[2].partition(":")
        names = (speaker, max(words(said), key=len, default="nothing"))
        return {"extracted_entities": [{"name": each, "entity_type_id": 0} for each in names]}
    if name == "ExtractedEdges":
        names = re.findall(r'"name": "(.*?)"', tagged("ENTITIES"))
        ends = {"source_entity_name": names[0], "target_entity_name": names[-1]}
        return {"edges": [{**ends, "relation_type": "SAID", "fact": tagged("CURRENT_MESSAGE")}]}
    return name and {"entity_resolutions": [], "duplicate_facts": [], "contradicted_facts": [], "summaries": []}


class Caura(JsonStandIn):
    """Keeps the limits and the quirks of the real server. test_caura.py holds both to the same checks."""

    def __init__(self, key=None):
        super().__init__()
        self.key = key
        self.memories = []
        self.replies_to_lose = self.searches_to_time_out = 0
        self.refused_word = None
        self._attempts = set()

    @property
    def variables(self):
        return {"BENCHSEAL_SERVICE_CAURA": self.origin}

    def reply(self, method, path, query, headers, body):
        if self.key and headers.get("x-api-key") != self.key:
            return 401, {"detail": "Invalid API key"}
        match method, path:
            case "POST", "/api/v1/memories/bulk":
                return self._write(body, headers.get("x-bulk-attempt-id", ""))
            case "POST", "/api/v1/memories":
                owner = {key: body.get(key) for key in OWNER}
                return 422 if "error" in self._store(owner, body, object()) else 201, {"id": "new", **body}
            case "POST", "/api/v1/search":
                return self._search(body)
            case "GET", "/api/v1/version":
                return 200, {"version": "0.0-stand-in"}
            case "DELETE", "/api/v1/memories" if "tenant_id" in query:
                wanted = {**query, **(body or {}).get("metadata_filter", {})}.items()
                self.memories = [row for row in self.memories if not all(_has(row, *each) for each in wanted)]
                return 204, None
        return 404, {"detail": "Not Found"}

    def _write(self, body, attempt):
        if not 1 <= len(body["items"]) <= 100:
            return 422, {"detail": "items must hold 1 to 100"}
        if not re.fullmatch(r"[A-Za-z0-9._:-]{1,128}", attempt):
            return 400, {"detail": "Missing or invalid X-Bulk-Attempt-Id"}
        owner = {key: body.get(key) for key in OWNER}
        results = [{"index": n, **self._store(owner, item, (attempt, n))} for n, item in enumerate(body["items"])]
        if self.replies_to_lose:
            self.replies_to_lose -= 1
            return 504, {"detail": "bulk write timed out"}
        errors = sum(result["status"] == "error" for result in results)
        return 207 if 0 < errors < len(results) else 200, {"errors": errors, "results": results}

    def _store(self, owner, item, attempt):
        content = item["content"]
        if not 10 <= len(content) <= 10_000 or self.refused_word in words(content):
            return {"status": "error", "error": "content is refused"}
        if attempt in self._attempts:
            return {"status": "duplicate_attempt"}
        fingerprint = (owner["tenant_id"], owner["fleet_id"], content)
        if any((row["tenant_id"], row["fleet_id"], row["content"]) == fingerprint for row in self.memories):
            return {"status": "duplicate_content"}
        self._attempts.add(attempt)
        self.memories.append({**owner, **item})
        return {"status": "created"}

    def _search(self, body):
        if self.searches_to_time_out:
            self.searches_to_time_out -= 1
            return 504, {"detail": "request timed out"}
        k, asked = body.get("top_k", 5), set(words(body["query"]))
        if not (1 <= k <= 20 and 1 <= len(body["query"]) <= 5_000):
            return 422, {"detail": "top_k must be 1 to 20, and the query 1 to 5000 characters"}
        visible = [
            row
            for row in self.memories
            if row["tenant_id"] == body["tenant_id"]
            and body.get("filter_agent_id") in (None, row["agent_id"])
            and row["fleet_id"] in body.get("fleet_ids", [row["fleet_id"]])
            and row.get("write_mode") == "strong"  # any other memory waits for its embedding
        ]
        ranked = sorted(visible, key=lambda row: -len(asked & set(words(row["content"]))))
        return 200, {"items": [{"content": row["content"], "metadata": row.get("metadata")} for row in ranked[:k]]}


def _has(row, key, value):
    return (row | (row.get("metadata") or {})).get(key) == value


class AddSearch(JsonStandIn):
    """The two endpoints of the Agent Memory Leaderboard."""

    def __init__(self):
        super().__init__()
        self.added = {}

    @property
    def variables(self):
        return {"BENCHSEAL_SERVICE_MEMORY": self.origin}

    def reply(self, method, path, query, headers, body):
        match method, path:
            case "GET", "/health":
                return 200, {"status": "ok", "version": "0.0-stand-in"}
            case "POST", "/add":
                self.added.setdefault((body["user_id"], body["request_id"]), body["messages"])
                return 200, {"success": True}
            case "POST", "/search":
                texts = [m["content"] for (user, _), add in self.added.items() if user == body["user_id"] for m in add]
                texts.sort(key=lambda text: -len({*words(body["query"])} & {*words(text)}))
                return 200, {"data": [{"id": "1", "content": text, "score": 1} for text in texts[: body["top_k"]]]}
        return 404, {"detail": "Not Found"}


HEAMS_FILES = {
    "python_package/pyproject.toml": """
        [project]
        name = "heams"
        version = "1.0.0"
    """,
    "python_package/src/heams/memory_systems/api.py": """
        import json
        from contextvars import ContextVar
        from types import SimpleNamespace

        MemoryEntry = MemoryPlugin = MemoryRuntimeContext = SimpleNamespace

        def render_tool_memory_entry(entry):
            return json.dumps(vars(entry))

        class BaseMemoryConfig(SimpleNamespace):
            consolidation = SimpleNamespace(enabled=False)

            @classmethod
            def model_validate(cls, values):
                if extra := [key for key in values if key not in ("type", "top_k") and not hasattr(cls, key)]:
                    raise ValueError(f"extra keys: {extra}")
                return cls(**values)

        class BaseMemorySystem:
            def __init__(self, config, runtime):
                self.config, self.sink, self.context = config, runtime.event_sink, ContextVar("context")

            def prime_memory_entries(self, entries):
                for entry in entries:
                    self.swallow(self._retain_impl, entry.content, entry.metadata)

            def recall(self, query, top_k):
                return self.swallow(self._recall_impl, query, top_k)

            def swallow(self, operation, *arguments):
                try:
                    return operation(*arguments)
                except Exception as error:
                    self.sink(SimpleNamespace(status="error", error=str(error)))
                    return [f"Failed: {error}"]

            def close(self):
                pass
    """,
    "memory_plugins/overlap/pyproject.toml": """
        [project]
        name = "heams-memory-overlap"
        version = "0.3"
        dependencies = ["heams>=1"]
        [project.entry-points."heams.memory_systems"]
        overlap = "overlap:plugin"
    """,
    "memory_plugins/overlap/src/overlap/__init__.py": """
        from heams.memory_systems import api

        class Config(api.BaseMemoryConfig):
            chokes_on = "nothing at all"

        class Overlap(api.BaseMemorySystem):
            entries = ()

            def _retain_impl(self, content, metadata):
                assert self.config.chokes_on not in content, "choked"
                self.entries += (api.MemoryEntry(content=content, metadata=metadata),)

            def _recall_impl(self, query, top_k):
                assert self.config.chokes_on not in query, "choked"
                ranked = sorted(self.entries, key=lambda entry: -len({*query.split()} & {*entry.content.split()}))
                return [api.render_tool_memory_entry(entry) for entry in ranked[:top_k]]

        plugin = api.MemoryPlugin(type_name="overlap", config_model=Config, create=Overlap)
    """,
}


def heams_checkout(folder):
    """A checkout with HEAMS's layout and the part of its interface that a host uses. Returns the `--memory` value."""
    for name, text in HEAMS_FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
    return f"heams:overlap@{folder}"
