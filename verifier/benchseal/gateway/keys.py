"""Recognise API keys in bytes: those that benchseal was given, and those that plainly are one."""

import os
import re
from collections.abc import Iterator

_KEY_VARIABLE = re.compile(r"(HG_[A-Z]+|OPENAI|ANTHROPIC)_API_KEY|BENCHSEAL_SERVICE_\w+_HEADER")
# Local servers take any key, and people give them a word or a number that an answer may hold as well.
_PLACEHOLDER = re.compile(r".{0,7}|[A-Z]?[a-z]{1,19}|[A-Z]{1,20}|\d{1,15}")
_SAYS_SO = re.compile(r"dummy|placeholder|example|your|xxxx|abc123|lm-studio|\b(no|not)[-_](key|need|requir|use)", re.I)
_WELL_KNOWN = {
    "an API key": rb"sk-(?=[\w-]{0,200}[A-Z])(?=[\w-]{0,200}\d)[\w-]{32,}|sk-(or-v1-)?[0-9a-f]{32,}",
    "a Google API key": rb"AIza[\w-]{35}(?![\w+/-])",
    "an AWS access key": rb"AKIA[A-Z2-7]{16}(?![\w+/])",
    "a GitHub token": rb"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{60,}",
    "a Hugging Face token": rb"hf_[A-Za-z]{34}\b",
    "a Groq API key": rb"gsk_[A-Za-z0-9]{48,}",
    "an xAI API key": rb"xai-[A-Za-z0-9]{60,}",
    "a Mem0 API key": rb"m0-[A-Za-z0-9]{36,}",
    "a private key": rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\\rn]+[A-Za-z0-9+/]{40}",
}
_INSIDE_A_WORD = re.compile(rb"(?<=[A-Za-z0-9+])(?<!\\[nrt])")


def key_in(content: bytes) -> str | None:
    """Names the first key that the bytes hold, without showing it, as in "the key in OPENAI_API_KEY"."""
    for variable, key in _given_keys():
        if key.encode(errors="surrogateescape") in content:
            return f"the key in {variable}"
    for kind, pattern in _WELL_KNOWN.items():
        for found in re.finditer(pattern, content):
            if not (_INSIDE_A_WORD.match(content, found.start()) or _SAYS_SO.search(found[0].decode())):
                return f"what looks like {kind}"
    return None


def is_placeholder(key: str) -> bool:
    """Whether a key is no secret, as `anything` and `sk-no-key-required` are not."""
    return bool(_PLACEHOLDER.fullmatch(key) or (len(key) < 32 and _SAYS_SO.search(key)))


def secret_of(value: str) -> str:
    """The key in a header's value, without a scheme such as `Bearer`."""
    return value.strip().rpartition(" ")[2]


def _given_keys() -> Iterator[tuple[str, str]]:
    for variable, value in os.environ.items():
        if _KEY_VARIABLE.fullmatch(variable):
            key = secret_of(value.partition(":")[2]) if variable.endswith("_HEADER") else value.strip()
            if not is_placeholder(key):
                yield variable, key
