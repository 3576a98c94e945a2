"""Lend a harness to an improver, and take it back. What comes back is hostile."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue, TypeAdapter

from benchseal import limits
from benchseal.base import storage
from benchseal.base.textfiles import check_nesting, read_bytes
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import harness_from, read_folder, write_folder
from benchseal.execution.harness.settings import is_prompt, resolve_settings
from benchseal.model import Harness, Settings, SourceFile

_SETTINGS = "settings.json"
_FETCHED_BY_THE_HOST = ("requirements", "npm", "model_files", "python", "image")


def lend(harness: Harness, folder: Path) -> None:
    """settings.json holds only what overrides a default, so that it does not mask an edited prompt or manifest."""
    defaults = resolve_settings(harness_from(harness.files), {})
    overrides = {name: value for name, value in harness.settings.items() if (name, value) not in defaults.items()}
    write_folder(harness.files, folder / "harness")
    (folder / _SETTINGS).write_bytes(storage.to_json(overrides))


def take_back(folder: Path, lent: Harness) -> Harness:
    """Raises UsageError for a harness that cannot or may not be run."""
    returned = harness_from(read_folder(folder / "harness"))
    if changed := [name for name in _FETCHED_BY_THE_HOST if getattr(returned, name) != getattr(lent, name)]:
        raise UsageError(f"It changed `{changed[0]}`, which is fetched outside the sandbox and so is yours to change.")
    if _wheels(returned) != _wheels(lent):
        raise UsageError("It changed a wheel, which is installed outside the sandbox and so is yours to change.")
    return replace(returned, settings=_settings(returned, folder / _SETTINGS))


def is_as_trusted(revised: Harness, original: Harness) -> bool:
    """A bundled harness stays one only with its own files, and with settings that it had or itself offers."""
    return (
        original.bundled
        and revised.files == original.files
        and all(
            value in [original.settings.get(name), *original.search.get(name, ())]
            for name, value in revised.settings.items()
        )
    )


def difference(before: Harness, after: Harness) -> str:
    """A unified diff of the files and the settings. Empty if nothing changed."""
    old, new = _as_files(before), _as_files(after)
    names = (name for name in sorted(old | new) if old.get(name) != new.get(name))
    return "".join(f"{line}\n" for name in names for line in _diff(name, old.get(name), new.get(name)))


def _settings(harness: Harness, path: Path) -> Settings:
    content = read_bytes(path, limits.CONFIG_BYTES) if path.exists() else b"{}"
    try:
        given = TypeAdapter(dict[str, JsonValue]).validate_json(content)
        json.dumps([given, harness.settings], allow_nan=False)
    except ValueError:
        raise UsageError(f"{_SETTINGS} must be a JSON object from setting to value, with finite numbers.") from None
    check_nesting(given, _SETTINGS)
    # `--set` may name a file for a prompt. An improver may not: that would read this machine's files for it.
    prompts = {name: text for name, text in given.items() if is_prompt(name) and isinstance(text, str)}
    return resolve_settings(harness, given | dict.fromkeys(prompts, "\n")) | prompts


def _wheels(harness: Harness) -> dict[str, bytes]:
    return {name: file.content for name, file in harness.files.items() if name.endswith(".whl")}


def _as_files(harness: Harness) -> dict[str, SourceFile]:
    settings = SourceFile(storage.to_json(dict(sorted(harness.settings.items()))))
    return {f"harness/{name}": file for name, file in harness.files.items()} | {_SETTINGS: settings}


def _diff(name: str, before: SourceFile | None, after: SourceFile | None) -> Iterator[str]:
    name = name if name.isprintable() else ascii(name)
    contents = [file.content if file else b"" for file in (before, after)]
    old, new = (content.decode(errors="replace").splitlines() for content in contents)
    # difflib takes quadratic time on long files that are made to be hard for it.
    if old == new or any(b"\0" in content for content in contents) or max(len(old), len(new)) > 5_000:
        yield f"Files a/{name} and b/{name} differ"
    else:
        labels = (f"a/{name}" if before else "/dev/null", f"b/{name}" if after else "/dev/null")
        yield from difflib.unified_diff(old, new, *labels, lineterm="")
