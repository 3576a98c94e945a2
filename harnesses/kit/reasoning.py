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
_MARKER = f"(?im)(?P<opens>{_OPENS})|{_CLOSES}"
_IN_ANY_MARKER = ("<", "[", "◁", "analysis", "assistantfinal", "here is my", "here are my")
_AROUND_THE_ANSWER = (
    r"<\|start\|>assistant|<\|(?:end|return|(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>"
    r"|\[END FINAL RESPONSE\]"
)


def without_reasoning(text: str) -> str:
    """Reasoning that never closes runs to the end. If it never opens, the chat template did that in the prompt."""
    if not any(map(text.lower().__contains__, _IN_ANY_MARKER)):
        return text.strip()  # compiling the patterns takes a tenth as long as starting a sandbox
    kept: list[str] = []
    start, inside = 0, False
    for marker in re.finditer(_MARKER, text):
        if not inside:
            kept = [*kept, text[start : marker.start()]] if marker["opens"] else []
        start, inside = marker.end(), bool(marker["opens"])
    return re.sub(_AROUND_THE_ANSWER, "", "".join(kept) + ("" if inside else text[start:])).strip()


def marks_reasoning(text: str) -> bool:
    return bool(re.search(_MARKER, text))
