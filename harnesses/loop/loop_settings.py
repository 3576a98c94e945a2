"""The settings of harness.toml, checked."""

import os
import sys
from dataclasses import dataclass

from kit.prompts import for_this_task
from kit.task import load_settings


@dataclass(frozen=True)
class Settings:
    prompt: str
    max_steps: int
    shell: str
    top_k: int
    decline_margin: float
    temperature: str
    reasoning_effort: str

    @classmethod
    def load(cls) -> "Settings":
        values = load_settings()
        values["prompt"] = for_this_task(values["prompt"])
        settings = cls(**values)
        if "{question}" not in settings.prompt:
            sys.exit("The prompt lacks {question}. Add it to the file given with --set prompt=FILE.")
        return settings

    @property
    def offers_shell(self) -> bool:
        """Without a sandbox, a model's commands would run on the user's own machine."""
        sandboxed = os.environ.get("BENCHSEAL_SANDBOX", "none") != "none"
        return self.shell == "always" or (self.shell == "sandboxed" and sandboxed)
