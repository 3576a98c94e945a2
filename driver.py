#!/usr/bin/env python3
"""`benchseal run` from a checkout, with `harbor` as the default presentation of data in LoCoMo's format."""

from verifier.checkout import benchseal

if __name__ == "__main__":
    benchseal("run", "--harbor-by-default")
