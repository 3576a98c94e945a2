"""Compare a file's rows with the dataset: what is missing, repeated or changed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchseal.benchmarks.keys import Category
from benchseal.benchmarks.locomo.presentation import declines
from benchseal.imported.audit.tally import measures
from benchseal.imported.matching.alignment import Alignment, labels_of
from benchseal.imported.matching.fields import Fields, is_gold
from benchseal.imported.names import as_answer, category_by_name, category_by_number, tokens
from benchseal.imported.questions import Slot, plain
from benchseal.imported.reading.rows import Row
from benchseal.imported.report import Finding, finding, quote

Pairs = Sequence[tuple[Slot, Row]]

_STRAY_SHARE = 0.01  # the data gives two of its 446 adversarial questions an answer, so filters let them through


def audit_rows(alignment: Alignment, fields: Fields, slots: Sequence[Slot]) -> Iterator[Finding]:
    present = [*alignment.exact.items(), *alignment.near.items()]
    yield from _dropped({slot for slot, _ in present}, slots, is_judged=bool(fields.verdicts))
    yield from _unaligned(alignment)
    yield from _altered_golds(present, fields)
    yield from _altered_categories(list(alignment.exact.items()), fields)
    yield from _adversarial_grading([(slot, row) for slot, row in present if not slot.gold.answerable], fields)


def _dropped(present: set[Slot], slots: Sequence[Slot], is_judged: bool) -> Iterator[Finding]:
    sizes, kept = Counter(slot.gold.category for slot in slots), Counter(slot.gold.category for slot in present)
    tasks = {slot.key.task_id for slot in present}
    on_offer = {slot.gold.category for slot in slots if slot.key.task_id in tasks or not tasks}
    gone = [c for c in sorted(on_offer) if kept[c] / sizes[c] <= _STRAY_SHARE * len(present) / len(slots)]
    if gone:
        listed = " and ".join(f"{category.value} ({category.label})" for category in gone)
        yield finding(
            "dropped-category",
            f"The rows leave out category {listed}.",
            sum(sizes[category] - kept[category] for category in gone),
            (f"{category.label}: {kept[category]:,} of {sizes[category]:,} questions" for category in gone),
        )
    if is_judged and Category.ADVERSARIAL in gone and kept[Category.ADVERSARIAL]:
        strays = [slot.id for slot in slots if slot in present and not slot.gold.answerable]
        message = (
            f"The stored accuracy counts {len(strays)} of the {sizes[Category.ADVERSARIAL]} adversarial questions."
        )
        yield finding("mixed-denominators", message, len(strays), strays)
    expected = [slot for slot in slots if slot.gold.category not in gone]
    if missing := [slot for slot in expected if slot not in present]:
        asked = Counter(slot.key.sample_id for slot in expected)
        lacking = Counter(slot.key.sample_id for slot in missing)
        first = {slot.key.sample_id: slot.id for slot in reversed(missing)}
        yield finding(
            "dropped-questions",
            f"The rows leave out {len(missing):,} of the {len(expected):,} questions in their categories.",
            len(missing),
            (f"{name}: {number} of {asked[name]} missing, first {first[name]}" for name, number in lacking.items()),
        )


def _unaligned(alignment: Alignment) -> Iterator[Finding]:
    if repeats := alignment.repeats:
        yield finding(
            "duplicate-rows",
            f"{_rows(len(repeats))} a question that an earlier row has. The first is scored.",
            len(repeats),
            (f"{slot.id}: {quote(row.question)}" for slot, row in repeats),
        )
    if near := alignment.near:
        yield finding(
            "altered-questions",
            f"{_rows(len(near))} a question that is close to one in the dataset, but not the same.",
            len(near),
            (f"{slot.id}: {quote(row.question)} for {quote(slot.gold.question)}" for slot, row in near.items()),
        )
    if strangers := alignment.strangers:
        message = f"{_rows(len(strangers))} a question that is not in the dataset."
        yield finding("unknown-questions", message, len(strangers), (quote(row.question) for row in strangers))


def _altered_golds(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    golds = [(slot, row.cells.get(fields.gold or "")) for slot, row in pairs if slot.gold.answerable]
    if altered := [(slot, gold) for slot, gold in golds if gold not in (None, "") and not is_gold(gold, slot)]:
        yield finding(
            "altered-golds",
            f"{_rows(len(altered))} a gold answer that is not the dataset's. The scores here use the dataset's.",
            len(altered),
            (f"{slot.id}: {quote(as_answer(gold))} for {quote(slot.gold.answer)}" for slot, gold in altered),
        )


def _altered_categories(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    given = [(slot, category_by_number(row.cells.get(fields.category or ""))) for slot, row in pairs]
    if altered := [(slot, number) for slot, number in given if number and number is not slot.gold.category]:
        yield finding(
            "altered-categories",
            f"{_rows(len(altered))} a category number that is not the dataset's.",
            len(altered),
            (f"{slot.id}: {number.value} for {slot.gold.category.value}" for slot, number in altered),
        )


def misnamed_in_rows(alignment: Alignment) -> Iterator[str]:
    named: dict[tuple[str, str], Counter[Category]] = defaultdict(Counter)
    for slot, row in alignment.exact.items():
        for field, value in labels_of(row):
            if _may_name_category(field) and category_by_name(value):
                named[field, value][slot.gold.category] += 1
    for (_, name), categories in sorted(named.items()):
        # A name on several categories, such as a section "no_adversarial", names none of them.
        category, *others = categories
        if not others and category is not category_by_name(name):
            yield f"the rows call category {category.value} ({category.label}) {quote(name)}"


def _may_name_category(field: str) -> bool:
    found = set(tokens(field))
    return bool(found & {"category", "cat", "type", "key"}) and not found & {"predicted", "detected", "routed"}


def _adversarial_grading(pairs: Pairs, fields: Fields) -> Iterator[Finding]:
    passed = [(slot, row) for slot, row in pairs if max(measures(row, fields).values(), default=0) == 1]
    if fields.prediction:
        message = "the trap answer and a stored pass. The dataset expects a refusal there."
        cases = [
            slot
            for slot, row in passed
            if plain(answer := as_answer(row.cells.get(fields.prediction))) == plain(slot.gold.trap)
            and not (declines(answer) or slot.gold.answer)
        ]
    else:
        message = "an adversarial question, an empty gold answer and a stored pass."
        cases = [slot for slot, row in passed if fields.gold and not row.cells.get(fields.gold)]
    if cases:
        evidence = (f"{slot.id}: {quote(slot.gold.question)}" for slot in cases)
        yield finding("adversarial-grading", f"{_rows(len(cases))} {message}", len(cases), evidence)


def _rows(number: int) -> str:
    return "1 row has" if number == 1 else f"{number:,} rows have"
