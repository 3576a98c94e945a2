"""Improve a harness in rounds: study on the train pool, and choose a round on the dev pool."""
