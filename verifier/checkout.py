"""Lets a checkout's scripts run under any Python: this checkout's package, in .venv if need be."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
DEPENDENCIES = (
    *("aiohttp", "charset_normalizer", "click", "dateutil", "docker", "filelock", "genai_prices", "ijson", "jinja2"),
    *("nltk", "numpy", "orjson", "packaging", "pip", "platformdirs", "pydantic", "rapidfuzz", "rich", "tomli_w"),
    *("truststore", "yaml"),
)


def benchseal(*command: str) -> None:
    if sys.version_info[:2] < (3, 11) or not all(map(find_spec, DEPENDENCIES)):
        python = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if not python.exists() or Path(sys.prefix).resolve() == VENV.resolve():
            sys.exit(f"benchseal's dependencies are not installed. Run `make install` in {ROOT}, or `uv sync`.")
        os.execv(python, [str(python), *sys.argv])
    sys.path[0] = str(ROOT / "verifier")

    from benchseal.cli import main

    main(*command)
