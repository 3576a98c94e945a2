"""The settings of harness.toml, checked."""

import os
import sys
from dataclasses import dataclass

from kit.task import load_settings


@dataclass(frozen=True)
class Settings:
    prompt: str
    max_steps: int
    shell: str
    top_k: int
    decline_margin: float

    @classmethod
    def load(cls) -> "Settings":
        settings = cls(**load_settings())
        if "{question}" not in settings.prompt:
            sys.exit("The prompt lacks {question}. Add it to the file given with --set prompt=FILE.")
        if settings.shell not in ("sandboxed", "always", "never"):
            sys.exit(f"The setting shell is '{settings.shell}'. Choose from: sandboxed, always, never.")
        if min(settings.max_steps, settings.top_k) < 1:
            sys.exit("The settings max_steps and top_k must be 1 or more.")
        return settings

    @property
    def offers_shell(self) -> bool:
        """Without a sandbox, a model's commands would run on the user's own machine."""
        sandboxed = os.environ.get("BENCHSEAL_SANDBOX", "none") != "none"
        return self.shell == "always" or (self.shell == "sandboxed" and sandboxed)
