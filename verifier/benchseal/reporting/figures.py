"""Figures in words, for every page that shows a score."""

from collections.abc import Mapping

from benchseal.base.words import count, dollars, percent, score
from benchseal.gateway.usage import Usage
from benchseal.scoring.scores import Score
from benchseal.scoring.uncertainty import LEVEL, Interval


def span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def score_with_span(mean: float | None, interval: Interval | None) -> str:
    return f"{score(mean)} ({span(interval)})" if interval else score(mean)


def percent_span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{interval[0]:.1%} to {interval[1]:.1%}"


def signed(difference: float) -> str:
    return f"{difference:+.3f}"


def signed_span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{signed(interval[0])} to {signed(interval[1])}"


def chance(p_value: float | None) -> str:
    return "-" if p_value is None else f"{p_value:.3f}" if p_value >= 0.001 else "<0.001"


def against_chance(p_value: float) -> str:
    return f"{'more than' if p_value < 1 - LEVEL else 'within'} what chance would give"


def too_few(conversations: int, comparisons: int = 1) -> bool:
    """No difference, however large, could pass the test."""
    return comparisons * 2 * 0.5**conversations >= 1 - LEVEL


def full_title(measure: Score) -> str:
    """Its title, with its unit where the title does not tell."""
    return measure.title if measure.unit in measure.title or measure.judge else f"{measure.title} ({measure.unit})"


def own_figures(figures: Mapping[str, float | None]) -> list[str]:
    """What a benchmark reports beside its score."""
    return [f"{name.replace('_', ' ')} {score(value)}" for name, value in figures.items() if value is not None]


def usage_line(usage: Usage) -> str:
    cached = percent(usage.cached_tokens / usage.prompt_tokens if usage.prompt_tokens else 0)
    return (
        f"{count(usage.requests, 'call')}, {usage.prompt_tokens:,} tokens in ({cached} cached), "
        f"{usage.completion_tokens:,} out, cost {dollars(usage.cost_usd)}"
        + (f" (with an estimate of {usage.estimated_tokens:,} tokens for embeddings)" if usage.estimated_tokens else "")
    )
