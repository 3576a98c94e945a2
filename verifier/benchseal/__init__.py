"""Run an agent or a memory system on LoCoMo in a sandbox, and get a score that anyone can check."""
