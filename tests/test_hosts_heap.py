"""heap --host: the agent runs and tracks the command, and its streams and signals are relayed."""

import fcntl
import os
import pty
import select
import shutil
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from snapshots import snapshot
from support import (
    PROCLENS,
    ROOT,
    Recording,
    build,
    eventually,
    heap,
    heap_command,
    proclens,
    run,
    started,
)
from test_hosts_agent import relay

pytestmark = pytest.mark.usefixtures("folder")

HOST = ["--host", "exec:env"]


@pytest.fixture(autouse=True)
def cache(folder, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("PATH", os.defpath)


def remote(*command, options=(), **others):
    return heap(*command, options=[*HOST, *options], **others)


def start(*command, options=(), launcher=(PROCLENS,), **others):
    return started(*heap_command(*command, options=[*HOST, *options], launcher=launcher), **others)


def answers(recording, *views):
    notes = [line for line in recording.stderr.splitlines() if line.startswith(("note", "inc"))]
    return recording.stdout, notes, [recording.stacks(*view) for view in views]


def test_forks_and_execs_give_the_local_answers(launcher):
    programs = build("heap/processes.c"), build("heap/leak.c"), build("heap/leak.c", "-static")
    script = '"$0" with_fork >/dev/null; "$2"; exec "$0" replace execv "$1"'
    views = [(metric, "--focus", "^site_") for metric in ("live", "peak", "allocations")]
    here, there = (
        answers(record("sh", "-c", script, *programs, launcher=launcher, status=7), *views)
        for record in (heap, remote)
    )
    assert there == here
    assert {"site_child", "site_leak"} <= {stack[-1] for stack in there[2][0]}
    assert "static program" in "".join(there[1])


def test_pools_marks_and_samples_give_the_local_answers():
    program = build("heap/pools.c", "-I", ROOT / "include")
    views = [("peak", "--profile", "pool"), ("live", "--snapshot", 3), ("allocated",)]
    here, there = (
        answers(record(program, options=["--sample", "1"]), *views) for record in (heap, remote)
    )
    assert there == here and all(there[2])


@pytest.mark.once
def test_hints_follow_the_commands_environment():
    script = ["/usr/bin/python3", "-S", "-c", ""]
    assert "Python keeps" in remote(*script).stderr
    assert "Python keeps" not in remote("env", "PYTHONMALLOC=malloc", *script).stderr


@pytest.mark.once
@pytest.mark.parametrize("setting, seen", [("OLDPWD=/usr", "/usr"), ("-u OLDPWD", "unset")])
def test_the_command_keeps_its_previous_folder(setting, seen):
    script = ["sh", "-c", "echo ${OLDPWD-unset}"]
    assert heap(*script, options=["--host", f"exec:env {setting}"]).stdout.strip() == seen


@pytest.mark.once
def test_the_command_keeps_its_variables():
    host = ["--host", "exec:env user=ann size=9"]
    assert heap("sh", "-c", "echo $user $size", options=host).stdout == "ann 9\n"


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_program_that_is_deleted_at_once_keeps_its_names(flags):
    shutil.copy(build("heap/leak.c", *flags), "brief")
    assert remote("sh", "-c", "./brief; rm brief").by_leaf("live")["site_leak"] == 4321


@pytest.mark.parametrize(
    "command, status", [("no-such-command", 127), ("./data", 126), ("./bare-script", 9)]
)
def test_commands_that_cannot_run(command, status):
    Path("data").write_text("not a program")
    Path("bare-script").write_text("exit 9")
    Path("bare-script").chmod(0o755)
    assert command in remote(command, status=status).stderr
    assert Path("heap.lens").exists() == (status == 9)


def test_quiet_and_fail_above():
    options = ["-q", "--fail-above", "1"]
    recording = remote("sh", "-c", "echo l$((1))ud; echo l$((1))ud >&2", options=options, status=3)
    assert "l1ud" not in recording.stdout + recording.stderr


def test_streams_carry_any_bytes_and_stay_apart(launcher):
    text = "first\n\udcff\0" * 700_000
    recording = remote("sh", "-c", "cat; echo aside >&2", input=text, launcher=launcher)
    assert recording.stdout == text and recording.stderr.startswith("aside\n")


def test_one_file_for_both_outputs_keeps_their_order():
    script = "for i in $(seq 200); do echo $i; echo -$i >&2; done"
    with start("sh", "-c", script, stderr=subprocess.STDOUT) as process:
        lines = process.stdout.read().splitlines()
    assert lines[:400] == [f"{sign}{i}" for i in range(1, 201) for sign in ("", "-")]


def test_a_closed_stdout_gives_sigpipe():
    with start("yes") as process:
        assert process.stdout.readline() == "y\n"
        process.stdout.close()
        assert process.wait() == 128 + signal.SIGPIPE


def test_a_reader_that_waits_holds_up_the_output_alone():
    script = "head -c 60000000 /dev/zero & read -r line; echo $line >&2; wait; touch done"
    with start("sh", "-c", script) as process:
        select.select([process.stdout], [], [])
        for_command = "still linked\n"
        process.stdin.write(for_command)
        assert process.stderr.readline() == for_command
        assert not Path("done").exists()
        assert len(process.stdout.read()) == 60_000_000
        assert process.wait() == 0


@pytest.mark.once
@pytest.mark.parametrize("scenario", ["signals", "descriptors", "limits"])
def test_the_program_sees_nothing_of_the_agent(scenario):
    command = [build("heap/surroundings.c"), scenario]
    assert remote(*command).stdout == run(*command).stdout != ""


def test_a_signal_to_proclens_reaches_the_command():
    with start(build("heap/endings.c"), "waiting") as process:
        assert process.stdout.readline()
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert Recording("heap.lens").by_leaf("live")["site_kept"] == 10000


def test_control_c_reaches_the_commands_group():
    keyboard, terminal = pty.openpty()
    script = 'trap "echo trapped" INT; "$0" waiting; echo $?'
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin, start(
        *["sh", "-c", script, build("heap/endings.c")],
        stdin=stdin,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
    ) as process:
        assert process.stdout.readline()
        keys.write(b"\x03")
        assert process.stdout.read() == "trapped\n130\n"


def test_a_command_is_found_by_a_snapshot_and_keeps_its_heap_when_killed(launcher):
    command = ["sh", "-c", 'echo $$; exec "$0" waiting', build("heap/endings.c")]
    with start(*command, launcher=launcher) as process:
        pid = int(process.stdout.readline())
        assert process.stdout.readline()
        taken = snapshot(pid, *HOST, launcher=launcher)
        assert taken.by_leaf("live", "--profile", "heap")["site_kept"] == 10000
        os.kill(pid, signal.SIGKILL)
        assert process.wait() == 128 + signal.SIGKILL
    assert Recording("heap.lens").by_leaf("live")["site_kept"] == 10000


@pytest.mark.parametrize("waits", [True, False])
def test_children_that_outlive_the_command(waits):
    script = f"exec 3<&0; (read -r _ <&3; {build('heap/leak.c')} >/dev/null 2>&1) & echo $$"
    with start("sh", "-c", script, options=["--wait"]) as process:
        command = Path("/proc", process.stdout.readline().strip())
        eventually(lambda: not command.exists())
        if waits:
            process.stdin.close()
        else:
            process.terminate()
        assert ("outlived the command" not in process.stderr.read()) == waits
    assert ("site_leak" in Recording("heap.lens").by_leaf("live")) == waits


@pytest.mark.parametrize("victim", ["agent", "proclens"])
def test_a_command_runs_on_when_the_link_drops(victim):
    os.mkfifo("last-words")
    leak = build("heap/leak.c")
    script = f"{leak} >/dev/null 2>&1; echo $PPID; cat; {leak} >last-words 2>/dev/null"
    with start("sh", "-c", script) as process:
        agent = int(process.stdout.readline())
        saved = Recording("heap.lens")
        eventually(lambda: Path(saved.path).exists() and "site_leak" in saved.by_leaf("live"))
        os.kill(agent if victim == "agent" else process.pid, signal.SIGKILL)
        assert Path("last-words").read_text() == "to stdout\n"
        if victim == "agent":
            assert process.wait() == 125
            assert "dropped" in process.stderr.read().splitlines()[-1]
    assert saved.by_leaf("live")["site_leak"] == 4321 and saved.incomplete


@pytest.mark.flaky(reruns=2)
def test_the_timeline_has_what_was_freed_before_the_end():
    began = time.monotonic()
    with start(build("heap/metrics.c"), "phases") as process:
        assert process.stdout.readline()
        moment = time.monotonic() - began + 0.2
        time.sleep(moment + 0.1)
        process.communicate("\n" * 3)
    recording = Recording("heap.lens")
    assert recording.by_leaf("live", "--at", f"{moment * 1000:.0f}ms")["site_a"] == 3000000
    assert "site_a" not in recording.by_leaf("live")


def test_damaged_replies_do_no_harm():
    for seed in range(6):
        options = relay("scramble", seed)
        result = heap(build("heap/leak.c"), options=options, status=None, input="")
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
        assert result.stderr.splitlines()[-1].startswith(("proclens: ", "next: "))


@pytest.mark.parametrize(
    "words, status",
    [
        (["heap", "--leaks", *HOST, "--", "true"], 125),
        (["heap", *HOST, "-p", "1"], 2),
        (["waits", *HOST, "--", "true"], 125),
        (["files", *HOST, "--", "true"], 125),
    ],
)
def test_what_cannot_work_there_is_refused(words, status):
    (line,) = proclens(*words, status=status).stderr.splitlines()
    assert "--host" in line and not list(Path().glob("*.lens"))


@pytest.mark.once
def test_android_is_refused(phones):
    assert "Android" in heap("true", options=["--host", phones.root], status=125).stderr


@pytest.mark.once
def test_through_ssh(sshd):
    command = ["sh", "-c", 'cat; id -u; exec "$0"', build("heap/leak.c")]
    recording = heap(*command, options=["--host", sshd.ordinary], input="in\n", status=7)
    assert recording.stdout == "in\n65534\nto stdout\n"
    assert recording.by_leaf("live")["site_leak"] == 4321
