"""The flags of a run, as one value."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import Field, JsonValue

from benchseal import limits
from benchseal.model import DEFAULT_DATASET, Delivery, SandboxName, Value

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Part = TypeVar("Part", bound="DataclassInstance")


class RunSpec(Value):
    """What to run. The fields are the flags of `benchseal run`."""

    harness: str = "loop"
    memory: str | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    dataset: str = DEFAULT_DATASET
    tasks: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    limit: int | None = Field(None, ge=1)
    sample: int | None = Field(None, ge=1)
    presentation: str | None = None  # by default, `open`
    harbor_by_default: bool = False  # for driver.py: `harbor` is the default where the benchmark has it
    delivery: Delivery = "batch"
    trials: int = Field(1, ge=1, le=limits.TRIALS)
    seed: int | None = Field(None, gt=-(2**63), lt=2**63)

    model: str | None = None
    memory_model: str | None = None
    embedding_model: str | None = None
    services: dict[str, str] = Field(default_factory=dict)
    concurrency: int = Field(32, ge=1, le=limits.CONCURRENCY)
    retries: int = Field(11, ge=0, le=limits.RETRIES)
    call_timeout: float = Field(900, gt=0, le=1e6)
    budget: float | None = Field(None, ge=0)
    prices: Path | None = None
    service_tier: Literal["flex"] | None = None

    judge_models: tuple[str, ...] = ()
    judge_prompt: str | None = None  # by default, the benchmark's
    judge_controls: bool = False
    control_scores: bool = False

    sandbox: SandboxName | Literal["auto"] = "auto"
    sandbox_memory: float = Field(limits.MEMORY_BYTES / limits.GB, gt=0, le=1e6)
    sandbox_state: float = Field(limits.STATE_BYTES / limits.GB, gt=0, le=1e6)
    cluster: str | None = None
    jobs: int | None = Field(None, ge=1, le=limits.JOBS)
    timeout: float = Field(1800, gt=0, le=1e9)
    strict: bool = False
    debug: bool = False

    run_id: str | None = None
    runs_root: Path = Path("runs")
    resume: bool = False
    reuse_state: Path | None = None
    reuse_calls: Path | None = None

    split: Literal["declared", "default", "official", "file"] = "declared"
    split_file: Path | None = None
    side: Literal["train", "dev", "eval"] = "train"
    sampling: str = "all"
    rounds: int = Field(0, ge=0, le=limits.ROUNDS)
    improver: str = "none"
    from_run: Path | None = None
    force: bool = False

    def part(self, kind: type[Part]) -> Part:
        """The small value that a lower layer takes, such as `CallLimits`. Its fields are flags of the same names."""
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind)})

    def with_flags(self, **flags: object) -> "RunSpec":
        """The spec as if these flags had been given too."""
        return RunSpec.model_validate(self.model_dump(exclude_unset=True) | flags)
