"""Hold a run's answers against their conversations: what was retrieved, and why each answer is right or wrong."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchseal.datasets.selection import Selection
from benchseal.judging.figures import Judged
from benchseal.judging.judge import Place
from benchseal.scoring.diagnosis import Diagnosis, diagnose, known_ranks, meaning_of_right
from benchseal.scoring.outline import Outline
from benchseal.scoring.report import Outcomes
from benchseal.scoring.retrieval import Retrieval, RetrievalTally
from benchseal.scoring.summary import EvidenceRanks
from benchseal.scoring.tables import grouped, question_id
from benchseal.scoring.verdict import Verdict
from benchseal.stored.attempts import AttemptTotals
from benchseal.stored.folder import RunRecord
from benchseal.stored.migrations import Edition

_CUTOFFS = (1, 3, 5, 10, 20, 50)

_Rankings = Mapping[int, Sequence[str]]


class Explained(NamedTuple):
    retrieval: Retrieval | None = None  # of the first trial
    evidence_ranks: Mapping[str, EvidenceRanks] = {}  # by task
    outcomes: Outcomes | None = None


def explain(
    totals: AttemptTotals, selection: Selection, verdicts: Sequence[Verdict], judged: Judged, edition: int
) -> Explained:
    """For a run in which every task is measured. Each conversation is read at most once."""
    rankings = _first_rankings(totals, edition)
    tally = RetrievalTally(selection.benchmark, _cutoffs(rankings, totals.record))
    by_task = grouped(totals.measured, lambda one: one.key.task_id)
    marks = {(verdict.task_id, verdict.trial): verdict.questions for verdict in verdicts}
    ranks, found = {}, defaultdict(list)
    is_current = edition >= Edition.FAILURES_ARE_AN_OUTCOME
    for key in selection.keys:
        outline = Outline(key)
        if any(rankings.values()):
            tally.add(key, outline, retrieved := rankings.get(key.task_id, {}))
            ranks[key.task_id] = {
                # Recall at any k follows from these. As in recall, an id that comes again takes no rank.
                str(gold.index): own
                for gold in key.golds
                if gold.answerable
                and gold.index in retrieved
                and (own := outline.evidence_ranks(gold, list(dict.fromkeys(retrieved[gold.index]))))
            }
        for one in by_task[key.task_id]:
            for gold, marked in zip(key.golds, marks[key.task_id, one.attempt.trial], strict=True):
                judgement = judged.deciding.get(Place(key.task_id, one.attempt.trial, gold.index))
                outcome = diagnose(
                    gold,
                    marked,
                    None if judgement is None else judgement.earned if is_current else judgement.score,
                    known_ranks(outline, gold, one.outputs.retrieved.get(gold.index)),
                    failed=is_current and bool(one.cause(gold.index)),
                )
                found[outcome].append(question_id(key.task_id, gold.index))
    retrieval = tally.result()
    outcomes = _outcomes(meaning_of_right(selection.benchmark, judged.deciding_name), found)
    return Explained(retrieval, ranks if retrieval else {}, outcomes)


def _first_rankings(totals: AttemptTotals, edition: int) -> dict[str, _Rankings]:
    first_trial = [one for one in totals.measured if one.attempt.trial == 1]
    retrieves = totals.record.harness.memory or any(one.outputs.retrieved for one in first_trial)
    count_lost = retrieves and edition >= Edition.FAILURES_RECALL_NOTHING
    return {one.key.task_id: one.rankings if count_lost else one.outputs.retrieved for one in first_trial}


def _cutoffs(rankings: Mapping[str, _Rankings], record: RunRecord) -> list[int]:
    """The usual values of k up to the harness's own, which is `top_k` or else its longest ranking."""
    longest = max((len(ids) for by_index in rankings.values() for ids in by_index.values()), default=0) or 1
    top_k = record.harness.settings.get("top_k")
    own = top_k if isinstance(top_k, int) and top_k > 0 and (top_k >= longest or not record.harness.memory) else longest
    return [*(k for k in _CUTOFFS if k < own), own]


def _outcomes(basis: str, found: Mapping[Diagnosis, Sequence[str]]) -> Outcomes:
    ids = {outcome.name.lower(): found.get(outcome, ()) for outcome in Diagnosis if outcome is not Diagnosis.UNMEASURED}
    return Outcomes(
        basis=basis,
        answers={name: len(own) for name, own in ids.items()},
        questions={name: tuple(dict.fromkeys(own)) for name, own in ids.items() if own and name != "right"},
    )
