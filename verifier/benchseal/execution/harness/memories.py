"""Put the memory that `--memory` names into the memory harness."""

import tomllib
from dataclasses import replace
from pathlib import Path

import tomli_w

from benchseal.base import locations, storage
from benchseal.errors import UsageError, unknown
from benchseal.execution.harness.harness import MANIFEST
from benchseal.execution.harness.memory_files import MemoryFile, read_memory_file
from benchseal.execution.harness.needs import together
from benchseal.model import Harness, SourceFile

BUNDLED = locations.HARNESSES / "memory" / "memories"
CHOSEN = "chosen_memory.py"
HEAMS = "heams"


def bundled_memories() -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(BUNDLED.glob("[a-z]*.py"))}


def with_memory(harness: Harness, memory: str) -> Harness:
    """The harness with that memory and no other. Its files alone, loaded as a folder, give the same harness again."""
    bundled = bundled_memories()
    if memory == HEAMS or memory.startswith(f"{HEAMS}:"):
        harness = _with_heams_plugin(harness, memory)
    elif memory in bundled:
        harness = _with_file(harness, memory, bundled[memory])
    elif memory.lower().endswith(".py"):
        path = Path(memory).expanduser()
        harness = replace(_with_file(harness, path.name, path), bundled=False)
    elif Path(memory).exists():
        raise UsageError(f"--memory {memory} is not a Python file. Name the FILE.py that holds the memory's class.")
    else:
        raise unknown("memory", memory, [*bundled, "FILE.py"])
    return replace(harness, files={**harness.files, MANIFEST: _manifest(harness)})


def without_paths(memory: str) -> str:
    """`--memory` as it may be stored, with no path of this machine."""
    return memory.partition("@")[0] if memory.startswith(f"{HEAMS}:") else Path(memory).name


def _with_file(harness: Harness, name: str, path: Path) -> Harness:
    file = read_memory_file(path)
    _check_settings(harness, file, path)
    files = {place: content for place, content in harness.files.items() if not place.startswith(f"{BUNDLED.name}/")}
    harness = replace(
        harness,
        files={**files, CHOSEN: SourceFile(file.source.encode())},
        takes_memory=False,
        cleanup=(*harness.answer[:-1], "cleanup") if file.cleans_up else (),
        settings={**harness.settings, **file.declares.settings},
        requirements=(*harness.requirements, *file.declares.requirements),
        npm=(*harness.npm, *file.declares.npm),
        model_files={**harness.model_files, **file.declares.model_files},
        needs=together(harness.needs, file.declares.needs),
        python=file.declares.python or harness.python,
    )
    if harness.requirements:
        from benchseal.execution.harness.wheels import vendor

        harness = vendor(harness, path.parent, CHOSEN)
    version = file.declares.version or storage.sha256(harness.files[CHOSEN].content)[:8]
    return replace(harness, memory=f"{name} {version}")


def _with_heams_plugin(harness: Harness, memory: str) -> Harness:
    from benchseal.execution.harness.heams import find_plugin
    from benchseal.execution.harness.wheels import vendor

    plugin = find_plugin(memory)
    harness = _with_file(harness, HEAMS, bundled_memories()[HEAMS])
    return replace(
        vendor(replace(harness, requirements=tuple(map(str, plugin.folders))), Path(), CHOSEN),
        settings={**harness.settings, "plugin": plugin.name},
        memory=f"{HEAMS}:{plugin.name} {plugin.version}",
        bundled=False,
    )


def _check_settings(harness: Harness, file: MemoryFile, path: Path) -> None:
    for name, value in file.declares.settings.items():
        if type(value) is not type(shared := harness.settings.get(name, value)):
            raise UsageError(f"{path}: the harness has the setting '{name}' too. Give it a value like {shared!r}.")


def _manifest(harness: Harness) -> SourceFile:
    manifest = tomllib.loads(harness.files[MANIFEST].content.decode())
    manifest.update(
        takes_memory=harness.takes_memory,
        memory=harness.memory,
        python=harness.python,
        cleanup=harness.cleanup,
        requirements=harness.requirements,
        npm=harness.npm,
        model_files={name: pin.model_dump() for name, pin in harness.model_files.items()},
        needs=harness.needs.model_dump(exclude_defaults=True),
        settings=harness.settings,
    )
    return SourceFile(tomli_w.dumps({key: value for key, value in manifest.items() if value}).encode(errors="replace"))
