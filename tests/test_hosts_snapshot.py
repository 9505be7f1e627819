"""`snapshot` and `doctor` through an agent give what a local look gives."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest
from hosts import write_program
from machine import refusal, rows
from snapshots import (
    MIB,
    advance,
    in_state,
    kernel_rss,
    owned,
    snapshot,
    states,
    wait_for_snapshots,
)
from support import PROCLENS, Recording, folded, proclens, started, timing_bound

pytestmark = pytest.mark.usefixtures("folder", "own_cache")
HOST = ["--host", "exec:env"]


def started_series(pid, *options, host=HOST):
    return started(PROCLENS, "snapshot", pid, *host, "-o", "snapshot.lens", *options)


def traceable_host():
    """Its agent's pid is in the file `agent`."""
    program = write_program("reach", 'echo $$ > agent; exec "$@"')
    return ["--host", f"exec:{program}"]


@pytest.mark.parametrize("tracked", [True, False], ids=["tracked", "untracked"])
def test_the_same_owners_as_a_local_look(tracked, launcher):
    def look(*host):
        recording = snapshot(process.subject, "-x", *host, launcher=launcher)
        assert not recording.incomplete
        dump = ["report", recording.path, "-x", "--format", "heap_dump"]
        return folded(recording.path, "--profile", "rss"), tracked and proclens(*dump).stdout

    with in_state(states(), "every_kind", tracked=tracked, launcher=launcher) as process:
        # Threads may still be on their way to rest, and a reading brings in pages of our tables.
        before, there, here = look(), look(*HOST), look()
        while before != here:
            before, there, here = here, look(*HOST), look()
        assert there == here
        assert sum(there[0].values()) == kernel_rss(process.subject)
    assert sum(path[0] == "stack" for path in there[0]) > 1
    assert any(path[-1] in ("site_large", "glibc large blocks") for path in there[0])


@timing_bound
def test_blocks_add_up_while_threads_allocate():
    with in_state(states(), "churning") as process:
        recording = snapshot(process.subject, *HOST, "--every", "10ms", "--count", "3", "-x")
        assert not recording.incomplete
        dump = json.loads(proclens("report", recording.path, "-x", "--format", "heap_dump").stdout)
        assert len(dump["allocs"]) == pytest.approx(4 * 50000, abs=20)
        unheld = snapshot(process.subject, *HOST, "-n", "--every", "10ms", "--count", "3")
    assert "failed its check" in unheld.stdout


@pytest.mark.parametrize("seed", range(2))
def test_tables_that_the_program_wrote_over(seed):
    with in_state(states(), "scribbling", seed) as process:
        assert snapshot(process.subject, *HOST, "-x").incomplete
        process.stdin.close()
        assert process.wait() == 0


def test_a_tree_and_the_default_name():
    with in_state("sh", "-c", f"{states()} forked; true") as process:
        result = proclens("snapshot", process.pid, "--tree", *HOST)
    recording = Recording(f"proclens.proclens.{process.pid}.lens")
    assert recording.path in result.stdout
    assert recording.by_leaf("live")["site_parent"] >= MIB


def test_a_series_follows_an_exec_and_notices_the_exit():
    with in_state(states(), "replacing_itself") as process:
        with started_series(process.subject, "--every", "20ms") as series:
            wait_for_snapshots(1)
            advance(process)
            while "site_large" not in Recording("snapshot.lens").by_leaf("rss"):
                time.sleep(0.02)
            os.kill(process.subject, signal.SIGKILL)
            assert "exited before snapshot" in series.stdout.read()
            assert series.wait() == 0
    recording = Recording("snapshot.lens")
    assert recording.by_leaf("live", "--snapshot", "1") == {"site_parent": MIB}


def test_a_dropped_link_keeps_the_finished_snapshots():
    with in_state(states(), "churning") as process:
        with started_series(process.subject, "--every", "10ms", host=traceable_host()) as series:
            wait_for_snapshots(2)
            os.kill(int(Path("agent").read_text()), signal.SIGKILL)
            output, complaint = series.communicate()
        advance(process)
    assert series.returncode == 1 and "snapshot.lens has the snapshots so far" in complaint
    assert "the series ends at snapshot" in output and "exited before" not in output
    assert owned(Recording("snapshot.lens"), "heap") > MIB


@pytest.mark.once
def test_the_program_goes_on_when_the_workstation_stops_listening():
    with in_state(states(), "churning") as process:
        with started_series(process.subject, "--every", "10ms") as series:
            wait_for_snapshots(1)
            series.send_signal(signal.SIGSTOP)
            advance(process)
            advance(process)


def test_leaks_are_refused_before_connecting():
    words = ["snapshot", "1", "--leaks", "--host", "exec:false"]
    assert "--leaks does not work with --host" in refusal(PROCLENS, *words, status=2)


def test_a_process_that_is_not_there():
    assert "4194304" in refusal(PROCLENS, "snapshot", "4194304", *HOST)


def findings(*words):
    return {row["name"]: row for row in rows(*words)}


def test_doctor_finds_the_same_or_says_that_it_needs_no_agent(launcher):
    here, there = findings(*launcher, "doctor"), findings(*launcher, "doctor", *HOST)
    for name in "files", "exact-waits", "ptrace":
        assert "with --host" in there.pop(name)["cause"]
    assert len(there) > 8
    for name, row in there.items():
        assert (row["works"], row["cause"]) == (here[name]["works"], here[name]["cause"])
        assert not re.match("sudo proclens", row["remedy"] or "")


@pytest.mark.once
def test_doctor_says_what_root_would_add_on_android(phones):
    found = findings(PROCLENS, "doctor", "--host", phones.ordinary)
    assert found["pagemap"]["works"] and not found["heap"]["works"]
    assert "applications" in found["other-users"]["cause"]
    assert found["other-users"]["remedy"].startswith("adb root")
