"""What the names and values of fields suggest. Content decides first; these words break its ties."""

import re
from enum import IntEnum
from functools import lru_cache

from benchseal.base.textfiles import as_text

_TOKEN = re.compile(r"[Ff]1|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_NUMBER = re.compile(r"[-+]?\d{1,15}([.,]\d+)?([eE][-+]?\d{1,2})?")


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GOLD = vocabulary(
    "gold golden golds truth groundtruth gt expected reference references ref target targets standard ideal"
)
_TRAP = vocabulary("adversarial trap distractor")
JUDGE = vocabulary("judge judged judges judgment judgments judgement judgements grade grader graded grading verdict")
_PREDICTION = vocabulary(
    "prediction predictions predicted predict pred preds hypothesis hyp generated generation final"
)
_ANSWER = vocabulary(
    "answer answers ans response responses resp resps reply output outputs completion assistant actual"
)
_SYSTEM = vocabulary("model system llm ai agent bot our my")
_DRAFT = vocabulary("raw draft initial unfiltered")
_ASIDE = vocabulary(
    """context contexts memory memories retrieved retrieval evidence passage passages chunks snippets hits facts sources
    prompt prompts query queries question instruction reason reasoning rationale explanation thought thoughts thinking
    trace feedback comment note notes error errors status id ids time timestamp duration latency ms tokens usage
    name source type category score label correct length count speaker tools date f1 bleu rouge em method mode
    format rubric nugget criterion"""
)
_PLURAL = vocabulary("predictions preds answers responses resps outputs")
_BASELINE = re.compile(r"(?:\b|_)(?:full|long|no|with|without|zero)[-_ ]?(?:context|memory|retrieval)", re.IGNORECASE)
_VERDICTS = {
    **dict.fromkeys(("true", "correct", "yes", "pass", "passed", "right"), 1.0),
    **dict.fromkeys(("false", "wrong", "incorrect", "no", "fail", "failed"), 0.0),
}


@lru_cache(maxsize=10_000)
def tokens(name: str) -> tuple[str, ...]:
    """The words of `llmJudge.f1_score`."""
    return tuple(token.lower() for token in _TOKEN.findall(name))


def is_familiar(name: object) -> bool:
    """Whether it is short, and has a word that the names of fields often have."""
    found = tokens(name) if isinstance(name, str) and len(name) < 40 else ()
    return not (_GOLD | JUDGE | _PREDICTION | _ANSWER | _ASIDE).isdisjoint(found)


def names_gold(name: str) -> bool:
    found = set(tokens(name))
    return bool(found & _GOLD or (found & {"correct", "true"} and found & _ANSWER)) and not found & _PREDICTION


class Rank(IntEnum):
    """How strongly a name says that its field holds the predictions."""

    OTHER = 0  # `context`, `judge_response`
    SILENT = 1  # `column 3`
    DRAFT = 2  # `raw_response`
    ANSWER = 3  # `answer`, which is the gold in many files
    SYSTEMS_ANSWER = 4  # `model_answer`
    PREDICTION = 5


def prediction_rank(name: str) -> Rank:
    name = _BASELINE.sub("", name)  # `full_context` is a system, and no context
    found, leaf = set(tokens(name)), set(tokens(name.rpartition(".")[2]))
    # The last telling word is the noun: `memory_answer` is an answer, and `answer_prompt` is not.
    noun = next((token for token in reversed(tokens(name)) if token in _PREDICTION | _ANSWER | _ASIDE), None)
    if noun in _ASIDE or names_gold(name) or found & _TRAP or leaf & JUDGE:
        return Rank.OTHER
    if found & JUDGE and not leaf & _PREDICTION:
        return Rank.OTHER
    if noun is None:
        return Rank.SILENT
    if found & _DRAFT:
        return Rank.DRAFT
    if leaf & _PREDICTION or (noun in _PREDICTION):
        return Rank.PREDICTION
    return Rank.SYSTEMS_ANSWER if leaf & _SYSTEM else Rank.ANSWER


def ends_as_answer(name: str) -> bool:
    """True of `rag_answer`, and not of `answer_strategy` or `generated_at`."""
    return not _PREDICTION.union(_ANSWER).isdisjoint(tokens(name)[-1:])


def map_of_systems(name: str) -> str | None:
    """The `responses` of `responses.mem0`, where the last part is a system's name."""
    parent, _, leaf = name.rpartition(".")
    is_system = not is_familiar(_BASELINE.sub("", leaf)) and leaf.casefold() not in ("text", "content", "value")
    return parent if is_system and _PLURAL.intersection(tokens(parent)[-1:]) else None


def as_number(value: object) -> float | None:
    """Also from `0,75` and `75%`, as spreadsheets write them."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e15 else None
    text = value.strip() if isinstance(value, str) else ""
    if not _NUMBER.fullmatch(digits := text.removesuffix("%").rstrip()):
        return None
    return float(digits.replace(",", ".")) / (100 if text.endswith("%") else 1)


def as_share(value: object) -> float | None:
    """A verdict or a score from 0 to 1. A list holds several passes."""
    if isinstance(value, list):
        shares = [share for item in value if (share := as_share(item)) is not None]
        return sum(shares) / len(shares) if shares else None
    if isinstance(value, str) and (word := value.strip().casefold()) in _VERDICTS:
        return _VERDICTS[word]
    number = as_number(value)
    return number if number is not None and 0 <= number <= 1 else None


def as_answer(value: object) -> str:
    """A list of items is read as the metric's own kind of list."""
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
