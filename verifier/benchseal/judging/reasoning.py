"""Reasoning that a server leaves in the text of a judge's reply."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thoughts?|reason|reasoning|analysis|reflection|scratchpad)"
_OPENS = re.compile(
    rf"<{_TAG}(?: [^<>]{{0,80}})?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|?>(?:analysis|thought|commentary)|\AHere (?:is my thought process|are my reasoning steps):"
    r"|\A(?-i:analysis(?=[A-Z]))",  # gpt-oss, with its special tokens dropped
    re.IGNORECASE,
)
_CLOSES = re.compile(
    rf"</{_TAG} ?>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|<\|channel\|>final.{0,40}?<\|message\|>|assistantfinal|^Here is my response:|\[BEGIN FINAL RESPONSE\]",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPING = re.compile(r"<\|\w+\|>|</?(?:answer|response|verdict)>|\[END FINAL RESPONSE\]", re.IGNORECASE)


def has_reasoning(text: str) -> bool:
    return bool(_OPENS.search(text) or _CLOSES.search(text))


def without_reasoning(text: str) -> str:
    """Empty if the reasoning never ends, or ends twice, as when it quotes a tag."""
    *closed, rest = _CLOSES.split(text.strip())
    kept = []
    for number, part in enumerate(closed):
        if opening := _OPENS.search(part):
            kept.append(part[: opening.start()])
        elif number:  # only the first can have been opened by the chat template
            return ""
    return "" if _OPENS.search(rest) else _WRAPPING.sub("", "\n".join([*kept, rest])).strip()
