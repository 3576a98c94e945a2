"""Answers and keys go in, numbers come out."""
