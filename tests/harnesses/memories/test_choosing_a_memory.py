"""`--memory`: what is read from a memory's file on the host, and what is refused."""

import sys
import tomllib
import zipfile
from io import BytesIO

import pytest
from memory_rig import memory_file, memory_harness
from memory_standins import heams_checkout

from benchseal.errors import UsageError
from benchseal.execution.harness.memories import CHOSEN, bundled_memories, with_memory, without_paths

CLASS = "class Mine:\n def retain(self, session): pass\n def recall(self, question, k): return []\n"
PIN = {"url": "https://example.org/m", "size": 1, "sha256": "0" * 64}


def choose(folder, source):
    return with_memory(memory_harness(), memory_file(folder, source))


def test_a_file_is_read_and_never_run(tmp_path):
    declarations = f"""version = "2.1"\nrequirements = ["six>=1"]\nmodel_files = {{"a/m": {PIN}}}
settings: dict = {{"top_k": 3, "greeting": "ol\\u00e1 \\"x\\"\\n"}}\nraise SystemExit("it ran")\n"""
    harness = choose(tmp_path, declarations + CLASS + " def cleanup(self): pass")
    assert (harness.memory, harness.bundled, harness.requirements) == ("mine.py 2.1", False, ("six>=1",))
    assert (harness.settings["top_k"], harness.model_files["a/m"].size, harness.cleanup[-1]) == (3, 1, "cleanup")
    assert tomllib.loads(harness.files["harness.toml"].content.decode())["settings"]["greeting"] == 'olá "x"\n'


def test_a_file_without_a_version_is_known_by_its_content(tmp_path):
    assert choose(tmp_path, CLASS).memory != choose(tmp_path, CLASS + "# changed").memory


def test_of_the_bundled_memories_only_the_chosen_one_is_kept_and_only_caura_cleans_up():
    harnesses = {name: with_memory(memory_harness(), name) for name in bundled_memories() if name != "heams"}
    assert [name for name, harness in harnesses.items() if harness.cleanup] == ["caura"]
    assert all(harness.bundled and "memories/none.py" not in harness.files for harness in harnesses.values())


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def recall(): pass", "needs a class with retain"),
        ("x = (\n" + CLASS, "not valid Python"),
        ("\nrequirements = [NAME]\n" + CLASS, "line 2: `requirements` is read without running"),
        ("needs = dict(model=True)\n" + CLASS, "line 1: `needs` is read without running"),
        ("requirements = 'six'\n" + CLASS, "line 1: requirements must be a list"),
        ("requirements = ['--index-url=https://example.org']\n" + CLASS, "is not a requirement"),
        ("requirements = ['six --no-binary six']\n" + CLASS, "is not a requirement"),
        ("requirements = ['x @ git+https://me:secret@example.org/x']\n" + CLASS, "git.https://example.org/x' is a URL"),
        ("requirements = ['./missing']\n" + CLASS, "does not exist"),
        ("settings = {'top_k': 'ten'}\n" + CLASS, "a value like 10"),
        ("model_files = {'m': {'url': 'https://example.org'}}\n" + CLASS, "is missing"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, source, message):
    with pytest.raises(UsageError, match=message):
        choose(tmp_path, source)


@pytest.mark.parametrize(
    ("memory", "message"),
    [
        ("in_context", "Did you mean 'in-context'"),
        ("missing.py", "Cannot read"),
        ("heams", "heams:NAME@CHECKOUT"),
        ("heams:overlap@{}/nowhere", "There is no HEAMS"),
        ("heams:overlp@{}", "Did you mean 'overlap'"),
    ],
)
def test_a_wrong_name_is_refused(tmp_path, memory, message):
    heams_checkout(tmp_path)
    with pytest.raises(UsageError, match=message):
        with_memory(memory_harness(), memory.format(tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_memory(tmp_path, encoding):
    source = "# Zoë's\n" + CLASS
    expected = choose(tmp_path, source)
    (tmp_path / "mine.py").write_text(source, encoding, newline="\r\n")
    assert with_memory(memory_harness(), str(tmp_path / "mine.py")) == expected


def test_a_local_sdk_is_stored_without_its_path_its_secrets_or_a_build(tmp_path):
    sdk = tmp_path / "sdk"
    (sdk / "client").mkdir(parents=True)
    (sdk / "setup.py").write_text(f"open({str(tmp_path / 'built')!r}, 'w')")
    (sdk / "client" / ".env").write_text("KEY=secret")
    (sdk / "client" / "link").symlink_to(sys.executable)
    (sdk / "client" / "__init__.py").write_text("ANSWER = 1")
    harness = choose(tmp_path, f"requirements = [{str(sdk)!r}]\n{CLASS}")
    (wheel,) = (file.content for name, file in harness.files.items() if name.endswith(".whl"))
    assert [name for name in zipfile.ZipFile(BytesIO(wheel)).namelist() if "dist-info" not in name] == [
        "client/__init__.py"
    ]
    assert not any(str(tmp_path).encode() in file.content for file in harness.files.values())
    assert harness.requirements[0].encode() in harness.files[CHOSEN].content
    assert not (tmp_path / "built").exists()


def test_a_heams_plug_in_is_stored_without_the_checkout_s_path(tmp_path):
    memory = heams_checkout(tmp_path)
    harness = with_memory(memory_harness(), memory)
    assert (harness.memory, harness.bundled, without_paths(memory)) == ("heams:overlap 0.3", False, "heams:overlap")
    assert not any(str(tmp_path).encode() in file.content for file in harness.files.values())
