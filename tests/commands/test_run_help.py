import re

import click

from benchseal.cli.run import run
from benchseal.cli.run_help import GroupedHelp


def listed(text):
    return re.findall(r"^  (?:-h, )?(--[a-z-]+)", text, re.MULTILINE)


def test_ten_flags_come_first_and_every_flag_is_listed_once(cli):
    text = cli("run", "--help").output
    assert len(listed(text.partition("Start here:")[2].partition("\n\n")[0])) == 10
    assert sorted(listed(text)) == sorted([*(flag.opts[0] for flag in run.params if not flag.hidden), "--help"])


def test_a_flag_that_no_group_names_is_still_listed():
    command = GroupedHelp("run", params=[click.Option(["--new"])])
    assert listed(command.get_help(click.Context(command)).partition("Other:")[2]) == ["--new", "--help"]
