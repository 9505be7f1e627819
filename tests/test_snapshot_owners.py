"""Each resident byte has one owner, and it is the right one."""

import re
from pathlib import Path

import pytest
from snapshots import MIB, advance, in_state, kernel_rss, owned, snapshot, states
from support import build, build_go, folded

pytestmark = pytest.mark.usefixtures("folder")

ALLOCATORS = {
    "glibc": [],
    "jemalloc": ["-l:libjemalloc.so.2"],
    "tcmalloc": ["-l:libtcmalloc_minimal.so.4"],
}
KINDS = "heap heap-free heap-untracked mmap stack file shared anon proclens".split()


def test_a_gibibyte_with_one_mebibyte_touched(launcher):
    with in_state(states(), "barely_touched", launcher=launcher) as process:
        recording = snapshot(process.subject, launcher=launcher)
    assert recording.by_leaf("live")["site_large"] == 1024 * MIB
    resident = recording.by_leaf("resident")["site_large"]
    # Where the kernel gives huge pages unasked, a touch brings in up to two.
    assert MIB <= resident <= MIB + 4096 or "[always]" in transparent_huge_pages()
    assert owned(recording, "heap", leaf="site_large") == resident
    assert not recording.incomplete


def transparent_huge_pages():
    return Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text()


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_holes_are_charged_to_the_stack_that_pins_them(allocator, launcher):
    program = states(*ALLOCATORS[allocator])
    with in_state(program, "every_other_freed", launcher=launcher) as process:
        recording = snapshot(process.subject, launcher=launcher)
        assert owned(recording) == kernel_rss(process.subject)
    assert owned(recording, "heap", leaf="site_small") == 50 * MIB
    # Each block has 16 bytes more in glibc.
    holes = 75 * MIB if allocator == "glibc" else 50 * MIB
    assert owned(recording, "heap-free", "[holes]", leaf="site_small") == pytest.approx(holes, 0.01)
    assert owned(recording, "heap-free", leaf="site_freed") == 0
    assert owned(recording, "heap-untracked") == 0


def test_free_pages_are_those_that_the_allocator_could_give_back():
    with in_state(states(), "freed_below_a_live_block") as process:
        before = snapshot(process.subject)
        assert owned(before, "heap-free", "[free pages]") == pytest.approx(2048 * 16016, 0.005)
        assert owned(before, "heap-free", "[holes]") < 16 * 1024
        advance(process)
        assert owned(snapshot(process.subject), "heap-free") < 64 * 1024


def stacks_of_threads(recording):
    paths = folded(recording.path).items()
    return {
        re.fullmatch(r"thread \d+ \((.*)\)", path[1])[1]: size
        for path, size in paths
        if path[0] == "stack"
    }


@pytest.mark.parametrize("tracked", [True, False], ids=["tracked", "untracked"])
def test_every_kind_with_ptrace_denied(tracked, launcher):
    denied = [*launcher[:-1], build("snapshot/deny_ptrace.c"), launcher[-1]]
    with in_state(states(), "every_kind", tracked=tracked, launcher=launcher) as process:
        # LeakSanitizer, in a sanitized build, needs ptrace.
        recording = snapshot(
            process.subject, launcher=["env", "ASAN_OPTIONS=detect_leaks=0", *denied]
        )
        assert owned(recording) == kernel_rss(process.subject)
    assert {path[0] for path in folded(recording.path)} <= set(KINDS)
    stacks = stacks_of_threads(recording)
    assert set(stacks) == {"states", "sleeper", "spinner"}
    assert stacks["sleeper"] >= MIB and stacks["spinner"] >= MIB > stacks["states"]
    assert owned(recording, "file", str(states()), ".bss", "table_in_bss") >= 3 * MIB
    assert not recording.incomplete
    if tracked:
        assert owned(recording, "heap", leaf="site_large") == 48 * MIB
        assert owned(recording, "heap", leaf="site_small") == 8 * MIB
        assert owned(recording, "mmap", leaf="site_mapped") == 2 * MIB
        assert owned(recording, "mmap") == 7 * MIB
        assert recording.by_leaf("resident", "--profile", "mmap")["site_mapped"] == 2 * MIB
        assert owned(recording, "proclens") > 0
        assert owned(recording, "anon") < 128 * 1024
        assert "no call stacks" not in recording.stdout
    else:
        assert owned(recording, "shared", "/memfd:scratch") == 5 * MIB
        assert owned(recording, "heap") == owned(recording, "proclens") == 0
        assert "proclens heap" in recording.stdout


@pytest.mark.parametrize(
    "allocator, regions",
    [
        ("glibc", {"glibc thread arenas": 8 * MIB}),
        ("jemalloc", {"jemalloc": 56 * MIB}),
        ("tcmalloc", {"tcmalloc": 56 * MIB}),
    ],
)
def test_the_regions_of_an_untracked_allocator(allocator, regions, launcher):
    program = states(*ALLOCATORS[allocator])
    with in_state(program, "every_kind", tracked=False, launcher=launcher) as process:
        recording = snapshot(process.subject, launcher=launcher)
    for label, least in regions.items():
        assert least <= owned(recording, "heap-untracked", label) < least + 6 * MIB
    # Large blocks are told by their headers, which Yama may hide from an ordinary user.
    if allocator == "glibc" and not Path("/proc/sys/kernel/yama").exists():
        assert owned(recording, "heap-untracked", "glibc large blocks") == 48 * MIB + 4096


def test_the_heap_of_go():
    with in_state(build_go("snapshot/hold.go"), tracked=False) as process:
        recording = snapshot(process.subject)
    assert 64 * MIB <= owned(recording, "heap-untracked", "Go heap") < 70 * MIB
    assert "pprof" in recording.stdout


def test_inherited_blocks_are_neither_live_nor_free(launcher):
    with in_state(states(), "forked", launcher=launcher) as process:
        child = snapshot(process.subject, launcher=launcher)
        assert owned(child) == kernel_rss(process.subject)
        assert owned(child, "heap") == owned(child, "heap", leaf="site_child") == 1024 * 1000
        assert owned(child, "heap-untracked") >= 4096 * 2000
        assert owned(child, "heap-free") < 64 * 1024
        family = snapshot(process.pid, "--tree", launcher=launcher)
    assert owned(family, "heap", leaf="site_parent") == 4096 * 2000
    assert owned(family, "heap", leaf="site_child") == 1024 * 1000


def test_a_process_whose_main_thread_has_exited(launcher):
    with in_state(states(), "main_thread_gone", launcher=launcher) as process:
        recording = snapshot(process.subject, launcher=launcher)
    assert owned(recording, "heap", leaf="site_large") == 4 * MIB


def test_what_the_program_takes_with_sbrk_is_not_free():
    with in_state(states(), "own_break") as process:
        recording = snapshot(process.subject)
    assert owned(recording, "mmap", leaf="site_break") == 16 * MIB
    assert owned(recording, "heap-free") < 64 * 1024
