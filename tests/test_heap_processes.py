"""Every descendant of the command is tracked, each process image by itself."""

import os
from pathlib import Path

import pytest
from support import (
    AS_NOBODY,
    Recording,
    build,
    heap,
    heap_command,
    named,
    needs_root,
    skip_unless_allowed,
    started,
)

pytestmark = pytest.mark.usefixtures("folder")

LEAK_STATUS = 7
EXEC_FUNCTIONS = "execl execle execlp execv execve execvp execvpe fexecve execveat".split()


def live(recording, *options):
    return named(recording.by_leaf("live", *options), "site_")


@pytest.mark.parametrize("scenario", ["with_fork", "without_fork_handlers", "with_system_call"])
def test_a_forked_child_starts_empty(scenario, launcher):
    recording = heap(build("heap/processes.c"), scenario, launcher=launcher)
    parent, child = recording.stdout.split()
    assert live(recording, "--process", parent) == {"site_before": 2000, "site_after": 30}
    assert live(recording, "--process", child) == {"site_child": 200}
    assert live(recording) == {"site_before": 2000, "site_after": 30, "site_child": 200}
    assert not recording.incomplete


def test_fork_while_other_threads_allocate():
    recording = heap(build("heap/processes.c"), "fork_among_threads")
    sizes = live(recording)
    assert sizes.pop("site_churn", 0) in (0, 64, 128, 192)
    assert sizes == {"site_before": 40 * 2000, "site_after": 40 * 30, "site_child": 40 * 200}
    assert live(recording, "--process", recording.stdout.split()[-1]) == {"site_child": 200}


@pytest.mark.parametrize(
    "way",
    [
        "vfork",
        "posix_spawn",
        "posix_spawnp_and_no_variables",
        "system",
        "popen",
        "clearenv_and_system",
        "failed_exec",
    ],
)
def test_a_started_program_is_tracked(way, launcher):
    command = [build("heap/processes.c"), f"with_{way}", build("heap/leak.c")]
    recording = heap(*command, launcher=launcher)
    assert recording.stdout == "to stdout\n"
    assert live(recording) == {"site_before": 1000, "site_leak": 4321, "site_after": 30}
    assert not recording.incomplete


@pytest.mark.parametrize("function", EXEC_FUNCTIONS)
def test_exec_starts_a_new_image(function):
    command = [build("heap/processes.c"), "replace", function, build("heap/leak.c")]
    recording = heap(*command, status=LEAK_STATUS)
    assert live(recording) == {"site_before": 1000, "site_leak": 4321}
    assert not recording.incomplete


def test_each_image_has_its_own_peak():
    program = build("heap/metrics.c")
    recording = heap("sh", "-c", f"{program} pairs 70000 1; exec {program} pairs 900000 1")
    assert recording.by_leaf("peak")["site_a"] == 970000


def test_a_daemon_that_closes_every_descriptor(launcher):
    command = [build("heap/processes.c"), "as_daemon", build("heap/leak.c")]
    recording = heap(*command, launcher=launcher, options=["--wait"])
    assert live(recording) == {
        "site_before": 2000,
        "site_child": 200,
        "site_leak": 4321,
        "site_after": 30,
    }
    assert not recording.incomplete


@pytest.mark.parametrize(
    "wrapper",
    [
        ["env", "-i"],
        ["env", "-u", "LD_PRELOAD"],
        ["unshare", "--user", "--map-root-user", "--net"],
        pytest.param(["unshare", "--net"], marks=needs_root),
        pytest.param(["unshare", "--pid", "--fork", "--mount-proc"], marks=needs_root),
        pytest.param(AS_NOBODY, marks=needs_root),
    ],
    ids=" ".join,
)
def test_through_a_wrapper(wrapper):
    skip_unless_allowed(*wrapper, "true")
    recording = heap(*wrapper, build("heap/leak.c"), status=LEAK_STATUS)
    assert live(recording) == {"site_leak": 4321}
    assert not recording.incomplete


def test_a_shell_script_with_many_children(launcher):
    script, program = Path("script"), build("heap/leak.c")
    script.write_text(f"#!/bin/sh\nfor i in $(seq 50); do {program} | cat & done; wait\n")
    script.chmod(0o755)
    recording = heap("./script", launcher=launcher)
    assert recording.stdout == "to stdout\n" * 50
    assert live(recording) == {"site_leak": 50 * 4321}
    assert not recording.incomplete


def test_a_child_that_outlives_the_command_is_named_and_left_running(launcher):
    command = heap_command(build("heap/processes.c"), "leave_child", launcher=launcher)
    with started(*command) as process:
        child = int(process.stdout.readline())
        assert process.wait() == 0
        os.kill(child, 0)
        rest, summary = process.communicate("\n")
    assert rest == "child finished\n"
    assert str(child) in summary and "--wait" in summary
    recording = Recording("heap.lens")
    assert live(recording) == {"site_child": 200}
    assert recording.incomplete


def test_wait_waits_for_every_child():
    recording = heap(
        "sh", "-c", f"(sleep 3; {build('heap/leak.c')}) & exit 3", options=["--wait"], status=3
    )
    assert live(recording) == {"site_leak": 4321}
    assert not recording.incomplete
