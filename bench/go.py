"""`proclens report` on Go traces, against one profile from Go 1.26's `go tool trace`.

The traces are kept beside the Go releases that scripts/install-conda caches: about 3 GB in all.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from measure import BENCH, PROCLENS, Command, best_times
from table import Row, mebibytes, seconds

RELEASES = {"old": "1.21", "new": "1.26"}
SIZES = {"5MB": 5e6, "200MB": 200e6, "2GB": 2e9}
SERVER = BENCH.parent / "tests/programs/go/server.go"
GO_ENVIRONMENT = {"GOROOT": "", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}

# Tests of the standard library that can be repeated, and in which goroutines wait for each other.
PACKAGE, TESTS = "sync", "^Test(Cond|RWMutex$|Mutex$|WaitGroup$|Once$)"


class Usage(NamedTuple):
    wall: float
    memory: int


def toolchain(release, folder):
    return Path(
        Command([BENCH.parent / "scripts/install-conda", "go", release], folder).output().strip()
    )


def trace_server(go, path, size, folder):
    Command([go, "build", "-o", folder / "server", SERVER], folder / "run", GO_ENVIRONMENT).output()
    Command([folder / "server", path, int(size)], folder / "run").output()


def trace_tests(go, path, size, folder):
    """Repeats the tests as often as it takes to come within a fifth of the size."""
    tests = folder / "tests"
    Command([go, "test", "-c", "-o", tests, PACKAGE], folder / "run", GO_ENVIRONMENT).output()
    repeats = 1
    for _ in range(4):
        options = [f"-test.run={TESTS}", f"-test.count={repeats}", f"-test.trace={path}"]
        Command([tests, "-test.short", *options], folder / "run").output()
        if 0.95 * size <= path.stat().st_size <= 1.2 * size:
            break
        repeats = max(1, round(1.05 * repeats * size / path.stat().st_size))


PROGRAMS = {"http": trace_server, "tests": trace_tests}


def trace_of(program, form, size, folder):
    root = toolchain(RELEASES[form], folder / "run")
    path = root.parent / "traces" / f"{program}-{RELEASES[form]}-{size}.out"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        PROGRAMS[program](root / "bin/go", path.with_suffix(".part"), SIZES[size], folder)
        path.with_suffix(".part").rename(path)
    return path


def ours(trace, folder):
    """The overview, which takes every profile."""
    return Command([PROCLENS, "report", trace], folder / "run")


def peer(trace, folder):
    tool = toolchain(RELEASES["new"], folder / "run") / "bin/trace"
    return Command([tool, "-pprof=sched", trace], folder / "run")


def usage_of(command):
    """One run's time and peak RSS. GNU time starts it, since a child inherits our own peak."""
    report = command.folder / "peak"
    timed = Command(["/usr/bin/time", "-f%M", "-o", report, *command.words], command.folder)
    return Usage(timed.times().wall, int(report.read_text()) * 1024)


def peer_usage(trace, folder):
    """With a remark. If it runs out of memory, what it took until then is a lower bound."""
    available = int(re.search(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[1])
    limit = ["prlimit", f"--data={available * 1024 * 3 // 4}"]
    command = peer(trace, folder)
    script = '"$@" 2>errors || grep -q -E "out of memory|cannot allocate memory" errors'
    usage = usage_of(Command([*limit, "sh", "-c", script, "sh", *command.words], command.folder))
    ran_out = "memory" in (command.folder / "errors").read_text()
    return usage, "; Go's tool ran out of memory there" if ran_out else ""


@cache
def our_usage(trace, folder):
    return Usage(*map(min, zip(*(usage_of(ours(trace, folder)) for _ in range(3)))))


def describe(trace):
    return f"{trace.stat().st_size / 1e6:,.1f} MB"


def small_rows(name, trace, folder):
    our_times, peer_times = best_times(ours(trace, folder), peer(trace, folder))
    yield Row(f"{name}/time", our_times.wall, peer_times.wall, seconds, 0.1, None, describe(trace))


def large_rows(name, trace, folder):
    our, (their, remark) = our_usage(trace, folder), peer_usage(trace, folder)
    remark = describe(trace) + remark
    yield Row(f"{name}/time", our.wall, their.wall, seconds, 1 / 40, 1 / 100, remark)
    yield Row(f"{name}/memory", our.memory, their.memory, mebibytes, 1 / 50, None, remark)


def huge_rows(name, trace, folder):
    """Go's tool would need about 100 GB, so the peer is proclens on a tenth of the trace."""
    smaller = trace_of("http", "new", "200MB", folder)
    our, base = our_usage(trace, folder), our_usage(smaller, folder)
    remark = f"{describe(trace)}; peer: proclens on {describe(smaller)}"
    yield Row(f"{name}/time", our.wall, base.wall, seconds, 11, 10, remark)
    yield Row(f"{name}/memory", our.memory, base.memory, mebibytes, 1.25, 1, remark)


CASES = [
    *((program, form, "5MB", small_rows) for program in PROGRAMS for form in RELEASES),
    *((program, form, "200MB", large_rows) for program in PROGRAMS for form in RELEASES),
    ("http", "new", "2GB", huge_rows),
]


def rows(selection, folder):
    for program, form, size, measure in CASES:
        name = f"go/{program}/{form}/{size}"
        measures = ["time"] if measure is small_rows else ["time", "memory"]
        if any(f"{name}/{each}" in selection for each in measures):
            results = measure(name, trace_of(program, form, size, folder), folder)
            yield from (row for row in results if row.name in selection)
