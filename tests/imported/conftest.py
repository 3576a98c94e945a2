import pytest


@pytest.fixture
def verify(cli):
    """`verify --json` on the sample dataset."""

    def call(*arguments, exit_code=0):
        return cli("verify", *arguments, "--dataset", "sample", "--json", exit_code=exit_code)

    return call
