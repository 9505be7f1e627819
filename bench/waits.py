"""`proclens waits` beside offcputime and perf. All but the rows of sampling need root."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from measure import BENCH, PROCLENS, Command, CommandFailed, best_times
from programs import compile_workload
from table import AgreementRow, Row, count, kibibytes, nanoseconds, percent, seconds

sys.path.append(str(BENCH.parent / "tests"))

import servers  # noqa: E402

ROUNDS = 5
SECONDS = 2
SETTLE_SECONDS = 0.3

RECORDING = "waits.lens"
EXACT = [PROCLENS, "waits", "-o", RECORDING, "--mode", "exact"]
OURS = {
    "exact": EXACT,
    "all-calls": [*EXACT, "--all-calls"],
    "sample": [PROCLENS, "waits", "-o", RECORDING, "--mode", "sample"],
}
OFFCPUTIME = ["/usr/sbin/offcputime", "--stack-storage-size", 16384]
# Otherwise perf leaves tracefs mounted, and a copy of each file that it sees in ~/.debug.
PERF = ["unshare", "--mount", "perf", "record", "--no-buildid-cache", "-o", "perf.data"]
PERF_SWITCHES = [*PERF, "-e", "sched:sched_switch", "--call-graph", "dwarf"]

VOLUNTARY = ("io", "block", "sleep", "partial")


def has_bpf_link(pid):
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            if "link_id:" in path.read_text():
                return True
    return False


@contextmanager
def attached(words, pid, folder):
    """A tool that uses BPF records the process from before the block until after it."""
    command = Command([*words, "-p", pid], folder)
    command.empty_folder()
    with open(folder / "output", "w") as output, command.running(output) as tool:
        try:
            while tool.poll() is None and not has_bpf_link(tool.pid):
                time.sleep(0.01)
            time.sleep(SETTLE_SECONDS)
            yield
        finally:
            tool.send_signal(signal.SIGINT)
    if words is OFFCPUTIME and not (folder / "output").read_text():
        raise CommandFailed("offcputime saw no waits")


def paths(folder, profile, metric):
    """The recording in a folder, as pairs of a path and its value."""
    options = ["--profile", profile, "--metric", metric, "--format", "folded"]
    text = Command([PROCLENS, "report", folder / RECORDING, *options], folder / "report").output()
    pairs = (line.rsplit(" ", 1) for line in text.splitlines())
    return [(path.split(";"), int(value)) for path, value in pairs]


class Losses:
    """Over several recordings: the waits without a whole stack, by the label that they have."""

    def __init__(self):
        self.labelled = {"count": Counter(), "delay": Counter()}
        self.totals = Counter()

    def add(self, folder, true_count=0):
        """`true_count` is the kernel's count of the times that the program gave up its CPU."""
        for profile in (*VOLUNTARY, "sched"):
            for metric, labelled in self.labelled.items():
                for path, value in paths(folder, profile, metric):
                    self.totals[metric] += value
                    if path[0].startswith("["):
                        labelled[path[0]] += value
                    if metric == "count" and profile in VOLUNTARY:
                        true_count -= value
        if true_count > 0:
            self.labelled["count"]["not counted"] += true_count
            self.totals["count"] += true_count

    def rows(self, prefix):
        units = {"count": count, "delay": lambda delay: seconds(delay / 1e9)}
        for metric, labelled in self.labelled.items():
            causes = "".join(f"; {name}: {units[metric](n)}" for name, n in labelled.most_common(3))
            lost, total = sum(labelled.values()), self.totals[metric]
            remark = f"peer: all waits{causes}"
            yield Row(f"{prefix}/lost-{metric}", lost, total, units[metric], 0.001, remark=remark)


def take_turns(ways, measure):
    """The figures of each way. Those of a scheduler have two peaks, so take their median."""
    rounds = [[measure(way) for way in ways] for _ in range(ROUNDS)]
    return dict(zip(ways, zip(*rounds)))


def spread(figures, unit):
    return f"{unit(median(figures))} ({unit(min(figures))} to {unit(max(figures))})"


def trade_bytes(way, placement, folder, duration=None):
    """The seconds for each pass of the byte, and the program's count of its waits."""
    program = [compile_workload("trade_bytes.c", folder), placement, duration or SECONDS]
    recorder = {**OURS, "perf": PERF_SWITCHES}.get(way)
    command = Command([*recorder, "--", *program] if recorder else program, folder / way)
    command.empty_folder()
    with command.running(subprocess.PIPE, subprocess.PIPE) as process:
        process.stdout.readline()
        is_peer = way == "offcputime"
        with attached(OFFCPUTIME, process.pid, folder / "peer") if is_peer else nullcontext():
            process.stdin.close()
            printed = process.stdout.read()
    each, waits = printed.split()
    return float(each), int(waits)


def pipe_rows(prefix, folder):
    placement = prefix.split("/")[1]
    losses = Losses()

    def measure(way):
        each, waits = trade_bytes(way, placement, folder)
        if way == "exact":
            losses.add(folder / way, waits)
        return each

    ways = ["plain", "exact", "offcputime", *(["all-calls"] if placement == "pinned" else [])]
    figures = take_turns(ways, measure)
    plain = median(figures["plain"])
    added = {way: median(figures[way]) - plain for way in ways}
    remark = f"added to {spread(figures['plain'], nanoseconds)} a pass"
    remark += f"; perf adds {nanoseconds(measure('perf') - plain)}"
    row = Row(f"{prefix}/time", added["exact"], added["offcputime"], nanoseconds, 1, 0.5, remark)
    yield row
    if "all-calls" in added:
        remark = "with --all-calls; the peer times no calls"
        yield replace(row, name=f"{prefix}/all-calls", ours=added["all-calls"], remark=remark)
    yield from losses.rows(prefix)


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


# offcputime follows one process, so each of these has one that does the work. Each gives its pid,
# and a function that measures its rate.


@contextmanager
def redis():
    with servers.running(servers.Redis(appendfsync="no")) as server:
        yield server.pid, lambda: server.load(SECONDS)


@contextmanager
def nginx():
    with servers.running(servers.Nginx(workers=1)) as server:
        server.load(SECONDS)
        (worker,) = children(server.pid)
        yield worker, lambda: server.load(SECONDS)


@contextmanager
def postgres():
    """A connection's process lasts as long as it does, so one client runs throughout."""

    def ask(query):
        return server.tool("psql", "--no-psqlrc", "-At", "-F", " ", "-c", query).stdout.split()

    def progress():
        return map(float, ask("SELECT n, extract(epoch FROM clock_timestamp()) FROM counter"))

    def rate():
        before, start = progress()
        time.sleep(SECONDS)
        after, end = progress()
        return (after - before) / (end - start)

    with servers.running(servers.Postgres(hold_ms=0)) as server:
        address = ["-h", servers.HOST, "-p", str(server.port), "-U", "test", "postgres"]
        words = [servers.POSTGRES / "pgbench", "-n", "-f", "update.sql", "-T", "3600", *address]
        options = {"cwd": server.folder, "env": servers.ENVIRONMENT, "stdout": subprocess.DEVNULL}
        with subprocess.Popen(words, **options) as client:
            try:
                if not rate():
                    raise CommandFailed("pgbench changes nothing")
                (backend,) = ask(
                    "SELECT pid FROM pg_stat_activity WHERE application_name='pgbench'"
                )
                yield int(backend), rate
            finally:
                client.kill()


SERVERS = {"redis": redis, "nginx": nginx, "postgres": postgres}


def server_rows(prefix, folder):
    tools = {"plain": None, "exact": EXACT, "offcputime": OFFCPUTIME}
    losses = Losses()
    with SERVERS[prefix.split("/")[1]]() as (pid, rate):

        def measure(way):
            with attached(tools[way], pid, folder / way) if tools[way] else nullcontext():
                figure = rate()
            if way == "exact":
                losses.add(folder / way)
            return figure

        figures = take_turns(tools, measure)
    plain, ours, peer = map(median, figures.values())
    remark = f"lost, of {spread(figures['plain'], lambda rate: count(round(rate)))} a second"
    yield Row(f"{prefix}/throughput", 1 - ours / plain, 1 - peer / plain, percent, 1, remark=remark)
    yield from losses.rows(prefix)


def size_rows(prefix, folder):
    def size(way, name, duration):
        trade_bytes(way, "pinned", folder, duration)
        return (folder / way / name).stat().st_size

    ours, peer = size("exact", RECORDING, SECONDS), size("perf", "perf.data", SECONDS)
    yield Row(f"{prefix}/perf", ours, peer, kibibytes, 1 / 100, remark="peer: perf")
    longer = size("exact", RECORDING, 10 * SECONDS)
    yield Row(f"{prefix}/growth", longer, ours, kibibytes, 1.25, remark="peer: 1/10 of the run")


def start_rows(prefix, folder):
    ways = {"exact": EXACT, "perf": PERF}
    commands = [Command([*words, "--", "true"], folder / way) for way, words in ways.items()]
    ours, peer = (times.wall for times in best_times(*commands))
    remark = "peer: perf record -- true; the goal is 0.3 s"
    yield Row(f"{prefix}/time", ours, peer, seconds, 1, 0.3 / peer, remark)


def sampling_rows(prefix, folder):
    figures = take_turns(["plain", "sample"], lambda way: trade_bytes(way, "pinned", folder)[0])
    plain, ours = map(median, figures.values())
    remark = f"peer: the plain program, {spread(figures['plain'], nanoseconds)} a pass"
    yield Row(f"{prefix}/time", ours, plain, nanoseconds, 1.03, remark=remark)

    program = compile_workload("short_waits.c", folder)
    command = Command([*OURS["sample"], "--", program], folder / "sample")
    for profile, truth in map(str.split, command.output().splitlines()):
        ours = sum(delay for _, delay in paths(command.folder, profile, "delay")) / 1e9
        remark = "peer: the program's own clock"
        yield AgreementRow(f"{prefix}/{profile}", ours, float(truth), seconds, 0.1, remark=remark)


LOSSES = ["lost-count", "lost-delay"]
# The rows of a workload come from the same runs.
WORKLOADS = {
    "pinned": (pipe_rows, ["time", "all-calls", *LOSSES]),
    "apart": (pipe_rows, ["time", *LOSSES]),
    "unpinned": (pipe_rows, ["time", *LOSSES]),
    **{name: (server_rows, ["throughput", *LOSSES]) for name in SERVERS},
    "size": (size_rows, ["perf", "growth"]),
    "start": (start_rows, ["time"]),
    "sampling": (sampling_rows, ["time", "io", "block", "sleep"]),
}


def rows(selection, folder):
    for workload, (measure, names) in WORKLOADS.items():
        prefix = f"waits/{workload}"
        if not any(f"{prefix}/{name}" in selection for name in names):
            continue
        if os.geteuid() != 0 and measure is not sampling_rows:
            raise CommandFailed(f"the rows of {prefix} need root, for BPF")
        yield from (row for row in measure(prefix, folder) if row.name in selection)
