"""`doctor` on systems that are only pretended here: it must choose their commands. Nothing here runs those."""

import platform
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchseal.commands import doctor
from benchseal.errors import BenchsealError


@pytest.fixture
def no_sandbox(monkeypatch):
    def refuse(*_):
        raise BenchsealError("It does not start.")

    monkeypatch.setattr(doctor, "open_sandbox", refuse)
    monkeypatch.setattr(doctor, "_data", lambda: doctor.Check(True, ""))


@pytest.fixture
def engine(monkeypatch):
    api = SimpleNamespace(inspect_image=lambda name: {"Id": name}, close=lambda: None)
    monkeypatch.setattr("benchseal.execution.sandboxes.docker.engine.connect", lambda: api)


@pytest.mark.parametrize(
    ("release", "last_command"),
    [
        ({"ID": "ubuntu", "VERSION_ID": "22.04"}, "meson install"),
        ({"ID": "ubuntu", "VERSION_ID": "24.04"}, "apparmor_parser -r"),
        ({"ID": "ubuntu", "VERSION_ID": "25.04"}, "apt-get install bubblewrap"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "dnf install bubblewrap"),
    ],
)
def test_each_linux_gets_its_own_commands(cli, monkeypatch, no_sandbox, engine, release, last_command):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    assert last_command in cli("doctor", "--json").json["bwrap"]["commands"][-1]


def test_a_mac_gets_no_apt_line(cli, monkeypatch, no_sandbox, engine):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    said = cli("doctor").output
    assert "apt" not in said
    assert 'export TMPDIR="$HOME/' in said


def test_selinux_gets_its_label(monkeypatch, tmp_path, no_sandbox, engine):
    (tmp_path / "enforce").write_text("1")
    monkeypatch.setattr(doctor, "_SELINUX", tmp_path / "enforce")
    assert "container_file_t" in doctor.examine()["docker"].commands[-1]


def test_a_sandbox_that_starts_without_its_files_is_not_ready(monkeypatch, bwrap):
    monkeypatch.setattr(doctor, "_TRIAL", replace(doctor._TRIAL, files={}))
    checks = doctor.examine()
    assert "cannot read a mounted file" in checks["bwrap"].detail
    assert not checks["sandbox"].ok
