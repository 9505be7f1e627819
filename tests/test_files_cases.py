"""Which list each file lands in, however a program reaches it."""

import os
import shutil
import socket
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from files import both_ways, create, files, program
from support import build, build_go, needs_root, run

pytestmark = pytest.mark.usefixtures("folder")

LOADER = "/lib64/ld-linux-x86-64.so.2"
FOR_32_BITS = ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]
BUILDS = {
    "dynamic": ("gcc",),
    "fortified": ("gcc", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"),
    "static": ("gcc", "-static"),
    "musl": ("musl-gcc",),
    "32-bit": ("gcc", *FOR_32_BITS),
}


def check_every_call(kind, launcher, *prefix):
    compiler, *flags = BUILDS[kind]
    calls = build("files/calls.c", *flags, compiler=compiler)
    expected = defaultdict(set)
    for line in run(*launcher[:-1], calls, "prepare").stdout.splitlines():
        profile, name = line.split(" ", 1)
        expected[profile].add(name)
    assert sum(map(len, expected.values())) > 90
    files(*prefix, calls, "perform", launcher=launcher).expect(**expected)


@pytest.mark.parametrize("kind", BUILDS)
def test_every_path_call(kind, launcher):
    check_every_call(kind, launcher)


@both_ways
def test_every_path_call_with_an_empty_environment(linking, launcher):
    check_every_call(linking, launcher, "env", "-i")


def test_go_program(launcher):
    names = [f"data/{number}" for number in range(8)]
    create(*names, "out/untouched")
    files(build_go("files/copy.go"), launcher=launcher).expect(
        inputs=names,
        outputs=[name.replace("data", "out") for name in names],
        listed=["data"],
        missing=["absent"],
    )


DIRECTORY_CASES = {
    "chdir_twice": dict(inputs=["a/b/x"], probed=["a", "a/b"], missing=["a/b/absent"]),
    "chdir_by_descriptor": dict(inputs=["x", "a/b/x"], probed=["a/b"]),
    "chdir_without_libc": dict(inputs=["x", "a/b/x"], probed=["a/b"]),
    "relative_to_descriptors": dict(inputs=["a/x", "a/b/x"], probed=["a", "a/b"]),
    "reused_descriptor": dict(inputs=["a/x", "a/b/x"], probed=["a", "a/b"]),
    "children_interleave": dict(inputs=["x", "a/x", "a/b/y"], probed=["a", "a/b"]),
    "threads_share": dict(inputs=["x", "a/y"], probed=["a"]),
    "thread_unshares": dict(inputs=["a/x", "y"], probed=["a"]),
}


@both_ways
@pytest.mark.parametrize("scenario", DIRECTORY_CASES)
def test_relative_paths(scenario, linking, launcher):
    create(*(directory + name for directory in ["", "a/", "b/", "a/b/"] for name in "xy"))
    recording = files(program("paths", linking), scenario, launcher=launcher)
    recording.expect(**DIRECTORY_CASES[scenario])


@both_ways
def test_symbolic_links_on_the_way(linking, launcher):
    create("x", "deep/x", "deep/inner/unused", "usr/bin/tool-1")
    os.symlink("deep/inner", "link")
    os.symlink("usr/bin", "bin")
    os.symlink(Path("usr/bin/tool-1").absolute(), "usr/bin/tool")
    recording = files(
        program("paths", linking), "reads", "link/../x", "bin/tool", launcher=launcher
    )
    recording.expect(
        inputs=["link", "deep/x", "bin", "usr/bin/tool", "usr/bin/tool-1"], probed=None
    )
    # A packed copy needs the directory that ".." leaves, so it may be noted.
    assert recording.local("probed") <= {"deep/inner"}


@both_ways
def test_link_that_changes_between_two_reads(linking, launcher):
    create("first", "second")
    os.symlink("first", "link")
    recording = files(program("paths", linking), "retarget_link", launcher=launcher)
    recording.expect(inputs=["link", "first", "second"], outputs=["link"])


@both_ways
def test_chain_of_interpreters(linking, launcher):
    shutil.copy(program("paths", linking), "elf")
    os.symlink("script", "link")
    create("outer", text=f"#!{os.getcwd()}/link\n")
    create("script", text=f"#!{os.getcwd()}/elf nothing\n")
    recording = files("./outer", launcher=launcher)
    recording.expect(inputs=["outer", "link", "script", "elf"], executed=["outer"])
    assert (os.path.realpath(LOADER) in recording.paths("inputs")) == (linking == "dynamic")


RENAMED = ["", "/index", "/lib", "/lib/code"]
HISTORY_CASES = {
    "rename_file": dict(outputs=["b"], scratch=["a"]),
    "rename_directory": dict(
        outputs=["dist" + name for name in RENAMED], scratch=["dist.tmp" + name for name in RENAMED]
    ),
    "rewrite": dict(inputs=["read-first"], outputs=["read-first", "written-first"]),
    "look_around": dict(
        inputs=["data/in1.txt", "data/in2.txt"],
        listed=["data"],
        missing=["absent"],
        probed=["present"],
    ),
}


@both_ways
@pytest.mark.parametrize("scenario", HISTORY_CASES)
def test_history_decides_the_list(scenario, linking, launcher):
    create("read-first", "written-first", "present", "data/in1.txt", "data/in2.txt", "data/other")
    recording = files(program("paths", linking), scenario, launcher=launcher)
    recording.expect(**HISTORY_CASES[scenario])


def test_the_same_from_a_shell(launcher):
    create("data/in1.txt", "data/other")
    script = "echo >a; mv a b; cat b; cd data; cat in*.txt"
    files("/bin/sh", "-c", script, launcher=launcher).expect(
        inputs=["data/in1.txt"], outputs=["b"], scratch=["a"], listed=["data"], missing=None
    )


def run_with_next_program(scenario, linking, launcher):
    create("by-first", "by-next")
    shutil.copy(program("paths", linking), "next")
    recording = files(program("processes", linking), scenario, launcher=launcher)
    recording.expect(inputs=["by-first", "next", "by-next"], executed=["next"])
    return recording


@both_ways
@pytest.mark.parametrize("scenario", ["exec_from_thread", "exec_at", "exec_descriptor"])
def test_exec_keeps_the_process(scenario, linking, launcher):
    recording = run_with_next_program(scenario, linking, launcher)
    assert list(recording.parents) == [int(recording.stdout)]


@both_ways
@pytest.mark.parametrize("how", ["by_vfork", "by_spawn", "untraced", "outlives"])
def test_child_has_its_own_files(how, linking, launcher):
    recording = run_with_next_program(f"child_{how}", linking, launcher)
    parent, child = map(int, recording.stdout.split())
    assert set(recording.parents) == {parent, child} and recording.parents[child] == parent
    assert recording.local("inputs", "--process", parent) == {"by-first"}
    assert recording.local("inputs", "--process", child) == {"next", "by-next"}


def assert_seen_or_doubted(recording, cause):
    if recording.doubts:
        assert cause in recording.doubts
        assert "incomplete" in recording.stderr.lower()
    else:
        assert "hidden" in recording.local("inputs")


@both_ways
@pytest.mark.parametrize(
    "scenario, cause",
    [("through_ring", "io_uring"), ("under_new_root", "chroot"), ("through_bind_mount", "mount")],
)
def test_way_around_the_tracer(scenario, cause, linking, launcher):
    create("hidden", "cover")
    command = [program("escapes", linking), scenario]
    if run(*launcher[:-1], *command, status=None).returncode:
        pytest.skip("lacks a privilege: user namespaces")
    assert_seen_or_doubted(files(*command, launcher=launcher), cause)


@needs_root
@both_ways
def test_setuid_program(linking, launcher):
    """As with sudo: where tracing takes the program's privilege away, the recording says so."""
    owner = 65533
    create("hidden")
    shutil.copy(program("escapes", linking), "privileged")
    os.chown("privileged", owner, owner)
    os.chmod("privileged", 0o4755)
    recording = files("./privileged", "as_owner", launcher=launcher)
    assert_seen_or_doubted(recording, "setuid")
    assert int(recording.stdout) == owner or recording.doubts


def inner_tracer(name, linking, launcher):
    reader = [program("paths", linking), "reads", "hidden"]
    if name == "LeakSanitizer":
        return [build("files/paths.c", "-fsanitize=address"), "reads", "hidden"]
    if name == "gdb":
        return ["gdb", "-nx", "-batch", "-return-child-result", "-ex", "run", "--args", *reader]
    return [launcher[-1], "files", "-o", "inner.lens", "--", *reader]


@pytest.mark.parametrize(
    "name, linking",
    [("LeakSanitizer", "dynamic")]
    + [(name, linking) for name in ["gdb", "proclens"] for linking in ["dynamic", "static"]],
)
def test_tracer_inside(name, linking, launcher):
    create("hidden")
    recording = files(*inner_tracer(name, linking, launcher), launcher=launcher, status=None)
    assert_seen_or_doubted(recording, "ptrace")


def open_many(linking, launcher, opens):
    """Returns the recording, and the most memory that any one process had."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    measured = [sys.executable, "-c", measure, *launcher]
    environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=1"}
    command = [program("processes", linking), "many_opens", opens]
    recording = files(*command, launcher=measured, env=environment)
    return recording, int(recording.stdout)


# Each open of a static program stops it, so a million would take most of a minute.
@pytest.mark.parametrize(
    "linking, opens",
    [pytest.param("dynamic", 1_000_000, marks=pytest.mark.once), ("static", 20_000)],
)
def test_many_opens_across_threads(linking, opens, launcher):
    names = [f"{thread}-{number}" for thread in range(4) for number in range(1, 250)]
    create(*names)
    _, few = open_many(linking, launcher, 1000)
    recording, many = open_many(linking, launcher, opens)
    absent = [f"absent-{thread}-{turn}" for thread in range(4) for turn in range(opens // 1000)]
    recording.expect(inputs=names, missing=absent)
    assert many - few < 16 << 20
    assert os.path.getsize(recording.path) < 1 << 20


@both_ways
def test_file_read_by_five_processes_counts_once(linking, launcher):
    create("shared", text="x" * 1000)
    recording = files(program("processes", linking), "five_readers", "shared", launcher=launcher)
    only = ["--profile", "inputs", "--focus", "/shared$", "--metric"]
    assert [recording.json(*only, metric)["total"] for metric in ["count", "size"]] == [1, 1000]
    assert len(recording.parents) == 6


@pytest.mark.once
def test_unix_sockets_that_are_connected_to():
    script = "import socket\nfor name in 'there', 'absent': socket.socket(1).connect_ex(name)"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("there")
        server.listen()
        files(sys.executable, "-Ic", script).expect(probed=["there"], missing=["absent"])
