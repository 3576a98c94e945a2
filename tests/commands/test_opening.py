"""What is refused before any dataset is opened."""

import pytest

from benchseal.imported import files
from support.result_files import as_table, save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.json", "not JSON at all"),
        ("r.json", "<!doctype html>\n<title>Not found</title>\n<p>Sorry, there is no such file.</p>\n"),
        ("notes.txt", "Our score is high.\nTrust us.\n"),
    ],
)
def test_a_file_that_is_no_json_is_refused_without_a_dataset(cli, monkeypatch, name, content):
    monkeypatch.setattr(files, "open_questions", lambda _: pytest.fail("a download"))
    assert f"{name}, line 1, column 1: not valid JSON" in cli("verify", save(name, content), exit_code=2).stderr


def test_a_table_is_read_under_any_name(cli, rows):
    report = cli("verify", save("r.json", as_table(rows[:1])), "--dataset", "sample", "--json").json
    assert report["rows"]["aligned"] == 1
