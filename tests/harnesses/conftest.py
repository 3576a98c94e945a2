import pytest
from kit_rig import Rig


@pytest.fixture
def rig(tmp_path, monkeypatch, sample):
    return Rig(tmp_path, monkeypatch, sample.keys[0])
