"""Other allocators, loaders and runtimes are tracked, or else the reason is given."""

import os
import shutil
from pathlib import Path

import pytest
from support import (
    NOBODY,
    PROCLENS,
    PROGRAMS,
    build,
    build_go,
    build_library,
    heap,
    named,
    needs_root,
    run,
)

pytestmark = pytest.mark.usefixtures("folder")

LEAK_STATUS = 7


def leak(*flags, **options):
    return build("heap/leak.c", *flags, **options)


def go_program():
    return build_go("heap/leak.go")


def setuid_program():
    if os.statvfs(".").f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    program = Path(shutil.copy(leak(), ".")).resolve()
    os.chown(program, NOBODY, NOBODY)
    program.chmod(0o4755)
    return program


TRACKABLE = {
    # Unlike the compilers of musl systems, musl-gcc leaves out the index of the unwind data.
    "musl": lambda: leak("-Wl,--eh-frame-hdr", compiler="musl-gcc"),
    "jemalloc": lambda: leak("-l:libjemalloc.so.2"),
    "tcmalloc": lambda: leak("-l:libtcmalloc_minimal.so.4"),
}
UNTRACKABLE = [
    pytest.param("static", lambda: leak("-static"), id="static"),
    pytest.param("static", lambda: leak("-static-pie"), id="static-pie"),
    pytest.param("setuid", setuid_program, id="setuid", marks=needs_root),
    pytest.param("Go", go_program, id="Go"),
    pytest.param(
        "32-bit", lambda: leak("-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"), id="32-bit"
    ),
    pytest.param("ASan", lambda: leak("-fsanitize=address"), id="ASan"),
    pytest.param("ASan", lambda: leak("-fsanitize=address", "-static-libasan"), id="ASan-within"),
    pytest.param("allocator", lambda: leak(PROGRAMS / "heap/bump_allocator.c"), id="allocator"),
    pytest.param(
        "allocator",
        lambda: leak(PROGRAMS / "heap/locking_allocator.c", "-fno-builtin"),
        id="locking",
    ),
    pytest.param("sanitizer", lambda: leak("-fsanitize=thread", compiler="clang"), id="TSan"),
]


def record_leak(program, as_child, **options):
    """Checks that the program's status and output are its own."""
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}
    command = ["sh", "-c", f"{program} 2>errors; exit $?"] if as_child else [program]
    recording = heap(*command, status=LEAK_STATUS, env=environment, **options)
    assert recording.stdout == "to stdout\n"
    assert ("to stderr" in recording.stderr.splitlines()) != as_child
    assert not as_child or Path("errors").read_text() == "to stderr\n"
    return recording


@pytest.mark.parametrize("as_child", [False, True], ids=["command", "child"])
@pytest.mark.parametrize("kind", TRACKABLE)
def test_tracked(kind, as_child, launcher):
    recording = record_leak(TRACKABLE[kind](), as_child, launcher=launcher)
    stacks = recording.stacks("live").items()
    assert [(stack[-2], size) for stack, size in stacks if stack[-1] == "site_leak"] == [
        ("main", 4321)
    ]
    assert not recording.incomplete


@pytest.mark.parametrize("as_child", [False, True], ids=["command", "child"])
@pytest.mark.parametrize("cause, make_program", UNTRACKABLE)
def test_what_cannot_be_tracked_runs_unchanged_and_is_named(cause, make_program, as_child):
    recording = record_leak(make_program(), as_child)
    assert cause in recording.stderr
    assert recording.incomplete


def test_python_without_pythonmalloc_gets_a_hint():
    python = ["/usr/bin/python3", "-c", "pass"]
    recording = heap("env", "-u", "PYTHONMALLOC", *python)
    assert "PYTHONMALLOC=malloc" in recording.stderr
    assert not recording.incomplete
    environment = {**os.environ, "PYTHONMALLOC": "malloc"}
    assert "PYTHONMALLOC" not in heap(*python, env=environment).stderr


def test_go_gets_a_hint():
    assert "pprof" in heap(go_program(), status=LEAK_STATUS).stderr


def test_a_library_finds_its_sibling_through_origin():
    Path("lib/plugins").mkdir(parents=True)
    shutil.copy(build_library("heap/plugin.c"), "lib/plugins/sibling.so")
    loader = build_library("heap/plugin_loader.c", "-Wl,-rpath,$ORIGIN/plugins")
    recording = heap(build("heap/host.c"), shutil.copy(loader, "lib"))
    assert recording.by_leaf("live")["site_plugin"] == 333


@pytest.mark.parametrize("set_by", ["caller", "command"])
def test_the_users_own_preload_still_works(set_by):
    setting = f"LD_PRELOAD={build_library('heap/user_preload.c')}"
    if set_by == "caller":
        # The option lets a build of proclens with ASan start under another preloaded library.
        launcher = ["env", setting, "ASAN_OPTIONS=verify_asan_link_order=0", PROCLENS]
        recording = heap(leak(), launcher=launcher, status=LEAK_STATUS)
    else:
        recording = heap("env", setting, leak(), status=LEAK_STATUS)
    assert recording.stdout == "the preloaded malloc ran\nto stdout\n"
    assert recording.by_leaf("live")["site_leak"] == 4321


@pytest.mark.parametrize("flags, header", [([], 0), (["-DOWN_NEW"], 16)], ids=["usual", "own"])
def test_a_c_host_loads_a_cpp_plugin(flags, header):
    command = [build("heap/host.c"), build_library("heap/plugin_new.cpp", *flags)]
    recording = heap(*command)
    assert recording.stdout == run(*command).stdout
    assert recording.stdout.count("own ") == (3 if header else 0)
    assert named(recording.by_function("allocations"), "site_") == {
        "site_kept": 1,
        "site_deleted": 1,
    }
    # The plugin asks operator new for 600 bytes, and its own operator asks malloc for more.
    assert named(recording.by_function("live"), "site_") in (
        {"site_kept": 600},
        {"site_kept": 600 + header},
    )
