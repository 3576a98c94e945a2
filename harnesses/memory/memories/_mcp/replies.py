"""Read the reply of an MCP tool: whether it is an error, and the hits that it holds."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import jmespath

from kit.memory import Hit, StoreError

# Many servers report an error, or an empty search, only in words. The TOML file may give its own patterns for them.
ERROR = (
    r"^\W*(Error\b|ERROR\b|error:|\w*(Error|Exception):|Traceback\b|An? (\w+ )?error\b"
    r"|(Failed|Unable) to [\w ]+:|[\w ]{1,30} failed:)"
)
NO_HITS = r"(?i)^\W*((found )?(no|0) (\w+ ){0,3}(found|results?|memor(y|ies)|match\w*)|nothing (\w+ )?found)\b"


@dataclass(frozen=True)
class Reply:
    texts: list[str]
    structured: object = None
    is_marked_as_error: bool = False

    @classmethod
    def of(cls, result: Any) -> Self:
        """Reads the SDK's result by the protocol's names, which are the same in every version of the SDK."""
        fields = result.model_dump(by_alias=True)
        texts = [block["text"] for block in fields["content"] if block["type"] == "text"]
        return cls(texts, fields.get("structuredContent"), fields["isError"])

    def __str__(self) -> str:
        return (" ".join(self.texts) or json.dumps(self.structured))[:600]

    def is_error(self, pattern: str | None = None) -> bool:
        document, words = self._json_or_words()
        match self.structured if document is None else document:
            case {"success": False} | {"status": "error"}:
                return True
            case {"error": error} if error:
                return True
        return self.is_marked_as_error or bool(words and re.search(pattern or ERROR, words))

    def hits(self, search: Mapping[str, Any]) -> list[Hit]:
        """The hits, found as the section [recall] says. Words that hold none must say that there are none."""
        document, words = self._json_or_words()
        found = jmespath.search(search["hits"], self.structured or document) if "hits" in search else self.texts
        is_empty_list = found == []
        found = found if isinstance(found, list) else [found] if found else []
        if pattern := search.get("pattern"):
            matches = [match for text in found for match in re.finditer(pattern, str(text), re.DOTALL)]
            found = [match.groupdict() or match[1] for match in matches]
        if words and len(found) <= 1 and re.search(search.get("no_hits", NO_HITS), words):
            return []
        if words and not found and not is_empty_list:
            raise StoreError(
                f"The search's reply holds no hit, so it is taken for an error: {self}\n"
                "If that is how the server says that it found nothing, match it with `no_hits` under [recall]."
            )
        return [_hit(each) for each in found]

    def _json_or_words(self) -> tuple[object, str]:
        text = "\n".join(self.texts).strip()
        try:
            return json.loads(text), ""
        except ValueError:
            return None, text


def _hit(found: object) -> Hit:
    text, ids = (found.get("text"), found.get("ids")) if isinstance(found, dict) else (found, None)
    if not isinstance(text, str):
        raise StoreError(f"`hits` must give texts, or objects with `text` and `ids`, not {found!r:.200}.")
    return Hit(text, ids or ())
