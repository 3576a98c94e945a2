"""Find a HEAMS plug-in in a checkout, from the entry points in its pyproject.toml files."""

import re
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from benchseal.errors import UsageError, unknown
from benchseal.execution.harness.wheels import Project, parse_requirement, read_project

GROUP = "heams.memory_systems"


@dataclass(frozen=True)
class Plugin:
    name: str
    version: str
    folders: tuple[Path, ...]  # its own project, and the local ones that it needs
    uses_tiktoken: bool


def find_plugin(memory: str) -> Plugin:
    """`memory` is heams:NAME@CHECKOUT, and `,FOLDER` after that for a plug-in that lives elsewhere."""
    if not (match := re.fullmatch(r"heams:([^@]+)@(.+)", memory)):
        raise UsageError(
            "Name a HEAMS plug-in and where it is: --memory heams:NAME@CHECKOUT, such as heams:milamem@../heams."
        )
    name, projects = match[1], _projects(match[2].split(","))
    folders = {canonicalize_name(project.name): folder for folder, project in projects.items()}
    if "heams" not in folders:
        raise UsageError(
            f"There is no HEAMS in {match[2]}. Clone github.com/milatechtransfer/heams and name that folder."
        )
    offered = {point: folder for folder, project in projects.items() for point in project.entry_points.get(GROUP, {})}
    if name not in offered:
        raise unknown("HEAMS plug-in", name, offered)
    needed = list(dict.fromkeys([offered[name], folders[canonicalize_name("heams")]]))
    for folder in needed:  # grows as it goes
        for line in projects[folder].dependencies:
            if (local := folders.get(canonicalize_name(parse_requirement(line).name))) and local not in needed:
                needed.append(local)
    wanted = {parse_requirement(line).name for line in projects[offered[name]].dependencies}
    return Plugin(name, projects[offered[name]].version, tuple(needed), "tiktoken" in wanted)


def _projects(roots: list[str]) -> dict[Path, Project]:
    folders = [
        file.parent
        for root in roots
        for depth in ("", "[!.]*/", "[!.]*/*/")
        for file in sorted(Path(root).expanduser().absolute().glob(f"{depth}pyproject.toml"))
    ]
    return {folder: project for folder in folders if (project := read_project(folder))}
