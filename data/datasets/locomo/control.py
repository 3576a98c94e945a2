#!/usr/bin/env python3
"""`benchseal control`, from a checkout, with `harbor` as the default presentation."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[3])
    from verifier.checkout import benchseal

    benchseal("control", "--harbor-by-default")
