"""The figures are exact, for one thread and for many."""

import time
from collections import defaultdict
from pathlib import Path

import pytest
from support import Recording, build, heap, heap_command, named, started, timing_bound

pytestmark = pytest.mark.usefixtures("folder")

KIB = 1024
THREADS, ROUNDS, SIZE = 8, 100000, 48


def sites(recording, metric, *options):
    return named(recording.by_leaf(metric, *options), "site_")


def test_peak_is_exact_by_stack(launcher):
    recording = heap(build("heap/metrics.c"), "summits", launcher=launcher)
    assert {stack[-2:]: size for stack, size in recording.stacks("peak").items()} == {
        ("left", "site_a"): 1000,
        ("right", "site_a"): 300000,
        ("summits", "site_c"): 200001,
    }
    assert recording.json()["metric"] == "peak"
    assert recording.json()["total"] == 501001


def test_realloc_never_holds_both_blocks_at_the_peak():
    recording = heap(build("heap/metrics.c"), "resizes")
    assert sites(recording, "peak") == {"site_a": 1000, "site_resize": 600000}
    assert sites(recording, "allocated") == {
        "site_a": 1000,
        "site_b": 400000,
        "site_resize": 600010,
        "site_c": 599989,
    }


def test_temporary_blocks_are_those_freed_before_the_next_allocation():
    recording = heap(build("heap/metrics.c"), "temporaries")
    assert sites(recording, "temporary") == {"site_a": 100, "site_c": 30}


def test_another_threads_allocation_leaves_a_block_temporary():
    recording = heap(build("heap/metrics.c"), "temporary_beside_a_thread")
    assert sites(recording, "temporary") == {"site_a": 1}


def test_sizes():
    counts = {8: 5, 9: 2, 100: 7, 128: 3, 5000: 11, 3000000: 13}
    recording = heap(build("heap/metrics.c"), "pairs", *sum(counts.items(), ()))
    assert recording.by_leaf("allocations", "--profile", "sizes") == {
        "up to 8 B": 5,
        "up to 16 B": 2,
        "up to 128 B": 7 + 3,
        "up to 8 KiB": 11,
        "up to 4 MiB": 13,
    }
    allocated = recording.by_leaf("allocated", "--profile", "sizes")
    assert allocated["up to 128 B"] == 100 * 7 + 128 * 3
    assert allocated.total() == sum(size * count for size, count in counts.items())


@timing_bound
def test_live_bytes_at_a_moment():
    """The recording starts at some point between the launch and the first phase. So each phase
    lasts that much longer, and the moment that is asked for lies well inside it."""
    margin, moments = 0.4, []
    command = heap_command(build("heap/metrics.c"), "phases")
    launch = time.monotonic()
    with started(*command) as process:
        for _ in range(3):
            assert process.stdout.readline()
            moments.append(time.monotonic() - launch + margin)
            time.sleep(moments[0] + margin)
            process.stdin.write("\n")
        assert process.wait() == 0
    recording = Recording("heap.lens")
    assert [sites(recording, "live", "--at", f"{moment * 1000:.0f}ms") for moment in moments] == [
        {"site_a": 3000000},
        {"site_a": 3000000, "site_b": 5000000},
        {"site_b": 5000000, "site_c": 1000000},
    ]


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("allocator", ["glibc", "jemalloc.so.2", "tcmalloc_minimal.so.4", "musl"])
@pytest.mark.parametrize("scenario, profile", [("blocks", "heap"), ("ranges", "mmap")])
def test_random_calls_agree_with_the_programs_own_account(scenario, profile, allocator, seed):
    program = build("heap/model.c", compiler="musl-gcc" if allocator == "musl" else "gcc")
    preload = f"lib{allocator}" if ".so" in allocator else ""
    recording = heap("env", f"LD_PRELOAD={preload}", program, scenario, seed)
    account = defaultdict(dict)
    for metric, site, value in map(str.split, recording.stdout.splitlines()):
        account[metric][site] = int(value)
    assert len(account["live"]) == 4
    assert {metric: sites(recording, metric, "--profile", profile) for metric in account} == account
    assert not recording.incomplete


@pytest.mark.parametrize(
    "setting",
    [
        "GLIBC_TUNABLES=",
        # With one arena and no caches, an address passes from thread to thread at once.
        "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1",
        "LD_PRELOAD=libjemalloc.so.2",
    ],
)
def test_threads_free_each_others_blocks(setting, launcher):
    recording = heap("env", setting, build("heap/threads.c"), "trading", launcher=launcher)
    kept = THREADS * ROUNDS // 10
    assert sites(recording, "live") == {"site_kept": kept * SIZE}
    assert sites(recording, "live_count") == {"site_kept": kept}
    assert sites(recording, "allocations") == {
        "site_traded": THREADS * ROUNDS,
        "site_resized": THREADS * ROUNDS // 4,
        "site_kept": kept,
    }


def test_peak_of_threads_is_within_64_kib_each():
    peak = sites(heap(build("heap/threads.c"), "summit"), "peak")
    assert abs(peak.pop("site_summit") - THREADS * 5000 * 1000) <= THREADS * 64 * KIB
    assert peak == {}


def test_thousands_of_short_threads():
    recording = heap(build("heap/threads.c"), "short_lived")
    assert sites(recording, "live") == {"site_kept": 500 * THREADS * SIZE}
    assert abs(sites(recording, "peak")["site_kept"] - 500 * THREADS * SIZE) <= THREADS * 64 * KIB
    assert not recording.incomplete


def highest_rss(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * KIB


def space_for_pairs(count):
    """The memory of program plus recorder, and the recording's size."""
    with started(*heap_command(build("heap/metrics.c"), "pairs_then_wait", 32, count)) as process:
        memory = highest_rss(int(process.stdout.readline())) + highest_rss(process.pid)
        process.stdin.close()
        assert process.wait() == 0
    assert sites(Recording("heap.lens"), "allocations") == {"site_a": count}
    return memory, Path("heap.lens").stat().st_size


@pytest.mark.once
def test_space_does_not_grow_with_the_count_of_calls():
    few_memory, few_size = space_for_pairs(1_000_000)
    many_memory, many_size = space_for_pairs(100_000_000)
    assert many_memory <= few_memory + 2048 * KIB
    assert many_size <= few_size + 16 * KIB


def test_growth_by_mremap_is_allocated():
    recording = heap(build("heap/tight_spots.c"), "grow_mapping")
    assert recording.by_leaf("allocated", "--profile", "mmap") == {"site_mapped": 64 * 2**20}
