import pytest


@pytest.fixture(autouse=True)
def own_count_of_measurements(own_cache):
    """The cache counts how often a held-out pool was measured."""
