"""The command runs as it would without us, and its recording is saved with care."""

import fcntl
import os
import pty
import signal
import termios
from pathlib import Path

import pytest
from support import (
    PROCLENS,
    Recording,
    build,
    heap,
    heap_command,
    proclens,
    proclens_as_ordinary_user,
    run,
    started,
)

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(
    "script, status",
    [("exit 0", 0), ("exit 3", 3), ("exit 255", 255), ("kill -USR1 $$", 128 + signal.SIGUSR1)],
)
def test_the_status_is_the_commands(script, status, launcher):
    assert heap("sh", "-c", script, status=status, launcher=launcher).json()["total"] > 0


@pytest.mark.parametrize(
    "command, status", [("no-such-command", 127), ("./missing", 127), ("./data", 126), ("/", 126)]
)
def test_a_command_that_cannot_run(command, status):
    Path("data").write_text("not a program")
    Path("heap.lens").write_text("earlier")
    (line,) = heap(
        command, status=status, env={**os.environ, "PATH": os.defpath}
    ).stderr.splitlines()
    assert command in line
    assert sorted(os.listdir()) == ["data", "heap.lens"]
    assert Path("heap.lens").read_text() == "earlier"


@pytest.mark.parametrize("path", ["missing/heap.lens", "read-only/heap.lens", "read-only"])
def test_an_output_that_cannot_be_written_is_found_before_the_command_starts(path):
    Path("read-only").mkdir(0o555)
    result = run(*proclens_as_ordinary_user(), "heap", "-o", path, "--", "echo", "ran", status=125)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert path.split("/")[0] in line


def test_the_default_name_and_mode(launcher):
    result = run(*launcher, "heap", "--", "/bin/sh", "-c", "echo $$", umask=0)
    name = f"proclens.sh.{int(result.stdout)}.lens"
    assert os.listdir() == [name]
    assert os.stat(name).st_mode & 0o777 == 0o600
    assert f"proclens report {name}" in result.stderr.splitlines()[-1]


def test_an_earlier_recording_is_kept():
    for size in (1000, 2000, 3000):
        heap(build("heap/metrics.c"), "pairs", size, 1)
    assert sorted(os.listdir()) == ["heap.lens", "heap.lens.old"]
    assert Recording("heap.lens").by_leaf("peak") == {"site_a": 3000}
    assert Recording("heap.lens.old").by_leaf("peak") == {"site_a": 2000}


def test_the_summary_names_the_programs_own_code():
    summary = heap(build("heap/operators.cpp"), "keep_each").stderr
    assert "site_new_array_aligned_nothrow" in summary
    assert "operator new" not in summary


def test_stdin_and_stdout_are_the_commands(launcher):
    text = "first\n\udcff\0" * 100000
    assert heap("cat", input=text, launcher=launcher).stdout == text


def test_arguments_reach_the_command_unchanged():
    words = ["", "-o", "--", "two words", "--help", "\udcff"]
    result = proclens("heap", "--", "printf", "[%s]", *words)
    assert result.stdout == "".join(f"[{word}]" for word in words)


@pytest.mark.parametrize(
    "scenario", ["signals", "descriptors", "errors", "threads_and_children", "limits"]
)
def test_the_program_sees_no_difference(scenario, launcher):
    command = [build("heap/surroundings.c"), scenario]
    assert heap(*command, launcher=launcher).stdout == run(*command).stdout != ""


@pytest.mark.parametrize(
    "scenario, wrapper",
    [
        ("signals", ["env", "--ignore-signal=INT,PIPE,CHLD,HUP", "--block-signal=TERM,USR1"]),
        ("descriptors", ["sh", "-c", 'exec "$@" 3</dev/null 9</dev/null', "sh"]),
        ("descriptors", ["sh", "-c", 'exec "$@" <&-', "sh"]),
        ("limits", ["prlimit", "--nofile=200:"]),
    ],
    ids=["signals", "more-descriptors", "closed-stdin", "limits"],
)
def test_the_program_inherits_what_proclens_was_given(scenario, wrapper):
    command = [build("heap/surroundings.c"), scenario]
    recording = heap(*command, launcher=[*wrapper, PROCLENS])
    assert recording.stdout == run(*wrapper, *command).stdout != run(*command).stdout


@pytest.mark.parametrize("receiver", ["program", "proclens"])
def test_a_program_that_waits_for_sigterm_gets_it(receiver):
    with started(*heap_command(build("heap/surroundings.c"), "await_sigterm")) as process:
        program = int(process.stdout.readline())
        os.kill(program if receiver == "program" else process.pid, signal.SIGTERM)
        assert process.communicate("\n")[0] == f"received {signal.SIGTERM:d}\n"
    assert process.returncode == 0
    assert Recording("heap.lens").by_leaf("live")["site_block"] == 500


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_proclens_ends_the_command_and_saves_the_recording(number, launcher):
    with started(*heap_command(build("heap/endings.c"), "waiting", launcher=launcher)) as process:
        assert process.stdout.readline()
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert Recording("heap.lens").by_leaf("live")["site_kept"] == 10000


def press_control_c(*command):
    """Runs the command on a terminal, and presses the keys once it has printed a line."""
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin, started(
        *heap_command(*command), stdin=stdin, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY)
    ) as process:
        first_line = process.stdout.readline()
        keys.write(b"\x03")
        return first_line + process.stdout.read(), process.wait()


def test_control_c_ends_the_command_and_saves_the_recording():
    _, status = press_control_c(build("heap/endings.c"), "waiting")
    assert status == 128 + signal.SIGINT
    assert Recording("heap.lens").by_leaf("live")["site_kept"] == 10000


def test_a_command_that_handles_control_c_gets_it_once():
    output, status = press_control_c(build("heap/surroundings.c"), "count_interrupts")
    assert (output, status) == ("foreground 1\ninterrupts 1\n", 0)


def test_dev_null_discards_the_recording():
    result = run(PROCLENS, "heap", "-o", "/dev/null", "--", build("heap/leak.c"), status=7)
    assert "site_leak" in result.stderr and "next:" not in result.stderr
    assert not list(Path().iterdir()) and Path("/dev/null").is_char_device()
