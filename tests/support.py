"""What the end-to-end tests share. PROCLENS_BUILD names the build folder under test."""

import fcntl
import hashlib
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PROCLENS_BUILD", ROOT / "build")).resolve()
PROCLENS = BUILD / "proclens"
# For further looks at a recording that PROCLENS has read. A sanitized one is slow to start.
READER = Path(os.environ.get("PROCLENS_READER", PROCLENS)).resolve()
PROGRAMS = ROOT / "tests" / "programs"

# Names a folder that any user can read, shared by all workers and both passes of a test run.
CACHE_VARIABLE = "PROCLENS_TEST_CACHE"
LASTING_VARIABLE = "PROCLENS_LASTING_CACHE"
HANG_SECONDS = 120
INSTALL_SECONDS = 900
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
# For a test whose result depends on when the scheduler gives a CPU, with no event to wait for.
timing_bound = pytest.mark.flaky(reruns=2)


def run(*command, status=0, timeout=HANG_SECONDS, **options):
    """Runs a command, checks its exit status unless that is None, and returns the result."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def proclens(*arguments, **options):
    return run(PROCLENS, *arguments, **options)


def folded(recording, *options, reader=PROCLENS):
    """A view as {(root, ..., leaf): value}."""
    lines = run(reader, "report", recording, "--format", "folded", *options).stdout.split("\n")[:-1]
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(path.split(";")): int(value) for path, value in pairs}


class Process(subprocess.Popen):
    def communicate(self, input=""):
        """Popen's own reads the descriptors, and so loses what a readline() has buffered."""
        with ThreadPoolExecutor() as pool:
            reads = [stream and pool.submit(stream.read) for stream in (self.stdout, self.stderr)]
            if self.stdin and not self.stdin.closed:
                with suppress(BrokenPipeError), self.stdin:
                    self.stdin.write(input)
        self.wait()
        return tuple(read and read.result() for read in reads)


@contextmanager
def started(*command, **options):
    """A command on pipes, in a session of its own that is killed if it hangs, and at the end."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    words = [str(word) for word in command]
    with Process(
        words, text=True, bufsize=1, start_new_session=True, **{**pipes, **options}
    ) as process:

        def kill():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        guard = threading.Timer(HANG_SECONDS, kill)
        guard.start()
        try:
            yield process
        finally:
            guard.cancel()
            kill()


def eventually(ask):
    """The first answer that is true."""
    deadline = time.monotonic() + HANG_SECONDS / 2
    while not (answer := ask()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return answer


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1].decode()


def wait_until_asleep(pid):
    """A program still touches new pages between its last output and its last system call."""
    eventually(lambda: all(state_of(tid) in "SZ" for tid in os.listdir(f"/proc/{pid}/task")))


@contextmanager
def cpu_seconds_below(limit):
    """Of the commands that run meanwhile. Unlike the clock, that does not depend on the load."""
    before = os.times()
    yield
    after = os.times()
    user = after.children_user - before.children_user
    assert user + after.children_system - before.children_system < limit


def skip_unless_allowed(*command):
    """Skips the test, with the command's own words for why, if it fails."""
    result = run(*command, status=None)
    if result.returncode:
        pytest.skip(f"lacks a privilege: {result.stderr.strip()}")


def cached(name, recipe, make):
    """A file called `name`, which make(path) writes once in a test run for each `recipe`."""
    key = hashlib.sha256(repr((name, recipe)).encode()).hexdigest()[:16]
    path = Path(os.environ[CACHE_VARIABLE], key, name)
    path.parent.mkdir(exist_ok=True)
    path.parent.chmod(0o755)
    with open(path.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            make(path)
            path.chmod(0o755)
    return path


def build(source, *flags, compiler=None, name=None):
    """Compiles a file in tests/programs, optimised and without frame pointers."""
    source = PROGRAMS / source
    compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
    usual = ["-O2", "-g", "-fomit-frame-pointer", "-pthread", "-D_GNU_SOURCE", "-Wall"]
    command = [compiler, *usual, source, *flags]
    return cached(name or source.stem, command, lambda path: run(*command, "-o", path))


def build_library(source, *flags, name=None):
    return build(source, "-shared", "-fPIC", *flags, name=name or f"lib{Path(source).stem}.so")


def build_go(source):
    def make(path):
        environment = {**os.environ, "GOPROXY": "off"}
        run("go", "build", "-o", path, PROGRAMS / source, env=environment)

    return cached(Path(source).stem, source, make)


def from_conda_forge(program, version):
    """The folder of a program that scripts/install-conda knows."""
    if not shutil.which("micromamba"):
        pytest.skip(f"micromamba is needed to install {program} {version}")
    words = [ROOT / "scripts/install-conda", program, version]
    environment = {**os.environ, "XDG_CACHE_HOME": os.environ[LASTING_VARIABLE]}
    result = run(*words, env=environment, timeout=INSTALL_SECONDS)
    return Path(result.stdout.strip())


def proclens_as_ordinary_user():
    """The words that start proclens without root. It is one file, so a copy works anywhere."""
    if os.geteuid() != 0:
        return [PROCLENS]
    return [*AS_NOBODY, cached("proclens", BUILD, lambda path: shutil.copy(PROCLENS, path))]


class Recording:
    """A saved recording, with what the command that made it printed."""

    def __init__(self, path, stdout="", stderr=""):
        self.path, self.stdout, self.stderr = path, stdout, stderr
        self.readers = {}

    def reader_for(self, view):
        """The build under test makes the first view of each kind."""
        reader, self.readers[view] = self.readers.get(view, PROCLENS), READER
        return reader

    def stacks(self, metric, *options):
        is_plain = options[:1] in ((), ("--profile",)) and len(options) <= 2
        reader = self.reader_for("folded") if is_plain else PROCLENS
        return folded(self.path, "--metric", metric, *options, reader=reader)

    def by_leaf(self, metric, *options):
        totals = Counter()
        for stack, value in self.stacks(metric, *options).items():
            totals[stack[-1]] += value
        return totals

    def by_function(self, metric, *options):
        """What each function has together with all that it calls."""
        totals = Counter()
        for stack, value in self.stacks(metric, *options).items():
            totals.update(dict.fromkeys(stack, value))
        return totals

    def json(self, *options):
        return json.loads(proclens("report", self.path, "--format", "json", *options).stdout)

    @property
    def incomplete(self):
        return self.json()["incomplete"]


def heap_command(*command, launcher=(PROCLENS,), options=()):
    return [*launcher, "heap", "-o", "heap.lens", *options, "--", *command]


def heap(*command, launcher=(PROCLENS,), options=(), **run_options):
    """Records a command's heap into heap.lens in the current folder."""
    result = run(*heap_command(*command, launcher=launcher, options=options), **run_options)
    return Recording("heap.lens", result.stdout, result.stderr)


def named(totals, prefix):
    """The entries whose names start with `prefix`, which leaves out the runtime's own blocks."""
    return {name: value for name, value in totals.items() if name.startswith(prefix)}
