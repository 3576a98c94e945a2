#!/usr/bin/env python3
"""`benchseal run`, from a checkout."""

from verifier.checkout import benchseal

if __name__ == "__main__":
    benchseal("run")
