"""The two prompts of BEAM's authors: one scores an item of a rubric, and one matches a line with an event."""

import ast

from benchseal.benchmarks.forms import ANSWER, ANY_KIND, GOLD, Form, Parameters, assigned, parsed, text_in
from benchseal.model import Pin

RUBRIC_ITEM, SAME_EVENT = "rubric item", "same event"

_REPOSITORY = "https://raw.githubusercontent.com/mohammadtavakoli78/BEAM/b2da22eac88bb0874c64665f13457eb99835774a"
PROMPTS = Pin(
    url=f"{_REPOSITORY}/src/prompts.py",
    size=633_361,
    sha256="81fe51ab2bcd7e8ad218b3a9a969a340c38d31f90ac2d93fa78a3bb890ba157b",
)
SCORER = Pin(
    url=f"{_REPOSITORY}/src/evaluation/compute_metrics.py",
    size=19_830,
    sha256="e72bf25d36d521d166862063ec94f8e7875328193142d1edddb9b4677d47780d",
)


def official() -> dict[str, Form]:
    (template,) = assigned(parsed(PROMPTS, "beam/prompts.py"), "unified_llm_judge_base_prompt")
    rubric = text_in(template).replace("<rubric_item>", GOLD).replace("<llm_response>", ANSWER)
    scorer = parsed(SCORER, "beam/compute_metrics.py")
    pair = _content(scorer, "user_msg").format(first_paragraph=GOLD, second_paragraph=ANSWER)
    return {
        ANY_KIND: Form(text=rubric, reply="score", published=Parameters()),
        SAME_EVENT: Form(text=pair, system=_content(scorer, "system_msg"), reply="yes or no", published=Parameters()),
    }


def _content(module: ast.Module, variable: str) -> str:
    (message,) = (value for value in assigned(module, variable) if isinstance(value, ast.Dict))
    _role, content = message.values
    return text_in(content)
