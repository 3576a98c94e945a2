"""A memory in a sandbox, which is handed its operations one at a time."""
