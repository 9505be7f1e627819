"""The page's flame graph of a profile with millions of nodes, against `go tool pprof -http`."""

import json
import shutil

import go
import programs
from measure import BENCH, PROCLENS, Command, CommandFailed
from table import Row, milliseconds, seconds

ROUNDS = 3
LONGEST_SECONDS = 120
MOST_BYTES = 8 << 30

# The limits that stand where a peer's time would.
LIMITS = {"first": 1, "zoom": 0.1, "search": 0.1, "metric": 0.1}


def own_places(folder):
    return {f"XDG_{name}_HOME": str(folder / name) for name in ["CONFIG", "DATA", "STATE"]}


def browser_command(script, arguments, folder):
    """What runs a script of this folder, with Chromium's path before the arguments."""
    driver = folder / "driver.cjs"
    bundle = ["esbuild", "--bundle", "--platform=node", "--packages=external"]
    Command([*bundle, BENCH / script, f"--outfile={driver}"], folder / "run").output()
    environment = {"NODE_PATH": str(BENCH.parent / "node_modules"), **own_places(folder)}
    words = ["node", driver, shutil.which("chromium"), *arguments]
    return Command(words, folder / "run", environment)


def time_in_browser(kind, words, folder):
    arguments = [kind, LONGEST_SECONDS, "prlimit", f"--data={MOST_BYTES}", *words]
    return json.loads(browser_command("flame.ts", arguments, folder).output())


def best_of_ours(recording, folder):
    words = [PROCLENS, "serve", recording]
    rounds = [time_in_browser("proclens", words, folder) for _ in range(ROUNDS)]
    for times in rounds:
        if "failure" in times:
            raise CommandFailed(f"the flame graph {times['failure']}")
    return {name: min(times[name] for times in rounds) for name in rounds[0]}


def time_of_peer(recording, folder):
    export = folder / "export.pb.gz"
    Command(
        [PROCLENS, "report", recording, "--metric=allocated", "-o", export], folder / "run"
    ).output()
    tool = [go.toolchain(go.RELEASES["new"], folder / "run") / "bin/go", "tool", "-n", "pprof"]
    pprof = Command(tool, folder / "run", go.GO_ENVIRONMENT).output().strip()
    options = ["-http=127.0.0.1:", "-no_browser", "-symbolize=none", "-sample_index=allocated"]
    return time_in_browser("pprof", [pprof, *options, export], folder)


def branching(folder):
    return [programs.compile_workload("branching.c", folder)]


# Python's stacks merge into far fewer nodes when they go by name. Those of `branching` do not.
WORKLOADS = {"python": programs.python, "branching": branching}


def rows_of(workload, names, folder):
    recording = folder / "heap.lens"
    words = [PROCLENS, "heap", "-o", recording, "--", *WORKLOADS[workload](folder)]
    Command(words, folder / "run", programs.ENVIRONMENT).output()
    ours = best_of_ours(recording, folder)
    for name in names:
        row = f"web/{workload}/{name}"
        if name in LIMITS:
            yield Row(row, ours[name], LIMITS[name], milliseconds, 1, remark="against the limit")
            continue
        peer = time_of_peer(recording, folder)
        remark = f"pprof {peer['failure']}" if "failure" in peer else "from the command's start"
        yield Row(row, ours["whole"], peer["whole"], seconds, 0.2, remark=remark)


def rows(selection, folder):
    for workload in WORKLOADS:
        names = [name for name in [*LIMITS, "pprof"] if f"web/{workload}/{name}" in selection]
        if names:
            yield from rows_of(workload, names, folder)
