"""Take a model's reasoning out of its reply, where the server left it in the text."""

import re

_TAG = r"(?:\w+:)?(?:think|thinking|thought|thoughts|reason|reasoning|analysis|reflection|scratchpad)"
_MARKERS = [  # what opens reasoning, and what closes it
    (rf"<{_TAG}(?: [^<>]{{0,80}})?>", rf"</{_TAG} ?>"),
    (r"\[THINK\]", r"\[/THINK\]"),
    ("◁think▷", "◁/think▷"),
    (r"<\|(?:begin_of_thought|START_THINKING)\|>", r"<\|(?:end_of_thought|END_THINKING)\|>"),
    (r"<\|channel>thought", r"<channel\|>"),
    (r"<\|channel\|>(?:analysis|commentary)", r"<\|channel\|>final.{0,40}?<\|message\|>"),
    (r"\A\s*(?-i:analysis(?=[A-Z]))", "assistantfinal"),  # the same channels, without their special tokens
    (r"\A\s*Here is my thought process:", "^Here is my response:"),
    (r"\A\s*Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
]
_OPENS, _CLOSES = ("|".join(markers) for markers in zip(*_MARKERS, strict=True))
_MARKER = re.compile(f"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE | re.MULTILINE)
_AROUND_THE_ANSWER = re.compile(
    r"<\|start\|>assistant|<\|(?:end|return|(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>"
    r"|\[END FINAL RESPONSE\]"
)


def without_reasoning(text: str) -> str:
    """Reasoning that never closes runs to the end. If it never opens, the chat template did that in the prompt."""
    kept: list[str] = []
    start, inside = 0, False
    for marker in _MARKER.finditer(text):
        if not inside:
            kept = [*kept, text[start : marker.start()]] if marker["opens"] else []
        start, inside = marker.end(), bool(marker["opens"])
    return _AROUND_THE_ANSWER.sub("", "".join(kept) + ("" if inside else text[start:])).strip()


def marks_reasoning(text: str) -> bool:
    return bool(_MARKER.search(text))
