"""When the program dies, its heap is kept. When proclens fails, the program goes on."""

import re
import signal
from pathlib import Path

import pytest
from support import (
    PROCLENS,
    Recording,
    build,
    heap,
    heap_command,
    named,
    proclens_as_ordinary_user,
    run,
    skip_unless_allowed,
    started,
)

pytestmark = pytest.mark.usefixtures("folder")

GROWING_BYTES = 2**16 * 64


@pytest.mark.parametrize(
    "scenario, status",
    [
        ("by_sigkill", 128 + signal.SIGKILL),
        ("by_sigsegv", 128 + signal.SIGSEGV),
        ("by_abort", 128 + signal.SIGABRT),
        ("by_exit_call", 5),
    ],
)
def test_the_heap_is_as_it_was_at_death(scenario, status, launcher):
    recording = heap(build("heap/endings.c"), scenario, status=status, launcher=launcher)
    assert recording.by_leaf("live") == {"site_kept": 10000}
    assert recording.by_leaf("peak") == {"site_kept": 10000, "site_freed": 50000}
    assert not recording.incomplete


@pytest.mark.parametrize("microseconds", [0, 300, 1000, 3000, 10000, 30000])
def test_sigkill_while_threads_are_inside_the_profiler(microseconds):
    command = [build("heap/endings.c"), "killed_among_threads", microseconds]
    live = named(heap(*command, status=128 + signal.SIGKILL).by_leaf("live"), "site_")
    assert 0 <= live.pop("site_churn", 0) <= 4 * 64
    assert live == {"site_kept": 10000}


def check_recordings_after_a_failure():
    """The earlier one is whole, and what was saved of the failed one opens and is marked."""
    earlier, *failed = map(Recording, sorted(Path().glob("heap.lens*"), reverse=True))
    assert earlier.by_leaf("live") == {"site_kept": 10000} and not earlier.incomplete
    assert all(recording.incomplete for recording in failed)


def test_the_program_forks_grows_and_execs_after_proclens_is_killed(launcher):
    heap(build("heap/endings.c"), "by_exit_call", status=5, launcher=launcher)
    command = [build("heap/endings.c"), "growing_after_wait", build("heap/leak.c")]
    with started(*heap_command(*command, launcher=launcher)) as process:
        assert process.stdout.readline()
        process.kill()
        process.wait()
        assert process.communicate("\n") == ("finished\nfinished\nto stdout\n", "to stderr\n")
    check_recordings_after_a_failure()


def test_the_disk_fills_while_the_program_runs():
    Path("disk").mkdir()
    private = ["unshare", "--user", "--map-root-user", "--mount"]
    mount = "mount -t tmpfs -o size=1m none disk"
    skip_unless_allowed(*private, "sh", "-c", mount)
    program = build("heap/endings.c")
    script = f"""
        {mount} && cd disk && export TMPDIR=$PWD
        {PROCLENS} heap -o heap.lens -- {program} by_exit_call 2>/dev/null
        {PROCLENS} heap -o heap.lens -- sh -c 'cat /dev/zero >filler 2>&-; {program} growing'
        status=$?
        cp heap.lens* .. && exit $status
    """
    result = run(*private, "sh", "-c", script, status=125)
    assert result.stdout == "finished\n"
    assert re.search("No space left|disk is full", result.stderr)
    check_recordings_after_a_failure()


@pytest.mark.parametrize("mebibytes", [12, 16, 24, 64, 256, 4096])
def test_a_tight_address_space(mebibytes):
    command = ["prlimit", f"--as={mebibytes * 2**20}", build("heap/endings.c"), "growing"]
    assert run(*command).stdout == "finished\n"
    recording = heap(*command, status=None)
    # Our tables count against the limit, so the program's own malloc may be the one that fails.
    if recording.incomplete or recording.stdout != "finished\n":
        assert re.search("RLIMIT_AS|address space|ulimit -v", recording.stderr)
    else:
        assert recording.by_leaf("live")["site_churn"] == GROWING_BYTES


def test_a_limit_on_file_size_does_not_kill_the_program():
    recording = heap("prlimit", "--fsize=0", build("heap/endings.c"), "growing")
    assert recording.stdout == "finished\n"
    assert recording.by_leaf("live")["site_churn"] == GROWING_BYTES


@pytest.mark.parametrize("descriptors", [4, 5, 6])
def test_a_program_with_no_descriptors_to_spare_is_not_lost_in_silence(descriptors):
    recording = heap("prlimit", f"--nofile={descriptors}", build("heap/leak.c"), status=7)
    assert recording.incomplete or recording.by_leaf("live")["site_leak"] == 4321


def test_exec_from_a_small_signal_stack():
    program = build("heap/tight_spots.c", "-Wl,-z,now")
    assert heap(program, "exec_from_small_stack").stdout == "started\n"


def test_mlockall_succeeds_where_it_would_without_us():
    ordinary = proclens_as_ordinary_user()
    command = ["prlimit", f"--memlock={7 * 2**20}", build("heap/tight_spots.c"), "lock_all"]
    skip_unless_allowed(*ordinary[:-1], *command)
    assert "ulimit" in heap(*command, launcher=ordinary).stderr
