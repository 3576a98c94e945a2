"""Invented facts, for the guarantees and the `planted` benchmark."""
