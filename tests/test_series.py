"""The overviews of a snapshot and of a series, and the progress line."""

import csv
import json
import os
import pty
import re
import shlex
from contextlib import suppress

import pytest
from growing import growing
from support import PROCLENS, proclens, started, timing_bound

pytestmark = pytest.mark.usefixtures("folder")
SERIES = ["--every", "150ms", "--count", "8", "-o", "series.lens"]


@timing_bound
def test_a_leak_comes_before_a_larger_jump():
    with growing() as program:
        program.tell("g", wait=False)
        text = proclens(
            "snapshot", program.pid, *SERIES, env={**os.environ, "COLUMNS": "80"}
        ).stdout
    assert re.search(r"steady growth first\n.*iB/s .* fill .*\s+← leak", text), text
    assert max(map(len, text.splitlines())) <= 80
    following = shlex.split(text.splitlines()[-1])
    assert following == ["next:", "proclens", "report", "series.lens", "--base", "@1"]
    assert re.search(r"\+.* heap +leak", proclens(*following[2:]).stdout)


def test_buckets_have_a_value_for_each_snapshot(folder):
    with growing() as program:
        program.tell("g", wait=False)
        proclens("snapshot", program.pid, *SERIES)
    (folder / "leak.rules").write_text("[{'name': 'Leak', 'stacktrace': ['^fill', '^leak']}]")
    view = ["report", "series.lens", "--rules", "leak.rules"]
    series = json.loads(proclens(*view, "--format", "json").stdout)["root"]["children"][0]["series"]
    assert len(series) == 8 and series == sorted(series) and series[0] < series[-1]
    third = proclens(
        "report",
        "series.lens",
        "--metric",
        "live",
        "--snapshot",
        "3",
        "--focus",
        "^leak",
        "--format",
        "json",
    )
    assert json.loads(third.stdout)["total"] == series[2]
    row = list(csv.DictReader(proclens(*view, "--format", "csv").stdout.splitlines()))[1]
    assert [int(row[f"snapshot_{number}"]) for number in range(1, 9)] == series
    growth = series[-1] - series[0]
    budget = [*view, "--base", "@1", "--focus", "^leak", "--fail-above"]
    proclens(*budget, growth)
    proclens(*budget, growth - 1, status=3)


def test_fragmentation_is_named_with_what_pins_it():
    with growing() as program:
        before = proclens("snapshot", program.pid).stdout
        program.tell("f")
        after = proclens("snapshot", program.pid).stdout
    assert "Fragmentation" not in before and "load_table" in before
    assert "verdict: Fragmentation" in after
    assert re.search(r"pin them\n.* fill .*← fragment", after), after


def test_an_untracked_process_is_told_how_to_get_stacks():
    with growing(tracked=False) as program:
        text = proclens("snapshot", program.pid).stdout
    assert text.startswith(f"growing (pid {program.pid}): one snapshot\n")
    assert "proclens heap" in text and "verdict" not in text


@pytest.mark.parametrize("terminal", ["xterm", "dumb"])
def test_progress_is_one_line_that_is_erased(terminal):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": terminal, "COLUMNS": "30"}
    shown = b""
    with growing(tracked=False) as program:
        command = [PROCLENS, "snapshot", program.pid, *SERIES]
        with started(*command, stderr=theirs, env=environment) as process:
            os.close(theirs)
            with suppress(OSError), open(ours, "rb", buffering=0) as screen:
                while data := screen.read(4096):
                    shown += data
            assert process.wait() == 0 and "proclens:" not in process.stdout.read()
    if terminal == "dumb":
        assert shown == b""
        return
    first, *lines, last = shown.decode().split("\r\033[K")
    assert (first, last) == ("", "") and any(line.startswith("proclens: ") for line in lines)
    assert all(len(line) < 30 and "\n" not in line for line in lines)
