"""The files that a harness finds in BENCHSEAL_TASK."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping

from benchseal.base.storage import to_compact_json, to_json
from benchseal.model import Conversation, Question, Settings, Task


class MadeWhenRead(Mapping[str, bytes]):
    """Files that are not kept, since each attempt that waits for a model would hold its conversation twice more."""

    def __init__(self, make: Callable[[], Mapping[str, bytes]]) -> None:
        self._make = make

    def items(self) -> ItemsView[str, bytes]:
        return self._make().items()

    def __getitem__(self, name: str) -> bytes:
        return self._make()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._make())

    def __len__(self) -> int:
        return len(self._make())


def files_without_questions(task: Task, settings: Settings) -> dict[str, bytes]:
    return {
        "instruction.md": task.instruction.encode(),
        "task.json": to_compact_json({"wants_a_phrase": task.wants_a_phrase}),
        "conversation.md": conversation_markdown(task.conversation),
        "conversation.json": to_compact_json(task.conversation),
        **settings_file(settings),
    }


def settings_file(settings: Settings) -> dict[str, bytes]:
    return {"settings.json": to_json(dict(settings))}


def questions_file(questions: Iterable[Question]) -> dict[str, bytes]:
    entries = [{name: value for name, value in vars(question).items() if value is not None} for question in questions]
    return {"questions.json": to_compact_json(entries)}


def conversation_markdown(conversation: Conversation) -> bytes:
    lines = [f"# Conversation between {' and '.join(conversation.speakers)}"]
    for session in conversation.sessions:
        lines += ["", f"## Session {session.id}: {session.date}", ""]
        for turn in session.turns:
            picture = f" [shares a picture: {turn.caption}]" if turn.caption else ""
            lines.append(f"[{turn.id}] {turn.speaker}: {turn.text}{picture}")
    return b"\n".join(map(str.encode, [*lines, ""]))  # joined as text, one emoji would make it four times as large
