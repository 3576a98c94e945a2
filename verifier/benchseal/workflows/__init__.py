"""Whole jobs, a module each: where datasets meet execution."""
