"""`heap --sample`: the estimates have no bias, are marked as such, and take flat memory."""

import math

import pytest
from snapshots import MIB, advance, kernel_rss, owned, snapshot
from support import build, heap, heap_command, named, proclens, started
from test_heap_attach import attached

pytestmark = pytest.mark.usefixtures("folder")

RATE = 4096
SAMPLE = ["--sample", "4KiB"]
ROUNDS = 100_000
CHURN = {"small": 24, "tick": 96, "tock": 4000, "large": 6000, "zeroed": 300}
CHURN |= {"aligned": 256, "grown": 500}
TRUTH = {f"site_{name}": (size, 2 * ROUNDS) for name, size in CHURN.items()}
TRUTH["site_kept"] = (200, ROUNDS)


def program(**options):
    return build("heap/sampled.c", "-lm", **options)


def estimate_of(count, size, scale=1):
    """Within six standard deviations of choosing, and of rounding each weight."""
    chance = -math.expm1(-size / RATE)
    deviation = math.sqrt(count * (1 - chance) / chance + count * chance / 4)
    return pytest.approx(count * scale, abs=6 * deviation * scale)


def check_patterns(recording, runs=1):
    calls, allocated = recording.by_leaf("allocations"), recording.by_leaf("allocated")
    for site, (size, count) in TRUTH.items():
        assert calls[site] == estimate_of(runs * count, size), site
        assert allocated[site] == estimate_of(runs * count, size, size), site
    live = named(recording.by_leaf("live"), "site_")
    assert live.keys() == {"site_kept", "site_huge"}
    assert live["site_kept"] == allocated["site_kept"]
    return live


def test_every_metric_is_estimated():
    recording = heap(program(), "once", options=SAMPLE)
    assert check_patterns(recording)["site_huge"] == MIB
    assert recording.by_leaf("live_count")["site_kept"] == estimate_of(ROUNDS, 200)
    assert recording.by_leaf("peak")["site_kept"] == estimate_of(ROUNDS, 200, 200)
    temporary = recording.by_leaf("temporary")
    assert temporary["site_small"] == recording.by_leaf("allocations")["site_small"]
    assert temporary["site_tick"] == 0
    sizes = recording.by_leaf("allocations", "--profile", "sizes")
    assert sizes["up to 32 B"] == estimate_of(2 * ROUNDS, 24)
    assert "estimated" in recording.stderr and "4.00 KiB" in recording.stderr
    assert recording.json()["estimated"] and recording.json("--profile", "sizes")["estimated"]
    assert not recording.json("--profile", "mmap")["estimated"]


@pytest.mark.parametrize("allocator", ["musl", "jemalloc"])
def test_an_allocator_that_calls_itself_gives_no_second_chance(allocator):
    if allocator == "musl":
        command = program(compiler="musl-gcc", name="sampled-musl")
    else:
        command = build("heap/sampled.c", "-lm", "-l:libjemalloc.so.2", name="sampled-jemalloc")
    check_patterns(heap(command, "once", options=SAMPLE))


def test_forks_and_execs_are_sampled():
    recording = heap(program(), "family", options=SAMPLE)
    assert check_patterns(recording, runs=2)["site_huge"] == 3 * MIB


def test_attaching_samples_and_the_next_attach_is_exact():
    with started(program(), "meet") as process:
        pid = int(process.stdout.readline())
        with attached(pid, *SAMPLE) as recording:
            advance(process)
        check_patterns(recording)
        with attached(pid) as recording:
            advance(process)
        assert recording.by_leaf("allocations")["site_small"] == 2 * ROUNDS
        assert not recording.json()["estimated"]


def test_a_snapshot_adds_up():
    with started(*heap_command(program(), "meet", options=SAMPLE)) as process:
        pid = int(process.stdout.readline())
        advance(process)
        taken = snapshot(pid)
        assert owned(taken) == pytest.approx(kernel_rss(pid), abs=64 * 1024)
    assert owned(taken, "heap", leaf="site_kept") == estimate_of(ROUNDS, 200, 200)
    assert taken.by_leaf("resident")["site_kept"] == taken.by_leaf("live")["site_kept"]
    assert min(taken.stacks("rss", "--profile", "rss").values()) > 0
    assert owned(taken, "heap-free") == 0
    assert taken.json()["estimated"] and not taken.incomplete
    assert "estimated" in taken.stdout


def test_memory_does_not_follow_the_addresses_ever_sampled():
    with started(*heap_command(program(), "wander", options=SAMPLE)) as process:
        pid = int(process.stdout.readline())
        sizes = []
        for _ in range(3):
            advance(process)
            sizes.append(owned(snapshot(pid), "proclens"))
    assert sizes[-1] - sizes[0] < 256 * 1024


@pytest.mark.parametrize("rate", ["0", "2GiB", "often"])
def test_a_bad_rate_is_refused(rate):
    assert "--sample" in proclens("heap", "--sample", rate, "--", "true", status=125).stderr
