"""What `data lint` and `data import` print."""

import shlex
from collections import Counter
from collections.abc import Iterator

from benchseal.base.words import count
from benchseal.benchmarks.registry import find_benchmark
from benchseal.datasets.lint import Lint
from benchseal.logs.importing import RENAMED_USERS, Imported
from benchseal.reporting.blocks import Block, Heading, Paragraph, Table

_WORST_FIRST = ("fault", "warning", "note")
_NOTES_OF_A_KIND = 12
_LOOK_ALIKES_SHOWN = 5
_LEFT_OUT = {
    "system": "system messages",
    "tool": "tool calls and their results",
    "reasoning": "a model's reasoning",
    "image": "images",
    "file": "other attachments",
    "empty": "empty rows and messages",
    "abandoned": "messages on abandoned branches",
    "repeated": "messages that a conversation lists again",
    "no-user": "messages that belong to no user",
    "unasked": "users with no question",
}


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


def import_blocks(imported: Imported) -> Iterator[Block]:
    sizes = (count(imported.users, "user"), count(imported.sessions, "session"), count(imported.messages, "message"))
    yield Heading(f"{imported.dataset}: {', '.join(sizes)}, {count(imported.questions, 'question')}")
    yield Table(("category", "questions"), [(name, f"{size:,}") for name, size in imported.categories.items()])
    yield from _reading(imported)
    if imported.left_out:
        rows = [
            (words, f"{imported.left_out[code]:,}") for code, words in _LEFT_OUT.items() if code in imported.left_out
        ]
        yield Table(("left out", "number"), rows)
    else:
        yield Paragraph("Nothing was left out.")
    if imported.short_histories:
        yield Paragraph(
            f"There are fewer questions for {count(imported.short_histories, 'user')}, as `updated` and `joined` need "
            "two sessions, and nothing is planted about a thing that a history speaks of itself."
        )
    if imported.renamed_users:
        yield Paragraph(
            f"The ids of {count(imported.renamed_users, 'user')} cannot be the names of tasks, so those are numbered. "
            f"{RENAMED_USERS} in the folder says who is who."
        )
    if imported.seed is not None:
        yield Paragraph(f"The seed is {imported.seed}. Whoever has it and the logs can work out the answers.")
    yield Paragraph(f"Written to {imported.path}, with sha256 {imported.sha256}.", "quiet")
    yield Paragraph(f"Try it with `benchseal run --dataset {shlex.quote(imported.path)} --memory lexical`.")


def _reading(imported: Imported) -> Iterator[Block]:
    fields = "; ".join(f"{meaning} in {', '.join(map(repr, names))}" for meaning, names in imported.fields.items())
    yield Paragraph(f"Read as {' and '.join(imported.forms)}{f', with the {fields}' if fields else ''}.")
    if imported.dates:
        yield Paragraph(f"Dates such as 01/02/2024 were read {imported.dates}, as others in the logs must be.")
    if fields and "user" not in imported.fields:
        yield Paragraph("No field names the user, so each file counts as one. Name one with --user-field.", "warning")
    for ids in imported.look_alike_users[:_LOOK_ALIKES_SHOWN]:
        named = " and ".join(map(repr, ids[:_LOOK_ALIKES_SHOWN]))
        yield Paragraph(f"{named} count as different users. If they are one, spell the id in one way.", "warning")
    if imported.undated_sessions:
        undated = count(imported.undated_sessions, "session")
        yield Paragraph(f"There is no date for {undated}. If a field has one, name it with --time-field.", "warning")
