"""Open logs or a dataset as a conversation for each user."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchseal import limits
from benchseal.base.console import progress
from benchseal.datasets.dataset import open_dataset
from benchseal.datasets.manifest import MANIFEST, bundled_names
from benchseal.errors import BenchsealError, UsageError
from benchseal.logs.fields import Fields, Meaning
from benchseal.logs.files import Meter, find_files
from benchseal.logs.histories import Histories
from benchseal.logs.messages import MessageReader
from benchseal.logs.records import read_records
from benchseal.logs.times import Clock, DateOrder
from benchseal.model import Conversation


@dataclass(frozen=True)
class LogOptions:
    """What the user says about their logs, where those are unclear."""

    fields: Mapping[Meaning, str] = field(default_factory=dict)
    roles: Mapping[str, str] = field(default_factory=dict)
    dates: DateOrder | None = None


@dataclass(frozen=True)
class Logs:
    users: Mapping[str, Callable[[], Conversation]]  # each is loaded when it is needed
    forms: Sequence[str]
    fields: Mapping[Meaning, Sequence[str]] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)  # it is complete once every user has been loaded
    dates: DateOrder | None = None


@contextmanager
def open_logs(references: Sequence[str], options: LogOptions, scratch: Path) -> Iterator[Logs]:
    """Messages wait in a file in `scratch` until the block ends."""
    if dataset := next(
        (name for name in references if name in bundled_names() or Path(name, MANIFEST).is_file()), None
    ):
        if len(references) > 1:
            raise UsageError(f"{dataset} is a dataset, which cannot be mixed with other logs. Give it alone.")
        opened = open_dataset(dataset)
        yield Logs({key.sample_id: key.load for key in opened.keys}, [f"the conversations of {opened.ref.title}"])
        return
    reader = MessageReader(Fields(options.fields), Clock(options.dates), options.roles)
    try:
        with closing(Histories(scratch / "messages.sqlite", reader.left_out)) as histories:
            _gather(list(map(Path, references)), reader, histories)
            order = reader.clock.order()
            users = {name: partial(histories.conversation, name, n, order) for name, n in histories.users().items()}
            if not users:
                raise UsageError(
                    f"{', '.join(references[:3])} holds no message by a user that has both a text and the user's id. "
                    "If other fields hold them, name those with --role-field, --text-field and --user-field."
                )
            fields = {meaning: list(names) for meaning, names in reader.fields.used.items()}
            yield Logs(users, list(reader.forms), fields, reader.left_out, order)
    except sqlite3.OperationalError as error:
        raise BenchsealError(f"Cannot write in {scratch.parent}: {error}. Free some space there.") from None


def _gather(paths: Sequence[Path], reader: MessageReader, histories: Histories) -> None:
    files = find_files(paths)
    size = sum(file.size for file in files)
    with progress("Reading", size) as advance:
        meter = Meter(lambda done: advance(min(done, size), limits.in_words(max(done, 1))))
        for file in files:
            records = read_records(file, meter, reader.fields.known_names)
            histories.add((found for place, record in records for found in reader.read(record, place, {})), file.origin)
    reader.fields.refuse_unused_choices()
