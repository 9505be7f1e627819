"""`go tool pprof` is the judge of what we write."""

import re

import lens
import pytest
from lens import Frame
from support import folded, proclens, run

pytestmark = pytest.mark.usefixtures("folder")


def pprof(recording, report, *options):
    proclens("report", recording, "--format", "pprof", "-o", "out.pb.gz", *options)
    result = run("go", "tool", "pprof", report, "-unit=B", "out.pb.gz")
    assert result.stderr in ("", "Main binary filename not available.\n")
    return result.stdout


def traces(recording, *options):
    """As support.folded gives them."""
    stacks = {}
    for trace in re.split(r"-+\+-+\n", pprof(recording, "-traces", *options))[1:-1]:
        value, names = trace.strip().split(maxsplit=1)
        path = tuple(name.strip().removesuffix(" (inline)") for name in names.split("\n"))[::-1]
        stacks[path] = stacks.get(path, 0) + int(value.rstrip("B"))
    return {path: value for path, value in stacks.items() if value}


def test_every_metric_is_there_and_the_chosen_one_is_the_default():
    stacks = {("main", "a"): (100, 7, 1), ("main", "b"): (0, 30, 2)}
    lens.write("a.lens", stacks, metrics=("peak", "live", "allocations"))
    raw = pprof("a.lens", "-raw", "--metric", "live")
    assert "live/bytes[dflt] peak/bytes allocations/count" in raw
    assert re.search(r" 7 +100 +1:", raw) and re.search(r" 30 +0 +2:", raw)
    assert traces("a.lens") == {("main", "a"): 100}


def test_lines_inlining_and_mappings():
    main = Frame("main", "main.c", 3, "/bin/program", "aa11", 0x1000)
    outer = Frame("outer", "lib.c", 20, "/lib/libx.so.1", "bb22", 0x2345)
    inner = outer._replace(name="std::vector<int>::grow", file="vector", line=7, inlined_into=outer)
    raw = pprof(lens.write("a.lens", {(main, inner): 9}), "-raw")
    assert re.search(r"0x2345 M=2 std::vector<int>::grow vector:7 .*\n +outer lib.c:20", raw)
    assert re.search(r"0x1000 M=1 main main.c:3", raw)
    assert re.search(r"1: \S+ /bin/program aa11 \[FN\]", raw)
    assert re.search(r"2: \S+ /lib/libx.so.1 bb22 .*\[IN\]", raw)


def test_notes_and_unknown_values_become_comments():
    lens.write("a.lens", {("a",): lens.UNKNOWN, ("b",): 1}, notes=[(lens.INCOMPLETE, "why")])
    comments = pprof("a.lens", "-comments")
    assert "incomplete: why" in comments and "peak is unknown" in comments


def test_a_difference_keeps_its_signs():
    lens.write("old.lens", {("a",): 50, ("b",): 1})
    lens.write("new.lens", {("a",): 20, ("b",): 5})
    assert traces("new.lens", "--base", "old.lens") == {("a",): -30, ("b",): 4}


def test_a_deep_stack_and_a_name_that_is_not_utf8():
    path = ("recurse",) * 5000
    found = traces(lens.write("a.lens", {(*path, "bad\udcff"): 3}))
    assert found == {(*path, "bad\\xff"): 3}


def test_an_empty_profile():
    assert "peak/bytes" in pprof(lens.write("a.lens", {}), "-raw")


def test_a_real_program_agrees_with_folded():
    proclens("heap", "-o", "a.lens", "--", "sqlite3", ":memory:", "SELECT hex(randomblob(9))")
    expected = folded("a.lens", "--metric", "allocated")
    assert len(expected) > 20
    assert traces("a.lens", "--metric", "allocated") == expected
