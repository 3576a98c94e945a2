"""Turn flags into a harness, its sandbox and all that it may reach. No questions are chosen here."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from benchseal.errors import UsageError
from benchseal.execution.choice import Isolation, choose_sandbox
from benchseal.execution.harness.harness import configure, load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.execution.harness.secret_settings import refuse_secrets
from benchseal.execution.harness.settings import check_placeholders
from benchseal.gateway.access import Access
from benchseal.gateway.call_limits import CallLimits
from benchseal.gateway.gateway import Gateway
from benchseal.gateway.ledger import Ledger
from benchseal.gateway.live import Live
from benchseal.model import Harness, SandboxName
from benchseal.running.open_files import within_open_files
from benchseal.spec import RunSpec
from benchseal.stored import migrations

_DEFAULT_MEMORY = "lexical"
_JOBS_WHILE_WAITING, _MOST_JOBS_WHILE_WAITING = 10, 64
_SPARE_JOBS = 1.5  # some sandboxes are starting or ending, and have no call open


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A harness that is ready to be launched."""

    spec: RunSpec  # the flags as they were given; where a field below says otherwise, that field holds
    harness: Harness
    access: Access
    calls: CallLimits
    sandbox: SandboxName
    jobs: int
    private: tuple[Path, ...]  # folders that the sandbox must not see
    ledger: Ledger | None = None  # of a budget that other work shares

    @property
    def lacks_a_sandbox(self) -> bool:
        """Whether it runs as a plain process only because this machine has nothing better."""
        return self.sandbox == "none" != self.spec.sandbox

    def charged_to(self, ledger: Ledger) -> Self:
        return replace(self, ledger=ledger, calls=replace(self.calls, budget=ledger.cap))

    def gateway(self, questions: int = 0) -> Gateway:
        """A live gateway. Told how many questions are left, it can say how long a low rate limit makes them take."""
        return Gateway(Live(self.calls, self.ledger, questions))


def harness_for(spec: RunSpec, private: Sequence[Path] = ()) -> Harness:
    """Load the harness with its memory and settings. It may hold nothing from the `private` folders or the runs."""
    private = [*private, spec.runs_root]
    harness = load_harness(spec.harness, private)
    if not (spec.resume or spec.reuse_state):  # those two go on with the earlier run's kit
        migrations.refuse_outdated_copy(harness)
    if harness.takes_memory:
        harness = with_memory(harness, spec.memory or _DEFAULT_MEMORY, private)
    elif spec.memory:
        raise UsageError(f"The harness {harness.name} takes no --memory. Add --harness memory.")
    configured = configure(harness, spec.settings)
    if not spec.resume:  # an older run may hold one, and must still finish
        refuse_secrets(configured.settings)
    if harness.bundled or harness.memory:  # anyone else's may do without
        check_placeholders(
            harness.name, configure(harness, {}).settings.get("prompt"), configured.settings.get("prompt")
        )
    return configured


def set_up(
    spec: RunSpec, harness: Harness, access: Access, private: Sequence[Path] = (), calls_each: int | None = None
) -> Setup:
    """Choose the sandbox, and how many run at once. `calls_each` is the most calls that one of them has open."""
    choice = choose_sandbox(spec.part(Isolation), harness)
    if spec.debug and choice.sandbox == "docker":
        raise UsageError(
            "--debug cannot give a terminal to a harness in Docker. Use --sandbox bwrap on Linux or WSL or, for code "
            "that you trust, --sandbox none. Without --debug, what it prints is kept in attempts/TASK/TRIAL/log.txt."
        )
    by_default = max(os.cpu_count() or 1, _jobs_that_wait(harness, access, calls_each or spec.concurrency))
    jobs = 1 if spec.debug else spec.jobs or choice.slots or by_default
    jobs, concurrency = within_open_files(jobs, spec.concurrency, bool(access.providers or access.services))
    return Setup(
        spec=spec,
        harness=harness,
        access=replace(access, concurrency=concurrency),
        calls=replace(spec.part(CallLimits), concurrency=concurrency),
        sandbox=choice.sandbox,
        jobs=jobs,
        private=(*private, spec.runs_root),
    )


def _jobs_that_wait(harness: Harness, access: Access, calls_each: int) -> int:
    """How many sandboxes keep a model or a store busy. It takes more of them where each has few calls open."""
    if not (access.providers or access.services):
        return 1
    if access.services or harness.requirements or harness.npm or harness.image:  # each may take gigabytes
        return _JOBS_WHILE_WAITING
    wanted = min(math.ceil(_SPARE_JOBS * access.concurrency / calls_each), _MOST_JOBS_WHILE_WAITING)
    return max(wanted, _JOBS_WHILE_WAITING)
