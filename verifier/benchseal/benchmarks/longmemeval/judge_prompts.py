"""The five prompts of LongMemEval's authors."""

from benchseal.benchmarks.forms import ANSWER, ANY_KIND, GOLD, QUESTION, Form, Parameters, assigned, parsed, text_in
from benchseal.benchmarks.longmemeval.reading import PREFERENCE
from benchseal.model import Pin

ABSTENTION = "abstention"

SOURCE = Pin(
    url="https://raw.githubusercontent.com/xiaowu0162/LongMemEval/9e0b455f4ef0e2ab8f2e582289761153549043fc"
    "/src/evaluation/evaluate_qa.py",
    size=7436,
    sha256="ecce9c4c79dc89d99534ac17b383a5cbb5b9f0c69ee98adaf0684742e3d95251",
)
_IN_THE_ORDER_OF_THE_FILE = (ANY_KIND, "temporal-reasoning", "knowledge-update", PREFERENCE, ABSTENTION)


def official() -> dict[str, Form]:
    templates = assigned(parsed(SOURCE, "longmemeval/evaluate_qa.py"), "template")
    parameters = Parameters(n=1, max_tokens=10)
    return {
        kind: Form(text=text_in(template).format(QUESTION, GOLD, ANSWER), reply="yes or no", published=parameters)
        for kind, template in zip(_IN_THE_ORDER_OF_THE_FILE, templates, strict=True)
    }
