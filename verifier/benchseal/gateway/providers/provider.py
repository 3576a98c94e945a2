"""Which server answers for a model, and with which key. All of it comes from the environment."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, cast
from urllib.parse import urlsplit

from benchseal.errors import UsageError, unknown
from benchseal.model import Backend

VariableSet = Literal["AGENT", "JUDGE", "EMBEDDING", "MEMORY"]  # as in HG_JUDGE_BASE_URL

HASHED_WORDS = "hashed-words"  # the built-in embedder, as --embedding-model names it

_CHOSEN_BACKENDS = ("openai", "anthropic", "mock")
_VENDOR_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com/v1"}
_VENDOR_DOMAINS = {
    "openai.com": "openai",
    "azure.com": "azure",
    "openrouter.ai": "openrouter",
    "googleapis.com": "google",
    "anthropic.com": "anthropic",
}


@dataclass(frozen=True)
class Provider:
    backend: Backend
    model: str
    base_url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)
    key_advice: str = field(default="", repr=False, compare=False)  # a sentence that names the key's variable

    @property
    def is_offline(self) -> bool:
        """Whether benchseal answers by itself, and for free."""
        return self.backend in ("mock", "builtin")

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @cached_property
    def vendor(self) -> str | None:
        """Who runs the server, where its address tells. Vendors' own extensions go to them alone."""
        url = urlsplit(self.base_url)
        if "/openai/deployments/" in url.path:
            return "azure"
        return _VENDOR_DOMAINS.get(".".join((url.hostname or "").split(".")[-2:]))

    @cached_property
    def server(self) -> str:
        """Tells one server from another in a record. It is a hash, since records are published and hosts are not."""
        url = urlsplit(self.base_url)
        return hashlib.sha256(f"{self.backend} {url.netloc.lower()}{url.path.rstrip('/')}".encode()).hexdigest()[:16]

    def url(self, route: str) -> str:
        """A query in the base URL, such as Azure's api-version, stays at the end."""
        url = urlsplit(self.base_url)
        return url._replace(path=f"{url.path.rstrip('/')}/{route}").geturl()

    def require_key(self) -> None:
        if self.vendor and not self.key:
            raise UsageError(f"{self.host} needs a key for {self.model}. {self.key_advice}")


def find_provider(model: str | None, role: VariableSet = "AGENT") -> Provider | None:
    """None when no model is named: a key that merely lies around is never spent."""
    if role == "AGENT":
        is_mock = _backend("HG_AGENT") == "mock"
        model = model or _variable("HG_AGENT_MODEL") or ("mock" if is_mock else None)
    if not model:
        return None
    if (role, model) == ("EMBEDDING", HASHED_WORDS):
        return Provider("builtin", model)
    return _from_environment(model, role)


def _from_environment(model: str, role: VariableSet) -> Provider:
    # A role that has a server of its own gets neither the agent's key nor a vendor's.
    prefix = f"HG_{role}" if _variable(f"HG_{role}_BACKEND") or _variable(f"HG_{role}_BASE_URL") else "HG_AGENT"
    backend, base_url, key = _backend(prefix), _variable(f"{prefix}_BASE_URL"), _variable(f"{prefix}_API_KEY")
    if backend == "mock" or (model == "mock" and not (backend or base_url)):
        return Provider("mock", model)
    if backend == "anthropic" and role == "EMBEDDING":  # it has no embeddings
        backend, base_url, key = "openai", "", ""
    if not (backend or base_url):
        backend = _vendor_of(model)
        if role != "AGENT" and key.startswith("sk-ant-") != (backend == "anthropic"):
            key = ""  # the agent's key is another vendor's
    backend = backend or "openai"
    usual_url = _variable(f"{backend.upper()}_BASE_URL") or _VENDOR_URLS[backend]
    base_url = base_url or usual_url
    check_url(base_url, "The provider's base URL")
    own_key, usual_key = f"HG_{role}_API_KEY", f"{backend.upper()}_API_KEY"
    if prefix == "HG_AGENT" or _origin(base_url) in (_origin(usual_url), _origin(_VENDOR_URLS[backend])):
        key, advice = _variable(own_key) or key or _variable(usual_key), f"Set {own_key} or {usual_key}."
    else:
        advice = f"Set {own_key}: the server in HG_{role}_BASE_URL gets no other key."
    if not (key.isascii() and key.isprintable()):
        raise UsageError("The API key holds a line break or a character that no key has. Set it again.")
    if backend == "anthropic" and not urlsplit(base_url).path.rstrip("/").endswith("/v1"):
        base_url = f"{base_url.rstrip('/')}/v1"
    return Provider(backend, model, base_url, key, advice)


def _origin(url: str) -> list[str]:
    return url.lower().split("/")[:3]


def _vendor_of(model: str) -> Backend:
    has_only_a_proxy = _variable("OPENAI_BASE_URL") and not _variable("ANTHROPIC_API_KEY")
    return "anthropic" if model.startswith("claude") and not has_only_a_proxy else "openai"


def check_url(url: str, what: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(
            f"{what} must look like https://HOST/PATH or http://localhost:8000/v1, with no password in it."
        )


def _backend(prefix: str) -> Backend | None:
    name = _variable(f"{prefix}_BACKEND")
    if name and name not in _CHOSEN_BACKENDS:
        raise unknown(f"{prefix}_BACKEND", name, _CHOSEN_BACKENDS)
    return cast(Backend, name) or None


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
