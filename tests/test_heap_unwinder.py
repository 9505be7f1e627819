"""Our stacks equal libunwind's, call for call, in one run of a real program."""

import re
import shutil
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from support import PROGRAMS, ROOT, build, build_library, heap, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

PARSE = "import ast, json.decoder as module; ast.dump(ast.parse(open(module.__file__).read()))"
QUERY = """
    CREATE TABLE t(a, b); CREATE INDEX i ON t(b);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 2000)
    INSERT INTO t SELECT i, json_object('k', hex(i)) FROM n;
    SELECT max(r) FROM (SELECT rank() OVER (ORDER BY x.b) AS r FROM t x JOIN t y USING (b));
"""
COMMANDS = {
    "python": lambda: ["/usr/bin/python3", "-c", PARSE],
    "sqlite": lambda: ["sqlite3", ":memory:", QUERY],
    "clang": lambda: ["clang++", "-O1", "-w", "-c", PROGRAMS / "heap/exceptions.cpp"],
    "threads": lambda: [build(ROOT / "bench/workloads/search_index.cpp"), 50],
}


@cache
def file_name(path):
    return Path(path).resolve().name


@cache
def allocator_ranges(path):
    symbols = run("nm", "--dynamic", "--print-size", "--defined-only", path).stdout
    found = re.findall(r"^(\w+) (\w+) . (?:_Zn[wa]m|(?:strn?dup|wcsdup)@)", symbols, re.M)
    return [range(int(start, 16), int(start, 16) + int(size, 16)) for start, size in found]


def is_below_the_program(path, address):
    """Whether a frame is the witness's, the profiler's or that of operator new or strdup."""
    if Path(path).name.startswith(("libwitness", "libproclens")):
        return True
    return any(address in addresses for addresses in allocator_ranges(path))


def witnessed_stacks(program):
    """Counts of calls by stack. A stack is a tuple of (file name, address), leaf first."""
    counts = memoryview(Path("witness.counts").read_bytes()).cast("I")
    stacks = Counter()
    for line in Path("witness.stacks").read_text().splitlines():
        slot, *fields = line.split("\t")
        frames = [(path or program, int(at)) for path, at in zip(fields[::2], fields[1::2])]
        while is_below_the_program(*frames[0]):
            del frames[0]
        stacks[tuple((file_name(path), address) for path, address in frames)] += counts[int(slot)]
    return stacks


def recorded_stacks(recording):
    """The same, from our pprof export as `go tool pprof` prints it."""
    view = ["--metric", "allocations", "--format", "pprof", "-o", "heap.pprof"]
    proclens("report", recording.path, *view)
    text = run("go", "tool", "pprof", "-raw", "-symbolize=none", "heap.pprof").stdout
    _, samples, locations, mappings = re.split(r"^(?:Samples:|Locations|Mappings)$", text, 3, re.M)
    files = dict(re.findall(r"^(\d+): \S+ (\S+)", mappings, re.M))
    frames = {
        number: (file_name(files[mapping]), int(address, 16))
        for number, address, mapping in re.findall(r"^ *(\d+): (\w+) M=(\d+)", locations, re.M)
    }
    stacks = Counter()
    # The first of a sample's values is that of the chosen metric.
    for count, numbers in re.findall(r"^ *(\d+)[ \d]*: (.*)", samples, re.M):
        stacks[tuple(frames[number] for number in numbers.split())] += int(count)
    return stacks


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.once
def test_stacks_equal_libunwinds(name):
    witness = build_library("heap/witness.c", "-lunwind")
    command = COMMANDS[name]()
    settings = [f"LD_PRELOAD={witness}", "PYTHONMALLOC=malloc"]
    recording = heap(build("heap/quiet_env.c"), *settings, "--", *command)
    theirs = witnessed_stacks(shutil.which(command[0]))
    ours = recorded_stacks(recording)
    differences = [stack for stack in {*ours, *theirs} if ours[stack] != theirs[stack]]
    print(f"{theirs.total()} calls, {len(theirs)} stacks, {len(differences)} differences")
    assert theirs.total() > 10000
    assert [(ours[stack], theirs[stack], stack) for stack in sorted(differences, key=len)[:4]] == []
