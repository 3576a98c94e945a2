"""What `data lint` prints."""

from collections.abc import Iterator

from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.lint import Lint
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table

_WORST_FIRST = ("fault", "warning", "note")


def lint_blocks(lint: Lint) -> Iterator[Block]:
    yield Heading(f"{lint.dataset}: {', '.join(f'{number:,} {name}' for name, number in lint.counts.items())}")
    label = find_benchmark(lint.benchmark).label
    yield Table(("category", "questions"), [(label(name), f"{size:,}") for name, size in lint.categories.items()])
    for remark in sorted(lint.remarks, key=lambda remark: (_WORST_FIRST.index(remark.severity), remark.code)):
        known = "known " if remark.severity == "warning" and remark.place in lint.known_warnings else ""
        yield Paragraph(f"{known}{remark.severity}: {remark.place}: {remark.message}")
    if lint.ok:
        yield Heading("No faults, and no warnings but the known ones.")
    else:
        yield Heading("Mend the faults. Mend the warnings too, or list their places as known_warnings in dataset.toml.")
