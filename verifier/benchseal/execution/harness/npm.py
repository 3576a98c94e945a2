"""Install npm packages into a cached folder of their own, from the registry only and with no script run."""

import json
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchseal.errors import BenchsealError
from benchseal.execution.harness.interpreters import output_of
from benchseal.execution.harness.packages import cached_folder, install_once, run_installer
from benchseal.model import Environment

DESCRIBE_NODE = (
    "node",
    "-p",
    "JSON.stringify([process.execPath, process.platform, process.arch,"
    " process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl'])",
)
# What a package depends on could be a git repository, which npm builds even when it is told to run no scripts.
_OTHER_SOURCES = ("allow-git", "allow-remote", "allow-file", "allow-directory")
_OPTIONS = (
    *(f"--{source}=none" for source in _OTHER_SOURCES),
    *("--ignore-scripts", "--prefix=.", "--no-global", "--no-audit", "--no-fund", "--no-update-notifier"),
)


@dataclass(frozen=True)
class Node:
    path: str  # the real program: no shim of a version manager
    os: str
    cpu: str
    libc: str


def described_node(printed: bytes) -> Node | None:
    """From the output of DESCRIBE_NODE."""
    with suppress(ValueError, TypeError):
        return Node(*json.loads(printed))
    return None


def find_node() -> Node:
    if not (node := described_node(output_of(*DESCRIBE_NODE))):
        raise BenchsealError("The harness has `npm` packages, and this machine has no Node.js. Put `node` on PATH.")
    return node


def install_npm(packages: Sequence[str], node: Node, recorded: Environment | None = None) -> Path:
    """A node_modules folder, with the builds that fit that Node."""
    system = [f"--os={node.os}", f"--cpu={node.cpu}", f"--libc={node.libc}"]
    key: list[object] = ["npm", sorted(packages), system]
    pins = recorded.npm if recorded else {}
    key += [pins] if pins and pins != npm_versions(cached_folder(key) / "node_modules") else []

    def install(scratch: Path) -> None:
        wanted, overrides = _pinned(packages, pins)
        (scratch / "site/package.json").write_text(json.dumps({"overrides": overrides}))
        command = [_npm(), "install", *_OPTIONS, *system, *(["--save-exact"] if pins else []), "--", *wanted]
        if said := run_installer(command, scratch / "site"):
            raise BenchsealError(
                f"Cannot install the npm packages. npm said:\n{said}\n"
                "Check the names, the network and npm's registry. All that they depend on must be in the registry too."
            )
        (scratch / "site/node_modules").chmod(0o755)

    return install_once(packages, key, install) / "node_modules"


def npm_versions(node_modules: Path) -> dict[str, str]:
    lock, versions = node_modules / ".package-lock.json", {}
    for place, package in json.loads(lock.read_bytes())["packages"].items() if lock.is_file() else ():
        chain = f"/{place}".split("/node_modules/")[1:]
        alias = f"npm:{package['name']}@" if package.get("name", chain[-1]) != chain[-1] else ""
        if "version" in package:
            versions[" > ".join(chain)] = alias + package["version"]
    return dict(sorted(versions.items()))


def _pinned(packages: Sequence[str], pins: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """What to ask npm for, and its overrides. One applies only where its version is allowed anyway."""
    plain = {place: version for place, version in pins.items() if not version.startswith("npm:")}
    names = {line: line[0] + line[1:].partition("@")[0] for line in packages}
    wanted = [f"{name}@{plain[name]}" if name in plain else line for line, name in names.items()]
    shallow_first = sorted(plain.items(), key=lambda pin: pin[0].count(" > "))
    return wanted, {f"{place.rpartition(' > ')[2]}@{version}": version for place, version in shallow_first}


def _npm() -> str:
    npm = shutil.which("npm")
    if not npm or output_of(npm, "config", "get", _OTHER_SOURCES[-1]).strip() in (b"", b"undefined"):
        raise BenchsealError(
            "`npm` packages need a recent npm on this machine: an older one cannot be kept from running their code "
            "outside the sandbox. Install Node.js, then run: npm install --global npm@11"
        )
    return npm
