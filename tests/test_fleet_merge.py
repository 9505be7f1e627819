"""`report` on the recordings of many machines."""

import base64
import gzip
import json
import re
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


def page_answer(name, *arguments):
    page = proclens("report", *arguments, "--format", "html").stdout
    answers = json.loads(re.search(r'id="answers">(.*?)</script>', page, re.S)[1])["answers"]
    packed = answers[f"api/recordings/file/{name}"]["gzip"]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def figures_of(source):
    return [figure["meaning"] for figure in page_answer("overview", source)["figures"]]


@pytest.mark.parametrize("recorder, option", [("waits", "threads"), ("go", "goroutines")])
def test_a_merge_does_not_count_the_lives_that_it_lacks(recorder, option):
    write("a.lens", "a", {("main",): 1}, recorder=recorder, profile="block", metrics=("delay",))
    proclens("report", "a.lens", "a.lens", "-o", "both.lens")
    assert option in figures_of("a.lens")
    assert option not in figures_of("both.lens")
    assert "is a merge" in proclens("report", "both.lens", f"--{option}", status=2).stderr


def test_the_page_calls_the_peak_of_many_recordings_a_sum():
    make_fleet(MANY)
    assert "sum of the processes' peaks" in figures_of("fleet")


def test_the_page_counts_the_sizes_of_one_machine():
    for name, calls in [("a", 3), ("b", 5)]:
        image = lens.batch(lens.IMAGES, 0, [{1: lens.text(name), 2: lens.integer(42)}])
        stacks = {("up to 8 B",): (calls, 8 * calls)}
        lens.write(name, stacks, image, profile="sizes", metrics=("allocations", "allocated"))
    assert page_answer("sizes", "a", "b")["count"] == 8
    assert page_answer("sizes", "a", "b", "--machine", "b")["count"] == 5


def test_refusals():
    make_fleet(FEW)
    for options in [("--machine", "box0"), ("--by-machine",), ("--fail-above", "10%")]:
        assert options[0] in proclens("report", "fleet", "--undeclared", *options, status=2).stderr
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
    assert "would unmap" in proclens("report", "pages/left.lens").stdout
    assert "would unmap" not in proclens("report", "pages").stdout
