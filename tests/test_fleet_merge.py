"""`report` on the recordings of many machines."""

import json
import resource
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import lens
from snapshots import in_state
from support import PROCLENS, build, folded, needs_root, proclens, run, skip_unless_allowed

pytestmark = pytest.mark.usefixtures("folder")

FEW, MANY = 3, 70


def write(path, machine, stacks, **options):
    """Each has the pid 42."""
    image = {1: lens.text(machine), 2: lens.integer(42), 6: lens.text("program")}
    lens.write(path, stacks, extra=lens.batch(lens.IMAGES, 0, [image]), **options)


def make_fleet(count):
    """Two recordings a machine. Returns {(machine, *stack): bytes}."""
    Path("fleet").mkdir()
    expected = Counter()
    for i in range(count):
        stacks = {("main", "shared"): 100 + i, ("main", f"own{i % 5}", "leaf"): 7}
        notes = [(lens.INCOMPLETE, "it was cut")] if i == 1 else []
        write(f"fleet/{i}.lens", f"box{i // 2}", stacks, notes=notes)
        expected.update({(f"box{i // 2}", *stack): size for stack, size in stacks.items()})
    return expected


def added(by_machine, machine=None):
    sums = Counter()
    for (name, *stack), size in by_machine.items():
        if machine in (None, name):
            sums[tuple(stack)] += size
    return sums


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))


@pytest.mark.parametrize("count", [FEW, MANY])
def test_a_merge_adds_up_and_splits_again(count):
    expected = make_fleet(count)
    Path("fleet/notes.txt").write_text("no recording")
    proclens("report", "fleet", "-o", "all.lens", preexec_fn=few_descriptors)
    for source in ["fleet", "all.lens"]:
        assert folded(source) == added(expected)
        assert folded(source, "--by-machine") == expected
        assert folded(source, "--machine", "box1") == added(expected, "box1")
        assert json.loads(proclens("report", source, "--format", "json").stdout)["incomplete"]
        assert "added together" in proclens("report", source).stdout
        assert "named 'none'" in proclens("report", source, "--machine", "none", status=2).stderr

        assert "several machines" in proclens("report", source, "--process", 42, status=2).stderr
        assert folded(source, "--process", 42, "--machine", "box0") == added(expected, "box0")
        assert folded(source, "--process", "program") == added(expected)
    proclens("report", "all.lens", "--machine", "box1", "-o", "one.lens")
    assert folded("one.lens") == added(expected, "box1")
    assert folded("fleet", "--base", "all.lens", "--by-machine") == {}


def test_a_merge_keeps_lines_and_what_was_not_measured():
    outer = lens.Frame("outer", "a.c", 3, "/bin/a", "ab", 16)
    stacks = {("main", lens.Frame("inner", "a.h", 9, "/bin/a", "ab", 16, outer)): (5, 6)}
    write("a.lens", "a", stacks, metrics=("peak", "live"))
    write("b.lens", "b", {("main",): 1})
    proclens("report", "a.lens", "b.lens", "-o", "both.lens")
    path = ("main", "outer (a.c:3)", "inner (a.h:9)")
    assert folded("both.lens", "--lines") == {path: 5, ("main",): 1}
    live = proclens("report", "both.lens", "--metric", "live", "--format", "json").stdout
    assert json.loads(live)["total"] is None


def test_refusals():
    make_fleet(FEW)
    assert "being read" in proclens("report", "fleet", "-o", "fleet/0.lens", status=2).stderr
    proclens("report", "fleet", "--machine", "none", "-o", "none.lens", status=2)
    with closing(sqlite3.connect("fleet/2.lens")) as database, database:
        database.execute("UPDATE chunks SET checksum = 1")
    assert "fleet/2.lens" in proclens("report", "fleet", "-o", "none.lens", status=1).stderr
    assert not Path("none.lens").exists()


@needs_root
def test_real_recordings_of_one_pid_on_two_machines():
    skip_unless_allowed("unshare", "--uts", "true")
    Path("pages").mkdir()
    with in_state(build("fleet/holder.c"), 1, "one") as process:
        for name in ["left", "right"]:
            there = ["unshare", "--uts", "sh", "-c", f'hostname {name}; exec "$@"', "sh", PROCLENS]
            run(*there, "pages", process.subject, "--by", "process", "-o", f"pages/{name}.lens")
            run(*there, "snapshot", process.subject, "-o", f"{name}.lens")
    proclens("report", "left.lens", "right.lens", "-o", "both.lens")
    assert f"right: pid {process.subject}" in proclens("report", "both.lens").stdout
    for profile in ["rss", "heap", "maps"]:
        alone = folded("left.lens", "--profile", profile)
        assert folded("both.lens", "--profile", profile, "--machine", "left") == alone

    for i in range(20):
        shutil.copy("pages/left.lens", f"pages/{i}.lens")
    proclens("report", "pages", "-o", "pages.lens")
    names = {(f"one (pid {process.subject}) on {name}",) for name in ["left", "right"]}
    assert folded("pages").keys() == folded("pages.lens").keys() == names
