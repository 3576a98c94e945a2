import hashlib
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchseal.base import locations
from benchseal.datasets.errata import load_errata
from support.provider import DROP, StandIn


@pytest.fixture
def served(sample, tmp_path, monkeypatch):
    """A bundled dataset, `remote`, whose pin points at a local server."""
    content = sample.path.read_bytes()
    with StandIn(lambda seen: (200, content, {})) as server:
        server.manifest = tmp_path / "bundled/remote/dataset.toml"
        server.manifest.parent.mkdir(parents=True)
        server.manifest.write_text(
            f'name = "remote"\nfile = "raw/data.json"\nfolder_variable = "REMOTE_DATA"\nurl = "{server.url}"\n'
            f'size = {len(content)}\nsha256 = "{hashlib.sha256(content).hexdigest()}"\n'
        )
        monkeypatch.setattr(locations, "DATASETS", tmp_path / "bundled")
        monkeypatch.setenv("REMOTE_DATA", str(tmp_path / "data"))
        server.content, server.path = content, tmp_path / "data/raw/data.json"
        yield server


def test_data_is_downloaded_once_on_first_use(cli, served):
    assert "data download" in cli("data", "verify", "--dataset", "remote", exit_code=1).stderr
    assert cli("control", "--oracle", "--dataset", "remote", "--json").json["question_micro_mean"] == 1
    assert cli("data", "download", "--dataset", "remote", "--json").json["size"] == len(served.content)
    assert (served.path.read_bytes(), len(served.seen)) == (served.content, 1)


@pytest.mark.parametrize(
    "reply",
    [
        lambda content: (200, content[:-1], {}),
        lambda content: (200, content + b" ", {}),
        lambda content: (200, content.replace(b"a", b"b", 1), {}),
        lambda content: (404, b"", {}),
        lambda content: DROP,
    ],
)
def test_a_bad_download_leaves_nothing(cli, served, reply):
    served.respond = lambda seen: reply(served.content)
    assert str(served.path) in cli("data", "download", "--dataset", "remote", exit_code=1).stderr
    assert list(served.path.parent.iterdir()) == []


def test_offline_there_is_a_message_and_no_fallback(cli, served):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        text = served.manifest.read_text()
        served.manifest.write_text(text.replace(served.origin, f"http://127.0.0.1:{closed.getsockname()[1]}"))
        result = cli("run", "--dataset", "remote", exit_code=1)
    assert "offline" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    "command", ["run", "control --oracle", "data verify", "data lint", "verify answers.json --task-id conv-26"]
)
def test_one_changed_byte_gives_no_number(cli, locomo, tmp_path, monkeypatch, command):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/locomo10.json").write_bytes(locomo.path.read_bytes().replace(b"2023", b"2024", 1))
    (tmp_path / "answers.json").write_text('{"0": "x"}')
    monkeypatch.setenv("HG_LOCOMO_DATA", str(tmp_path))
    result = cli(*command.split(), exit_code=1)
    assert "not the pinned file" in result.stderr
    assert result.stdout == ""


def test_the_size_is_part_of_the_pin(cli, served):
    cli("data", "download", "--dataset", "remote")
    served.manifest.write_text(served.manifest.read_text().replace("size = ", "size = 1"))
    assert "not the pinned file" in cli("data", "verify", "--dataset", "remote", exit_code=1).stderr


def test_errata_that_are_not_the_pinned_ones_are_left_out(cli, served):
    errata = b'[{"error_type": "HALLUCINATION", "question_id": "remote_0_qa0", "reasoning": "Not said."}]'
    pin = f'url = "{served.url}"\nsize = {len(errata)}\nsha256 = "{hashlib.sha256(errata).hexdigest()}"'
    served.manifest.write_text(f"{served.manifest.read_text()}[errata]\n{pin}\n")
    served.path.parent.mkdir(parents=True)
    file, command = served.path.parents[1] / "audit-errors.json", ("control", "--noop", "--dataset", "remote", "--json")
    file.write_bytes(errata)
    assert cli(*command).json["errata"]["wrong_golds"] == 1
    file.write_bytes(errata.replace(b"qa0", b"qa1"))
    result = cli(*command)
    assert result.json["errata"] is None
    assert "not the pinned errata" in result.stderr


def test_the_sample_is_pinned_too(cli, tmp_path, monkeypatch):
    shutil.copytree(locations.DATASETS, tmp_path / "bundled")
    monkeypatch.setattr(locations, "DATASETS", tmp_path / "bundled")
    path = tmp_path / "bundled/sample/conversations.json"
    path.write_bytes(path.read_bytes().replace(b"e", b"a", 1))
    assert "not the pinned file" in cli("control", "--noop", "--dataset", "sample", exit_code=1).stderr


def test_lint_finds_locomos_known_quirks_and_no_more(cli, locomo):
    lint = cli("data", "lint", "--json").json
    assert lint["counts"] == {"conversations": 10, "sessions": 272, "turns": 5882, "captions": 1226, "questions": 1986}
    codes = [remark["code"] for remark in lint["remarks"]]
    assert {code: codes.count(code) for code in codes} == {
        "number-as-answer": 6,
        "date-without-session": 1,
        "adversarial-with-answer": 2,
        "trap-is-refusal": 2,
        "repeated-question": 12,
        "bad-evidence": 9,
        "no-evidence": 4,
    }


def test_the_errata_name_99_wrong_golds(locomo):
    errata = load_errata(locomo)
    if errata is None:
        pytest.skip("needs the errata: run `benchseal data download`")
    assert len(errata) == 99
    assert all(locomo.key(task_id).golds[index].answerable for task_id, index in errata)


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_download_goes_on_where_it_stopped(cli, served, takes_ranges):
    class Breaks(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "=0-").partition("=")[2][:-1]) * takes_ranges
            starts.append(start)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(served.content) - start))
            self.end_headers()
            self.wfile.write(served.content[start : 1000 if len(starts) == 1 else None])

    starts = []
    with HTTPServer(("127.0.0.1", 0), Breaks) as server:
        threading.Thread(target=lambda: [server.handle_request() for _ in range(2)], daemon=True).start()
        text = served.manifest.read_text()
        served.manifest.write_text(text.replace(served.origin, f"http://127.0.0.1:{server.server_port}"))
        assert "goes on from there" in cli("data", "download", "--dataset", "remote", exit_code=1).stderr
        assert not served.path.exists()
        cli("data", "download", "--dataset", "remote")
    assert starts == [0, 1000 * takes_ranges]
    assert [path.read_bytes() for path in served.path.parent.iterdir()] == [served.content]
