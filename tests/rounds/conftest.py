import pytest

from support.datasets import conversations, write_dataset


@pytest.fixture(autouse=True)
def own_count_of_measurements(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def ours(tmp_path):
    """c0 and c1 to train on, c2 to choose on, and c3 held out."""
    return write_dataset(tmp_path / "ours", conversations(4), '[split]\ndev = ["c2"]\neval = ["c3"]')
