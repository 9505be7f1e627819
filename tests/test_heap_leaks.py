"""`--leaks`: at exit, on a running process, with suppressions, and beside valgrind."""

import json
import re
import signal
import time
from pathlib import Path

import pytest
from snapshots import advance, in_state, snapshot
from support import (
    PROCLENS,
    Recording,
    build,
    folded,
    heap,
    heap_command,
    named,
    proclens,
    proclens_as_ordinary_user,
    run,
    started,
    timing_bound,
)
from web import serving

pytestmark = pytest.mark.usefixtures("folder")

LOST = {
    "lost_plain": 1000,
    "lost_before_top": 100008,
    "lost_parent": 32,
    "lost_child": 300,
    "lost_cycle": 64,
    "lost_in_freed_block": 900,
}
LOST_WITH_THREADS = {**LOST, "lost_in_thread": 700}
LEAKS = ["--leaks"]
CHECK = ["--leaks", "--fail-above", "0"]


def program():
    return build("heap/leaks.c", "-O1")


def children(pid):
    return "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))


def test_lost_blocks_and_holders_at_exit():
    launcher = proclens_as_ordinary_user()
    recording = heap(program(), "return", "threads", options=CHECK, launcher=launcher, status=3)
    assert recording.by_leaf("leaked") == {**LOST_WITH_THREADS, "kept_by_globals": 10}
    assert recording.by_leaf("leaked_indirect") == {"lost_child": 300, "lost_cycle": 32}
    assert recording.by_leaf("leaked_direct_count")["lost_cycle"] == 1
    assert "leaked, in 9 blocks" in recording.stderr
    paths = folded(recording.path, "--profile", "holders").items()
    holders = {re.sub(r" \d+ ", " ", ";".join(path)): size for path, size in paths}
    expected = {
        "registry;kept_by_globals;kept_list": 32000,
        "interior;kept_by_globals": 100,
        "stack of thread (leaks);kept_by_thread": 400,
        "TLS of thread (leaks);kept_by_thread": 500,
        "stack of thread (leaks);kept_in_vector_register": 600,
        "untracked memory;kept_in_mapping;kept_in_mapping": 240,
    }
    assert expected.items() <= holders.items()


@pytest.mark.parametrize("ending", ["_exit", "exec"])
def test_other_endings(ending):
    assert heap(program(), ending, options=LEAKS).by_leaf("leaked") == LOST


def test_a_death_by_signal_does_not_pass_the_check():
    recording = heap("sh", "-c", f"{program()} signal; true", options=CHECK, status=125)
    assert "its leaks are unknown" in recording.stderr
    assert "cannot be checked" in recording.stderr


@pytest.mark.parametrize("library", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_other_allocators(library):
    recording = heap("env", f"LD_PRELOAD={library}", program(), "_exit", "threads", options=LEAKS)
    leaked = recording.by_leaf("leaked")
    assert not named(leaked, "kept_") and not named(leaked, "start_threads")
    # An allocator's own data can hold a stale pointer.
    assert len(named(leaked, "lost_")) >= 4


def test_the_page_leads_with_leaks():
    recording = heap(program(), "_exit", options=LEAKS)
    with serving(recording.path) as server:
        text = json.dumps(server.get("recordings/_1/overview"))
    assert text.index('"Leaked"') < text.index("lost_") < text.index('"At the peak"')


@pytest.mark.parametrize(
    "compiler, result, flags",
    [
        ("gcc", '"leak:lost_first"', []),
        ("gcc", "suppressions", ["-O0", "-fcf-protection"]),
        ("gcc", '"leak:lost_first"', ["-fno-pie", "-no-pie"]),
        ("clang", '"leak:lost_first"', ["-O0", "-fno-pie", "-no-pie"]),
        ("gcc", 'getenv("A") ?: suppressions', []),
    ],
)
@pytest.mark.once
def test_the_programs_own_suppressions(compiler, result, flags):
    Path("more").write_text("leak:lost_second\n")
    loser = build("heap/own_suppressions.c", f"-DRESULT={result}", *flags, compiler=compiler)
    recording = heap(loser, options=[*LEAKS, "--suppressions", "more"])
    is_read = "getenv" not in result
    assert sum(recording.by_leaf("suppressed").values()) == (300 if is_read else 200)
    assert ("is not used" in recording.stderr) != is_read


def test_suppressions():
    text = "\ufeff# known\r\n\r\nleak:^lost_par*t # why\r\n leak:lost_plain(int)\rleak:^cycle\r\n"
    Path("some").write_text(text, encoding="utf-16-le")
    recording = heap(program(), "_exit", options=[*LEAKS, "--suppressions", "some"])
    assert set(recording.by_leaf("suppressed")) == {"lost_parent", "lost_child", "lost_plain"}
    assert "lost_cycle" in recording.by_leaf("leaked")
    assert "1.30 KiB  more is lost, and suppressed" in recording.stderr
    Path("all").write_text("leak:heap/leaks.c\n")
    heap(program(), "_exit", options=[*CHECK, "--suppressions", "all"])
    Path("bad").write_text("leak:a\nrace:b\n")
    assert "bad:2:" in heap("true", options=[*LEAKS, "--suppressions", "bad"], status=125).stderr


def test_a_running_server_sees_nothing_of_the_scan():
    with in_state(program(), "serve", "threads") as server:
        recording = snapshot(server.subject, *LEAKS)
        assert recording.by_leaf("leaked") == {**LOST_WITH_THREADS, "lost_at_each_request": 50000}
        assert "held for the whole" not in recording.stdout
        assert not children(server.subject)
        advance(server)
        proclens("snapshot", server.subject, "-o", "check.lens", *CHECK, status=3)


def test_a_process_is_held_where_seccomp_forbids_a_fork():
    with in_state(program(), "confined", "threads") as server:
        recording = snapshot(server.subject, *LEAKS)
        assert "forbid" in recording.stdout
        assert recording.by_leaf("leaked") == {**LOST_WITH_THREADS, "lost_at_each_request": 50000}
        advance(server)


@timing_bound
def test_a_series_says_what_is_lost_and_what_is_held():
    with in_state(program(), "serve") as server:
        series = ["--leaks", "--every", "50ms", "--count", "3", "-o", "series.lens"]
        with started(PROCLENS, "snapshot", server.subject, *series) as taker:
            while taker.poll() is None:
                advance(server)
                time.sleep(0.02)
            overview = taker.stdout.read()
    assert re.search(r"lost_at_each_request.*\n.* is lost", overview), overview
    assert re.search(r"kept_list.*\n.* is held by registry", overview), overview
    growth = folded("series.lens", "--profile", "holders", "--base", "@1")
    assert list(growth) == [("registry", "kept_by_globals", "kept_list")]


def test_a_scan_before_detaching():
    with in_state(program(), "serve", "threads", tracked=False) as server:
        with started(PROCLENS, "heap", "-p", server.subject, "-o", "a.lens", *LEAKS) as recorder:
            assert "attached; meanwhile" in recorder.stderr.readline()
            for _ in range(10):
                advance(server)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0
        leaked = Recording("a.lens").by_leaf("leaked")
        assert list(leaked) == ["lost_at_each_request"]
        assert 400000 <= leaked["lost_at_each_request"] <= 500000
        advance(server)


def test_an_untracked_process_is_refused():
    with in_state(program(), "serve", tracked=False) as server:
        assert "not tracked" in proclens("snapshot", server.subject, *CHECK, status=1).stderr


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_an_exit_does_not_wait_for_a_dead_or_stopped_proclens(blow):
    with started(*heap_command(program(), "serve", options=LEAKS)) as recorder:
        recorder.stdout.readline()
        status = Path(f"/proc/{children(recorder.pid).strip()}/stat")
        recorder.send_signal(blow)
        recorder.stdin.close()
        while status.exists() and ") Z " not in run("cat", status, status=None).stdout:
            assert recorder.poll() is None or blow == signal.SIGKILL
            time.sleep(0.02)


@pytest.mark.parametrize("command", [["sort", "/etc/passwd"], ["tar", "cf", "a.tar", "/etc/group"]])
@pytest.mark.once
def test_it_agrees_with_valgrind(command):
    log = run(
        "valgrind", "--leak-check=full", "--run-libc-freeres=no", "--read-inline-info=no", *command
    ).stderr
    recording = heap(*command, options=LEAKS)
    for theirs, ours in [("definitely", "leaked_direct"), ("indirectly", "leaked_indirect")]:
        lost = int(re.search(rf"{theirs} lost: ([\d,]+)", log)[1].replace(",", ""))
        assert sum(recording.stacks(ours).values()) == lost
