"""Each recorder is killed at random moments, and has its disk filled. The program is not harmed."""

import os
import random
import re
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support import (
    PROCLENS,
    READER,
    Recording,
    build,
    eventually,
    needs_root,
    run,
    skip_unless_allowed,
    started,
    state_of,
)

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.once]

# `make stress` asks for 1,000. Each recorder has its share, in hundredths.
KILLS = int(os.environ.get("PROCLENS_KILLS", 10))
SEED = int(os.environ.get("PROCLENS_KILL_SEED", 1))
BATCH = 25
OUTPUT = "started\nfinished\nstatus 7\n"
SERIES = "--every 10ms --count 3"


def kills(recorders):
    """In batches, so that no program comes near the time after which it counts as hung."""
    cases = []
    for words, share in recorders.items():
        count = max(KILLS * share // 100, 2)
        for first in range(0, count, BATCH):
            seeds = range(SEED + first, SEED + min(first + BATCH, count))
            cases.append(
                pytest.param(words.split(), seeds, id=f"{words} {first}", marks=marks_of(words))
            )
    return pytest.mark.parametrize("words, seeds", cases)


def each(*recorders):
    cases = [pytest.param(words.split(), id=words, marks=marks_of(words)) for words in recorders]
    return pytest.mark.parametrize("words", cases)


def marks_of(words):
    return [needs_root] if "exact" in words else []


OF_COMMANDS = {
    "heap": 8,
    "heap --leaks": 8,
    "heap --host exec:env": 8,
    "waits --mode exact": 5,
    "waits --mode sample": 5,
    "files": 10,
}
ATTACHING = {
    "heap --duration 5ms -p": 30,
    "heap --leaks --duration 5ms -p": 5,
    "waits --mode exact --duration 20ms -p": 3,
    "waits --mode sample --duration 20ms -p": 3,
}
OF_TRACKED = {f"snapshot {SERIES} --blocks -p": 8, f"snapshot {SERIES} --leaks -p": 7}


def brief_command():
    """It writes to a file, since the pipes to another machine close with proclens."""
    script = f"exec >output 2>&1; echo started; {build('steady.c')} brief; echo status $?"
    return ["--", "sh", "-c", script]


def record(words, *operands, seconds=-1):
    """Returns when no process is left of it."""
    for path in Path().glob("out.lens*"):
        path.unlink()
    command = [PROCLENS, words[0], "-o", "out.lens", *words[1:], *operands]
    run(build("steady.c"), "killing", int(seconds * 1e6), *command)


def check_what_was_saved():
    if not Path("out.lens").exists():
        return
    for number in range(1, 4):
        view = ["--snapshot", number, "--format", "json"]
        result = run(READER, "report", "out.lens", *view, status=None)
        if result.returncode:
            assert re.search("has no snapshot|holds no profile", result.stderr), result.stderr
            return


def kill_at_random(words, seeds, operands, check):
    """Each kill comes within the time that a whole run takes."""
    began = time.monotonic()
    record(words, *operands)
    whole = time.monotonic() - began
    assert Recording("out.lens").json()["root"]
    check()
    for seed in seeds:
        record(words, *operands, seconds=random.Random(seed).uniform(0, whole))
        check()
        check_what_was_saved()


@kills(OF_COMMANDS)
def test_a_command_runs_to_its_end_or_never_starts(words, seeds):
    def check():
        output = Path("output")
        assert not output.exists() or output.read_text() == OUTPUT
        output.unlink(missing_ok=True)

    kill_at_random(words, seeds, brief_command(), check)


def check_health(process, pid):
    print(file=process.stdin)
    assert process.stdout.readline() == "well\n", process.stderr.read()
    for tid in os.listdir(f"/proc/{pid}/task"):
        assert "TracerPid:\t0\n" in Path(f"/proc/{tid}/status").read_text()
        assert state_of(tid) not in "Tt"


@contextmanager
def lasting(*launcher):
    with started(*launcher, build("steady.c"), "lasting") as process:
        pid = int(process.stdout.readline())
        yield process, pid
        output, errors = process.communicate()
        assert (output, process.returncode) == ("finished\n", 7), errors


@kills(ATTACHING)
def test_a_running_process_goes_on_and_can_be_attached_to(words, seeds):
    with lasting() as (process, pid):

        def check():
            check_health(process, pid)
            if words[0] == "heap":
                result = run(PROCLENS, "heap", "-o", "clean.lens", "--duration", "5ms", "-p", pid)
                assert "wholly" not in result.stdout + result.stderr, result.stdout

        kill_at_random(words, seeds, [pid], check)


@kills(OF_TRACKED)
def test_a_tracked_process_goes_on_after_its_snapshots(words, seeds):
    with lasting(PROCLENS, "heap", "-o", "/dev/null", "--") as (process, pid):
        kill_at_random(words, seeds, [pid], lambda: check_health(process, pid))


def test_the_copy_of_a_leak_scan_is_reaped():
    with lasting(PROCLENS, "heap", "-o", "/dev/null", "--") as (process, pid):

        def has_held_copy():
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                with suppress(OSError):
                    if state_of(child) == "t" and state_of(pid) != "t":
                        return True
            return False

        series = ["snapshot", "--leaks", "--every", "10ms", "-o", "/dev/null", pid]
        with started(PROCLENS, *series, stderr=None, stdout=None) as scanner:

            def is_caught():
                scanner.send_signal(signal.SIGSTOP)
                eventually(lambda: state_of(scanner.pid) == "T")
                return has_held_copy() or scanner.send_signal(signal.SIGCONT)

            eventually(is_caught)
        check_health(process, pid)


def on_a_small_disk(script):
    """Runs it in a folder with 1 MiB, and keeps the recordings. `fill` leaves no room there."""
    Path("disk").mkdir()
    private = ["unshare", "--mount", *["--user", "--map-root-user"] * (os.geteuid() != 0)]
    mount = "mount -t tmpfs -o size=1m none disk"
    skip_unless_allowed(*private, "sh", "-c", mount)
    whole = f"""
        {mount} && cd disk || exit
        export TMPDIR=$PWD
        fill() {{ cat /dev/zero >filler 2>&-; }}
        {script}
        status=$?
        cp out.lens* .. 2>&-
        exit $status
    """
    result = run(*private, "sh", "-c", whole, status=None)
    assert "No space left" in result.stderr, result.stderr
    return result


@each(*list(OF_COMMANDS)[1:])
def test_the_disk_fills_under_a_command(words):
    command = f"cat /dev/zero >filler 2>&-; {build('steady.c')} brief; echo status $?"
    result = on_a_small_disk(f"{PROCLENS} {' '.join(words)} -o out.lens -- sh -c '{command}'")
    assert (result.returncode, result.stdout) == (125, "finished\nstatus 7\n")
    check_what_was_saved()


# From a user namespace, no process outside it may be read.
@needs_root
@each(*list(ATTACHING)[1:3])
def test_an_attach_finds_the_disk_full(words):
    with lasting() as (process, pid):
        result = on_a_small_disk(f"fill; {PROCLENS} {' '.join(words)} {pid} -o out.lens")
        assert result.returncode == 1
        check_health(process, pid)


@needs_root
def test_the_disk_fills_during_a_series():
    with lasting(PROCLENS, "heap", "-o", "/dev/null", "--") as (process, pid):
        script = f"""
            {PROCLENS} snapshot --blocks --every 10ms -o out.lens {pid} &
            until test -s out.lens-journal; do sleep 0.01; done
            {READER} report out.lens --snapshot 1 --format folded >../first
            fill
            wait $!
        """
        assert on_a_small_disk(script.rstrip()).returncode == 1
        check_health(process, pid)
    first = run(READER, "report", "out.lens", "--snapshot", 1, "--format", "folded").stdout
    assert first == Path("first").read_text() != ""
    check_what_was_saved()
