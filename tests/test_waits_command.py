"""How `proclens waits` is called, chooses its mode, and ends."""

import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import (
    PROCLENS,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
    started,
    timing_bound,
)
from waits import Waits, both_modes, needs_bpf, user_of, waits, waits_command

pytestmark = pytest.mark.usefixtures("folder")
SAMPLE = ("waits", "--mode", "sample")


@contextmanager
def shell(script, mode="exact"):
    """A shell that has run `script` up to its first line of output."""
    with started(*user_of(mode), "sh", "-c", script) as process:
        process.stdout.readline()
        yield process


def wait_until_recording(recorder):
    """It then sleeps in ppoll, on the descriptor that cancels it."""
    while not Path(f"/proc/{recorder.pid}/syscall").read_text().startswith("271 "):
        assert recorder.poll() is None, recorder.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 125, "needs a command"),
        (["--mode", "fast", "--", "true"], 125, "not auto, exact or sample"),
        (["--profile", "heap", "--", "true"], 125, "heap"),
        (["--duration", "1s", "--", "true"], 125, "--duration is for a running process"),
        (["-p", "1", "--", "true"], 125, "--pid is for a running process"),
        (["--mode", "sample", "--", "no-such-program"], 127, "command not found"),
        (["--duration", "1s"], 2, "needs a pid or a name"),
        (["-p", "1", "--duration", "soon"], 2, "--duration"),
        (["-p", "1", "--duration", "0s"], 2, "no time to record"),
        (["-p", "1", "--wait"], 2, "--wait is for a command"),
        (["--bogus", "-p", "1"], 2, "unknown option"),
        (["-p", "99999999"], 1, "no such process: 99999999"),
        (["99999999"], 1, "no such process: 99999999"),
        (["no-such-program"], 1, "none is named 'no-such-program'"),
    ],
)
def test_refusals(words, status, message):
    assert message in proclens("waits", *words, status=status).stderr
    assert os.listdir() == []


@needs_root
def test_another_users_process_is_refused():
    with shell("echo; read line") as process:
        result = run(*proclens_as_ordinary_user(), "waits", "-p", process.pid, status=1)
    assert "belongs to another user" in result.stderr and os.listdir() == []


@both_modes
def test_the_command_keeps_its_streams_and_status(mode):
    recording = waits("--", "sh", "-c", "cat; exit 7", mode=mode, status=7, input="hello")
    assert recording.stdout == "hello"
    assert ("exact" if mode == "exact" else "estimated") in recording.stderr


def test_an_ordinary_user_is_told_why_it_samples():
    words = [*proclens_as_ordinary_user(), "waits"]
    before, _ = run(*words, "--", "sh", "-c", "echo started >&2").stderr.split("started\n", 1)
    assert "sampling" in before and "CAP_BPF" in before
    result = run(*words, "--mode", "exact", "--", "touch", "ran", status=125)
    assert "CAP_BPF" in result.stderr and not os.path.exists("ran")


@needs_bpf
def test_sampling_can_be_asked_for():
    proclens(*SAMPLE, "-o", "waits.lens", "true")
    assert Waits("waits.lens").mode == "sample"


@needs_root
@needs_bpf
def test_capabilities_that_do_not_reach_the_memory_of_the_target():
    *user, copy = proclens_as_ordinary_user()
    granted = [f"--{kind}-caps=+bpf,+perfmon" for kind in ("inh", "ambient")]
    with shell("echo; read line") as process:
        words = ["waits", "-o", "waits.lens", "-p", process.pid, "--duration", "50ms"]
        result = run(*user, *granted, copy, *words, status=None)
    if "belongs to another user" in result.stderr:
        pytest.skip("CAP_PERFMON does not show another user's mappings in this kernel")
    assert "CAP_SYS_PTRACE" in result.stdout, result.stderr


@timing_bound
def test_a_budget_and_a_view():
    budget = ["--profile", "sleep", "--fail-above"]
    proclens(*SAMPLE, *budget, "1ms", "--format", "folded", "-o", "view", "sleep", "0.2", status=3)
    assert "[clock_nanosleep] " in Path("view").read_text()
    proclens(*SAMPLE, *budget, "1h", "--", "true")


def test_a_bare_pid_gets_a_default_name_and_the_overview_on_stdout():
    with shell("echo; read line") as process:
        result = proclens(*SAMPLE, process.pid, "--duration", "100ms")
        assert process.poll() is None
    assert os.listdir() == [f"proclens.sh.{process.pid}.lens"]
    assert "next: proclens report" in result.stdout


@pytest.mark.parametrize("tree", [[], ["--tree"]])
def test_children_that_exist_need_tree(tree):
    with shell("sleep 100 & echo; wait") as process:
        proclens(*SAMPLE, "-o", "waits.lens", "-p", process.pid, *tree, "--duration", "100ms")
    assert len(Waits("waits.lens").threads()) == 1 + len(tree)


@both_modes
def test_later_children_are_followed_until_all_are_gone(mode):
    with shell("echo; read line; sleep 0.2; true", mode) as process:
        with started(*waits_command("-p", process.pid, mode=mode)) as recorder:
            wait_until_recording(recorder)
            process.communicate("\n")
            _, errors = recorder.communicate()
    assert recorder.returncode == 0, errors
    assert "sleep" in [thread["name"] for thread in Waits("waits.lens").threads()]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_recording_and_not_the_process(number):
    with shell("echo; read line") as process:
        with started(PROCLENS, *SAMPLE, "-o", "waits.lens", "-p", process.pid) as recorder:
            wait_until_recording(recorder)
            recorder.send_signal(number)
            _, errors = recorder.communicate()
        assert recorder.returncode == 0 and process.poll() is None, errors
    assert [thread["tid"] for thread in Waits("waits.lens").threads()] == [process.pid]
