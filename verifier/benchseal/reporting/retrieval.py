"""Retrieval figures as tables, each beside the random line."""

from benchseal.base.words import count, percent, score
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.scoring.official_recall import OfficialFigures, OfficialRecall
from benchseal.scoring.retrieval import Compared, Retrieval

_MEASURES = {
    "turn_recall": "turn recall",
    "session_recall": "session recall",
    "hit_rate": "hit rate: an evidence turn",
    "session_hit_rate": "an evidence session",
    "all_sessions_rate": "every evidence session",
    "mrr": "MRR",
    "share_retrieved": "share of the conversation",
}


def retrieval_blocks(retrieval: Retrieval) -> list[Block]:
    return _blocks(retrieval, f"Retrieval of k {retrieval.unit}s, with the random line in brackets", only_random=False)


def share_warning(share: float | None, name: str = "It") -> list[Block]:
    """`share` is a result's `large_share`."""
    if share is None:
        return []
    amount = "the whole conversation" if share == 1 else f"{percent(share)} of the conversation"
    return [
        Paragraph(
            f"{name} hands back {amount} for the average question, so high recall says little about it.", "warning"
        )
    ]


def random_blocks(retrieval: Retrieval) -> list[Block]:
    return _blocks(retrieval, f"The exact random line for k {retrieval.unit}s", only_random=True)


def _blocks(retrieval: Retrieval, heading: str, *, only_random: bool) -> list[Block]:
    def cell(group: Compared | OfficialRecall, measure: str, k: int) -> str:
        own, random = score(getattr(group, measure)[k]), score(getattr(group.random, measure)[k])
        return random if only_random else f"{own} ({random})"

    ks = list(retrieval.turn_recall)
    columns = [f"k = {k}" for k in ks]
    overall = [(label, *(cell(retrieval, measure, k) for k in ks)) for measure, label in _MEASURES.items()]
    categories = [
        (name, f"{group.questions:,}", *(cell(group, "turn_recall", k) for k in ks))
        for name, group in retrieval.categories.items()
    ]
    blocks: list[Block] = [
        Heading(heading),
        Table(("", *columns), overall, highlight=0),
        Table(("turn recall", "questions", *columns), categories),
        *_coverage(retrieval),
    ]
    if official := retrieval.official:
        rows = [(name, *(cell(official, name, k) for k in ks)) for name in OfficialFigures.model_fields]
        blocks.append(Table((f"by the authors' rules, {count(official.questions, 'question')}", *columns), rows))
    return blocks


def _coverage(retrieval: Retrieval) -> list[Block]:
    sentences = [f"Over {count(retrieval.questions, 'answerable question')} with evidence."]
    if retrieval.without_evidence:
        sentences.append(f"Left out for having none: {retrieval.without_evidence:,}.")
    if retrieval.repaired:
        sentences.append(f"Evidence ids were repaired for {retrieval.repaired:,}.")
    blocks: list[Block] = [Paragraph(" ".join(sentences), "quiet")]
    if retrieval.not_measurable:
        left_out = count(retrieval.not_measurable, "more question")
        blocks.append(Paragraph(f"Recall is not measurable for {left_out}: no source ids were given.", "warning"))
    return blocks
