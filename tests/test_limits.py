"""Input past a limit, or without an end, is refused soon and in little memory."""

import gzip
import os
import shlex
from pathlib import Path

import pytest
from support import PROCLENS, ROOT, run

pytestmark = [pytest.mark.usefixtures("folder"), pytest.mark.once]

MIB = 2**20
CPU_SECONDS = 20
STRACE = '1 openat(AT_FDCWD, "/a", O_RDONLY) = 3\n'
DTRACE = '0 50 dtrace_BEGIN("/a")\n1 51 proc_start(50, "a", 1)\n2 51 open("/a", 0x0, 0x0)\n'
SMAPS = "1000-2000 r--p 00000000 00:00 0\nRss: 4 kB\n"
MASSIF = "desc: x\ncmd: a\ntime_unit: i\n"
MOMENT = "snapshot=0\ntime=1\nmem_heap_B=9\nheap_tree={}\n"
DUMP = '{"total_allocated": 1, "num_allocs": 1, "num_stacks": 1, '


def endless(start, filling):
    """A command that writes `start`, and then `filling` for ever."""
    rest = "cat /dev/zero" if filling == "\0" else f"yes {shlex.quote(filling)}"
    return f"printf %s {shlex.quote(start)}; {rest}"


def bomb(start, filling):
    """4 GiB in 4 MiB."""
    return gzip.compress(start.encode()) + gzip.compress(filling * MIB) * 4096


def refusal(*words, feed="true", mebibytes=400):
    caps = ["prlimit", f"--data={mebibytes * MIB}", f"--cpu={CPU_SECONDS}"]
    command = shlex.join(map(str, [*caps, PROCLENS, *words]))
    result = run("sh", "-c", f"{{ {feed}; }} | {command}", status=None)
    assert result.returncode in (1, 2, 125), result.stderr[-500:]
    return result.stderr


STREAMS = {
    "folded": (endless("a;b 1\n" * 3000, "\0"), "longer than 16 MiB"),
    "massif": (endless(MASSIF + MOMENT.format("empty") * 400, "\0"), "longer than 16 MiB"),
    "strace": (endless(STRACE * 500, "\0"), "longer than 64 MiB"),
    "dtrace": (endless(DTRACE, "\0"), "longer than 64 MiB"),
    "smaps": (endless(SMAPS, "\0"), "line 3"),
    "massif's snapshots": (endless(MASSIF, MOMENT.format("empty")[:-1]), "100,000"),
    "a JSON string": (endless(DUMP + '"', "a" * 999) + " | tr -d '\\n'", "byte "),
    "JSON's nesting": (endless(DUMP + '"other": ', "["), "byte "),
    "a JSON stack": (endless(DUMP + '"stacks": {"1": {"f": [', "1,"), "1,000,000 frames"),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_stream_without_end(name):
    feed, cause = STREAMS[name]
    assert cause in refusal("report", "-", feed=feed)


def test_mappings_without_end():
    feed = endless("", "1000-2000 r--p 00000000 00:00 0 /" + "a" * 4000)
    assert "larger than 512 MiB" in refusal("report", "-", feed=feed, mebibytes=1200)


def deep_massif():
    nodes = "".join(f"{' ' * depth}n1: 9 0x1: f (a.c:1)\n" for depth in range(1, 1100))
    return (MASSIF + MOMENT.format("detailed") + "n1: 9 (heap)\n" + nodes).encode()


REPORT = ["report", "input"]
WITH_RULES = ["report", ROOT / "tests/recordings/v1/heap.lens", "--rules", "input"]
FILES = {
    "a bomb of zeros": (REPORT, lambda: bomb("", b"\0"), "is not a proclens recording"),
    "a bomb in a line": (REPORT, lambda: bomb(STRACE * 500, b"a"), "longer than 64 MiB"),
    "a bomb in an index": (REPORT, lambda: bomb('{"traces": [', b"0,"), "larger than 4 MiB"),
    "massif's levels": (REPORT, deep_massif, "1,000"),
    "levels of rules": (
        WITH_RULES,
        lambda: b"[" + b"{'name': 'a', 'children': [" * 33 + b"]}" * 33 + b"]",
        "deep",
    ),
    "patterns in a rule": (
        WITH_RULES,
        lambda: b"[{'name': 'a', 'stacktrace': [" + b"'a', " * 256 + b"]}]",
        "more than 255",
    ),
    "suppressions": (
        ["heap", "--leaks", "--suppressions", "input", "true"],
        lambda: b"#" * (4 * MIB + 1),
        "4096 KiB",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(name):
    words, make, cause = FILES[name]
    Path("input").write_bytes(make())
    assert cause in refusal(*words)


def test_a_recording_that_outgrows_the_memory():
    Path("input").write_bytes((ROOT / "tests/recordings/v1/heap.lens").read_bytes())
    os.truncate("input", 2**40)
    assert "input cannot be read" in refusal(*REPORT)


def test_settings_past_their_limit(monkeypatch, folder):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    Path("proclens").mkdir()
    Path("proclens/config").write_bytes(b"\n" * (256 * 1024 + 1))
    assert "256 KiB" in refusal("config")


HEAP = ROOT / "tests/recordings/v1/heap.lens"
# Each option that names a file to read.
READERS = {
    "report": ["report"],
    "maps": ["maps"],
    "base": ["report", HEAP, "--base"],
    "rules": ["report", HEAP, "--rules"],
    "maps of a dump": ["report", "dump", "--maps"],
    "suppressions": ["snapshot", "--leaks", os.getpid(), "--suppressions"],
    "token": ["serve", "--token-file"],
}


@pytest.mark.parametrize("path", ["/dev/zero", "./fifo"])
@pytest.mark.parametrize("name", READERS)
def test_a_device_or_a_fifo_that_nobody_writes(name, path):
    os.mkfifo("fifo", 0o600)
    Path("dump").write_text(DUMP + '"stacks": {"1": {"l": 1, "f": [1]}}}')
    assert path in refusal(*READERS[name], path)
