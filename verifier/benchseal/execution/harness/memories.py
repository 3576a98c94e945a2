"""Put the memory that `--memory` names into the memory harness."""

import json
import os
import tomllib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import tomli_w

from benchseal.base import locations, storage
from benchseal.errors import UsageError, suggest, unknown
from benchseal.execution.harness.harness import MANIFEST, read_folder
from benchseal.execution.harness.memory_files import MemoryFile, read_memory_file
from benchseal.execution.harness.needs import together
from benchseal.model import Harness, SourceFile

BUNDLED = locations.HARNESSES / "memory" / "memories"
CHOSEN = "chosen_memory.py"
SERVER = "chosen_memory.toml"
FOLDER = "chosen_memory"
IN_FOLDER = f"{FOLDER}/memory.py"
HEAMS = "heams"


def bundled_memories() -> dict[str, Path]:
    return {path.stem.replace("_", "-"): path for path in sorted(BUNDLED.glob("[a-z]*.*"))}


def with_memory(harness: Harness, memory: str, private: Collection[Path] = ()) -> Harness:
    """The harness with that memory and no other. Its files alone, loaded as a folder, give the same harness again."""
    bundled, path = bundled_memories(), Path(memory).expanduser()
    if memory == HEAMS or memory.startswith(f"{HEAMS}:"):
        harness = _with_heams_plugin(harness, memory)
    elif memory in bundled:
        harness = _with_files(harness, memory, bundled[memory])
    elif path.suffix.lower() in (".py", ".toml") or (path / "memory.py").is_file():
        harness = replace(_with_files(harness, without_paths(memory), path, private), bundled=False)
    elif path.exists():
        raise UsageError(
            f"{memory} is no memory. Name a FILE.py, a folder that holds memory.py, or an MCP server's FILE.toml."
        )
    else:
        raise unknown("memory", memory, [*bundled, "FILE.py", "FOLDER", "FILE.toml"])
    return replace(harness, files={**harness.files, MANIFEST: _manifest(harness)})


def has_our_adapter(harness: Harness) -> bool:
    """Whether the memory's class is benchseal's own: a bundled one, or the MCP client on anyone's TOML file."""
    return harness.bundled or SERVER in harness.files


def without_paths(memory: str) -> str:
    """`--memory` as it may be stored, with no path of this machine."""
    return memory.partition("@")[0] if memory.startswith(f"{HEAMS}:") else Path(os.path.abspath(memory)).name  # noqa: PTH100


def _with_files(harness: Harness, name: str, path: Path, private: Collection[Path] = ()) -> Harness:
    file, declared_in, own = _read(harness, path, private)
    _check_settings(harness, file, path)
    files = {place: content for place, content in harness.files.items() if not place.startswith(f"{BUNDLED.name}/")}
    own[declared_in] = SourceFile(file.source.encode())
    harness = replace(
        harness,
        files=files | own,
        takes_memory=False,
        cleanup=(*harness.answer[:-1], "cleanup") if file.cleans_up else (),
        settings={**harness.settings, **file.declares.settings},
        answer_settings=(*harness.answer_settings, *file.declares.answer_settings),
        requirements=(*harness.requirements, *file.declares.requirements),
        npm=(*harness.npm, *file.declares.npm),
        model_files={**harness.model_files, **file.declares.model_files},
        servers=(*harness.servers, *file.declares.servers),
        needs=together(harness.needs, file.declares.needs),
        python=file.declares.python or harness.python,
    )
    if harness.requirements:
        from benchseal.execution.harness.wheels import vendor

        harness = vendor(harness, path if path.is_dir() else path.parent, declared_in)
    hashes = {place: storage.sha256(harness.files[place].content) for place in own}
    digest = storage.sha256(json.dumps(hashes)) if path.is_dir() else hashes[declared_in]
    return replace(harness, memory=f"{name} {file.declares.version or digest[:8]}")


def _read(harness: Harness, path: Path, private: Collection[Path]) -> tuple[MemoryFile, str, dict[str, SourceFile]]:
    """The file that declares the memory, its place in the harness, and the files that go with it."""
    if path.is_dir():
        file = read_memory_file(path / "memory.py", private)
        beside = read_folder(path, [*private, *file.local_models])
        _check_module_names(harness, beside, path)
        inherits = any(b"def cleanup(" in each.content for name, each in beside.items() if name.endswith(".py"))
        return replace(file, cleans_up=inherits), IN_FOLDER, _in_folder(beside)
    if path.suffix.lower() == ".toml":
        from benchseal.execution.harness.mcp_servers import read_server

        return read_server(path, private, harness.settings), SERVER, _in_folder(read_folder(BUNDLED / "_mcp"))
    return read_memory_file(path, private), CHOSEN, {}


def _in_folder(files: dict[str, SourceFile]) -> dict[str, SourceFile]:
    return {f"{FOLDER}/{name}": file for name, file in files.items()}


def _check_module_names(harness: Harness, names: Collection[str], folder: Path) -> None:
    taken = {"kit", *(name.removesuffix(".py") for name in harness.files if name.startswith("memory_"))}
    for top in sorted({name.partition("/")[0] for name in names if name.endswith(".py")}):
        if top.removesuffix(".py") in taken:
            raise UsageError(f"{folder / top} has the name of one of the harness's own modules. Rename it.")


def _with_heams_plugin(harness: Harness, memory: str) -> Harness:
    from benchseal.execution.harness.heams import find_plugin
    from benchseal.execution.harness.wheels import vendor

    plugin = find_plugin(memory)
    harness = _with_files(harness, HEAMS, bundled_memories()[HEAMS])
    return replace(
        vendor(replace(harness, requirements=tuple(map(str, plugin.folders))), Path(), CHOSEN),
        settings={**harness.settings, "plugin": plugin.name},
        model_files=harness.model_files if plugin.uses_tiktoken else {},
        memory=f"{HEAMS}:{plugin.name} {plugin.version}",
        bundled=False,
    )


def _check_settings(harness: Harness, file: MemoryFile, path: Path) -> None:
    for name, value in file.declares.settings.items():
        if type(value) is not type(shared := harness.settings.get(name, value)):
            raise UsageError(f"{path}: the harness has the setting '{name}' too. Give it a value like {shared!r}.")
    known = [name for name in (*file.declares.settings, *harness.answer_settings) if name != "unit"]
    for name in file.declares.answer_settings:
        if name not in known:
            raise UsageError(f"{path}: `answer_settings` cannot name '{name}'. {suggest(name, known)}")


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
        servers=[server.model_dump(exclude_defaults=True) for server in harness.servers],
        needs=harness.needs.model_dump(exclude_defaults=True),
        settings=harness.settings,
        answer_settings=harness.answer_settings,
    )
    return SourceFile(tomli_w.dumps({key: value for key, value in manifest.items() if value}).encode(errors="replace"))
