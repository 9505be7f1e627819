"""Help, mistakes, and the options that `heap` shares with `report`."""

import json
import os
import re
from pathlib import Path

import pytest
from support import build, proclens

pytestmark = pytest.mark.usefixtures("folder")


def test_version():
    assert re.fullmatch(r"proclens \d+\.\d+\.\d+\n", proclens("--version").stdout)


@pytest.mark.parametrize("command", ["heap", "report"])
def test_help_has_examples_and_fits(command):
    general, text = proclens("--help").stdout, proclens(command, "--help").stdout
    assert text == proclens("help", command).stdout
    assert f"\n  proclens {command} " in general
    listed, examples = text.split("\nExamples\n")
    used = re.findall(r" (--[a-z-]+) ", re.sub(r" -- .*", "", examples))
    assert used and all(f" {option} " in listed for option in used)
    assert max(map(len, (general + text).splitlines())) <= 80


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "proclens --help"),
        (["reprot"], "did you mean 'report'"),
        (["report"], "needs a file"),
        (["report", "a", "--fromat=csv"], "did you mean '--format'"),
        (["report", "a", "--format", "josn"], "did you mean 'json'"),
        (["report", "a", "--metric"], "--metric needs a value"),
        (["report", "a", "--lines=1"], "takes no value"),
        (["report", "a", "--wait"], "not an option of report"),
        (["report", "a", "-z"], "unknown option '-z'"),
        (["report", "a", "--hide", "("], "--hide '(' is not a regular expression"),
    ],
)
def test_bad_usage(words, message):
    (line,) = proclens(*words, status=2).stderr.splitlines()
    assert line.startswith("proclens: ") and message in line


@pytest.mark.parametrize(
    "options, message",
    [
        (["--metric", "alocations"], "did you mean 'allocations'"),
        (["--profile", "haep"], "did you mean 'heap'"),
        (["--profile", "sizes", "--metric", "peak"], "choose from allocations, allocated"),
        (["--format", "svg"], "unknown format"),
        (["--focus", "[a"], "regular expression"),
        (["--fail-above", "5 parsecs"], "--fail-above"),
        (["--metric", "resident", "--fail-above", "5"], "resident"),
        (["--format", "json", "-o", "missing/view.json"], "missing/view.json"),
        (["--wiat"], "did you mean '--wait'"),
    ],
)
def test_heap_finds_mistakes_before_the_command_starts(options, message):
    (line,) = proclens("heap", *options, "--", "touch", "ran", status=125).stderr.splitlines()
    assert message in line
    assert os.listdir() == []


def test_heap_needs_a_command_but_no_dashes():
    assert "needs a command" in proclens("heap", status=125).stderr
    assert proclens("heap", "-o", "a.lens", "echo", "-o", "--help").stdout == "-o --help\n"


def test_with_a_format_the_output_is_the_view():
    proclens("heap", "--format", "json", "-o", "view", "--", build("views.c", "-O0"))
    assert json.loads(Path("view").read_text())["total"] == 70000
    assert len(list(Path().glob("proclens.views.*.lens"))) == 1


@pytest.mark.parametrize(
    "options, status",
    [
        (["--fail-above", "70000"], 0),
        (["--fail-above", "69999"], 3),
        (["--fail-above", "30000", "--metric", "live"], 0),
        (["--fail-above", "102", "--metric", "allocations"], 3),
        (["--fail-above", "30000", "--ignore", "render"], 0),
        (["--fail-above", "30000", "--focus", "render"], 3),
    ],
)
def test_heap_has_a_budget(options, status):
    result = proclens("heap", *options, "--", build("views.c", "-O0"), status=status)
    assert result.stdout == ""
    assert ("above the limit" in result.stderr) == (status == 3)


def test_a_failing_command_wins_over_the_budget():
    result = proclens("heap", "--fail-above", "1", "--", "sh", "-c", "exit 7", status=7)
    assert "above the limit" in result.stderr
