"""Every command in the manual runs, and every link leads somewhere.

A page's `sh` blocks run in order in an empty folder. A block with `title="needs ..."` needs what a test cannot have,
so its benchseal commands are only parsed. A block with `title="FILE"` is written to that file first.
"""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from benchseal import limits
from benchseal.cli import benchseal
from support.provider import KEY, StandIn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]*)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PLAIN_CALL = re.compile(r"^(benchseal [^|<>$*&;\\\n]*)$", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def runs(language, title):
    return language == "sh" and not title.startswith("needs")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(runs(*block[:2]) for block in blocks(page))], ids=lambda page: page.name
)
def test_commands_run(page, cli, locomo, bwrap, tmp_path_factory, monkeypatch):
    with StandIn(lambda seen: "CORRECT") as provider:
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("BENCHSEAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        for language, title, text in blocks(page):
            if title and language != "sh":
                Path(title).write_text(text, encoding="utf-8")
            for piece in filter(str.strip, PLAIN_CALL.split(text) if runs(language, title) else ()):
                if PLAIN_CALL.fullmatch(piece):  # in this process, which saves a start of Python each time
                    cli(*shlex.split(piece, comments=True)[1:])
                else:
                    subprocess.run(["bash", "-ec", piece], check=True)


@each_page
def test_the_other_commands_are_well_formed(page):
    for language, title, text in blocks(page):
        assert language not in ("bash", "shell", "console"), "fence commands as sh, so that they are tested"
        for line in text.replace("\\\n", " ").splitlines() if language == "sh" and title else ():
            words = shlex.split(line, comments=True)
            for path in (word for word in words if re.fullmatch(r"(perf|configs|tests)/\S+", word)):
                assert (ROOT / path).exists()
            if "benchseal" in words[:3] and words[0] != "cd":
                command, rest = benchseal, words[words.index("benchseal") + 1 :]
                while isinstance(command, click.Group):
                    command = command.get_command(click.Context(command), rest.pop(0))
                known = {name for parameter in command.params for name in parameter.opts}
                assert {word.partition("=")[0] for word in rest if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", [*PAGES, ROOT / "tests/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []


def test_every_limit_is_stated():
    page = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.isupper() and name not in ("MB", "GB"):
            shown = limits.in_words(value) if name.endswith("BYTES") else f"{value:,}"
            assert re.search(rf"\| {shown} \|.*`{name}`", page), name


@each_page
def test_the_paths_that_a_page_names_exist(page):
    for path in re.findall(r"[` ]((?:harnesses|perf|tests|verifier)/[a-z_/]+\.py)", page.read_text(encoding="utf-8")):
        assert (ROOT / path).exists(), path


def test_the_architecture_shows_the_package_as_it_is():
    page, package = (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), ROOT / "verifier/benchseal"
    for path in re.findall(r"`(\w+/[\w/.]*)`", page):
        assert (package / path).exists() or (ROOT / path).exists(), path
    table = page.partition("## Where things go")[2].partition("\n## ")[0]
    shown = [re.findall(r"`(\w+)", cell) for cell in re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)]
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["importlinter"][
        "contracts"
    ]
    assert shown == [layer.split(" | ") for contract in contracts for layer in contract.get("layers", ())]


def test_each_fault_of_another_tool_has_its_test():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "tests/README.md").read_text(encoding="utf-8")))
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert named <= set(re.findall(r"^def (test_\w+)", source, re.MULTILINE))
