"""Whether a harness knows the answers beforehand."""
