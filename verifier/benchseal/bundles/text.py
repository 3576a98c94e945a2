"""Bundles in words: what went into one, and what a check of it shows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from benchseal.base.words import count
from benchseal.bundles.levels import LEVELS
from benchseal.bundles.manifest import MANIFEST, BundleReport
from benchseal.limits import in_words
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table
from benchseal.reporting.sections import summary_blocks

_CHANGES_SHOWN = 20


def bundle_blocks(report: BundleReport) -> Iterator[Block]:
    """The whole page, scores included."""
    yield from summary_blocks(report)
    yield from change_blocks(report.changes)
    if not report.level:
        return
    higher = "It holds no harness, so no higher level is open." if report.answers_only else "Next: `benchseal replay`."
    yield Paragraph(f"{LEVELS[report.level]} {higher}")


def change_blocks(changes: Sequence[str]) -> Iterator[Block]:
    if changes:
        yield Heading("The bundle does not hold")
        yield from (Paragraph(change, "warning") for change in changes[:_CHANGES_SHOWN])
    if len(changes) > _CHANGES_SHOWN:
        yield Paragraph(f"And {len(changes) - _CHANGES_SHOWN:,} more, which --json lists.", "warning")


def packed_blocks(name: str, size: int, files: Mapping[str, int], answers_only: bool) -> Iterator[Block]:
    yield Heading(f"{name}: {count(len(files), 'file')}, {in_words(size)}")
    runs = tuple(
        path.removesuffix(MANIFEST) for path in files if path.endswith(f"/{MANIFEST}") and "run.json" not in files
    )
    groups: dict[str, list[int]] = defaultdict(list)
    for path, length in files.items():
        groups[_group_of(path, runs)].append(length)
    rows = [(group, f"{len(sizes):,}", f"{sum(sizes):,}") for group, sizes in groups.items()]
    yield Table(("what goes in", "files", "bytes"), rows)
    yield Paragraph("Left out: requests, conversations, gold answers, logs, state and recalled text.")
    if answers_only:
        yield Paragraph(f"So are the code, the prompts and the replies. One level remains. {LEVELS['rescored']}")
    else:
        yield Paragraph(
            "It can be rescored, replayed and reproduced. Anyone who gets it can read the harness, its settings and "
            "the replies; --answers-only keeps those out."
        )


def _group_of(path: str, runs: Sequence[str]) -> str:
    """The many files of one kind share a line. In a matrix, so do those of all its runs."""
    run = next((run for run in runs if path.startswith(run)), "")
    top, *below = path.removeprefix(run).split("/")
    group = {"attempts": f"attempts/*/*/{path.rpartition('/')[2]}", "kit": "kit/*"}.get(top, "/".join([top, *below]))
    return f"RUN/{group}" if run else group
