"""`proclens pages` beside smem, and `proclens ps` beside ps, in a PID namespace of their own."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import programs
from measure import PROCLENS, Command, CommandFailed, best_times
from table import AgreementRow, Row, mebibytes, seconds

# A server that forks: its libraries and 28 MiB are shared, and each worker has 16 MiB of its own.
SERVER = """
import contextlib, importlib, os, pathlib, sys, sysconfig, warnings
warnings.simplefilter("ignore")
for path in sorted(pathlib.Path(sysconfig.get_config_var("DESTSHARED")).glob("*.so")):
    with contextlib.suppress(ImportError):
        importlib.import_module(path.name.split(".")[0])
shared = b"x" * (28 << 20)
reader, writer = os.pipe()
is_parent = all(os.fork() for _ in range(9))
own = [b"y" * (1000 + number % 2) for number in range(16_000)]
os.close(writer)
if is_parent:
    os.read(reader, 1)
    print("ready", flush=True)
sys.stdin.read()
"""
SMEM = ["smem", "-m"]
BY_FILE = ["pages", "--by", "file"]
BY_SYMBOL = ["pages", "--by", "file,section,symbol"]
RACES = {
    "by-file": (BY_FILE, SMEM, 1 / 8),
    "by-symbol": (BY_SYMBOL, SMEM, 1 / 3),
    "ps": (["ps"], ["ps", "-eo", "pid,pss,uss"], 1 / 1.5),
}


def servers(holder):
    """300 processes with 5 M resident pages, and about 400 mappings each."""
    return [["/usr/bin/python3", "-c", SERVER]] * 30


def small_programs(holder):
    """As many, with 26 mappings each. smem's time goes into parsing, so here it is at its best."""
    return [[holder, 20, 48, 16]] * 15


def one_process(holder):
    return [[holder, 1, 0, 8192]]


@contextmanager
def waiting(words):
    """A process that ends when its input does."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([str(word) for word in words], **pipes) as process:
        if process.stdout.readline() != b"ready\n":
            raise CommandFailed(f"{words[0]} did not start")
        yield process


@contextmanager
def namespace_with(commands):
    """Yields the words that run a command beside these, where it sees no others."""
    unshare = ["unshare", "-pf", "--mount-proc", "--kill-child", "sh", "-c", "echo ready; exec cat"]
    with ExitStack() as stack:
        outer = stack.enter_context(waiting(unshare)).pid
        first = Path(f"/proc/{outer}/task/{outer}/children").read_text().strip()
        enter = ["nsenter", "--target", first, "--pid", "--mount"]
        for words in commands:
            stack.enter_context(waiting([*enter, *words]))
        yield enter


def measure(name, wanted, enter, folder):
    def command(*words):
        return Command([*enter, *words], folder / "run")

    for race, (ours, peer, target) in RACES.items():
        if race in wanted:
            own, other = best_times(command(PROCLENS, *ours), command(*peer))
            remark = f"CPU {seconds(own.cpu)}, against {seconds(other.cpu)} for {peer[0]}"
            yield Row(f"pages/{name}/{race}", own.wall, other.wall, seconds, target, remark=remark)

    def total(metric):
        view = command(PROCLENS, *BY_FILE, "--metric", metric, "--format", "json").output()
        return json.loads(view)["total"]

    if "memory" in wanted:
        inspected = total("rss")
        peak = int(
            command("time", "-f%M", "-o/dev/stdout", PROCLENS, *BY_SYMBOL).output().split()[-1]
        )
        remark = f"the peer is the bound, for {mebibytes(inspected)} inspected"
        bound = inspected / 100 + 30e6
        yield Row(f"pages/{name}/memory", peak * 1024, bound, mebibytes, 1, remark=remark)
    if "pss" in wanted:
        figures = command("ps", "-N", "-C", "ps", "-o", "pss=").output().split()
        kernel = 1024 * sum(map(int, figures))
        yield AgreementRow(f"pages/{name}/pss", total("pss"), kernel, mebibytes, 0.001)


WORKLOADS = {
    "servers": (servers, [*RACES, "memory", "pss"]),
    "few-maps": (small_programs, ["by-file", "by-symbol"]),
    "8GiB": (one_process, ["memory", "pss"]),
}


def rows(selection, folder):
    for name, (commands, measures) in WORKLOADS.items():
        wanted = [each for each in measures if f"pages/{name}/{each}" in selection]
        if not wanted:
            continue
        if os.geteuid() != 0:
            raise CommandFailed("the pages rows need root, for a PID namespace and frame numbers")
        with namespace_with(commands(programs.compile_workload("page_holders.c", folder))) as enter:
            yield from measure(name, wanted, enter, folder)
