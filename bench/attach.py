"""What `heap -p` does to a running program, beside `heaptrack -p`."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from statistics import median

from measure import PROCLENS, Command, CommandFailed
from programs import compile_workload
from table import Row, milliseconds, nanoseconds

ROUNDS = 5
SECONDS = 0.5


@contextmanager
def steady(folder):
    """The program's pid, and a function that gives its figures since that was last called."""
    command = Command([compile_workload("steady.c", folder)], folder / "program")
    command.empty_folder()
    with command.running(subprocess.PIPE, subprocess.PIPE) as process:

        def figures():
            os.write(process.stdin.fileno(), b"\n")
            return [float(word) for word in process.stdout.readline().split()]

        figures()
        yield process.pid, figures


def attach_briefly(pid, folder):
    words = [PROCLENS, "heap", "-o", "heap.lens", "-p", pid, "--duration", f"{SECONDS}s"]
    Command(words, folder / "ours").output()


def our_round(folder):
    """The longest pause from before the attach until after the detach, and both speeds."""
    with steady(folder) as (pid, figures):
        time.sleep(SECONDS)
        _, before = figures()
        attach_briefly(pid, folder)
        pause, _ = figures()
        time.sleep(SECONDS)
        return pause, before, figures()[1]


def peers_pause(folder):
    """None if the program does not survive the attach."""
    pause = None
    with suppress(CommandFailed), steady(folder) as (pid, figures):
        words = ["heaptrack", "-o", folder / "heaptrack", "-p", str(pid)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(words, start_new_session=True, text=True, **pipes) as peer:
            with suppress(BrokenPipeError, ValueError):
                if any("injection finished" in line for line in peer.stdout):
                    pause, _ = figures()
            os.killpg(peer.pid, signal.SIGKILL)
    return pause


def rows(selection, folder):
    if not any(f"attach/steady/{name}" in selection for name in ["pause", "after"]):
        return
    pause, before, after = map(median, zip(*(our_round(folder) for _ in range(ROUNDS))))
    if "attach/steady/pause" in selection:
        pauses = [pause for pause in (peers_pause(folder) for _ in range(ROUNDS)) if pause]
        if not pauses:
            raise CommandFailed("heaptrack never attached")
        peer = median(pauses)
        remark = "the goal is 20 ms; ours covers the detach too; "
        remark += f"the program survived heaptrack {len(pauses)} times of {ROUNDS}"
        yield Row("attach/steady/pause", pause, peer, milliseconds, 0.1, 0.02 / peer, remark)
    if "attach/steady/after" in selection:
        remark = "for each allocation; peer: before the attach"
        yield Row("attach/steady/after", after, before, nanoseconds, 1.01, remark=remark)
