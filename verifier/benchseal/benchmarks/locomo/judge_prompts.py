"""Mem0's prompt, which is behind most published "J" scores. LoCoMo's authors used no judge."""

from benchseal.benchmarks.forms import ANSWER, ANY_KIND, GOLD, QUESTION, Form, Parameters, assigned, parsed, text_in
from benchseal.model import Pin

SOURCE = Pin(
    url="https://raw.githubusercontent.com/mem0ai/mem0/aae5989e78a6188b3b047c104d960c9ad0927e75"
    "/evaluation/metrics/llm_judge.py",
    size=4872,
    sha256="ac2e242f6ea0b817ba1b229ff9e5271f6846b7b8a9aefa8a5a5a81ea58df3b3c",
)


def mem0() -> dict[str, Form]:
    (template,) = assigned(parsed(SOURCE, "mem0/llm_judge.py"), "ACCURACY_PROMPT")
    text = text_in(template).format(question=QUESTION, gold_answer=GOLD, generated_answer=ANSWER)
    return {ANY_KIND: Form(text=text, reply="label", published=Parameters(response_format={"type": "json_object"}))}
