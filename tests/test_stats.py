"""CPU and memory over time, of the machine and of a process."""

import csv
import json
import os
import time
from pathlib import Path

import pytest
from machine import (
    MIB,
    PUBLIC,
    at_width,
    expected,
    needs_public_files,
    refusal,
    rows,
    subject,
    with_files,
)
from support import (
    PROCLENS,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    started,
    timing_bound,
    wait_until_asleep,
)

pytestmark = pytest.mark.usefixtures("folder")
STATES = ["user", "system", "idle", "iowait", "steal"]
ONCE = ["--count", "1", "--every", "100ms"]


def test_the_machine(launcher):
    sample = rows(*launcher, "stats", "--count", "1")
    assert len(sample["cpus"]) == os.sysconf("SC_NPROCESSORS_ONLN")
    for cpu in [sample, *sample["cpus"]]:
        assert sum(cpu[state] for state in STATES) == pytest.approx(100, abs=0.3)
    assert sample["meminfo"]["MemTotal"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert sample["time"] / 1000 == pytest.approx(time.time(), abs=30)


def test_shares_of_each_cpu():
    """Guest time is inside user time, iowait goes down, and one CPU comes online."""
    stat = Path("stat")
    stat.write_text("cpu  0 0 0 0 9 0 0 0 0 0\ncpu0 0 0 0 0 9 0 0 0 0 0\nctxt 5\n")
    words = [*with_files({"/proc/stat": stat}), PROCLENS, "stats", "--format", "json"]
    with started(*words, "--every", "50ms") as process:
        assert json.loads(process.stdout.readline())["idle"] is None
        with open(stat, "r+") as file:
            file.write("cpu  1 0 0 1 9 0 0 0\ncpu0 40 10 10 20 8 5 5 10 30 0\ncpu3 7 7 7 7\n")
        sample = next(each for each in map(json.loads, process.stdout) if len(each["cpus"]) == 2)
    first, new = sample["cpus"]
    assert [first[state] for state in STATES] == [50, 20, 20, 0, 10]
    assert (new["cpu"], new["user"], sample["user"]) == (3, None, 50)


def test_a_series_has_one_heading_and_lines_up():
    series = ["stats", "--count", "3", "--every", "50ms"]
    lines = proclens(*series, **at_width(80)).stdout.splitlines()
    sums = [line for line in lines if " all " in line]
    assert len(sums) == 3 and {len(line) for line in sums} == {len(lines[0])}
    assert len(lines) == 1 + 3 * (1 + os.sysconf("SC_NPROCESSORS_ONLN")) and len(lines[0]) <= 80
    records = list(csv.DictReader(proclens(*series, "--format", "csv").stdout.splitlines()))
    assert len(records) == len(lines) - 1
    assert all(int(row["used"]) + int(row["available"]) == int(row["total"]) for row in records)


@needs_public_files
@pytest.mark.parametrize("name", ["prometheus/meminfo", "gopsutil/meminfo_small"])
def test_public_meminfo_files(name):
    sample = rows(*with_files({"/proc/meminfo": PUBLIC / name}), PROCLENS, "stats", *ONCE)
    assert expected(name) and expected(name).items() <= sample["meminfo"].items()
    assert "Mem" not in sample["meminfo"]


@needs_public_files
def test_public_status_file():
    """ps and stats take a pid for its Tgid, so the copy gets the subject's."""
    with subject() as process:
        text = (PUBLIC / "android/status").read_text()
        Path("status").write_text(text.replace("Tgid:\t1791", f"Tgid:\t{process.pid}"))
        words = with_files({f"/proc/{process.pid}/status": "status"})
        sample = rows(*words, PROCLENS, "stats", process.pid, *ONCE)
    assert sample["rss"] == expected("android/status")["VmRSS"]


def test_a_process_that_grows_and_then_exits(launcher):
    with subject(launcher=launcher) as process:
        with started(*launcher, "stats", process.pid, "--every=50ms", "--format=json") as watcher:
            samples = map(json.loads, watcher.stdout)
            first, faults = next(samples), 0
            process.stdin.write("\n")
            while faults < 1000:
                faults += (last := next(samples))["minor_faults"]
            grown = next(samples)["rss"] - first["rss"]
            process.stdin.close()
            assert watcher.wait() == 0 and "has exited" in watcher.stderr.read()
    assert faults == last["page_faults"] - first["page_faults"] < 1050
    assert grown == pytest.approx(1000 * 4096, abs=MIB)


@timing_bound
def test_cpu_and_threads():
    with subject("busy") as busy, subject() as idle:
        wait_until_asleep(idle.pid)
        working = rows(PROCLENS, "stats", "-p", busy.pid, "--count", "1", "--every", "500ms")
        resting = rows(PROCLENS, "stats", idle.pid, *ONCE)
        (lifetime,) = rows(PROCLENS, "ps", busy.pid)
    assert 5 < working["cpu"] < 105 and 5 < lifetime["cpu"] < 105 and working["threads"] == 2
    assert (resting["cpu"], resting["threads"]) == (0, 1)


def test_a_dead_main_thread(launcher):
    with subject("lost-main", launcher=launcher) as process:
        assert rows(*launcher, "stats", process.pid, *ONCE)["rss"] > 31 * MIB


@needs_root
def test_another_users_process_needs_no_root():
    with subject() as process:
        assert rows(*proclens_as_ordinary_user(), "stats", process.pid, *ONCE)["rss"] > 0


def test_it_ends_when_its_reader_does():
    with started(PROCLENS, "stats", "--every", "10ms") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait() == 0


def test_a_zombie_is_refused():
    with subject("zombie") as process:
        assert "has exited" in refusal(PROCLENS, "stats", process.address)


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["99999999"], 1, "no such process"),
        (["1", "2"], 2, "one process"),
        (["--every", "0"], 2, "the least is 10ms"),
        (["--every", "often"], 2, "--every"),
        (["--count", "0"], 2, "--count"),
    ],
)
def test_bad_input(words, status, message):
    assert message in refusal(PROCLENS, "stats", *words, status=status)
