"""The image that a harness runs in: get it, and find out which Python it has, if any."""

import io
import os
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import docker
from docker.errors import APIError, NotFound

from benchseal import limits
from benchseal.base import console
from benchseal.errors import UsageError
from benchseal.execution.harness.harness import write_folder
from benchseal.execution.harness.npm import DESCRIBE_NODE, Node, described_node
from benchseal.execution.harness.packages import Platform
from benchseal.execution.sandboxes.docker.engine import Blueprint, engine_errors, output_of
from benchseal.execution.sandboxes.protocol import SandboxError
from benchseal.model import SourceFile

# The digest is that of the index, which holds the images for amd64 and arm64.
DEFAULT_IMAGE = "python:3.12.11-slim-bookworm@sha256:519591d6871b7bc437060736b9f7456b8731f1499a57e22e6c285135ae657bf7"

_REFERENCE = re.compile(r"\w[\w.:-]*(/\w[\w.:-]*)*(@\w+:\w+)?", re.ASCII)
_DESCRIBE = """
import os, sys
print("%d.%d.%d" % sys.version_info[:3], os.uname()[4], end=" ", flush=True)
print(os.confstr("CS_GNU_LIBC_VERSION"))
"""
_DESCRIPTION = re.compile(r"(3\.\d+\.\d+) (\w+) (?:glibc (\d+)\.(\d+))?", re.ASCII)
_platforms: dict[str, Platform | None] = {}  # by image id, which names the content


@dataclass(frozen=True)
class Image:
    reference: str
    id: str  # containers start from this, so that moving a tag changes nothing in mid-run
    digest: str
    variables: Mapping[str, str]
    volumes: tuple[str, ...]
    platform: Platform | None  # None where there is no `python3`


def default_image() -> str:
    return os.environ.get("BENCHSEAL_DOCKER_IMAGE") or DEFAULT_IMAGE


def find_image(api: docker.APIClient, reference: str) -> Image:
    if not _REFERENCE.fullmatch(reference):
        raise UsageError(f"'{reference}' is not the name of an image. Write it like python:3.12-slim.")
    with engine_errors(f"get the image {reference}", "Check its name, the network and `docker login`."):
        try:
            found = api.inspect_image(reference)
        except NotFound:
            _pull(api, reference)
            found = api.inspect_image(reference)
    if found["Id"] not in _platforms:
        with engine_errors(f"start the image {reference}"):
            _platforms[found["Id"]] = _platform(api, found["Id"])
    # An image that came from no registry has only its id.
    names = [reference, *sorted(found.get("RepoDigests") or ()), f"@{found['Id']}"]
    digest = next(name.partition("@")[2] for name in names if "@" in name)
    config = found.get("Config") or {}
    variables = dict(line.partition("=")[::2] for line in config.get("Env") or ())
    return Image(reference, found["Id"], digest, variables, tuple(config.get("Volumes") or ()), _platforms[found["Id"]])


def node_in(api: docker.APIClient, image: Image) -> Node:
    with engine_errors(f"start the image {image.reference}"):
        node = described_node(_ask(api, image.id, DESCRIBE_NODE))
    if not node:
        raise UsageError(
            f"The harness has `npm` packages, and the image {image.reference} has no Node.js. "
            "Name another as `image` in harness.toml, or in BENCHSEAL_DOCKER_IMAGE."
        )
    return node


def borrow_python(api: docker.APIClient, folder: Path, inside: str) -> tuple[str, ...]:
    """Copy the default image's Python, with its own C library, to `folder`. Returns the command that starts it."""
    lender = find_image(api, default_image())
    script = (Path(__file__).parent / "inside/lender.py").read_text(encoding="utf-8")
    with engine_errors(f"copy Python out of {lender.reference}", "BENCHSEAL_DOCKER_IMAGE needs Python and glibc."):
        packed = output_of(api, Blueprint(lender.id, ("python3", "-I", "-S", "-c", script)), 256 * limits.MB)
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            names = [name for name in archive.namelist() if re.fullmatch(r"\w[\w.+-]*(/\w[\w.+-]*)*", name)]
            write_folder({name: SourceFile(archive.read(name), executable=True) for name in names}, folder)
    return (f"{inside}/loader", "--library-path", f"{inside}/lib", f"{inside}/bin/python")


def _pull(api: docker.APIClient, reference: str) -> None:
    console.say(f"Pulling {reference} (once)")
    layers: dict[str, tuple[int, int]] = {}
    with console.progress("Pulling", 1) as advance:
        for event in api.pull(reference, stream=True, decode=True):
            if "error" in event:
                raise SandboxError(f"Docker could not pull {reference}: {event['error']}. Check the network.")
            detail = event.get("progressDetail") or {}
            if event.get("status") == "Downloading" and detail.get("total"):
                layers[event["id"]] = detail.get("current", 0), detail["total"]
                done, total = map(sum, zip(*layers.values(), strict=True))
                advance(done / total, f"{done // limits.MB} of {total // limits.MB} MB")


def _ask(api: docker.APIClient, image_id: str, command: Sequence[str]) -> bytes:
    """Empty where the image lacks the program."""
    try:
        return output_of(api, Blueprint(image_id, command), 1000)
    except APIError as error:
        if command[0] in str(error.explanation):
            return b""
        raise


def _platform(api: docker.APIClient, image_id: str) -> Platform | None:
    printed = _ask(api, image_id, ("python3", "-I", "-S", "-c", _DESCRIBE))
    if not (found := _DESCRIPTION.match(printed.decode(errors="replace"))):
        return None
    return Platform(found[1], found[2], (int(found[3]), int(found[4])) if found[3] else None)
