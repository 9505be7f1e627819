"""A snapshot is consistent, and never harms the program."""

import json
import os
import random
import re
import signal
import time
from pathlib import Path

import pytest
from snapshots import MIB, advance, in_state, owned, snapshot, states, wait_for_snapshots
from support import (
    PROCLENS,
    Recording,
    eventually,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
    started,
    state_of,
    timing_bound,
)

pytestmark = pytest.mark.usefixtures("folder")


def started_series(pid, *options):
    return started(PROCLENS, "snapshot", pid, "-o", "snapshot.lens", *options)


def test_blocks_add_up_while_threads_allocate(launcher):
    with in_state(states(), "churning", launcher=launcher) as process:
        options = ["--every", "10ms", "--count", "8", "-x"]
        recording = snapshot(process.subject, *options, launcher=launcher)
    assert not recording.incomplete
    dump = json.loads(proclens("report", recording.path, "-x", "--format", "heap_dump").stdout)
    blocks = sorted((int(start, 16), block["l"]) for start, block in dump["allocs"].items())
    assert all(start + size <= after for (start, size), (after, _) in zip(blocks, blocks[1:]))
    live = sum(
        recording.json("--profile", name, "--metric", "live")["total"] for name in ("heap", "mmap")
    )
    assert sum(size for _, size in blocks) == live
    assert len(blocks) == pytest.approx(4 * 50000, abs=20)


@timing_bound
def test_without_a_pause_a_failed_check_is_marked():
    with in_state(states(), "churning") as process:
        recording = snapshot(process.subject, "-n", "--every", "10ms", "--count", "3")
    assert recording.incomplete
    assert "failed its check" in recording.stdout


def test_two_snapshots_at_once():
    with in_state(states(), "churning") as process:
        options = ["--every", "10ms", "--count", "4"]
        with started(PROCLENS, "snapshot", process.subject, "-o", "other.lens", *options) as other:
            assert not snapshot(process.subject, *options).incomplete
            assert other.wait() == 0
    assert not Recording("other.lens").incomplete


@pytest.mark.parametrize("tracked", [True, False], ids=["tracked", "untracked"])
@timing_bound
def test_no_system_call_is_interrupted_or_stretched(tracked):
    with in_state(states(), "in_system_calls", tracked=tracked) as process:
        recording = snapshot(process.subject, "--every", "300ms")
        assert float(process.stdout.readline()) < 2
        assert process.wait() == 0
    assert "exited before snapshot" in recording.stdout
    assert not recording.incomplete
    assert owned(recording, options=["--snapshot", "2"]) > 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_the_program_goes_on_whatever_becomes_of_proclens(ending):
    choose = random.Random(1)
    with in_state(states(), "churning") as process:
        for _ in range(3):
            Path("snapshot.lens").unlink(missing_ok=True)
            with started_series(process.subject, "--every", "10ms") as series:
                wait_for_snapshots(1)
                time.sleep(choose.uniform(0, 0.1))
                series.send_signal(ending)
                advance(process)
            assert owned(Recording("snapshot.lens"), "heap") > MIB
        assert not snapshot(process.subject).incomplete


def test_a_stopped_program_stays_stopped():
    with in_state(states(), "barely_touched") as process:
        os.kill(process.subject, signal.SIGSTOP)
        eventually(lambda: state_of(process.subject) == "T")
        assert snapshot(process.subject).by_leaf("live")["site_large"] == 1024 * MIB
        assert re.search(r"State:\s+T", Path(f"/proc/{process.subject}/status").read_text())


def test_ctrl_c_ends_a_series_and_base_shows_the_growth():
    with in_state(states(), "leaking") as process:
        with started_series(process.subject, "--every", "50ms") as series:
            wait_for_snapshots(3)
            series.send_signal(signal.SIGINT)
            assert "site_leak" in series.stdout.read()
            assert series.wait() == 0
    recording = Recording("snapshot.lens")
    assert not recording.incomplete
    growth = recording.by_leaf("live", "--base", "@1")
    assert list(growth) == ["site_leak"] and growth["site_leak"] % 20000 == 0


def test_a_series_follows_an_exec():
    with in_state(states(), "replacing_itself") as process:
        with started_series(process.subject, "--every", "20ms") as series:
            wait_for_snapshots(1)
            advance(process)
            while "site_large" not in Recording("snapshot.lens").by_leaf("rss"):
                time.sleep(0.02)
            series.terminate()
            assert series.wait() == 0
    recording = Recording("snapshot.lens")
    assert recording.by_leaf("live", "--snapshot", "1") == {"site_parent": MIB}
    assert "site_parent" not in recording.by_leaf("live")


@needs_root
def test_after_its_recorder_is_gone_only_root_gets_call_stacks():
    ordinary = proclens_as_ordinary_user()
    with in_state(states(), "barely_touched", launcher=ordinary) as process:
        process.kill()
        process.wait()
        without_root = snapshot(process.subject, launcher=ordinary)
        assert "only root" in without_root.stdout and owned(without_root, "heap") == 0
        assert snapshot(process.subject).by_leaf("live")["site_large"] == 1024 * MIB


@pytest.mark.parametrize("seed", range(6))
def test_tables_that_the_program_wrote_over(seed):
    with in_state(states(), "scribbling", seed) as process:
        recording = snapshot(process.subject, "-x")
        assert recording.incomplete
        process.stdin.close()
        assert process.wait() == 0


def test_the_default_name_and_mode():
    with in_state(states(), "barely_touched") as process:
        result = proclens("snapshot", "-p", process.subject)
    path = Path(f"proclens.states.{process.subject}.lens")
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.name in result.stdout.splitlines()[-1]


def test_a_budget():
    with in_state(states(), "every_kind") as process:
        command = ["snapshot", process.subject, "--focus", "^site_large$", "--fail-above"]
        proclens(*command, "49MiB")
        proclens(*command, "47MiB", status=3)


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 2, "needs a pid or a name"),
        (["4194304"], 1, "4194304"),
        (["no-such-name-at-all"], 1, "no-such-name-at-all"),
        (["1", "--every", "often"], 2, "often"),
        (["1", "--count", "0"], 2, "--count"),
        (["1", "--metric", "rsss"], 2, "rss"),
    ],
)
def test_bad_input(words, status, message):
    result = proclens("snapshot", *words, status=status)
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert not list(Path().iterdir())


@needs_root
def test_a_process_of_another_user():
    with in_state(states(), "barely_touched", tracked=False) as process:
        result = run(*proclens_as_ordinary_user(), "snapshot", process.subject, status=1)
    assert str(process.subject) in result.stderr and re.search("root|sudo", result.stderr)
