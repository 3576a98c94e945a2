"""npm is real here, and its registry is a stand-in on loopback."""

import io
import json
import os
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pytest
from engine_rig import PYTHON_IMAGE, import_image, with_libraries

from benchseal.errors import BenchsealError, UsageError
from benchseal.execution.harness import npm
from benchseal.execution.harness.harness import load_harness
from benchseal.execution.harness.memories import with_memory
from benchseal.model import Environment
from support.harnesses import stored_answers
from support.provider import StandIn

heavy = pytest.mark.heavy
MAIN = """
import { execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import word from "@our/tool";
const found = [word, execSync("tool").toString().trim(), os.userInfo().username];
fs.writeFileSync(`${process.env.BENCHSEAL_OUT}/answers.json`, JSON.stringify({ 0: found.join(" ") }));
"""
TOOL = "#!/usr/bin/env node\nmodule.exports = require('word');\nif (require.main === module) console.log('ran');"
MEMORY = "class Mine:\n    def retain(self, session): ...\n    def recall(self, question, k): ...\n"


@pytest.fixture(scope="module")
def node():
    try:
        npm._npm()
        return npm.find_node()
    except BenchsealError as error:
        pytest.skip(str(error))


@pytest.fixture
def publish(node, own_cache, tmp_path, monkeypatch):
    served = {}

    def add(name, code="", **fields):
        manifest, packed = {"name": name, "version": "1.0.0", **fields}, io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            for path, text in {"package.json": json.dumps(manifest), "index.js": code}.items():
                entry = tarfile.TarInfo(f"package/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        tarball = f"/{name}/-/{name.rpartition('/')[2]}-{manifest['version']}.tgz"
        served[tarball], manifest["dist"] = packed.getvalue(), {"tarball": registry.origin + tarball}
        versions = served.get(f"/{name}", {}).get("versions", {}) | {manifest["version"]: manifest}
        served[f"/{name}"] = {"name": name, "dist-tags": {"latest": manifest["version"]}, "versions": versions}
        return manifest["dist"]["tarball"]

    with StandIn(lambda seen: served.get(unquote(seen.path), (404, {}, {}))) as registry:
        for name, value in {"registry": registry.origin, "cache": tmp_path / "npm", "userconfig": os.devnull}.items():
            monkeypatch.setenv(f"npm_config_{name}", str(value))
        yield add


def node_harness(*packages, toml=""):
    Path("h").mkdir()
    Path("h/main.mjs").write_text(MAIN)
    Path("h/harness.toml").write_text(f"name = 'h'\nanswer = ['node', 'main.mjs']\nnpm = {list(packages)}\n{toml}")
    return "run", "--harness", "h", "--dataset", "sample", "--tasks", "conv-1", "--limit", "1", "--run-id", "r"


@pytest.mark.parametrize(
    "where", ["bwrap", *(pytest.param(name, marks=heavy) for name in ("none", "docker", "cluster", "elsewhere"))]
)
def test_a_harness_imports_and_runs_packages_whose_scripts_never_ran(cli, publish, node, bwrap, request, where):
    script = f"touch {Path('script-ran').resolve()}"
    publish("word", "module.exports = 'imported'", scripts=dict.fromkeys(("preinstall", "postinstall"), script))
    publish("@our/tool", TOOL, bin={"tool": "index.js"}, dependencies={"word": "^1"})
    flags, toml = ("--sandbox", where), ""
    if where == "docker":
        request.getfixturevalue("docker")
        files = with_libraries([Path(node.path), Path("/bin/sh"), Path("/usr/bin/env")])
        import_image(request.getfixturevalue("engine"), "with-node", files, {})
        toml = "image = 'with-node'"
    elif where == "cluster":
        flags = ("--cluster", "local")
    elif where == "elsewhere":  # as with a version manager, which keeps Node outside the system's folders
        folder = Path(shutil.copy(node.path, Path.cwd())).parent
        request.getfixturevalue("monkeypatch").setenv("PATH", f"{folder}:{os.environ['PATH']}")
        flags, toml = (), "prepare = ['node', '-e', 'process.exit(+process.execPath.startsWith(`/usr`))']"
    cli(*node_harness("@our/tool@1.0.0", toml=toml), *flags)
    words = stored_answers("runs/r")["0"].split()
    assert words[:2] == ["imported", "ran"]
    assert words[2] == "harness" or where == "none"
    assert not Path("script-ran").exists()


@pytest.mark.parametrize("source", ["git", *(pytest.param(name, marks=heavy) for name in ("url", "folder"))])
def test_what_a_package_depends_on_comes_from_the_registry_too(publish, node, tmp_path, own_cache, source):
    (tmp_path / "package.json").write_text('{"name": "word", "version": "1.0.0"}')
    places = {"git": f"git+{tmp_path.as_uri()}", "url": publish("word"), "folder": f"file:{tmp_path}"}
    publish("tool", dependencies={"word": places[source]})
    with pytest.raises(BenchsealError, match="EALLOW"):
        npm.install_npm(["tool"], node)
    assert list((own_cache / "packages").iterdir()) == []


@heavy
def test_builds_are_chosen_for_the_node_that_runs_them_and_installed_once(publish, node, capsys):
    for cpu in ("x64", "arm64"):
        publish(cpu, cpu=[cpu])
    publish("tool", optionalDependencies={"x64": "1", "arm64": "1"})
    for cpu in ("x64", "arm64", "x64"):
        folder = npm.install_npm(["tool"], replace(node, cpu=cpu))
        assert {path.name for path in folder.glob("[!.]*")} == {"tool", cpu}
    assert capsys.readouterr().err.count("Installing tool") == 2


@heavy
def test_recorded_versions_are_installed_after_newer_ones_are_out(publish, node, own_cache, tmp_path):
    def publish_all(minor):
        for major in (1, 2):
            publish("word", version=f"{major}.{minor}.0")
        publish("other", version=f"1.{minor}.0", dependencies={"word": "^2"})
        publish("@our/tool", version=f"1.{minor}.0", dependencies={"word": "^1", "other": "*", "as": "npm:word@1.0.0"})

    def install(recorded=None):
        for cache in (own_cache / "packages", tmp_path / "npm"):
            shutil.rmtree(cache, ignore_errors=True)
        return npm.npm_versions(npm.install_npm(["@our/tool@^1"], node, recorded))

    publish_all(0)
    first = install()
    assert (first["word"], first["other > word"], first["as"]) == ("1.0.0", "2.0.0", "npm:word@1.0.0")
    publish_all(1)
    assert install()["other > word"] == "2.1.0"
    assert install(Environment(npm=first | {"unasked": "1.0.0"})) == first


@heavy
def test_an_image_without_node_is_named(cli, docker):
    assert f"{PYTHON_IMAGE} has no Node.js" in cli(*node_harness("tool"), "--sandbox", docker, exit_code=2).stderr


def test_no_node_and_an_old_npm_are_named(tmp_path, monkeypatch, own_cache):
    (tmp_path / "npm").write_text("#!/bin/sh\necho undefined")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchsealError, match="Put `node` on PATH"):
        npm.find_node()
    with pytest.raises(BenchsealError, match="npm install --global"):
        npm.install_npm(["tool"], npm.Node("node", "linux", "x64", "glibc"))


@pytest.mark.parametrize(
    "package",
    ["./tool", "owner/tool", "--global", "tool.tgz", "a@..", "a@npm:b", "a@file:b", "https://me:secret@example.org/a"],
)
def test_only_names_in_the_registry_are_taken(cli, package):
    said = cli(*node_harness(package), exit_code=2).stderr
    assert "line 3: npm.0: write a name in npm's registry" in said
    assert "secret" not in said


def test_a_memory_declares_packages(tmp_path):
    def choose(line):
        (tmp_path / "mine.py").write_text(f"{line}\n{MEMORY}")
        return with_memory(load_harness("memory"), str(tmp_path / "mine.py"))

    harness = choose("npm = ['@our/tool@^1.2', 'word']")
    assert harness.npm == ("@our/tool@^1.2", "word")
    assert b"@our/tool" in harness.files["harness.toml"].content
    with pytest.raises(UsageError, match="npm's registry"):
        choose("npm = ['../tool']")
