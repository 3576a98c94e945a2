"""Make a run: from its flags to a plan, to attempts, to a folder."""
