"""A conversation as a task of the Harbor framework."""
