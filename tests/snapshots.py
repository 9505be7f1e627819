"""What the tests of `snapshot` share."""

import re
from contextlib import contextmanager
from pathlib import Path

from support import (
    PROCLENS,
    Recording,
    build,
    eventually,
    folded,
    heap_command,
    proclens,
    run,
    started,
    state_of,
)

MIB = 2**20


def states(*flags):
    return build("snapshot/states.c", *flags)


@contextmanager
def in_state(*command, tracked=True, launcher=(PROCLENS,)):
    """The command, run by the launcher's user, once it has printed its pid as `.subject`."""
    words = heap_command(*command, launcher=launcher) if tracked else [*launcher[:-1], *command]
    with started(*words) as process:
        process.subject = int(process.stdout.readline())
        eventually(lambda: state_of(process.subject) in "SZ")
        yield process


def advance(process):
    """Lets the program go on to its next meeting."""
    process.stdin.write("\n")
    assert int(process.stdout.readline())


def snapshot(pid, *options, launcher=(PROCLENS,)):
    result = run(*launcher, "snapshot", pid, "-o", "snapshot.lens", *options)
    return Recording("snapshot.lens", result.stdout, result.stderr)


def wait_for_snapshots(count):
    eventually(
        lambda: not proclens("report", "snapshot.lens", "--snapshot", count, status=None).returncode
    )


def owned(recording, *prefix, leaf=None, options=()):
    """The resident bytes on the paths of `rss` that start with `prefix` and end with `leaf`."""
    paths = folded(recording.path, "--profile", "rss", *options).items()
    return sum(
        size for path, size in paths if path[: len(prefix)] == prefix and leaf in (None, path[-1])
    )


def kernel_rss(pid):
    return (
        int(re.search(r"^Rss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)[1])
        * 1024
    )
