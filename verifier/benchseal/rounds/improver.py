"""Find an improver, and run it in a sandbox on a copy of the harness."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from benchseal import limits
from benchseal.base import locations
from benchseal.base.textfiles import read_bytes
from benchseal.errors import BenchsealError, UsageError, suggest
from benchseal.execution.attempt import run_command
from benchseal.execution.harness.harness import read_folder
from benchseal.execution.sandboxes.protocol import Outcome
from benchseal.gateway.proof import Proof
from benchseal.gateway.record import Record
from benchseal.model import Harness, SourceFile
from benchseal.running.runner import open_runner
from benchseal.running.setup import Setup, set_up
from benchseal.running.unproven import add_record

_BUNDLED = locations.HARNESSES / "improvers"


def load_improver(reference: str) -> Harness:
    """An improver is one file. To a sandbox it is a harness like any other."""
    bundled = {path.stem: path for path in sorted(_BUNDLED.glob("*.py"))}
    path = bundled.get(reference) or Path(reference).expanduser()
    if not path.is_file():
        raise UsageError(f"Unknown improver '{reference}'. {suggest(reference, ['none', *bundled])} Or give its file.")
    content = read_bytes(path, limits.HARNESS_BYTES)
    if path.suffix != ".py" and not content.startswith((b"#!", b"\x7fELF")):
        raise UsageError(f"{path} cannot be run. Give a Python file, a Linux program, or a script that starts with #!.")
    name = "improver.py" if path.suffix == ".py" else "improver"
    return Harness(
        name=reference if reference in bundled else path.name,
        files={name: SourceFile(content, executable=True)},
        kit=read_folder(locations.HARNESSES / "kit"),
        answer=("python3", name) if path.suffix == ".py" else (f"./{name}",),
        bundled=reference in bundled,
    )


def set_up_improver(train: Setup) -> Setup:
    """It runs on this machine with the run's models, but without its stores, which could hold the dev pool."""
    spec, access = train.spec.with_flags(cluster=None), replace(train.access, services=())
    return set_up(spec, load_improver(spec.improver), access, train.private)


async def run_improver(setup: Setup, feedback: Mapping[str, bytes], before: Path, after: Path, calls: Path) -> Outcome:
    """Let it change the harness. A failure of ours or of a provider is raised, since the round is still to be made."""
    proof = Proof(setup.harness.bundled)
    add_record(proof, calls)
    proof.resume()
    async with setup.gateway() as gateway, open_runner(setup, gateway, proof) as runner:
        client = runner.client(Record.for_another_try(calls))
        outcome = await run_command(runner.context, client, feedback, before, after)
    if reason := client.failure or proof.doubt(client.failed_calls, bool(outcome.failure)):
        raise BenchsealError(reason)
    return outcome
