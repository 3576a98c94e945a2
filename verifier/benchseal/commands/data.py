"""What `data lint` prints."""

from collections import Counter
from collections.abc import Iterator

from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.lint import Lint
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table

_WORST_FIRST = ("fault", "warning", "note")
_NOTES_OF_A_KIND = 12


def lint_blocks(lint: Lint) -> Iterator[Block]:
    yield Heading(f"{lint.dataset}: {', '.join(f'{number:,} {name}' for name, number in lint.counts.items())}")
    label = find_benchmark(lint.benchmark).label
    yield Table(("category", "questions"), [(label(name), f"{size:,}") for name, size in lint.categories.items()])
    seen: Counter[str] = Counter()
    for remark in sorted(lint.remarks, key=lambda remark: (_WORST_FIRST.index(remark.severity), remark.code)):
        seen[remark.code] += remark.severity == "note"
        if seen[remark.code] > _NOTES_OF_A_KIND:
            continue
        known = "known " if remark.severity == "warning" and remark.place in lint.known_warnings else ""
        yield Paragraph(f"{known}{remark.severity}: {remark.place}: {remark.message}")
    if more := [f"{number - _NOTES_OF_A_KIND:,} {code}" for code, number in seen.items() if number > _NOTES_OF_A_KIND]:
        yield Paragraph(f"--json lists the other notes: {', '.join(more)}.", "quiet")
    if lint.ok:
        yield Heading("No faults, and no warnings but the known ones.")
    else:
        yield Heading("Mend the faults. Mend the warnings too, or list their places as known_warnings in dataset.toml.")
