"""include/proclens.h: a program's own pools, and its marks."""

import pytest
from snapshots import snapshot
from support import ROOT, build, heap, heap_command, named, run, started
from test_heap_attach import advance, attached

pytestmark = pytest.mark.usefixtures("folder")

POOL = ["--profile", "pool"]
STRICT = ["-Wextra", "-Werror", "-pedantic", "-Wshadow", "-I", ROOT / "include"]
LEFT = {("requests", "site_request"): 8990}


def program(*flags, **options):
    return build("heap/pools.c", *STRICT, *(flags or ["-std=c89"]), **options)


def pools(recording, metric, *options):
    stacks = recording.stacks(metric, *POOL, *options)
    return {(stack[0], stack[-1]): value for stack, value in stacks.items()}


@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", []), ("g++", ["-std=c++98"]), ("clang", ["-no-pie", "-fno-pic", "-O0"])],
)
def test_pool_blocks_are_counted_apart_from_the_heap(compiler, flags):
    command = program(*flags, compiler=compiler)
    run(command)
    recording = heap(command)
    assert pools(recording, "live") == LEFT
    assert pools(recording, "peak") == {
        ("requests", "site_request"): 10_000,
        ("scratch", "site_scratch"): 7000,
    }
    assert named(recording.by_leaf("allocated"), "site_") == {"site_chunk": 16_000}
    assert "Pools" in recording.stderr and "site_request" in recording.stderr


def test_the_header_can_be_switched_off():
    assert "Pools" not in heap(program("-DPROCLENS_DISABLE")).stderr


def test_marks_are_snapshots():
    recording = heap(program(), options=["--sample", "1"])
    assert "2  empty" in recording.stderr and "3  full" in recording.stderr
    assert recording.by_leaf("live", "--snapshot", 2)["site_chunk"] == 16_000
    assert pools(recording, "live", "--snapshot", 2) == {}
    assert recording.json(*POOL, "--snapshot", 3)["total"] == 17_000
    assert recording.json(*POOL, "--base", "@3")["total"] == 8990 - 17_000


def test_threads_lose_nothing():
    recording = heap(program(), "threads")
    assert pools(recording, "live") == {}
    assert sum(pools(recording, "temporary").values()) == 40_000


def test_names_are_text_and_limited():
    recording = heap(program(), "names")
    assert "\033" not in recording.stderr and "first 100 marks" in recording.stderr
    live = pools(recording, "live")
    assert len(live) == 1001 and live["[other pools]", "use_many_names"] == 100


def test_attaching_sets_the_hook_and_detaching_clears_it():
    with started(program(), "meet") as process:
        pid = int(process.stdout.readline())
        for _ in range(2):
            with attached(pid) as recording:
                assert advance(process) == -pid
            assert pools(recording, "live") == LEFT
            assert advance(process) == pid


def test_a_snapshot_has_the_pools():
    with started(*heap_command(program(), "meet")) as process:
        taken = snapshot(-int(process.stdout.readline()))
    assert pools(taken, "live") == LEFT and not taken.incomplete
