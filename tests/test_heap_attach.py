"""`heap -p`: a running process is tracked exactly, and left as it was."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import servers
from snapshots import owned, snapshot
from support import (
    PROCLENS,
    Recording,
    build,
    build_go,
    build_library,
    eventually,
    heap_command,
    named,
    needs_root,
    proclens,
    run,
    skip_unless_allowed,
    started,
    state_of,
    timing_bound,
    wait_until_asleep,
)

pytestmark = pytest.mark.usefixtures("folder")

# `make stress` sets it to 200.
CYCLES = int(os.environ.get("PROCLENS_ATTACH_CYCLES", 12))
KILL_PROCESS, REFUSE = 0x80000000, 0x50001
SOCKET, MEMFD_CREATE, REBOOT, MADVISE = 41, 319, 169, 28


def program(*flags, **options):
    has_avx = " avx " in Path("/proc/cpuinfo").read_text()
    # The kernel's headers, for musl and for 32 bits.
    headers = ["-idirafter", "/usr/include", "-idirafter", "/usr/include/x86_64-linux-gnu"]
    return build("heap/attached.c", *["-mavx"] * has_avx, *headers, *flags, **options)


def plugin(letter):
    flags = [f"-DNAME=site_{letter}", "-DFRAME_BYTES=8", "-DBLOCK_BYTES=333"]
    return build_library("heap/plugin.c", *flags, name=f"attached_{letter}.so")


def advance(process):
    """Lets the program go on to where it next meets the test, and returns the pid there."""
    print(file=process.stdin)
    return int(process.stdout.readline())


def finish(process):
    assert process.communicate()[1] == "" and process.returncode == 0


def await_attach(tool):
    line = tool.stderr.readline()
    assert "attached; meanwhile" in line, line


@contextmanager
def attached(pid, *options, launcher=(PROCLENS,), is_restored=True):
    with started(*launcher, "heap", "-o", "heap.lens", "-p", pid, *options) as tool:
        await_attach(tool)
        recording = Recording("heap.lens")
        yield recording
        tool.send_signal(signal.SIGINT)
        recording.stdout, recording.stderr = tool.communicate()
        assert tool.returncode == 0, recording.stderr
        assert ("wholly" not in recording.stdout) == is_restored, recording.stdout


def visit(pid, *options):
    result = proclens("heap", "-o", "heap.lens", "-p", pid, "--duration", "5ms", *options)
    assert "wholly" not in result.stdout + result.stderr


def traces(pid):
    """What is mapped of ours, and the descriptors."""
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    ours = [line.split("memfd:")[1].split("-")[0] for line in lines if "memfd:" in line]
    return ours, sorted(os.listdir(f"/proc/{pid}/fd"))


LEFT_BEHIND = (["libproclens"] * 2, ["0", "1", "2"])
COUNTED = {"site_kept": 100_000}


@pytest.mark.parametrize(
    "flags",
    [["-Wl,-z,now,-z,relro"], ["-Wl,-z,lazy"], ["-fno-plt"], ["-no-pie", "-fno-pic"]],
    ids=["relro", "lazy", "no-plt", "no-pie"],
)
def test_counts_from_the_attach_on_and_in_libraries_loaded_later(flags, launcher):
    with started(*launcher[:-1], program(*flags), "counted", plugin("a"), plugin("b")) as process:
        pid = int(process.stdout.readline())
        with attached(pid, launcher=launcher) as recording:
            advance(process)
        assert named(recording.by_leaf("live"), "site") == {**COUNTED, "site_a": 333, "site_b": 333}
        assert recording.by_leaf("allocations")["site_freed"] == 100
        assert all(stack[0] == "_start" for stack in recording.stacks("allocations"))
        assert not recording.incomplete
        assert traces(pid) == LEFT_BEHIND
        finish(process)


@pytest.mark.parametrize("allocator", ["libjemalloc.so.2", "libtcmalloc_minimal.so.4", ""])
def test_operators_and_their_exceptions(allocator):
    environment = {
        **os.environ,
        "LD_PRELOAD": allocator,
        "TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD": "0",
    }
    with started(build("heap/attached.cpp", name="attached_new"), env=environment) as process:
        with attached(int(process.stdout.readline())) as recording:
            advance(process)
        assert named(recording.by_leaf("live"), "site") == {"site_new": 100, "site_aligned": 256}
        process.communicate()
        assert process.returncode == 0


def test_a_program_for_musl():
    with started(program(compiler="musl-gcc"), "counted") as process:
        with attached(int(process.stdout.readline())) as recording:
            advance(process)
        assert named(recording.by_leaf("live"), "site") == COUNTED
        finish(process)


def test_a_snapshot_shows_earlier_blocks_as_untracked(launcher):
    with started(*launcher[:-1], program(), "counted") as process:
        pid = int(process.stdout.readline())
        with attached(pid, launcher=launcher):
            advance(process)
            taken = snapshot(pid, launcher=launcher)
        assert owned(taken, "heap", leaf="site_kept") == 100_000
        assert owned(taken, "heap-untracked") >= 3 << 20
        finish(process)


@pytest.mark.parametrize("scenario", ["forking", "forking_while_locked"])
def test_a_forked_child_is_tracked_and_restored(scenario):
    with started(program(), scenario) as process:
        with attached(int(process.stdout.readline())) as recording:
            child = advance(process)
        assert recording.by_leaf("live", "--process", child)["site_in_child"] == 777
        assert traces(child) == LEFT_BEHIND
        finish(process)


@pytest.mark.parametrize("scenario", ["executing", "forking"])
def test_the_recording_ends_with_the_program(scenario):
    with started(program(), scenario) as process:
        pid = int(process.stdout.readline())
        with started(PROCLENS, "heap", "-o", "heap.lens", "-p", pid) as tool:
            await_attach(tool)
            process.stdin.write("\n" * (2 if scenario == "forking" else 1))
            assert tool.wait() == 0
        recording = Recording("heap.lens")
        assert sum(named(recording.by_leaf("live"), "site").values()) in (777, 1000)
        assert recording.incomplete == (scenario == "executing")


@needs_root
def test_other_namespaces_with_an_empty_root():
    """The process cannot see proclens's files, its socket or its pid, nor even /proc."""
    unshare = ["unshare", "--pid", "--net", "--mount", "--fork", "--kill-child"]
    skip_unless_allowed(*unshare, "true")
    script = 'cp "$0" /dev/shm/hidden && mount -t tmpfs none /tmp && mount -t tmpfs none /proc'
    script = f"mount -t tmpfs none /dev/shm && {script} && exec /dev/shm/hidden counted"
    with started(*unshare, "sh", "-c", script, program()) as process:
        assert process.stdout.readline() == "1\n"
        pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        with attached(pid) as recording:
            advance(process)
        assert named(recording.by_leaf("live"), "site") == COUNTED
        finish(process)


@pytest.mark.parametrize("scenario", ["busy", "calculating", "allocating", "loading", "waiting"])
@timing_bound
def test_again_and_again(scenario):
    with started(program(), scenario, plugin("a")) as process:
        pid = int(process.stdout.readline())
        for _ in range(CYCLES if scenario == "busy" else CYCLES // 3):
            visit(pid)
        ours, descriptors = traces(pid)
        assert ours == LEFT_BEHIND[0] and len(descriptors) <= 5
        finish(process)


@pytest.mark.parametrize("scenario", ["busy", "calculating"])
@timing_bound
def test_proclens_is_killed_at_any_moment(scenario):
    chance = random.Random(1)
    with started(program(), scenario, plugin("a"), "lenient") as process:
        pid = int(process.stdout.readline())
        began = time.monotonic()
        visit(pid)
        whole = time.monotonic() - began
        for _ in range(CYCLES):
            with started(PROCLENS, "heap", "-o", "heap.lens", "-p", pid, "--duration", "5ms"):
                time.sleep(chance.uniform(0, whole))
        with attached(pid) as recording:
            if scenario == "busy":
                eventually(lambda: snapshot(pid).by_leaf("live")["pass_block"])
        assert scenario != "busy" or recording.by_leaf("allocations")["pass_block"]
        finish(process)


def test_a_jump_out_of_the_allocator_bars_no_later_attach():
    with started(program(), "jumping") as process:
        pid = int(process.stdout.readline())
        with attached(pid, is_restored=False):
            advance(process)
        with attached(pid) as recording:
            advance(process)
        assert named(recording.by_leaf("live"), "site") == {"site_kept": 1000}
        finish(process)


@pytest.mark.parametrize("is_killed", [False, True], ids=["alive", "killed"])
def test_the_first_allocation_comes_while_the_loader_is_locked(is_killed):
    with started(program(), "holding_the_loader") as process:
        pid = int(process.stdout.readline())
        with started(PROCLENS, "heap", "-o", "heap.lens", "-p", pid) as tool:
            await_attach(tool)
            advance(process)
            wait_until_asleep(pid)
            if is_killed:
                tool.kill()
                tool.wait()
            advance(process)
        finish(process)


def test_tracking_ends_when_proclens_dies():
    with started(program(), "counted") as process:
        pid = int(process.stdout.readline())
        with started(PROCLENS, "heap", "-o", "heap.lens", "-p", pid) as tool:
            await_attach(tool)
        advance(process)
        lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
        spans = [line.split()[0].split("-") for line in lines if "memfd:proclens-heap" in line]
        assert [int(end, 16) - int(start, 16) for start, end in spans] == [4096]
        visit(pid)
        finish(process)


@pytest.mark.parametrize(
    "server", [servers.Redis(appendfsync="no"), servers.Nginx()], ids=["redis", "nginx"]
)
@needs_root
@pytest.mark.once
def test_servers_under_load(server):
    with servers.running(server), ThreadPoolExecutor() as pool:
        cycles = 0
        while cycles < CYCLES:
            load = pool.submit(server.load, 1)
            while not load.done():
                visit(server.pid, "--tree")
                cycles += 1
            assert load.result() > 0
    assert not any(word in server.output for word in ("on signal", "BUG REPORT", "[alert]"))


def refusal(pid, launcher=(PROCLENS,)):
    before = traces(pid)
    message = run(*launcher, "heap", "-o", "heap.lens", "-p", pid, status=1).stderr
    assert traces(pid) == before and not Path("heap.lens").exists()
    return message


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["-static"], "static program"),
        (["-m32"], "32-bit"),
        (["-fsanitize=address"], "sanitizer"),
        ([Path(__file__).parent / "programs/heap/bump_allocator.c"], "allocator linked in"),
    ],
    ids=["static", "32-bit", "sanitizer", "own-allocator"],
)
def test_programs_that_are_refused(flags, cause):
    with started(program(*flags), "forking") as process:
        assert cause in refusal(int(process.stdout.readline()))
        assert advance(process)


def test_go_is_refused():
    with started(build_go("snapshot/hold.go")) as process:
        process.stdout.readline()
        assert "Go program" in run(PROCLENS, "heap", "-p", process.pid, status=1).stderr


def test_a_process_that_is_taken_or_stopped():
    with started(program(), "counted") as process:
        pid = int(process.stdout.readline())
        with started("strace", "-o", os.devnull, "-p", pid) as strace:
            strace.stderr.readline()
            assert f"process {strace.pid} traces it" in refusal(pid)
        with attached(pid):
            assert "another proclens" in run(PROCLENS, "heap", "-p", pid, status=1).stderr
        os.remove("heap.lens")
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, pid, os.WSTOPPED)
        assert "SIGCONT" in refusal(pid)
    with started(*heap_command(program(), "counted")) as process:
        result = run(PROCLENS, "heap", "-p", int(process.stdout.readline()), status=1)
        assert "started under proclens" in result.stderr


def test_a_process_that_is_stopped_meanwhile_stays_so():
    with started(program(), "counted") as process:
        pid = int(process.stdout.readline())
        with attached(pid):
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, pid, os.WSTOPPED)
        assert traces(pid) == LEFT_BEHIND
        eventually(lambda: state_of(pid) == "T")
        process.send_signal(signal.SIGCONT)
        finish(process)


@pytest.mark.parametrize("call, answer", [(MEMFD_CREATE, KILL_PROCESS), (MEMFD_CREATE, REFUSE)])
def test_a_filter_against_us_is_refused(call, answer, launcher):
    with started(*launcher[:-1], program(), "filtered", call, answer) as process:
        message = refusal(int(process.stdout.readline()), launcher)
        assert "seccomp filter" in message and ("memfd_create" in message or "root" in message)
        finish(process)


@needs_root
@pytest.mark.parametrize("call", [REBOOT, SOCKET])
def test_a_filter_that_lets_us_by(call):
    with started(program(), "filtered", call, KILL_PROCESS) as process:
        with attached(int(process.stdout.readline())) as recording:
            advance(process)
        assert recording.incomplete == (call == SOCKET)
        finish(process)


def test_a_filter_that_comes_later():
    with started(program(), "filtered_later", MADVISE, KILL_PROCESS) as process:
        pid = int(process.stdout.readline())
        with attached(pid, is_restored=False) as recording:
            advance(process)
        assert "seccomp filter" in recording.stdout
        finish(process)


@pytest.mark.parametrize(
    "scenario", ["coroutine", "own_descriptors", "pending_signal", "main_thread_gone"]
)
def test_unusual_threads_are_left_as_they_were(scenario):
    with started(program(), scenario) as process:
        result = proclens(
            "heap", "-p", int(process.stdout.readline()), "--duration", "5ms", status=None
        )
        assert result.returncode == 0 or "Linux 5.6, or 6.9" in result.stderr
        finish(process)


def test_a_blocked_write_is_not_cut_short():
    with started(program(), "writing") as process:
        pid = int(process.stdout.readline())
        while not Path(f"/proc/{pid}/syscall").read_text().startswith("1 "):
            continue
        assert "cut short" in refusal(pid)
        finish(process)


def test_nor_by_a_scan_for_leaks():
    with started(*heap_command(program(), "writing")) as process:
        pid = int(process.stdout.readline())
        while not Path(f"/proc/{pid}/syscall").read_text().startswith("1 "):
            continue
        assert "cut short" in proclens("snapshot", pid, "--leaks", status=1).stderr
        process.communicate()
        assert process.returncode == 0
