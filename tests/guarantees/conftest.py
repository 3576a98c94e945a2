import pytest
from planted_defects import MODEL_REPLY


@pytest.fixture(autouse=True)
def in_a_sandbox(bwrap):
    """A planted memory is not bundled, so it runs nowhere else."""


@pytest.fixture
def model(provider):
    provider.respond = lambda seen: MODEL_REPLY
    return provider
