"""A run on disk, and the reports that are built from it."""
