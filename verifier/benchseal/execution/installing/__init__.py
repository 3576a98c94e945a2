"""Provide what a harness needs from outside the sandbox: an interpreter, packages and model files."""
