"""How many calls go out at once, how long they may take, and what they may cost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ServiceTier = Literal["flex"]


@dataclass(frozen=True)
class CallLimits:
    """The flags of the same names."""

    concurrency: int = 32
    retries: int = 11
    call_timeout: float = 900
    budget: float | None = None
    prices: Path | None = None
    service_tier: ServiceTier | None = None
