"""How long a judge's reply may be: short for a verdict, longer once the judge is seen to reason."""

from benchseal.benchmarks.forms import Form
from benchseal.gateway.calls import Json, Reply
from benchseal.gateway.providers.habits import habits_of
from benchseal.judging.reasoning import has_reasoning

_PLAIN_TOKENS, _REASONING_TOKENS, _MOST_TOKENS = 1024, 4096, 16_384
_REASONING_FIELDS = ("reasoning", "reasoning_content", "reasoning_details", "thinking")


class ReplyLength:
    """It grows in steps, as some servers refuse a limit that their context cannot hold."""

    def __init__(self, model: str) -> None:
        self._tokens: int | None = _MOST_TOKENS if habits_of(model).reasons_as_openai else _PLAIN_TOKENS

    def limit(self, form: Form, was_cut_off: bool) -> Json:
        """A published prompt keeps its authors' limit, or their lack of one, until that proves too short."""
        if self._tokens is None:
            return {}
        if form.published and form.published.max_tokens is None:
            return {"max_tokens": _MOST_TOKENS} if was_cut_off else {}
        if form.published and self._tokens == _PLAIN_TOKENS and not was_cut_off:
            return {"max_tokens": form.published.max_tokens}
        return {"max_tokens": _MOST_TOKENS if was_cut_off and self._tokens > _PLAIN_TOKENS else self._tokens}

    def learn_from(self, reply: Reply) -> None:
        if reply.status != 200:
            if any(name in str(reply.body) for name in ("max_tokens", "max_completion_tokens")):
                self._tokens = None  # the server refuses the limit itself
        elif self._tokens == _PLAIN_TOKENS and _shows_reasoning(reply):
            self._tokens = _REASONING_TOKENS


def _shows_reasoning(reply: Reply) -> bool:
    message = reply.body["choices"][0].get("message") or {}
    content = message.get("content") or ""
    # Hidden reasoning shows in the count of tokens, or in a reply that is cut off before it begins.
    is_hidden = reply.usage.completion_tokens > len(str(content)) + 100 or (reply.problem == "cut_off" and not content)
    return (
        is_hidden
        or isinstance(content, list)
        or has_reasoning(str(content))
        or any(map(message.get, _REASONING_FIELDS))
    )
