"""Requirements that are paths. Each becomes a wheel among the harness's files, so it is hashed and stored with them."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from email.message import Message
from email.parser import BytesHeaderParser
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import BaseModel, Field, ValidationError

from benchseal import limits
from benchseal.base import console
from benchseal.base.config import load_toml
from benchseal.base.textfiles import read_bytes
from benchseal.errors import UsageError
from benchseal.model import Harness, SourceFile

_NOT_THE_LIBRARY = {"benchmarks", "conftest", "docs", "examples", "noxfile", "scripts", "setup", "test", "tests"}
_BUILD_IT = "Build a wheel with `pip wheel --no-deps FOLDER` and give its path."


class Project(BaseModel, frozen=True, defer_build=True):
    """The [project] table of a pyproject.toml, as far as it can be known without running a build."""

    name: str = Field(pattern=r"^[A-Za-z0-9][\w.-]*$")
    version: str = Field("0", pattern=r"^\d[\w.+!]*$")
    python: str = Field("", alias="requires-python", pattern=r"^[^\n]*$")
    dependencies: tuple[str, ...] = ()
    entry_points: dict[str, dict[str, str]] = Field(default_factory=dict, alias="entry-points")
    dynamic: tuple[str, ...] = ()


def is_path(line: str) -> bool:
    return line.startswith((".", "/", "~")) or (line.endswith(".whl") and "://" not in line)


def parse_requirement(line: str) -> Requirement:
    shown = re.sub(r"://[^/\s]*@", "://", line)
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        raise UsageError(
            f"'{shown}' is not a requirement. Write 'name==1.0' or './path'; "
            "an index or any other option goes in pip's configuration."
        ) from None
    if requirement.url:
        raise UsageError(f"The requirement '{shown}' is a URL, which pip might build and so run. Give a local path.")
    return requirement


def vendor(harness: Harness, base: Path, declared_in: str) -> Harness:
    """Take in each requirement that is a path from `base`, and make the file `declared_in` name the copy."""
    files, requirements, pythons = dict(harness.files), [], [harness.python]
    for line in harness.requirements:
        if not is_path(line):
            parse_requirement(line)
            requirements.append(line)
            continue
        name, content = as_wheel(base / Path(line).expanduser())
        place = (
            line.removeprefix("./") if line.endswith(".whl") and line.removeprefix("./") in files else f"vendor/{name}"
        )
        files[place] = SourceFile(content)
        files[declared_in] = _requoted(files[declared_in], line, f"./{place}")
        requirements.append(f"./{place}")
        pythons.append(read_metadata(content, line)["Requires-Python"])
    python = ",".join(dict.fromkeys(filter(None, pythons))) or None
    return replace(harness, files=files, requirements=tuple(requirements), python=python)


def _requoted(file: SourceFile, old: str, new: str) -> SourceFile:
    quoted = b"([\"'])" + re.escape(old.encode()) + rb"\1"
    declaration = re.search(rb"^requirements\b[^=]*=(?s:.*?)" + quoted, file.content, re.MULTILINE)
    if declaration is None:
        return file
    start, end = declaration.start(1), declaration.end()
    return replace(file, content=file.content[:start] + f'"{new}"'.encode() + file.content[end:])


def read_metadata(wheel: bytes, name: str) -> Message:
    """A wheel's metadata, once it is sure that none of its dependencies would make pip build something."""
    try:
        with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
            (entry,) = (
                item for item in archive.infolist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", item.filename)
            )
            if entry.file_size > limits.CONFIG_BYTES:
                raise ValueError
            metadata = BytesHeaderParser().parsebytes(archive.read(entry))
    except (zipfile.BadZipFile, ValueError, RuntimeError, EOFError):
        raise UsageError(f"{name} is not a sound wheel. {_BUILD_IT}") from None
    for line in metadata.get_all("Requires-Dist", []):
        parse_requirement(" ".join(str(line).split()))
    return metadata


def as_wheel(path: Path) -> tuple[str, bytes]:
    """A wheel's name and content, from a wheel, a module, a package or a pure Python project. Nothing is built."""
    path = path.resolve()
    if path.suffix == ".whl":
        return path.name, read_bytes(path, limits.HARNESS_BYTES)
    if not path.exists():
        raise UsageError(f"The requirement {path} does not exist. A path starts at the file that declares it.")
    if path.suffix == ".py" or (path / "__init__.py").is_file():
        return _pack(_unnamed(path), _sources([path]))
    root = path / "src" if (path / "src").is_dir() else path
    tops = [top for top in sorted(root.glob("*")) if _is_library(top, namespaces=root != path)]
    if not tops:
        raise UsageError(f"{path} is not a wheel, a Python package or a project that holds one. {_BUILD_IT}")
    project = read_project(path)
    if project is None or "dependencies" in project.dynamic:
        console.say(f"{path.name} does not list its dependencies in pyproject.toml: add them to the requirements.")
    return _pack(project or _unnamed(path), _sources(tops))


def read_project(folder: Path) -> Project | None:
    file = folder / "pyproject.toml"
    table = load_toml(file)[0].get("project") if file.is_file() else None
    try:
        return None if table is None else Project.model_validate(table)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{file}, project {'.'.join(map(str, fault['loc']))}: {fault['msg']}. {_BUILD_IT}") from None


def _unnamed(path: Path) -> Project:
    return Project.model_validate({"name": "local-" + re.sub(r"[^A-Za-z0-9]", "0", path.stem)})


def _is_library(top: Path, *, namespaces: bool) -> bool:
    importable = top.suffix == ".py" or (top / "__init__.py").is_file() or (namespaces and not top.suffix)
    return importable and top.stem.isidentifier() and top.stem not in _NOT_THE_LIBRARY


def _sources(tops: list[Path]) -> dict[str, bytes]:
    sources: dict[str, bytes] = {}
    room = limits.HARNESS_BYTES
    for top in tops:
        for file in _walk(top):
            sources[file.relative_to(top.parent).as_posix()] = content = read_bytes(file, limits.HARNESS_BYTES)
            room -= len(content)
            if room < 0:
                raise UsageError(f"{top} is larger than {limits.in_words(limits.HARNESS_BYTES)}. Move its data out.")
    return sources


def _walk(path: Path) -> Iterator[Path]:
    """Hidden files stay behind, since .env and its like hold keys, and so do links, which could lead anywhere."""
    if path.is_symlink() or path.name.startswith(".") or path.name == "__pycache__":
        return
    if path.is_file():
        yield path
    for child in sorted(path.glob("*")):
        yield from _walk(child)


def _pack(project: Project, sources: Mapping[str, bytes]) -> tuple[str, bytes]:
    stem = f"{re.sub(r'[-_.]+', '_', project.name).lower()}-{project.version}"
    metadata = ["Metadata-Version: 2.1", f"Name: {project.name}", f"Version: {project.version}"]
    metadata += [f"Requires-Python: {project.python}"] if project.python else []
    metadata += [f"Requires-Dist: {parse_requirement(line)}" for line in project.dependencies]
    entry_points = [
        line
        for group, points in project.entry_points.items()
        for line in (f"[{group}]", *(f"{name} = {target}" for name, target in points.items()))
    ]
    wheel = ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"]
    about = {"METADATA": metadata, "WHEEL": wheel, "entry_points.txt": entry_points, "RECORD": []}
    files = {
        f"{stem}.dist-info/{name}": "".join(f"{line}\n" for line in lines).encode() for name, lines in about.items()
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {**sources, **files}.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # no date, so the same sources give the same hash
    return f"{stem}-py3-none-any.whl", buffer.getvalue()
