"""The table in docs/systems.md is what `benchseal guarantees` finds on the real packages."""

import os

import pytest

from benchseal.base import locations

pytestmark = pytest.mark.heavy

SCRIPTED = ("--memory-model", "copyist")
COLUMNS = {
    "Mem0": ("mem0", *SCRIPTED),
    "Mem0, raw": ("mem0", "--set", "infer=false"),
    "Graphiti": ("graphiti", *SCRIPTED),
    "Cognee": ("cognee", *SCRIPTED, "--sandbox-memory", "32"),
    "Hindsight": ("hindsight", *SCRIPTED),
    "LangMem": ("langmem", *SCRIPTED),
    "Caura": ("caura", "--service", "caura={CAURA_TEST_URL}"),
    "MCP": ("mcp-memory",),
    "sqlite": ("sqlite",),
}
STATUS = {"kept": "kept", "**broken**": "broken", "-": "not_tested"}


def published(column):
    page = (locations.ROOT / "docs/systems.md").read_text(encoding="utf-8")
    table = page[page.index("| Guarantee |") :].partition("\n\n")[0]
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines())
    cells = {row[0]: row[header.index(column)] for row in rows}
    return {name: STATUS[cell] for name, cell in cells.items() if cell != "not run"}


@pytest.mark.parametrize("column", COLUMNS)
def test_a_column_of_the_table(cli, bwrap, scripted, column):
    try:
        flags = [word.format_map(os.environ) for word in COLUMNS[column]]
    except KeyError as variable:
        pytest.skip(f"needs a server: set {variable}")
    expected = published(column)
    only = ("--only", ",".join(expected))
    report = cli("guarantees", "--memory", *flags, *only, "--seed", 1, "--timeout", 900, "--json", exit_code=None).json
    assert {name: each["status"] for name, each in report["guarantees"].items()} == expected
