"""Give each row its question by the text or id that was found in it. Other fields and order only break ties."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz import fuzz, process

from benchseal.imported.matching.fields import Fields, is_gold
from benchseal.imported.names import as_answer
from benchseal.imported.questions import Questions, Slot, plain
from benchseal.imported.reading.rows import Row

_NEAR_RATIO = 70
_NEAR_CANDIDATES = 8
_NEAR_ROWS = 5000
_LEARNED_ROWS = 3000


@dataclass
class Alignment:
    exact: dict[Slot, Row] = field(default_factory=dict)
    near: dict[Slot, Row] = field(default_factory=dict)
    repeats: list[tuple[Slot, Row]] = field(default_factory=list)
    strangers: list[Row] = field(default_factory=list)  # rows like no question

    @property
    def chosen(self) -> dict[Slot, Row]:
        """The one row of each question. Every figure comes from these."""
        return self.exact | self.near


def labels_of(row: Row) -> Iterator[tuple[str, Any]]:
    """The short values in and around a row, which may name its conversation, category or system."""
    for name, value in (row.labels | row.cells).items():
        if isinstance(value, int | float) or (isinstance(value, str) and len(value) <= 200):
            yield name, value


class Clue:
    """What a row's labels say about its question, learned from the rows whose question is certain."""

    def __init__(self, certain: Sequence[tuple[Row, Slot]], trait: Callable[[Slot], Hashable]) -> None:
        self.trait = trait
        seen: dict[str, dict[Any, Counter[Hashable]]] = defaultdict(lambda: defaultdict(Counter))
        for row, slot in certain:
            for name, value in labels_of(row):
                seen[name][value][trait(slot)] += 1
        self._meanings = {
            name: {value: counts.most_common(1)[0][0] for value, counts in values.items()}
            for name, values in seen.items()
            if _tells_apart(list(values.values()))
        }

    def allows(self, row: Row, slot: Slot) -> bool:
        """A value that no certain row has, such as a category of this row alone, rules out the ones that they have."""
        trait = self.trait(slot)
        return all(
            meanings[value] == trait if value in meanings else trait not in meanings.values()
            for name, value in labels_of(row)
            if (meanings := self._meanings.get(name))
        )


def _tells_apart(groups: list[Counter[Hashable]]) -> bool:
    """Whether a label has about one value for each trait, and the other way round."""
    traits = {trait for counts in groups for trait in counts}
    rows = sum(counts.total() for counts in groups)
    return len(groups) == len(traits) <= rows / 2 and sum(max(counts.values()) for counts in groups) > 0.98 * rows


def align(rows: Sequence[Row], fields: Fields, questions: Questions) -> Alignment:
    certain = [(row, row.slots[0]) for row in rows if len(row.slots) == 1]
    certain = certain[:: len(certain) // _LEARNED_ROWS + 1]
    clues = (Clue(certain, lambda slot: slot.gold.category), Clue(certain, lambda slot: slot.key.task_id))
    has_unanswerable = any(not slot.gold.answerable for _, slot in certain)

    def fit(row: Row, slot: Slot) -> tuple[bool, ...]:
        return *(clue.allows(row, slot) for clue in clues), has_unanswerable or slot.gold.answerable

    alignment, unknown = Alignment(), []
    for row in sorted(rows, key=fields.is_stub):
        if len(slots := row.slots) > 1:
            fits = [fit(row, slot) for slot in slots]
            slots = [slot for slot, value in zip(slots, fits, strict=True) if value == max(fits)]
            if fields.gold:
                slots.sort(key=lambda slot: not is_gold(row.cells.get(fields.gold or ""), slot))
        if not slots:
            unknown.append(row)
        elif free := next((slot for slot in slots if slot not in alignment.exact), None):
            alignment.exact[free] = row
        else:
            alignment.repeats.append((slots[0], row))
    unclaimed = [slot for slot in questions.slots if slot not in alignment.exact]
    alignment.near = _near_matches(unknown[:_NEAR_ROWS], unclaimed, fields, clues[0], questions)
    matched = set(alignment.near.values())
    alignment.strangers = [row for row in unknown if row not in matched]
    return alignment


def _near_matches(
    rows: list[Row], slots: list[Slot], fields: Fields, category: Clue, questions: Questions
) -> dict[Slot, Row]:
    """One to one within a category, surest pair first. The file's gold tells questions of like wording apart."""
    texts = [questions.bare(slot.gold.question) for slot in slots]
    pairs = []
    for row in rows:
        gold = plain(as_answer(row.cells.get(fields.gold or ""))[:1000])
        similar = process.extract(
            questions.bare(row.question[-1000:]),
            texts,
            scorer=fuzz.ratio,
            score_cutoff=_NEAR_RATIO,
            limit=_NEAR_CANDIDATES,
        )
        for _, ratio, position in similar:
            if category.allows(row, slot := slots[position]):
                pairs.append((ratio + (fuzz.ratio(gold, plain(slot.gold.answer)) if gold else 0), slot, row))
    matches: dict[Slot, Row] = {}
    taken = set()
    for _, slot, row in sorted(pairs, key=lambda pair: -pair[0]):
        if slot not in matches and row not in taken:
            matches[slot] = row
            taken.add(row)
    return matches
