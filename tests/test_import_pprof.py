"""pprof files, which `go tool pprof` judges, and compressed input."""

import bz2
import gzip
import lzma
import random
from pathlib import Path

import lens
import pytest
from lens import Frame, uint
from support import ROOT, Recording, build_go, cached, folded, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

PARCA = ROOT.parent / "shared" / "data" / "heap" / "parca" / "alloc_objects.pb.gz"
PACKERS = {"gzip": gzip.compress, "zstd": lens.zstd, "xz": lzma.compress, "bzip2": bz2.compress}


def go_profile(name):
    program = build_go("pprof_profiles.go")
    return cached("cpu", program, lambda path: run(program, cwd=path.parent)).parent / name


def assert_agrees_with_go(path, *go_options, options=()):
    unit = {"bytes": "B", "nanoseconds": "ns"}.get(Recording(path).json(*options)["unit"], "")
    top = run("go", "tool", "pprof", "-top", "-nodefraction=0", f"-unit={unit}", *go_options, path)
    rows = [line.split(maxsplit=5) for line in top.stdout.split("cum%\n")[1].splitlines()]
    expected = {
        name.split(" (")[0]: (int(own.rstrip("Bns")), int(total.rstrip("Bns")))
        for own, _, _, total, _, name in rows
    }
    found = {}
    for stack, value in folded(path, *options).items():
        for name in set(stack):
            own, total = found.get(name, (0, 0))
            found[name] = (own + value * (name == stack[-1]), total + value)
    assert found and found == expected


def field(number, content):
    if isinstance(content, int):
        return uint(number << 3) + uint(content)
    return uint(number << 3 | 2) + uint(len(content)) + content


def header(kind, unit):
    strings = [b"", kind, unit, b"/bin/app", b"_ZN5space4workEv"]
    return field(1, field(1, 1) + field(2, 2)) + b"".join(field(6, text) for text in strings)


def sample(value, *locations):
    return field(2, field(1, b"".join(map(uint, locations))) + field(2, value))


def saved(content):
    Path("input").write_bytes(content)
    return "input"


@pytest.mark.parametrize(
    "name, profile, metric, estimated",
    [
        ("heap", "heap", "live", True),
        ("allocs", "heap", "allocated", True),
        ("block", "block", "delay", True),
        ("mutex", "block", "delay", True),
        ("cpu", "cpu", "delay", True),
        ("goroutine", "goroutine", "goroutine", False),
    ],
)
def test_profiles_of_go(name, profile, metric, estimated):
    view = Recording(go_profile(name)).json()
    assert (view["profile"], view["metric"], view["estimated"]) == (profile, metric, estimated)
    assert not view["incomplete"]
    assert_agrees_with_go(go_profile(name))


@pytest.mark.skipif(not PARCA.exists(), reason="the public test files are not at ../shared")
@pytest.mark.parametrize(
    "kind, metric", [("inuse_objects", "live_count"), ("alloc_objects", "allocations")]
)
def test_a_public_profile(kind, metric):
    assert_agrees_with_go(PARCA, f"-sample_index={kind}", options=("--metric", metric))


def test_an_export_reads_back_equal():
    outer = Frame("outer", "lib.c", 20, "/lib/libx.so.1", "bb22", 0x2345)
    inner = outer._replace(name="grow", file="vector", line=7, inlined_into=outer)
    stacks = {("main", inner): (9, 4), ("main",): (-3, 1)}
    lens.write("a.lens", stacks, metrics=("peak", "live"), notes=[(lens.INCOMPLETE, "why")])
    proclens("report", "a.lens", "--metric", "live", "-o", "a.pb.gz")
    assert Recording("a.pb.gz").json("--lines") == Recording("a.lens").json(
        "--lines", "--metric", "live"
    )
    peak = ("--metric", "peak", "--format", "csv")
    assert proclens("report", "a.pb.gz", *peak).stdout == proclens("report", "a.lens", *peak).stdout


def test_other_types_and_units_and_frames_without_names():
    mapping = field(3, field(1, 7) + field(2, 0x5000) + field(4, 0x100) + field(5, 3))
    bare = field(4, field(1, 1) + field(2, 7) + field(3, 0x5020))
    named = field(4, field(1, 2**63) + field(4, field(1, 1)))
    function = field(5, field(1, 1) + field(2, 4) + field(3, 4))
    tables = header(b"wall", b"milliseconds") + mapping + bare + named + function
    path = saved(tables + sample(3, 1, 2**63) + sample(1) + sample(2, 99))
    assert folded(path, "--profile", "wall", "--metric", "wall") == {
        ("space::work", "app+0x120"): 3_000_000,
        ("[no stack]",): 1_000_000,
        ("[unknown]",): 2_000_000,
    }
    assert Recording(path).incomplete


def test_a_cut_profile():
    whole = header(b"things", b"count") + sample(5)
    view = Recording(saved(whole + sample(7)[:-1])).json()
    assert view["total"] == 5 and f"at byte {len(whole)}" in view["notes"][0]["text"]
    plain = gzip.decompress(go_profile("heap").read_bytes())
    assert "before it says what" in proclens("report", saved(plain[:200]), status=1).stderr


def test_what_would_take_memory_out_of_proportion_is_refused():
    start = header(b"things", b"count")
    location = field(4, field(1, 1) + field(4, b"") * 20_000)
    for content in (
        start + location + sample(1, *[1] * 20_000),
        bz2.compress(start + field(4, field(4, b"") * 100_000) * 30),
    ):
        assert "than is believable" in proclens("report", saved(content), status=1).stderr


def test_random_damage_gets_a_view_or_one_line():
    plain = gzip.decompress(go_profile("block").read_bytes())
    choices = random.Random(1)
    for _ in range(30):
        damaged = bytearray(plain)
        damaged[choices.randrange(len(plain))] = choices.randrange(256)
        result = proclens("report", saved(damaged), status=None)
        assert (result.returncode, result.stderr.count("\n")) in ((0, 0), (1, 1)), result.stderr


@pytest.mark.parametrize("name", PACKERS)
def test_compressed_text_in_two_streams_whole_and_cut(name):
    lines = [f"{i:08x}000-{i + 1:08x}000 rw-p 00000000 00:00 0\n" for i in range(1, 8001)]
    halves = (PACKERS[name]("".join(half).encode()) for half in (lines[:4000], lines[4000:]))
    packed = b"".join(halves)
    with open(saved(packed)) as stream:
        piped = proclens("report", "-", "--format", "folded", stdin=stream)
    assert piped.stdout.endswith(f" {8000 * 4096}\n")
    assert not Recording("input").incomplete
    view = Recording(saved(packed[:-100])).json()
    assert 0 < view["total"] < 8000 * 4096 and view["incomplete"]
    assert any(f"{name} stream breaks off" in note["text"] for note in view["notes"])
    assert f"{name} stream" in proclens("report", saved(packed[:11]), status=1).stderr
