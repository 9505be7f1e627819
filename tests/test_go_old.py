"""Go traces in the formats 1.5 to 1.21: public ones, and small ones whose answers are known."""

import csv
import gzip
import subprocess
from pathlib import Path

import pytest
from support import HANG_SECONDS, PROCLENS, ROOT, Recording, build_go, folded, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

PUBLIC = ROOT.parent / "shared/data/go"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"{PUBLIC} is absent")

BATCH, FREQUENCY, STACK, CREATE, START, END, WAKE, RECEIVE = 1, 2, 3, 13, 14, 15, 21, 23
SYSCALL, SYSCALL_EXIT, SYSCALL_BLOCK, STRING = 28, 29, 30, 37
TASK_BEGIN, TASK_END, REGION, CPU_SAMPLE = 45, 46, 47, 49
FUNCTIONS = ["main.main", "main.worker", "main.wait", "main.wake", "main.call"]
MAIN, WORKER, WAIT, WAKER, CALL = range(1, 6)


def old_rows():
    if not PUBLIC.is_dir():
        return []
    with open(PUBLIC / "expected.tsv") as table:
        rows = csv.DictReader(table, delimiter="\t")
        return [row for row in rows if int(row["format"].split(".")[1]) <= 21]


def view(path, profile, metric="delay", *options):
    return folded(path, "--profile", profile, "--metric", metric, *options)


def varint(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def record(kind, *numbers, uncounted=1):
    body, count = b"".join(map(varint, numbers)), len(numbers) - uncounted
    if count >= 3 or kind == STACK:
        return bytes([kind | 0xC0]) + varint(len(body)) + body
    return bytes([kind | count << 6]) + body


def batch(processor, *events):
    """Each event is (time, kind, arguments...)."""
    data, last = record(BATCH, processor, 0), 0
    for time, kind, *arguments in events:
        data, last = data + record(kind, time - last, *arguments), time
    return data


def write(*batches):
    """A 1.21 trace that ticks each nanosecond. Each function is a string and a stack."""
    data = b"go 1.21 trace\0\0\0" + b"".join(batches) + record(FREQUENCY, 10**9)
    for number, name in enumerate(FUNCTIONS, 1):
        data += bytes([STRING, number, len(name)]) + name.encode()
        data += record(STACK, number, 1, 0x1000 * number, number, 0, 7)
    Path("trace.out").write_bytes(data)
    return "trace.out"


OPENING = [(0, CREATE, 1, MAIN, 0), (0, START, 1, 1), (10, CREATE, 2, WORKER, MAIN)]


@needs_public
@pytest.mark.parametrize("row", old_rows(), ids=[row["file"] for row in old_rows()])
def test_public_traces_agree_with_go(row):
    path = PUBLIC / row["file"]
    assert not Recording(path).incomplete
    is_reference = row["go_tool"].startswith("1.26")
    for profile in ["io", "block", "syscall", "sched"] if is_reference else ["io"]:
        count, delay = int(row[f"{profile}_count"]), int(row[f"{profile}_ns"])
        assert sum(view(path, profile, "count").values()) == count, profile
        expected = pytest.approx(delay, rel=0.001, abs=5 * count)
        assert sum(view(path, profile).values()) == expected, profile


def test_sequence_numbers_order_events_whose_times_do_not():
    path = write(
        batch(2, (480, START, 2, 3), (900, END)),
        batch(1, (20, START, 2, 1), (100, RECEIVE, WAIT)),
        batch(0, *OPENING, (500, WAKE, 2, 2, WAKER)),
    )
    assert view(path, "block") == {("main.wait",): 400}
    assert view(path, "sched", "count") == {("main.wake",): 1}
    assert not Recording(path).incomplete


def test_a_system_call_lasts_until_its_real_exit_or_one_nanosecond():
    calls = [(100, SYSCALL, MAIN), (200, SYSCALL, CALL), (250, SYSCALL_BLOCK)]
    path = write(
        batch(0, *OPENING, *calls), batch(1, (900, SYSCALL_EXIT, 1, 2, 700), (910, START, 1, 3))
    )
    assert view(path, "syscall") == {("main.main",): 1, ("main.call",): 500}
    assert sum(view(path, "sched").values()) == 210


def test_a_wait_around_lost_events_is_not_counted_as_whole():
    path = write(
        batch(0, *OPENING, (5000, WAKE, 2, 4, WAKER)),
        batch(1, (20, START, 2, 1), (100, RECEIVE, WAIT)),
    )
    assert view(path, "block") == {}
    assert ("main.wait",) in view(path, "partial")
    assert Recording(path).incomplete


def test_regions_and_tasks_narrow_waits_and_samples():
    worker = [(20, START, 2, 1), (50, REGION, 9, 0, WAIT, 0), (100, RECEIVE, WAIT)]
    worker += [(510, START, 2, 3), (600, REGION, 9, 1, WAIT, 0), (700, RECEIVE, CALL)]
    main = [(15, TASK_BEGIN, 9, 0, MAIN, 0), (500, WAKE, 2, 2, WAKER), (800, WAKE, 2, 4, WAKER)]
    samples = [(0, CPU_SAMPLE, 650, 1, 2, CALL), (0, CPU_SAMPLE, 550, 1, 2, WORKER)]
    path = write(
        batch(0, *OPENING, *main, (900, TASK_END, 9, 0)), batch(1, *worker), batch(0, *samples)
    )
    assert view(path, "block") == {("main.wait",): 400, ("main.call",): 100}
    assert view(path, "cpu", "count") == {("main.worker",): 1, ("main.call",): 1}
    for option in [("--region", "main.wait"), ("--task", "main.main")]:
        assert view(path, "block", "delay", *option) == {("main.wait",): 400}
        assert view(path, "cpu", "count", *option) == {("main.worker",): 1}


def test_the_binary_names_the_frames_of_format_1_5():
    binary = build_go("go/waits.go")
    symbols = [line.split() for line in run("nm", binary).stdout.splitlines()]
    address = next(int(words[0], 16) for words in symbols if words[-1] == "main.main")
    records = [(BATCH, 0, 0, 0), (CREATE, 1, 0, 1, address, 0), (START, 1, 0, 1)]
    records += [(RECEIVE, 1, 100, 1), (WAKE, 1, 300, 1, 0)]
    records += [(FREQUENCY, 10**9, 0), (STACK, 1, 1, address + 1)]
    path = Path("trace.out")
    path.write_bytes(b"go 1.5 trace\0\0\0\0" + b"".join(record(*r, uncounted=2) for r in records))
    assert view(path, "block", "delay", "--binary", binary) == {("main.main",): 300}
    [(frame,)] = view(path, "block")
    assert "0x" in frame
    bare = proclens("report", path)
    assert "--binary" in bare.stdout + bare.stderr
    assert "ELF" in proclens("report", path, "--binary", path, status=None).stderr


@needs_public
def test_a_pipe_and_a_compressed_file_give_the_same():
    path = PUBLIC / "stress_1_21_good"
    Path("trace.gz").write_bytes(gzip.compress(path.read_bytes()))
    options = ["--profile", "sched", "--format", "folded"]
    expected = proclens("report", path, *options).stdout
    assert expected
    assert proclens("report", "trace.gz", *options).stdout == expected
    words = [PROCLENS, "report", "-", *options]
    piped = subprocess.check_output(words, input=path.read_bytes(), timeout=HANG_SECONDS)
    assert piped.decode() == expected


def two_batches():
    first = batch(0, *OPENING, (20, RECEIVE, WAIT), (30, START, 2, 1), (320, WAKE, 1, 2, WAKER))
    return first, batch(1, (400, START, 1, 3), (500, SYSCALL, CALL))


def test_a_cut_trace_keeps_its_counts_and_says_what_it_assumes():
    first, second = two_batches()
    path = Path(write(first, second))
    end = 16 + len(first) + len(second)
    path.write_bytes(path.read_bytes()[: end + 2])
    assert sum(view(path, "block", "count").values()) == 1
    assert Recording(path).incomplete
    result = proclens("report", path)
    assert f" {end}" in result.stdout + result.stderr
    assert "3 GHz" in result.stdout + result.stderr


def test_reading_goes_on_after_damage():
    first, second = two_batches()
    path = write(first, b"\x3f\xff\x00", second)
    assert view(path, "block") == {("main.wait",): 300}
    assert view(path, "syscall") == {("main.call",): 1}
    assert Recording(path).incomplete
