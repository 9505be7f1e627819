"""`proclens waits` against programs that time their own waits, built without frame pointers."""

import os
import re
import shutil
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support import (
    PROGRAMS,
    build,
    build_go,
    build_library,
    cached,
    eventually,
    run,
    skip_unless_allowed,
    started,
    timing_bound,
)
from waits import (
    CUT,
    MILLISECOND,
    STATES,
    Waits,
    both_modes,
    needs_bpf,
    user_of,
    waits,
    waits_command,
)

pytestmark = [pytest.mark.usefixtures("folder"), timing_bound]

NAMESPACES = ["unshare", "--pid", "--fork", "--mount-proc"]


def program(name):
    return build(f"waits/{name}.c")


def assert_timed(recording, site, profile):
    """What the program saw is the wait, and then the wait for a CPU."""
    truth, delay = sum(recording.told[site]), recording.total(site, profile)
    if recording.mode == "exact":
        queued, margin = recording.total(site, "sched"), 0.05 * truth
    else:
        # The sampler does not see where a thread is when it is runnable.
        queued, margin = sum(recording.paths("sched").values()), 0.1 * truth + 20 * MILLISECOND
    assert delay > 0, f"{site} took {truth} ns, but is not in {profile}: {recording.threads()}"
    assert truth - queued - margin <= delay <= truth + margin, site


def is_whole(path):
    # Without its debug file, libc has no name for the function that starts a thread.
    return re.match(r"_start$|_*clone3?$|libc\.so\.6\+", path[0]) is not None


def calls_to(recording, site, profile="sleep"):
    """The functions from main's callee down to `site`. All its waits must have whole stacks."""
    paths = recording.under(site, profile)
    assert paths and all(path[0] == "_start" for path in paths), paths or recording.paths(profile)
    (calls,) = {path[path.index("main") + 1 : path.index(site)] for path in paths}
    return " ".join(calls)


def assert_adds_up(recording):
    for thread in recording.threads():
        assert thread["life"] == sum(thread[state] for state in ("running", *STATES))
    sums = recording.sums()
    for state in STATES:
        assert sums[state] == sum(recording.paths(state).values()), state


def threads_named(recording, name):
    return [thread for thread in recording.threads() if thread["name"] == name]


def count_threads(recording, name):
    return sum(thread["threads"] for thread in threads_named(recording, name))


def assert_three_waits(recording):
    for site, profile in {"site_lock": "block", "site_read": "io", "site_sleep": "sleep"}.items():
        assert_timed(recording, site, profile)
        assert all(is_whole(path) and "waiter" in path for path in recording.under(site, profile))
    assert recording.heaviest("site_lock", "block")[-2:] == ("[futex]", "[mutex accounts]")
    assert recording.heaviest("site_read", "io")[-2:] == ("[read]", "[pipe]")
    assert recording.heaviest("site_sleep", "sleep")[-1] == "[clock_nanosleep]"
    assert calls_to(recording, "prolong_wait") == "three_waits"
    assert not recording.incomplete


@both_modes
def test_a_mutex_a_pipe_and_a_sleep(mode):
    recording = waits("--", program("states"), "three_waits", mode=mode)
    assert_three_waits(recording)
    assert_adds_up(recording)
    (waiter,) = threads_named(recording, "waiter")
    lived = recording.told["waiter"][0]
    assert 0.9 * lived - waiter["sched"] < waiter["life"] < 1.1 * lived + waiter["sched"]
    assert recording.total("site_read", "syscall") >= recording.total("site_read", "io")
    if mode == "exact":
        assert recording.total("site_lock", "block", "count") == 1
        assert recording.total("site_read", "syscall", "count") >= 1
        assert calls_to(recording, "site_unlock", "waker") == "three_waits"
        assert recording.total("site_unlock", "waker") == recording.total("site_lock", "block")
        assert "site_unlock" in recording.heaviest("site_lock", "handover")
    else:
        assert recording.json("--profile", "waker")["total"] is None
        assert "estimate" in recording.stderr


def assert_hung(recording, least):
    for function, site, labels in [
        ("forwards", "site_deadlock", ("[futex]", "[mutex journal]")),
        ("backwards", "site_deadlock", ("[futex]", "[mutex accounts]")),
        ("reader", "site_read", ("[read]", "[pipe]")),
    ]:
        path = recording.heaviest(function, "partial")
        assert is_whole(path) and site in path and path[-2:] == labels
        assert recording.paths("partial")[path] > least
    assert not recording.under("[mutex journal]", "block")
    assert not recording.under("site_read", "io")
    assert_adds_up(recording)


@both_modes
def test_waits_that_only_the_exit_ends(mode):
    recording = waits("--", program("states"), "exit_while_hung", mode=mode)
    assert_hung(recording, 150 * MILLISECOND)


@both_modes
def test_threads_blocked_for_the_whole_recording(mode):
    with started(*user_of(mode), program("states"), "stay_hung") as hung:
        hung.stdout.readline()
        pid = int(hung.stdout.readline())
        recording = waits("-p", pid, "--duration", "300ms", mode=mode)
        assert_hung(recording, 250 * MILLISECOND)
        assert calls_to(recording, "stay_hung", "partial") == ""
        assert all(thread["partial"] > 0.9 * thread["life"] for thread in recording.threads())
        hung.stdin.close()
        assert hung.wait() == 0


@both_modes
def test_four_busy_threads_on_one_core(mode):
    recording = waits("--", program("states"), "crowded_core", mode=mode)
    spinners = threads_named(recording, "spinner")
    lived, ran = sum(recording.told["spinner"]), sum(recording.told["ran"])
    # A thread waits for its first turn before it can read the clock.
    life, queued = (sum(thread[key] for thread in spinners) for key in ("life", "sched"))
    assert count_threads(recording, "spinner") == 4 and life > 0.9 * lived
    assert queued > 0.9 * 3 * lived / 4
    assert queued == pytest.approx(life - ran, rel=0.1)
    assert_adds_up(recording)
    if mode == "exact":
        assert recording.total("site_spin", "sched") == pytest.approx(lived - ran, rel=0.1)
        assert recording.total("site_spin", "cpu") == pytest.approx(ran, rel=0.5)
        assert all(map(is_whole, recording.under("site_spin", "cpu")))
    assert sum(recording.paths("cpu").values()) == pytest.approx(ran, rel=0.5)


@needs_bpf
@pytest.mark.parametrize("count, options", [(5000, []), (300_000, ["--all-calls"])])
def test_system_calls_are_counted(count, options):
    recording = waits(*options, "--", program("states"), "calls", count)
    counts = recording.under("[getppid]", "syscall", "count")
    assert sum(counts.values()) == count
    assert sum(n for path, n in counts.items() if "site_calls" in path) >= 0.999 * count
    assert 0 < recording.total("[getppid]", "syscall") < recording.told["site_calls"][0]
    assert not recording.json("--profile", "syscall")["estimated"]


@needs_bpf
def test_a_flood_of_system_calls_is_estimated():
    recording = waits("--", program("states"), "calls", 1_000_000)
    view = recording.json("--profile", "syscall", "--metric", "count")
    assert view["estimated"] and view["total"] is None
    assert 0 < recording.total("[getppid]", "syscall") < recording.told["site_calls"][0]


@needs_bpf
def test_threads_that_live_for_a_millisecond():
    recording = waits("--", program("states"), "brief_threads")
    assert count_threads(recording, "brief") == 200
    assert all(map(is_whole, recording.under("site_brief", "sleep")))
    # A thread that is preempted on its way to sleep may find its time over.
    assert 190 <= recording.total("site_brief", "sleep", "count") <= 200
    assert [path for path in recording.paths("sleep") if "site_brief" not in path] == []
    assert_adds_up(recording)


@both_modes
def test_a_thousand_threads(mode):
    recording = waits("--", program("states"), "many_threads", mode=mode)
    assert count_threads(recording, "crowd") == 1000
    assert all(map(is_whole, recording.under("site_crowd", "sleep")))
    assert_adds_up(recording)
    if mode == "exact":
        assert_timed(recording, "site_crowd", "sleep")
        assert recording.total("site_crowd", "sleep", "count") == 1000
    else:
        # Each of so many threads is looked at only a few times in its half second.
        truth = sum(recording.told["site_crowd"])
        assert recording.total("site_crowd", "sleep") == pytest.approx(truth, rel=0.4)


@both_modes
def test_what_is_waited_for_is_named(mode, folder):
    recording = waits("--", program("objects"), mode=mode)
    (port,) = recording.told["port"]
    expected = {
        "site_pipe": ("io", "[read]", "[pipe]"),
        "site_poll": ("io", "[poll]", "[pipe]"),
        "site_tcp_server": ("io", "[read]", f"[tcp :{port}]"),
        "site_tcp_client": ("io", "[read]", f"[tcp to 127.0.0.1:{port}]"),
        "site_unix": ("io", "[read]", f"[unix {folder}/socket]"),
        "site_global_mutex": ("block", "[futex]", "[mutex accounts]"),
        "site_heap_mutex": ("block", "[futex]", "[mutex]"),
        "site_condition": ("block", "[futex]", "[condition condition]"),
        "site_rwlock": ("block", "[futex]", "[rwlock table]"),
        "site_semaphore": ("block", "[futex]", "[semaphore semaphore]"),
        "site_join": ("block", "[futex]", "[join]"),
        "site_file_lock": ("block", "[flock]", f"[file {folder}/locked]"),
        "site_child": ("block", "[wait4]"),
    }
    found = {
        site: (profile, *(name for name in recording.heaviest(site, profile) if name[0] == "["))
        for site, (profile, *_) in expected.items()
    }
    assert found == expected
    for site, (profile, *_) in expected.items():
        assert_timed(recording, site, profile)


@both_modes
def test_waits_for_a_disk(mode):
    # Unlike /tmp, /var/tmp is on a disk everywhere.
    with tempfile.NamedTemporaryFile(dir="/var/tmp") as file:
        os.chmod(file.name, 0o666)
        recording = waits("--", program("disk"), file.name, mode=mode)
    if not recording.told["major_faults"][0]:
        pytest.skip("/var/tmp is held in memory")
    assert recording.heaviest("site_sync", "io")[-2:] == ("[fdatasync]", f"[file {file.name}]")
    fault = recording.heaviest("site_fault", "io")
    assert fault[-2:] == ("site_fault", "[page fault]")
    assert_right_or_cut(fault, ["_start", "main", "site_fault"])
    # A wait this short can end while the sampler reads the stack.
    assert mode == "sample" or calls_to(recording, "site_fault", "io") == ""
    assert not recording.under("[page fault]", "syscall")
    assert mode == "sample" or not recording.under("[file /dev/null]", "io")


@both_modes
def test_fork_vfork_spawn_and_exec(mode):
    recording = waits("--", program("processes"), "family", mode=mode)
    for site in ["forked", "vforked", "spawned", "after_exec", "after_thread_exec"]:
        assert calls_to(recording, site) == ("family" if site == "forked" else "")
        assert_timed(recording, site, "sleep")
    assert calls_to(recording, "family", "block") == ""
    assert_adds_up(recording)
    assert not recording.incomplete


@needs_bpf
def test_short_lived_processes():
    recording = waits("--", program("processes"), "many_children")
    assert calls_to(recording, "short_lived") == ""
    assert [path for path in recording.paths("sleep") if "short_lived" not in path] == []
    assert 190 <= recording.total("short_lived", "sleep", "count") <= 200
    assert calls_to(recording, "many_children", "block") == ""
    assert_adds_up(recording)


@needs_bpf
def test_late_processes_are_added_up():
    recording = waits("--", "nice", "-n", "-10", program("processes"), "swarm")
    assert "in at least 10,00" in recording.stderr and "have no pid" in recording.stderr
    threads = recording.threads()
    assert len(threads) < 10010 < 10100 < sum(thread["threads"] for thread in threads)
    assert recording.total("short_lived", "sleep", "count") == 1


@needs_bpf
def test_a_constructor_has_a_whole_stack():
    library = build_library("waits/plugin.c", "-DNAPS_AT_START", name="naps_at_start")
    recording = waits("--", "env", f"LD_PRELOAD={library}", "true")
    assert recording.heaviest("usleep", "sleep")[0].startswith(("ld-linux", "_dl_start_user"))


@both_modes
def test_a_stopped_process(mode):
    recording = waits("--", program("processes"), "stop_and_continue", mode=mode)
    assert recording.heaviest("site_stop", "block")[-1] == "[stopped]"
    assert calls_to(recording, "site_stop", "block") == "stop_and_continue"
    assert_timed(recording, "site_stop", "block")


@both_modes
def test_libraries_that_follow_each_other_at_one_address(mode):
    first, second = (
        build_library("waits/plugin.c", f"-DNAME={name}", f"-DFRAME_BYTES={size}", name=name)
        for name, size in [("in_a", 200), ("in_b", 2000)]
    )
    recording = waits("--", program("stacks"), "plugins", first, second, mode=mode)
    one, other = re.findall("enter at (.*)", recording.stderr)
    assert one == other
    for name in ("in_a", "in_b"):
        assert calls_to(recording, name) == "plugins enter"
        assert recording.total(name, "sleep") > 100 * MILLISECOND
    assert_timed(recording, "site_plugin", "sleep")


@both_modes
def test_stacks_that_are_hard_to_unwind(mode):
    recording = waits("--", program("stacks"), "shapes", mode=mode)
    for site in ("site_handler", "site_alternate"):
        assert re.fullmatch("shapes interrupted .* handler", calls_to(recording, site))
    assert calls_to(recording, "site_deep") == "shapes" + " recurse" * 400
    assert calls_to(recording, "site_large") == "shapes large_frame"
    assert calls_to(recording, "site_moving") == "shapes moving_frame"
    cut = recording.heaviest("site_too_deep", "sleep")
    assert cut[0] == CUT and len(cut) > 500
    assert set(cut[1 : cut.index("site_too_deep")]) == {"recurse"}
    for site in recording.told:
        assert_timed(recording, site, "sleep")


def rust_program():
    source = PROGRAMS / "waits/locks.rs"
    return cached("locks", source, lambda path: run("rustc", "-O", source, "-o", path))


@both_modes
@pytest.mark.parametrize(
    "make, site, lock",
    [
        (lambda: build("waits/locks.cpp"), "bank::Teller::site", "[mutex bank::accounts]"),
        (rust_program, "locks::site", "[mutex locks::ACCOUNTS]"),
    ],
    ids=["c++", "rust"],
)
def test_locks_of_other_languages(make, site, lock, mode):
    recording = waits("--", make(), mode=mode)
    path = recording.heaviest(site, "block")
    assert is_whole(path) and path[-1] == lock
    assert_timed(recording, site, "block")


def assert_right_or_cut(path, expected):
    """The functions of ours that the stack has must be the innermost of `expected`."""
    ours = [name for name in path if name in expected]
    assert ours == expected[len(expected) - len(ours) :]
    assert ours == expected or path[0] in (CUT, "[32-bit code]")


@both_modes
def test_unusual_programs(mode):
    deleted = shutil.copy(program("plain"), "deleted")
    commands = {
        "static": build("waits/plain.c", "-static", name="static"),
        "musl": build("waits/plain.c", compiler="musl-gcc", name="musl"),
        "narrow": build(
            "waits/plain.c", "-m32", "-idirafter/usr/include/x86_64-linux-gnu", name="narrow"
        ),
        "plain": build_go("waits/plain.go"),
        "deleted": f"./{deleted} {deleted}",
    }
    script = "".join(f"{command} & " for command in commands.values()) + "wait"
    recording = waits("--", "sh", "-c", script, mode=mode)
    for name in commands:
        paths = recording.stacks("delay", "--profile", "sleep", "--process", name)
        path = max(paths, key=paths.get)
        assert paths[path] > 100 * MILLISECOND and "nanosleep" in path[-1], name
        if name == "plain":
            assert_right_or_cut(path, ["runtime.main", "main.main", "main.outer", "main.site"])
        else:
            assert_right_or_cut(path, ["_start", "main", "outer", "site", "nap"])
        if name in ("static", "deleted"):
            assert path[0] == "_start", name
    assert_adds_up(recording)


@both_modes
def test_a_program_in_its_own_namespaces(mode):
    """Its file is one that only its own mount namespace has."""
    unshare = [*NAMESPACES, *(["--map-root-user"] if mode == "sample" else [])]
    skip_unless_allowed(*user_of(mode), *unshare, "true")
    os.mkdir("private")
    script = 'mount -t tmpfs none private && cp "$0" private && exec private/states three_waits'
    recording = waits("--", *unshare, "sh", "-c", script, program("states"), mode=mode)
    assert_three_waits(recording)
    (waiter,) = threads_named(recording, "waiter")
    assert waiter["tid"] > 10, "threads have the ids that proclens sees"


@both_modes
def test_proclens_in_a_pid_namespace(mode):
    skip_unless_allowed(*NAMESPACES, "true")
    recording = waits("--", program("states"), "three_waits", mode=mode, wrapper=NAMESPACES)
    assert_three_waits(recording)
    assert all(0 < thread["tid"] < 100 for thread in recording.threads())


@both_modes
@pytest.mark.parametrize("scenario", ["turnover", "many_mappings"])
def test_attaching_while_threads_come_and_go(scenario, mode):
    with started(*user_of(mode), program("running"), scenario) as target, started(
        *user_of(mode), program("running"), "bystander"
    ) as bystander:
        pid, _ = int(target.stdout.readline()), bystander.stdout.readline()
        recording = waits("-p", pid, "--duration", "400ms", mode=mode)
        assert target.communicate("\n")[0] == "done\n" and target.returncode == 0
    assert count_threads(recording, "passing") >= 3
    assert is_whole(recording.heaviest("passing", "sleep"))
    assert recording.heaviest("starter", "block")[-1] == "[join]"
    assert calls_to(recording, scenario, "partial") == ""
    assert_adds_up(recording)
    assert {thread["pid"] for thread in recording.threads()} == {pid}
    for profile in (*STATES, "waker", "syscall", "cpu"):
        assert not any("bystander" in name for path in recording.paths(profile) for name in path)


def refusing(call):
    return [build("waits/refuse.c", "-lseccomp"), call]


def without_capabilities():
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


def without_btf():
    skip_unless_allowed("unshare", "--mount", "true")
    return ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /sys/kernel/btf && "$@"', "sh"]


@needs_bpf
@pytest.mark.parametrize(
    "obstacle, cause",
    [
        (without_capabilities, "not permitted"),
        (lambda: refusing("bpf"), "not permitted"),
        (lambda: refusing("perf_event_open"), "perf event"),
        (without_btf, "no BTF"),
    ],
    ids=["capabilities", "bpf", "perf_event_open", "btf"],
)
def test_when_the_exact_mode_is_refused(obstacle, cause):
    result = run(*waits_command("--", program("plain"), wrapper=obstacle()))
    recording = Waits("waits.lens", result.stdout, result.stderr)
    assert recording.mode == "sample" and cause in result.stderr
    assert calls_to(recording, "site") == "outer"

    os.remove("waits.lens")
    insisting = waits_command("--mode", "exact", "--", "touch", "ran", wrapper=obstacle())
    result = run(*insisting, status=None)
    assert result.returncode and cause in result.stderr and "CAP_BPF" in result.stderr
    assert os.listdir() == []


def bpf_objects(pid):
    """The kind and the id of each program, map and link that a process has open."""
    text = ""
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            text += path.read_text()
    return set(re.findall(r"^(prog|map|link)_id:\s+(\d+)", text, re.MULTILINE))


def is_loaded(kind, number):
    return run("/usr/sbin/bpftool", kind, "show", "id", number, status=None).returncode == 0


@needs_bpf
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["int", "kill"])
def test_nothing_stays_in_the_kernel(ending):
    with started(program("running"), "turnover") as target:
        with started(*waits_command("-p", target.stdout.readline().strip())) as recorder:
            eventually(lambda: "link" in dict(bpf_objects(recorder.pid)))
            time.sleep(0.3)
            objects = bpf_objects(recorder.pid)
            assert set(dict(objects)) == {"prog", "map", "link"} and is_loaded(*min(objects))
            recorder.send_signal(ending)
            assert recorder.wait() == (0 if ending == signal.SIGINT else -ending)
        # The kernel frees them after a grace period.
        for each in objects:
            eventually(lambda: not is_loaded(*each))
        assert target.communicate("\n")[0] == "done\n" and target.returncode == 0


@both_modes
def test_the_command_outlives_a_killed_proclens(mode):
    with started(*waits_command("--", program("running"), "turnover", mode=mode)) as recorder:
        recorder.stdout.readline()
        objects = bpf_objects(recorder.pid)
        assert bool(objects) == (mode == "exact")
        recorder.kill()
        recorder.wait()
        for each in objects:
            eventually(lambda: not is_loaded(*each))
        recorder.stdin.close()
        assert recorder.stdout.read() == "done\n"
