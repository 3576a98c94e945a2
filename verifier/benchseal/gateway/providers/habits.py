"""What a model needs and refuses, as far as its name tells. A router's prefix changes nothing."""

import re
from dataclasses import dataclass
from functools import cache

_FAMILY = re.compile(r"(?:^|[/.:])((?:gpt-\d|o\d(?:-|$)|claude-|gemini-)[^/:@]*)")
_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d)(?!.*chat)(?<!gpt-35)")
# After Claude 4.6, models take no sampling settings and may think unasked.
_NEWER_CLAUDE = re.compile(r"claude-(?!3|[a-z]+-4(?![-.][7-9](?!\d)))")
_GPT_VERSION = re.compile(r"gpt-(\d)(?:\.(\d+))?(?!\d)")


@dataclass(frozen=True)
class Habits:
    reasons: bool = False  # it may think unasked, and takes no sampling settings while it does
    is_claude: bool = False
    takes_breakpoints: bool = False  # and charges for a write to its cache unless it gets one

    @property
    def reasons_as_openai(self) -> bool:
        return self.reasons and not self.is_claude


@cache
def makers_name(model: str) -> str | None:
    """`gpt-5.6` for `openai/gpt-5.6:floor`. None for a model of no family that is known here."""
    found = _FAMILY.search(model.lower())
    return found[1] if found else None


@cache
def habits_of(model: str) -> Habits:
    name = makers_name(model) or ""
    version = _GPT_VERSION.match(name)
    return Habits(
        reasons=bool(_REASONING.match(name) or _NEWER_CLAUDE.match(name)),
        is_claude=name.startswith("claude-"),
        takes_breakpoints=bool(version and (int(version[1]), int(version[2] or 0)) >= (5, 6)),
    )
