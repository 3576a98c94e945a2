"""Compare a file's rows with the dataset: what is missing, repeated or changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchseal.benchmarks.refusals import declines
from benchseal.imported.audit.cases import finding_about, quote
from benchseal.imported.audit.tally import HALF_OR_MORE, measures
from benchseal.imported.categories import Categories
from benchseal.imported.matching.alignment import Alignment, labels_of
from benchseal.imported.matching.fields import Fields, is_gold
from benchseal.imported.names import as_answer, as_share, tokens
from benchseal.imported.questions import Questions, Slot, plain
from benchseal.imported.reading.rows import Row
from benchseal.scoring.findings import Finding, finding

Pairs = Sequence[tuple[Slot, Row]]

_STRAY_SHARE = 0.01  # data may give a few unanswerable questions an answer, so filters let them through


def audit_rows(alignment: Alignment, fields: Fields, questions: Questions) -> Iterator[Finding]:
    present = list(alignment.chosen.items())
    yield from _dropped({slot for slot, _ in present}, questions, is_judged=bool(fields.verdicts))
    yield from _unaligned(alignment)
    yield from _unreadable_verdicts(present, fields)
    yield from _altered_golds(present, fields)
    yield from _altered_categories(list(alignment.exact.items()), fields, questions.categories)
    yield from _passed_traps(
        [(slot, row) for slot, row in present if slot.gold.trap and not slot.gold.answerable], fields
    )


def _dropped(present: set[Slot], questions: Questions, is_judged: bool) -> Iterator[Finding]:
    slots, categories, declined = questions.slots, questions.categories, questions.categories.unanswerable
    sizes, kept = Counter(slot.gold.category for slot in slots), Counter(slot.gold.category for slot in present)
    tasks = {slot.key.task_id for slot in present}
    on_offer = {slot.gold.category for slot in slots if slot.key.task_id in tasks or not tasks}
    stray_share = _STRAY_SHARE * len(present) / len(slots)
    gone = [name for name in categories.names if name in on_offer and kept[name] / sizes[name] <= stray_share]
    if gone:
        listed = " and ".join(map(categories.describe, gone))
        yield finding(
            "dropped-category",
            f"The rows leave out category {listed}.",
            sum(sizes[category] - kept[category] for category in gone),
            (f"{category}: {kept[category]:,} of {sizes[category]:,} questions" for category in gone),
        )
    if is_judged and declined and declined in gone and kept[declined]:
        strays = [slot.id for slot in slots if slot in present and not slot.gold.answerable]
        message = f"The stored accuracy counts {len(strays)} of the {sizes[declined]} {declined} questions."
        yield finding("mixed-denominators", message, len(strays), strays, strays)
    expected = [slot for slot in slots if slot.gold.category not in gone]
    if missing := [slot for slot in expected if slot not in present]:
        asked, lacking = Counter(map(_part, expected)), Counter(map(_part, missing))
        first = {_part(slot): slot.id for slot in reversed(missing)}
        yield finding(
            "dropped-questions",
            f"The rows leave out {len(missing):,} of the {len(expected):,} questions in their categories.",
            len(missing),
            (f"{name}: {number} of {asked[name]} missing, first {first[name]}" for name, number in lacking.items()),
        )


def _part(slot: Slot) -> str:
    return slot.key.sample_id if len(slot.key.golds) > 1 else slot.gold.category


def _unaligned(alignment: Alignment) -> Iterator[Finding]:
    if repeats := alignment.repeats:
        message = f"{_rows(len(repeats))} a question that another row has. Only the first with an answer counts."
        yield finding_about("duplicate-rows", message, ((slot.id, quote(row.question)) for slot, row in repeats))
    by_id = {slot: row for slot, row in alignment.exact.items() if row.is_reworded}
    if near := alignment.near | by_id:
        message = f"{_rows(len(near))} a question that is close to one in the dataset, but not the same."
        cases = ((slot.id, f"{quote(row.question)} for {quote(slot.gold.question)}") for slot, row in near.items())
        yield finding_about("altered-questions", message, cases)
    if strangers := alignment.strangers:
        message = f"{_rows(len(strangers))} a question that is not in the dataset."
        yield finding("unknown-questions", message, len(strangers), (quote(row.question) for row in strangers))


def _unreadable_verdicts(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    cells = ((slot, name, row.cells.get(name)) for slot, row in pairs for name in fields.verdicts)
    if bad := [(slot, name, cell) for slot, name, cell in cells if cell not in (None, "") and as_share(cell) is None]:
        message = f"{_rows(len(bad))} a verdict that cannot be read, which is left out of the file's accuracy."
        cases = ((slot.id, f"{name} is {quote(str(cell))}") for slot, name, cell in bad)
        yield finding_about("unreadable-verdicts", message, cases)


def _altered_golds(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    golds = [(slot, row.cells.get(fields.gold or "")) for slot, row in pairs if slot.gold.answerable]
    # A rubric is judged in place of its gold, and tools store any part of either.
    golds = [(slot, gold) for slot, gold in golds if not slot.gold.rubric]
    if altered := [(slot, gold) for slot, gold in golds if gold not in (None, "") and not is_gold(gold, slot)]:
        message = f"{_rows(len(altered))} a gold answer that is not the dataset's. The scores here use the dataset's."
        cases = ((slot.id, f"{quote(as_answer(gold))} for {quote(slot.gold.answer)}") for slot, gold in altered)
        yield finding_about("altered-golds", message, cases)


def _altered_categories(pairs: Pairs, fields: Fields, categories: Categories) -> Iterator[Finding]:
    given = [(slot, categories.by_number(row.cells.get(fields.category or ""))) for slot, row in pairs]
    if altered := [(slot, number) for slot, number in given if number and number != slot.gold.category]:
        message = f"{_rows(len(altered))} a category number that is not the dataset's."
        number_of = categories.number
        cases = ((slot.id, f"{number_of(name)} for {number_of(slot.gold.category)}") for slot, name in altered)
        yield finding_about("altered-categories", message, cases)


def misnamed_in_rows(alignment: Alignment, categories: Categories) -> Iterator[str]:
    named: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for slot, row in alignment.exact.items():
        for field, value in labels_of(row):
            if _may_name_category(field) and categories.number(categories.by_name(value)):
                named[field, value][slot.gold.category] += 1
    for (_, name), meant in sorted(named.items()):
        # A name on several categories, such as a section "without_temporal", names none of them.
        category, *others = meant
        if not others and category != categories.by_name(name):
            yield f"the rows call category {categories.describe(category)} {quote(name)}"


def _may_name_category(field: str) -> bool:
    found = set(tokens(field))
    return bool(found & {"category", "cat", "type", "key"}) and not found & {"predicted", "detected", "routed"}


def _passed_traps(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    passed = [(slot, row) for slot, row in pairs if 1 in (measures(row, fields) | {HALF_OR_MORE: 0}).values()]
    if fields.prediction:
        message = "the trap answer and a stored pass. The dataset expects a refusal there."
        cases = [
            slot
            for slot, row in passed
            if plain(answer := as_answer(row.cells.get(fields.prediction))) == plain(slot.gold.trap)
            and not (declines(answer) or slot.gold.answer)
        ]
    else:
        message = "an unanswerable question, an empty gold answer and a stored pass."
        cases = [slot for slot, row in passed if fields.gold and not row.cells.get(fields.gold)]
    if cases:
        evidence = ((slot.id, quote(slot.gold.question)) for slot in cases)
        yield finding_about("adversarial-grading", f"{_rows(len(cases))} {message}", evidence)


def _rows(number: int) -> str:
    return "1 row has" if number == 1 else f"{number:,} rows have"
