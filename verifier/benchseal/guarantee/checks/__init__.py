"""Checks that read a history and nothing else, so that `verify` can repeat them."""
