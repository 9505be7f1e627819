"""`proclens snapshot` on a tracked heap of 1 GiB in ten million blocks."""

import re
import statistics
import subprocess
from contextlib import contextmanager
from pathlib import Path

import programs
from measure import PROCLENS, Command
from table import Row, mebibytes, milliseconds

ROUNDS = 5


def ask(meter):
    """The longest call since the last question, and the time of a memcpy or fork, in seconds."""
    meter.stdin.write("\n")
    return [int(word) / 1e9 for word in meter.stdout.readline().split()]


@contextmanager
def running_meter(folder, *arguments):
    words = [PROCLENS, "heap", "--", programs.compile_workload("pause_meter.c", folder), *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=folder, text=True, bufsize=1, **pipes) as meter:
        yield meter, int(meter.stdout.readline())


def rows(selection, folder):
    names = [name for name in ("snapshot/heap/pause", "snapshot/heap/memory") if name in selection]
    if not names:
        return
    with running_meter(folder) as (meter, pid):
        snapshot = Command([PROCLENS, "snapshot", pid], folder / "snapshot")
        pauses = []
        for _ in range(ROUNDS):
            ask(meter)
            whole = snapshot.times().wall
            pause, copy = ask(meter)
            pauses.append(pause)
        memory = snapshot.peak_memory()
        rss = int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024

    remark = f"peer: memcpy; the whole command takes {milliseconds(whole)}"
    results = [
        Row("snapshot/heap/pause", statistics.median(pauses), copy, milliseconds, 1, 0.1, remark),
        Row(
            "snapshot/heap/memory", memory, rss / 100 + 30e6, mebibytes, 1, remark="peer: the bound"
        ),
    ]
    yield from (row for row in results if row.name in names)
