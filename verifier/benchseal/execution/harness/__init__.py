"""Read a harness or a memory, and provide the Python and the packages that it needs."""
