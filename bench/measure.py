"""Runs whole commands, and measures their time or their memory."""

import os
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
WORKLOADS = BENCH / "workloads"
PROCLENS = Path(os.environ.get("PROCLENS_BUILD", BENCH.parent / "build")).resolve() / "proclens"

SAMPLE_SECONDS = 0.005


class CommandFailed(Exception):
    pass


class Times(NamedTuple):
    wall: float
    cpu: float


@dataclass
class Command:
    """Each run starts in an empty `folder`, and its output files stay there until the next."""

    words: list
    folder: Path
    environment: dict = field(default_factory=dict)

    def empty_folder(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)

    @contextmanager
    def running(self, stdout=subprocess.DEVNULL, stdin=subprocess.DEVNULL):
        words = [str(word) for word in self.words]
        # Neither side may spend its time on the network.
        environment = {**os.environ, "DEBUGINFOD_URLS": "", **self.environment}
        if not shutil.which(words[0]):
            raise CommandFailed(f"{words[0]} is not installed")
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(
                words,
                cwd=self.folder,
                env=environment,
                stdin=stdin,
                stdout=stdout,
                stderr=errors,
            ) as process:
                yield process
            if process.returncode:
                errors.seek(0)
                message = errors.read().decode(errors="replace")
                raise CommandFailed(f"{shlex.join(words)} exited {process.returncode}\n{message}")

    def output(self):
        self.empty_folder()
        with self.running(subprocess.PIPE) as process:
            return process.stdout.read().decode(errors="replace")

    def times(self):
        self.empty_folder()
        cpu, wall = children_cpu_time(), time.perf_counter()
        with self.running() as process:
            process.wait()
        return Times(time.perf_counter() - wall, children_cpu_time() - cpu)

    def peak_memory(self):
        """The highest sampled sum of PSS over the process tree. Sampling slows the command."""
        self.empty_folder()
        peak = 0
        with self.running() as process:
            while process.poll() is None:
                peak = max(peak, tree_pss(process.pid))
                time.sleep(SAMPLE_SECONDS)
        return peak


def children_cpu_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tree_pss(pid):
    process = Path("/proc", str(pid))
    try:
        lists = [path.read_text() for path in process.glob("task/*/children")]
        lines = (process / "smaps_rollup").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    own = sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
    return own + sum(tree_pss(child) for child in " ".join(lists).split())


def best_times(*commands):
    """Each command's least times over rounds in which they take turns.

    Other work on the machine only ever adds time, so the least is the steadiest figure.
    There are three rounds; quick commands get more, and very slow ones two.
    """
    rounds = []
    start = time.perf_counter()
    while True:
        rounds.append([command.times() for command in commands])
        spent = time.perf_counter() - start
        if (len(rounds) >= 3 and spent > 2) or (len(rounds) >= 2 and spent > 20):
            return [Times(*map(min, zip(*runs))) for runs in zip(*rounds)]
