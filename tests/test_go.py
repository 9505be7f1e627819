"""`proclens report` on Go execution traces. Go's own tool is the judge."""

import csv
import gzip
import json
import os
import re
import shutil
from pathlib import Path

import go
import lens
import pytest
from support import PROCLENS, ROOT, Recording, folded, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

PUBLIC = ROOT.parent / "shared" / "data" / "go"
VERSIONS = ["1.21", go.NEWEST]
WAITS = ["io", "block", "sleep", "syscall", "sched", "start", "gc", "partial"]
HEADER_SIZE = 16
MILLISECOND = 10**6


@pytest.fixture(params=VERSIONS)
def waits(request):
    return go.trace("waits", request.param)


@pytest.fixture
def newest():
    return go.trace("waits", go.NEWEST)


def total(path, profile, *options):
    return sum(folded(path, "--profile", profile, *options).values())


def delays(path, profile, *options):
    return Recording(path).by_function("delay", "--profile", profile, *options)


def overview(path, *options):
    return proclens("report", path, *options, env={**os.environ, "COLUMNS": "80"}).stdout


def goroutines(path, *options):
    rows = json.loads(proclens("report", path, "--goroutines", "--format", "json", *options).stdout)
    return {row["function"]: row for row in rows}


def close_to(delay, count):
    return pytest.approx(delay, rel=0.001, abs=5 * count)


def test_public_traces_in_the_new_formats():
    if not PUBLIC.is_dir():
        pytest.skip(f"{PUBLIC} is absent")
    with open(PUBLIC / "expected.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in rows if int(row["format"].split(".")[1]) >= 22]
    assert rows
    for row in rows:
        for profile in go.SHARED_PROFILES:
            path, count = PUBLIC / row["file"], int(row[f"{profile}_count"])
            assert total(path, profile, "--metric", "count") == count, (path, profile)
            assert total(path, profile) == close_to(int(row[f"{profile}_ns"]), count), path


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("program, arguments", [("waits", ()), ("server", (500_000,))])
def test_every_stack_agrees_with_go(program, arguments, version):
    path = go.trace(program, version, *arguments)
    for profile in go.SHARED_PROFILES:
        counts, expected = go.reference(path, profile)
        assert counts, profile
        assert folded(path, "--profile", profile, "--metric", "count") == counts, profile
        ours = folded(path, "--profile", profile)
        for stack, delay in expected.items():
            assert ours.get(stack, 0) == close_to(delay, counts[stack]), (profile, stack)


def test_known_waits_are_in_their_profiles(waits):
    """A busy machine can start a wait late or end it late, so the bounds are wide."""
    for profile, function, milliseconds in [
        ("block", "main.contend", 300),
        ("block", "main.receive", 50),
        ("waker", "main.holdMutex", 100),
        ("io", "main.readSocket", 200),
        ("sleep", "main.nap", 100),
        ("syscall", "main.callKernel", 50),
        ("partial", "main.stuck", 650),
    ]:
        found = delays(waits, profile)[function] / MILLISECOND
        assert milliseconds / 2 < found < milliseconds * 5, (profile, function)
    assert delays(waits, "cpu")["main.compute"] > 0
    assert Recording(waits).by_function("count", "--profile", "start")["main.holdMutex"] == 3


def test_the_overview_leads_with_the_mutex_and_sets_idle_workers_apart(waits):
    text = overview(waits)
    busy, idle = text.split("\nIdle")
    first_block = re.search(r"^block:.*\n(.*)", busy, re.M)[1]
    assert re.search(r"main\.contend  waits\.go:\d+  mutex$", first_block)
    assert delays(waits, "block")["main.idleWorker"] > delays(waits, "block")["main.contend"]
    assert "idleWorker" not in busy and "main.idleWorker" in idle.splitlines()[1]
    assert "sync." not in busy and "main.stuck" in busy
    assert max(map(len, text.splitlines()[:-1])) <= 80 and len(text.splitlines()) <= 40
    next_command = text.splitlines()[-1].removeprefix("next: proclens ").split()
    assert "main.main" in proclens(*next_command).stdout


def test_the_default_profile_is_the_largest_kind(newest):
    assert Recording(newest).json()["profile"] == "block"
    assert Recording(newest).json("--region", "rest")["profile"] == "sleep"


def test_the_table_splits_each_life_as_the_profiles_do(waits):
    table = goroutines(waits)
    assert table["main.idleWorker"]["goroutines"] == 8
    assert table["main.contend"]["block"] == delays(waits, "block")["main.contend"]
    for row in table.values():
        assert row["life"] == row["running"] + sum(row[kind] for kind in WAITS)
    for kind in WAITS:
        assert sum(row[kind] for row in table.values()) == total(waits, kind), kind
    proclens("report", waits, "--goroutines", "-o", "table.csv")
    with open("table.csv") as rows:
        lives = {row["function"]: int(row["life"]) for row in csv.DictReader(rows)}
    assert lives == {name: row["life"] for name, row in table.items()}
    assert re.search(
        r"main\.idleWorker +8 .*%", overview(waits, "--goroutines", "--format", "text")
    )


def test_narrowing(waits):
    def own(profile, *options):
        return {name for name in delays(waits, profile, *options) if name.startswith("main.")}

    assert own("block", "--goroutine", "main.contend") == {"main.contend"}
    assert own("sleep", "--goroutine", "1") == {"main.main", "main.holdMutex", "main.nap"}
    assert own("sleep", "--region", "rest") == {"main.main", "main.nap"}
    assert own("io", "--region", "rest") == set()
    in_task = own("block", "--task", "request")
    assert in_task - {"main.readSocket"} == {"main.main", "main.receive"}
    before, after = total(waits, "io", "--to", "250ms"), total(waits, "io", "--from", "250ms")
    assert before + after == total(waits, "io") > before


def test_a_saved_trace_gives_the_same_answers(newest):
    summary = overview(newest, "-o", "saved.lens")
    assert summary == overview("saved.lens")
    assert goroutines("saved.lens") == goroutines(newest)
    assert folded("saved.lens", "--lines") == folded(newest, "--lines")
    assert folded(newest, "--base", "saved.lens") == {}


def test_a_base_is_subtracted():
    old, new = (go.trace("waits", version) for version in VERSIONS)
    assert total(new, "sleep", "--base", old) == total(new, "sleep") - total(old, "sleep")


@pytest.mark.parametrize(
    "words, message",
    [
        ("saved.lens --region rest", "--region needs the trace itself"),
        ("trace.out --base saved.lens --from 1ms", "--from needs the trace itself"),
        ("heap.lens --goroutine 1", "only for Go"),
        ("heap.lens --goroutines", "heap.lens is not one"),
        ("trace.out --from 2s --to 1s", "not later"),
        ("trace.out --from soon", "--from"),
        ("trace.out --goroutines --format flame", "text, json or csv"),
        ("trace.out --goroutines --profile io", "does not go with"),
        ("saved.lens -o saved.lens", "overwrite"),
    ],
)
def test_an_option_is_never_ignored(newest, words, message):
    shutil.copy(newest, "trace.out")
    proclens("report", "trace.out", "-o", "saved.lens")
    lens.write("heap.lens", {("main",): 1})
    assert message in proclens("report", *words.split(), status=2).stderr


def test_stdin_and_compressed_input(waits):
    Path("trace.gz").write_bytes(gzip.compress(waits.read_bytes()))
    Path("trace.zst").write_bytes(lens.zstd(waits.read_bytes()))
    expected = proclens("report", waits, "--format", "folded").stdout
    assert "main.contend" in expected
    for path in (waits, "trace.gz", "trace.zst"):
        assert proclens("report", path, "--format", "folded").stdout == expected
        piped = run("sh", "-c", 'cat "$1" | "$0" report - --format folded', PROCLENS, path)
        assert piped.stdout == expected


def test_an_unknown_version_is_named(newest):
    Path("future.out").write_bytes(newest.read_bytes().replace(b"go 1.26", b"go 1.99", 1))
    assert "1.99" in proclens("report", "future.out", status=1).stderr


def test_a_trace_that_is_cut_gives_what_can_be_read(waits):
    whole = waits.read_bytes()
    assert not Recording(waits).incomplete
    most, counts = total(waits, "block", "--metric", "count"), []
    for size in [*range(HEADER_SIZE + 1, len(whole), len(whole) // 40), len(whole) - 2]:
        Path("cut.out").write_bytes(whole[:size])
        view = Recording("cut.out").json("--profile", "block", "--metric", "count")
        assert view["incomplete"], size
        assert any(re.search(r"byte [\d,]+", note["text"]) for note in view["notes"]), size
        counts.append(view["total"])
    assert 0 < max(counts) <= most
    assert "incomplete" in overview("cut.out")
    assert "incomplete" in proclens("report", "cut.out", "--goroutines").stderr


def test_a_flight_recording_starts_in_mid_run():
    path = go.trace("flight", go.NEWEST)
    assert not Recording(path).incomplete
    assert 0 < Recording(path).by_function("count", "--profile", "sleep")["main.nap"] < 25
    assert delays(path, "partial")["main.stuck"] > 0
    for profile in go.SHARED_PROFILES:
        counts, _ = go.reference(path, profile)
        assert folded(path, "--profile", profile, "--metric", "count") == counts, profile


def with_skewed_clocks(trace, ticks):
    """Moves the start of every other thread's batches, in a trace of the new format."""
    event_batch, experimental_batch, end_of_generation = 1, 49, 52
    skewed, rest, threads = bytearray(trace[:HEADER_SIZE]), trace[HEADER_SIZE:], {}
    while rest:
        prefix = 2 if rest[0] == experimental_batch else 1
        kind, rest = rest[:prefix], rest[prefix:]
        skewed += kind
        if kind[0] == end_of_generation:
            continue
        numbers = go.varints(rest)
        (generation, _), (thread, _), (time, _), (size, end) = (next(numbers) for _ in range(4))
        if kind[0] == event_batch and thread < 2**63:
            time += ticks * (threads.setdefault(thread, len(threads)) % 2)
        skewed += b"".join(map(lens.uint, (generation, thread, time, size))) + rest[end:][:size]
        rest = rest[end:][size:]
    return skewed


def test_timestamps_slightly_out_of_order():
    path = go.trace("server", go.NEWEST, 500_000)
    Path("skewed.out").write_bytes(with_skewed_clocks(path.read_bytes(), 2000))
    assert not Recording("skewed.out").incomplete
    assert total("skewed.out", "sched") != total(path, "sched")
    for profile in go.SHARED_PROFILES:
        options = ["--profile", profile, "--metric", "count"]
        assert folded("skewed.out", *options) == go.reference("skewed.out", profile)[0], profile
        assert min(folded("skewed.out", "--profile", profile).values()) > 0
