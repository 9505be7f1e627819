"""Every command and route on a small input, a usual one, and one ten times as large."""

import json
import os
import subprocess
import time
import urllib.request

from measure import PROCLENS, Command, CommandFailed
from pages import namespace_with, waiting
from programs import compile_workload
from table import Row, mebibytes, milliseconds
from web import own_places

SIZES = [1, 10, 100]
STACKS, PROCESSES, PATHS = 3000, 10, 300
# Ten times the input may take this many times as long: sorting and caches add to the ten.
MOST_GROWTH = 15

HEAP_FORMATS = "top tree json csv folded pprof flame graph html heap_dump".split()
FILE_FORMATS = "top tree paths accesses depfile tar trace trace_inputs html".split()
ANSWERS = "about overview flame flame?inverted=1 flame?search=step_a tree top graph".split()
ANSWERS += (
    "function?function=step_aaaa source?function=step_aaaa timeline allocations sizes".split()
)
ANSWERS += ["buckets?rules=linux", "download"]
SNAPSHOT_ANSWERS = "overview flame mappings allocations".split()
LIVE_ROUTES = "machine machines stats processes processes?pss=1 recordings settings rules".split()


def commands(inputs, size, pid):
    """Those that record come first, and make the files that the others read."""
    program, far = [inputs / "spread", size * STACKS], ["--host", "exec:env"]
    heap, snapshot, files = (inputs / f"{name}.lens" for name in ["heap", "snapshot", "files"])
    yield "heap", ["heap", "-o", heap, "--", *program]
    yield "heap-sample", ["heap", "--sample", "512k", "--", *program]
    yield "heap-leaks", ["heap", "--leaks", "--", *program]
    yield "heap-host", ["heap", *far, "--", *program]
    yield "waits", ["waits", "-o", inputs / "waits.lens", "--", *program]
    yield "files", ["files", "-o", files, "--", "grep", "-r", "-c", "a", inputs / "paths"]
    yield "snapshot", ["snapshot", pid, "--blocks", "-o", snapshot]
    for name, words in {
        "snapshot-plain": ["snapshot", pid],
        "maps": ["maps", pid],
        "pages-symbols": ["pages", pid, "--by", "file,section,symbol"],
        "pages": ["pages"],
        "pages-sharers": ["pages", "--by", "sharers"],
        "ps": ["ps"],
    }.items():
        yield name, words
        yield f"{name}-host", [*words, *far]
    for name in "heap", "snapshot", "files", "waits":
        yield f"report-{name}", ["report", inputs / f"{name}.lens"]
    for name in HEAP_FORMATS:
        yield f"heap-{name}", ["report", heap, "--format", name, "-o", inputs / f"as.{name}"]
    for name in "folded", "pprof", "heap_dump":
        yield f"import-{name}", ["report", inputs / f"as.{name}"]
    yield "report-base", ["report", heap, "--base", heap]
    yield "report-rules", ["report", heap, "--rules", "linux"]
    yield "report-focus", ["report", heap, "--focus", "step_a.b", "--hide", "step_b"]
    for name in FILE_FORMATS:
        target = ["--target", "all"] if name == "depfile" else []
        yield f"files-{name}", ["report", files, "--format", name, "-o", "view", *target]


def requests(recordings, pid):
    heap, snapshot = recordings
    yield from ((f"api-{name}", f"api/recordings/{heap}/{name}") for name in ANSWERS)
    for name in SNAPSHOT_ANSWERS:
        yield f"api-snapshot-{name}", f"api/recordings/{snapshot}/{name}"
    yield from ((f"api-{name}", f"api/{name}") for name in LIVE_ROUTES)
    yield "api-process-row", f"api/processes/{pid}"
    for name in "maps", "pages", "sharers":
        yield f"api-process-{name}", f"api/processes/{pid}/{name}"
    yield "metrics", "metrics"
    yield "heap-scrape", "debug/pprof/heap"


def serve(enter, inputs):
    """Gives a function that fetches a path. The server ends with the namespace."""
    words = [*enter, PROCLENS, "serve", inputs / "heap.lens", inputs / "snapshot.lens"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    # Listing machines must not start the user's adb server.
    (inputs / "adb").symlink_to("/bin/true")
    environment = {**os.environ, **own_places(inputs), "PATH": f"{inputs}:{os.environ['PATH']}"}
    process = subprocess.Popen(words, text=True, env=environment, **pipes)
    base, token = process.stdout.readline().strip().split("#")[0].split("?token=")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.addheaders = [("Authorization", f"Bearer {token}")]
    return lambda path: opener.open(base + path).read()


def peak_and_time(words, folder):
    command = Command(["time", "-f", "%M", "-o", "peak", *words], folder / "run")
    wall = min(command.times().wall for _ in range(2))
    return wall, int((folder / "run/peak").read_text()) << 10


def measure(size, folder):
    inputs = folder / str(size)
    for i in range(size * PATHS):
        path = inputs / f"paths/{i % 97}/{i % 13}/file-{i}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a\n")
    program = compile_workload("spread.c", inputs)
    sleepers = f"for i in $(seq {size * PROCESSES}); do sleep 1000 & done; echo ready; exec cat"
    tracked = [
        "sh",
        "-c",
        'exec "$@" 2>/dev/null',
        "sh",
        PROCLENS,
        "heap",
        "-o",
        inputs / "held.lens",
    ]
    tracked += ["--", program, size * STACKS]
    with namespace_with([["sh", "-c", sleepers]]) as enter, waiting([*enter, *tracked]):
        pid = int(Command([*enter, "pgrep", "-x", "spread"], folder / "run").output())
        within = [*enter, f"--wdns={folder / 'run'}"]
        figures = {
            name: peak_and_time([*within, PROCLENS, *words], folder)
            for name, words in commands(inputs, size, pid)
        }
        fetch = serve(enter, inputs)
        ids = {each["name"]: each["id"] for each in json.loads(fetch("api/recordings"))}
        for name, path in requests([ids["heap.lens"], ids["snapshot.lens"]], pid):
            start = time.perf_counter()
            fetch(path)
            figures[name] = time.perf_counter() - start, None
    return figures


def rows(selection, folder):
    if "scale/time" not in selection:
        return
    if os.geteuid() != 0:
        raise CommandFailed("the scale rows need root, for a PID namespace")
    small, usual, large = (measure(size, folder) for size in SIZES)
    for name, (wall, peak) in large.items():
        remark = f"the peer is the usual size; {milliseconds(small[name][0])} when small"
        remark += f"; {mebibytes(usual[name][1])}, then {mebibytes(peak)}" if peak else ""
        yield Row(f"scale/{name}", wall, usual[name][0], milliseconds, MOST_GROWTH, remark=remark)
