"""A command under `proclens files` behaves as it does alone."""

import os
import signal
import time
from pathlib import Path

import pytest
from files import RECORDING, Files, both_ways, create, files, files_command, program
from support import build, eventually, proclens, run, started, state_of

pytestmark = pytest.mark.usefixtures("folder")

# Calls to make once nobody listens. With the wrappers, they are enough to fill any buffer.
LATE_CALLS = {"dynamic": 100_000, "static": 1000}


def is_stopped(pid):
    return state_of(pid) in "Tt"


def meeting(scenario, linking, launcher, calls=0, options=()):
    create("before", "after")
    command = [program("processes", linking), scenario, calls]
    return files_command(*command, launcher=launcher, options=options)


def assert_goes_on_working(process):
    process.stdin.write("\n")
    assert process.stdout.readline() == "worked\n"
    assert Path("copy").read_text() == "old\n"


@pytest.mark.parametrize(
    "script, status", [("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", 143), ("kill -KILL $$", 137)]
)
def test_status_is_the_commands(script, status, launcher):
    create("read")
    files("sh", "-c", f": <read; {script}", launcher=launcher, status=status).expect(
        inputs=["read"]
    )


@pytest.mark.parametrize("command, status", [("./absent", 127), ("./plain", 126)])
def test_command_that_cannot_run(command, status, launcher):
    Path("plain").touch()
    assert command in files(command, launcher=launcher, status=status).stderr


def test_no_command():
    assert "needs a command" in proclens("files", status=125).stderr


@pytest.mark.parametrize(
    "budget, script, status", [(1, "true", 3), (2, "true", 0), (1, "false", 1)]
)
def test_fail_above_counts_files(budget, script, status):
    create("one", "two")
    options = ["--focus", f"^{os.getcwd()}/", "--fail-above", budget]
    files("sh", "-c", f"cat one two; {script}", options=options, status=status)


@pytest.mark.parametrize("quiet", [False, True])
def test_quiet_discards_the_commands_output(quiet, launcher):
    script = "echo $((6 * 7))out; echo $((6 * 7))err >&2"
    recording = files("sh", "-c", script, launcher=launcher, options=["-q"] * quiet)
    assert recording.stdout == ("" if quiet else "42out\n")
    assert ("42err" in recording.stderr) != quiet
    assert f"proclens report {RECORDING}" in recording.stderr


def test_pipe_on_stdin(launcher):
    text = "line\n" * 100_000
    assert files("cat", launcher=launcher, input=text).stdout == text


def test_command_inherits_no_descriptor_or_signal_mask(launcher):
    command = ["sh", "-c", "ls /proc/self/fd; exec grep -E '^Sig(Blk|Ign)' /proc/self/status"]
    assert files(*command, launcher=launcher).stdout == run(*launcher[:-1], *command).stdout


def test_ptrace_refused(launcher):
    refusing = [*launcher[:-1], build("snapshot/deny_ptrace.c"), launcher[-1]]
    # LeakSanitizer, in a sanitized build, needs ptrace.
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    result = files("touch", "started", launcher=refusing, status=125, env=environment)
    assert "ptrace" in result.stderr
    assert os.listdir() == []


@both_ways
def test_timer_signal_interrupts_no_call(linking, launcher):
    create("by-loop", "by-handler")
    recording = files(program("processes", linking), "under_timer", launcher=launcher)
    recording.expect(probed=["by-loop", "by-handler"])


@both_ways
def test_control_z_and_fg(linking, launcher):
    command = meeting("work_after_meeting", linking, launcher)
    with started(program("job"), *command) as shell:
        pid = int(shell.stdout.readline())
        job = os.getpgid(pid)
        try:
            os.killpg(job, signal.SIGTSTP)
            assert shell.stdout.readline() == "stopped\n"
            eventually(lambda: is_stopped(pid))
            shell.stdin.write("\n")
            time.sleep(0.2)
            assert is_stopped(pid) and not os.path.exists("copy")
        finally:
            os.killpg(job, signal.SIGCONT)
        assert shell.stdout.readline() == "worked\n"
        assert shell.wait() == 0
    Files(RECORDING).expect(inputs=["before", "after"], outputs=["copy"])


@both_ways
def test_control_c_ends_the_command_and_keeps_the_recording(linking, launcher):
    with started(*meeting("work_after_meeting", linking, launcher)) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() in (128 + signal.SIGINT, -signal.SIGINT)
    Files(RECORDING).expect(inputs=["before"])


@both_ways
def test_command_survives_the_death_of_proclens(linking, launcher):
    command = meeting("work_after_meeting", linking, launcher, LATE_CALLS[linking])
    with started(*command) as process:
        process.stdout.readline()
        process.kill()
        process.wait()
        assert_goes_on_working(process)


@both_ways
def test_daemon_outlives_the_recording(linking, launcher):
    with started(*meeting("daemon_works", linking, launcher, LATE_CALLS[linking])) as process:
        daemon = process.stdout.readline().strip()
        assert process.wait() == 0
        recording = Files(RECORDING)
        assert "outlived" in recording.doubts and daemon in recording.doubts
        assert recording.local("inputs") == {"before"}
        assert_goes_on_working(process)


def test_wait_follows_a_daemon_to_its_end(launcher):
    with started(*meeting("daemon_works", "dynamic", launcher, options=["--wait"])) as process:
        process.stdout.readline()
        time.sleep(2.3)
        assert_goes_on_working(process)
        assert process.wait() == 0
    Files(RECORDING).expect(inputs=["before", "after"], outputs=["copy"])
