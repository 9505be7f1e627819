"""Each allocation function is counted once, at its requested size, and behaves as without us."""

import re

import pytest
from support import build, build_library, heap, named, run

pytestmark = pytest.mark.usefixtures("folder")

KIB = 1024
C_SIZES = {
    "site_malloc": 101,
    "site_calloc": 102,
    "site_realloc": 103,
    "site_reallocarray": 104,
    "site_memalign": 105,
    "site_posix_memalign": 106,
    "site_aligned_alloc": 512,
    "site_valloc": 108,
    "site_pvalloc": 109,
    "site_strdup": 13,
}
NEW_SIZES = {
    "site_new": 201,
    "site_new_array": 202,
    "site_new_nothrow": 203,
    "site_new_array_nothrow": 204,
    "site_new_aligned": 205,
    "site_new_array_aligned": 206,
    "site_new_aligned_nothrow": 207,
    "site_new_array_aligned_nothrow": 208,
}


def sites(recording, metric, *options):
    return named(recording.by_function(metric, *options), "site_")


def test_each_c_function_is_counted_once_at_its_size(launcher):
    recording = heap(build("heap/functions.c"), "keep_each", launcher=launcher)
    assert sites(recording, "live") == C_SIZES
    assert sites(recording, "allocations") == dict.fromkeys(C_SIZES, 1)
    assert sites(recording, "live_count") == dict.fromkeys(C_SIZES, 1)
    assert not recording.incomplete


def test_the_leaf_is_the_caller_of_the_allocator():
    leaves = heap(build("heap/functions.c"), "keep_each").by_leaf("live")
    assert named(leaves, "site_") == C_SIZES


def test_free_releases_the_block_of_each_c_function():
    recording = heap(build("heap/functions.c"), "free_each")
    assert sites(recording, "live") == {}
    assert sites(recording, "allocated") == C_SIZES


@pytest.mark.parametrize("scenario", ["keep_each", "free_each", "site_failures"])
def test_results_and_errno_are_unchanged(scenario):
    program = build("heap/functions.c")
    assert heap(program, scenario).stdout == run(program, scenario).stdout != ""


def test_failed_calls_are_not_counted():
    recording = heap(build("heap/functions.c"), "site_failures")
    assert "site_failures" not in recording.by_leaf("allocations")


@pytest.mark.parametrize(
    "scenario, live, allocations",
    [
        ("realloc_to_zero", {}, {"site_first": 1}),
        ("realloc_fails", {"site_first": 300}, {"site_first": 1}),
        ("realloc_fails_then_free", {}, {"site_first": 1}),
        ("realloc_moves", {"site_grow": 500000}, {"site_first": 1, "site_grow": 1}),
        ("realloc_stays", {"site_shrink": 40}, {"site_first": 1, "site_shrink": 1}),
        ("over_4_gib", {"site_first": 2**32 + 12345}, {"site_first": 2}),
    ],
)
def test_corner_case(scenario, live, allocations):
    recording = heap(build("heap/functions.c"), scenario)
    assert sites(recording, "live") == live
    assert sites(recording, "live_count") == dict.fromkeys(live, 1)
    assert sites(recording, "allocations") == allocations


def test_malloc_of_nothing_is_counted():
    recording = heap(build("heap/functions.c"), "malloc_zero")
    assert sites(recording, "allocations") == {"site_first": 3}
    assert sites(recording, "live_count") == {"site_first": 2}
    assert sites(recording, "allocated") == {}


@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
class TestOperators:
    """jemalloc and tcmalloc have operators of their own, which never call malloc."""

    def record(self, allocator, scenario, **options):
        flags = ["-Wl,--no-as-needed", f"-l:{allocator}"] if allocator else []
        return heap(build("heap/operators.cpp", *flags), scenario, **options)

    def test_each_new_is_counted_once_at_its_size(self, allocator, launcher):
        recording = self.record(allocator, "keep_each", launcher=launcher)
        assert named(recording.by_leaf("live"), "site_") == NEW_SIZES
        assert sites(recording, "allocations") == dict.fromkeys([*NEW_SIZES, "site_new_empty"], 1)

    def test_each_delete_releases_its_block(self, allocator):
        recording = self.record(allocator, "delete_each")
        assert sites(recording, "live_count") == {}
        assert sites(recording, "allocations") == {
            name: 1 if name.endswith("nothrow") else 2 for name in NEW_SIZES
        }

    def test_bad_alloc_is_thrown_and_tracking_goes_on(self, allocator):
        assert sites(self.record(allocator, "bad_alloc"), "live") == {"site_afterwards": 32}

    def test_what_a_new_handler_does_is_tracked(self, allocator):
        recording = self.record(allocator, "new_handler")
        assert sites(recording, "live") == {"site_in_handler": 3 * 31, "site_afterwards": 32}


@pytest.mark.parametrize(
    "scenario, live",
    [
        ("hole", {"site_map": 28 * KIB}),
        ("hole_then_lower_range", {"site_map": 16 * KIB}),
        ("hole_then_upper_range", {"site_map": 12 * KIB}),
        ("part_of_a_page", {"site_map": 28 * KIB}),
        ("fixed", {"site_map": 20 * KIB, "site_fixed": 12 * KIB}),
        ("file", {"site_file": 8 * KIB}),
        ("refused", {"site_map": 32 * KIB}),
        ("move_then_old_range", {"site_move": 64 * KIB}),
        ("move_then_new_range", {"site_move": 4 * KIB}),
    ],
)
def test_mappings(scenario, live, launcher):
    recording = heap(build("heap/mappings.c"), scenario, launcher=launcher)
    assert recording.by_leaf("live", "--profile", "mmap") == live
    assert sites(recording, "allocations") == {}


@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_an_allocators_own_mapping_is_not_counted_again(allocator):
    recording = heap("env", f"LD_PRELOAD={allocator}", build("heap/mappings.c"), "large_block")
    assert sites(recording, "live") == {"site_large_block": 64 * KIB * KIB}
    assert sites(recording, "live", "--profile", "mmap") == {}


def test_allocations_before_main_and_during_exit(launcher):
    library = build_library("heap/lifetime_library.c")
    recording = heap(build("heap/lifetime.cpp", "-Wl,--no-as-needed", library), launcher=launcher)
    destructor_rounds = int(recording.stdout)
    assert sites(recording, "live") == {
        "site_preinit": 11,
        "site_constructor": 12,
        "site_destructor": 13,
        "site_atexit": 14,
        "site_thread_local": 15,
        "site_key_destructor": 16 * destructor_rounds,
        "site_library_constructor": 18,
        "site_library_destructor": 19,
    }
    assert sites(recording, "allocated")["site_freed_late"] == 17


@pytest.mark.once
def test_counts_equal_valgrinds():
    query = """
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 3000)
        SELECT i, printf('%d-%x', i, i * i) AS name FROM n;
        SELECT length(group_concat(upper(name))) FROM t GROUP BY i % 7;
    """
    command = ["sqlite3", "-init", "/dev/null", ":memory:", query]
    summary = run("valgrind", "--undef-value-errors=no", "--run-libc-freeres=no", *command).stderr
    pattern = r"in use at exit: \d+ bytes in (\d+) blocks\n.*total heap usage: (\d+) allocs"
    live_count, allocations = map(int, re.search(pattern, summary.replace(",", "")).groups())
    recording = heap(*command)
    assert recording.json("--metric", "allocations")["total"] == allocations > 10000
    assert recording.json("--metric", "live_count")["total"] == live_count
