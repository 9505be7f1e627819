"""`proclens heap` and `report` beside heaptrack and heaptrack_print."""

import json
import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

import programs
from measure import PROCLENS, Command, CommandFailed, best_times
from table import AgreementRow, Row, count, kibibytes, mebibytes, nanoseconds, seconds

SCALING_PAIRS = 48_000_000


@dataclass
class Workload:
    name: str
    prepare: Callable[[Path], list]
    time_target: float = 1 / 4
    time_goal: float = 1 / 10
    held_out: bool = False  # a check on the tuning: never tune to one of these


WORKLOADS = [
    Workload("python", programs.python),
    Workload("sqlite", programs.sqlite),
    Workload("clang", programs.clang),
    Workload("search-index", programs.search_index),
    Workload(
        "16-threads", partial(programs.malloc_threads, threads=16, pairs=16_000_000), 1 / 15, 1 / 50
    ),
    Workload("perl", programs.perl, held_out=True),
    Workload("gcc", programs.gcc, held_out=True),
    Workload("git", programs.git, held_out=True),
    Workload("live-blocks", programs.live_blocks),
]


def heaptrack_without_gui(folder):
    """heaptrack's script opens the GUI if it finds one beside itself, so a copy runs elsewhere."""
    script = folder / "heaptrack" / "bin" / "heaptrack"
    if not script.exists():
        installed = shutil.which("heaptrack")
        if not installed:
            raise CommandFailed("heaptrack is not installed")
        script.parent.mkdir(parents=True)
        shutil.copy(installed, script)
        (script.parents[1] / "lib").symlink_to(Path(installed).resolve().parents[1] / "lib")
    return script


class Comparison:
    """One program, run plain, under proclens and under heaptrack."""

    def __init__(self, words, folder):
        def command(name, *words):
            return Command(list(words), folder / name, programs.ENVIRONMENT)

        heaptrack = heaptrack_without_gui(folder)
        # heaptrack does not follow children, so g++ is told to start each of its own under it.
        follow = ["-wrapper", heaptrack] if words[0] == "g++" else []
        self.plain = command("plain", *words)
        self.ours = command("ours", PROCLENS, "heap", "--", *words)
        self.sampled = command("sampled", PROCLENS, "heap", "--sample", "512k", "--", *words)
        self.peer = command("peer", heaptrack, *words, *follow)
        self.viewer = partial(command, "viewer")
        self.recorded = False

    def times(self):
        self.recorded = True
        return [times.wall for times in best_times(self.plain, self.ours, self.peer)]

    def peak_memory(self):
        self.recorded = True
        return [command.peak_memory() for command in (self.plain, self.ours, self.peer)]

    def recordings(self):
        """Ours, and a list of heaptrack's, which writes one for each process."""
        if not self.recorded:
            self.ours.output()
            self.peer.output()
            self.recorded = True
        (ours,) = self.ours.folder.glob("*.lens")
        return ours, sorted(self.peer.folder.glob("heaptrack.*"))


def time_row(name, workload, comparison):
    plain, ours, peer = comparison.times()
    remark = f"added to {seconds(plain)}" + ("; held out" if workload.held_out else "")
    return Row(
        name, ours - plain, peer - plain, seconds, workload.time_target, workload.time_goal, remark
    )


def sampled_row(name, workload, comparison):
    plain, sampled = best_times(comparison.plain, comparison.sampled)
    remark = "peer: the plain run" + ("; held out" if workload.held_out else "")
    return Row(name, sampled.wall, plain.wall, seconds, 1.03, remark=remark)


def memory_row(name, workload, comparison):
    plain, ours, peer = comparison.peak_memory()
    return Row(name, ours, peer, mebibytes, 1, remark=f"{mebibytes(plain)} alone")


def report_row(name, workload, comparison):
    recording, peer_files = comparison.recordings()
    ours, *peer = best_times(
        comparison.viewer(PROCLENS, "report", recording),
        *(comparison.viewer("heaptrack_print", file) for file in peer_files),
    )
    return Row(name, ours.wall, sum(times.wall for times in peer), seconds, 1 / 3)


def size_row(name, workload, comparison):
    recording, peer_files = comparison.recordings()
    peer = sum(file.stat().st_size for file in peer_files)
    return Row(name, recording.stat().st_size, peer, kibibytes, 1)


def calls_row(name, workload, comparison):
    recording, peer_files = comparison.recordings()
    total_only = ["--metric", "allocations", "--format", "json", "--hide", "."]
    ours = json.loads(comparison.viewer(PROCLENS, "report", recording, *total_only).output())
    peer = 0
    for file in peer_files:
        summary = comparison.viewer("heaptrack_print", "-p0", "-a0", "-T0", "-f", file).output()
        peer += int(re.search(r"^calls to allocation functions: (\d+)", summary, re.M)[1])
    return AgreementRow(name, ours["total"], peer, count, 0.001)


MEASURES = {
    "time": time_row,
    "sampled": sampled_row,
    "memory": memory_row,
    "report": report_row,
    "size": size_row,
    "calls": calls_row,
}


def start_rows(selection, folder):
    name = "heap/true/time"
    if name in selection:
        _, ours, peer = Comparison([shutil.which("true")], folder).times()
        yield Row(name, ours, peer, seconds, 1 / 2, remark="the whole command")


def scaling_rows(selection, folder):
    names = {threads: f"heap/{threads}-threads/cpu" for threads in (2, 16)}
    counts = [threads for threads, name in names.items() if name in selection]
    if not counts:
        return
    commands = [
        Comparison(programs.malloc_threads(folder, threads, SCALING_PAIRS), folder).ours
        for threads in (1, *counts)
    ]
    one, *others = (times.cpu / (2 * SCALING_PAIRS) for times in best_times(*commands))
    for threads, cost in zip(counts, others):
        yield Row(names[threads], cost, one, nanoseconds, 1.5, remark="a call; peer: one thread")


def rows(selection, folder):
    yield from start_rows(selection, folder)
    yield from scaling_rows(selection, folder)
    for workload in WORKLOADS:
        names = {f"heap/{workload.name}/{measure}": row for measure, row in MEASURES.items()}
        selected = [name for name in names if name in selection]
        if selected:
            comparison = Comparison(workload.prepare(folder), folder)
            yield from (names[name](name, workload, comparison) for name in selected)
