import pytest

from support.result_files import make_rows


@pytest.fixture
def rows(sample):
    return make_rows(sample)


@pytest.fixture
def verify(cli):
    """`verify --json` on the sample dataset."""

    def call(*arguments, exit_code=0):
        return cli("verify", *arguments, "--dataset", "sample", "--json", exit_code=exit_code)

    return call
