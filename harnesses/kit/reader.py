"""The extractive reader: a short answer from ranked evidence, with rules and no model.

It sees one question and its evidence, nothing else. Its weights were fitted to benchmarks: see docs/measurements.md.
"""

import math
import re
from collections.abc import Sequence

from kit import dates
from kit.evidence import Evidence, Statement, statements
from kit.questions import Asked, Kind
from kit.spans import Span, best_span
from kit.task import DECLINE, ROLES, bare_question

__all__ = ["Evidence", "read"]

DECLINE_MARGIN = -0.4
"""Decline when the other speaker's support exceeds the subject's by this. Negative, as search favours the subject."""

_CANDIDATES = 3
_AMOUNTS = {
    Kind.COUNT: re.compile(
        r"\b(?:\d+|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}(?:teen|ty)|twice)\b"
    ),
    Kind.DURATION: re.compile(r"\b(?:\w+ (?:year|month|week|day|hour|minute)s?|since \d+)\b"),
    Kind.FREQUENCY: re.compile(r"\b(?:(?:once|twice|\w+ times) a \w+|every \w+|daily|weekly)\b"),
}


def read(question: str, evidence: Sequence[Evidence], decline_margin: float = DECLINE_MARGIN) -> str:
    """A short answer, or DECLINE. The evidence comes best first, and may be of any length."""
    evidence = [piece.attributed() for piece in evidence]
    speakers = dict.fromkeys(piece.speaker for piece in evidence if piece.speaker and piece.speaker not in ROLES)
    asked = Asked.parse(bare_question(question), speakers)
    said = list(statements(evidence, asked))
    if not _is_on_topic(said, asked) or _lead_of_others(said, asked) > decline_margin:
        return DECLINE
    ranked = sorted(
        ((_promise(each, asked), each) for each in said if each.news or each.coverage), key=lambda pair: -pair[0]
    )
    answers = [
        (promise + span.score, span.text) for promise, each in ranked[:_CANDIDATES] if (span := _answer_in(each, asked))
    ]
    return max(answers, key=lambda pair: pair[0])[1] if answers else DECLINE


def _is_on_topic(said: Sequence[Statement], asked: Asked) -> bool:
    return asked.dated or not asked.terms or any(each.coverage for each in said)


def _lead_of_others(said: Sequence[Statement], asked: Asked) -> float:
    """By how much someone else's words fit the question better than those of the speaker whom it names."""
    if asked.subject is None:
        return -math.inf
    told = [each for each in said if each.source.speaker and not each.sentence.asks]
    own = max((_support(each) for each in told if each.source.speaker == asked.subject), default=-math.inf)
    others = [_support(each) for each in told if each.source.speaker != asked.subject]
    return max(others) - own if others else -math.inf


def _support(statement: Statement) -> float:
    about_self = statement.sentence.of_self - statement.sentence.of_listener
    return statement.coverage + statement.prompt_coverage + 0.3 * about_self - 0.2 * math.log1p(statement.rank)


def _promise(statement: Statement, asked: Asked) -> float:
    """How likely a statement is to hold the answer."""
    sentence = statement.sentence
    amount = _AMOUNTS.get(asked.kind)
    return (
        5.3 * statement.coverage
        + (2.7 if statement.place else 5.3) * statement.prompt_coverage
        - 4.3 * math.log1p(statement.rank)
        - 0.9 * math.log1p(statement.news)
        + 1.2 / (1 + statement.place)
        + 1.8 * sentence.of_self
        - 1.2 * sentence.asks
        + 3.6 * (asked.kind is Kind.DATE and dates.mentions_time(sentence.text))
        + 5.0 * bool(amount and amount.search(sentence.text))
    )


def _answer_in(statement: Statement, asked: Asked) -> Span | None:
    text = statement.sentence.text
    if asked.kind is Kind.YES_OR_NO:
        return Span("Yes", 0)  # there is evidence, and rules cannot weigh it
    if asked.kind is Kind.DATE and (when := _when(statement)):
        return Span(when, 0)
    if asked.kind in _AMOUNTS and (amount := _AMOUNTS[asked.kind].search(text)):
        return Span(amount[0], 0)
    return best_span(text, asked)


def _when(statement: Statement) -> str | None:
    sentence, whole = statement.sentence.text, statement.source.text
    said_on = dates.parse_date(statement.source.date or whole)
    if said_on is None:
        return dates.first_written(sentence) or dates.first_written(whole)
    return (
        dates.resolve(sentence, said_on)
        or dates.first_written(sentence, said_on.year)
        or dates.resolve(whole, said_on)
        or dates.in_words(said_on)
    )
