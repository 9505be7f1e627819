"""Other profilers' files: from the real tools, from public samples, and written here."""

import gzip
import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT, Recording, build, cached, folded, heap, named, proclens, run
from test_import_pprof import field, sample
from web import serving

pytestmark = pytest.mark.usefixtures("folder")

SHARED = ROOT.parent / "shared" / "data" / "heap"
needs_samples = pytest.mark.skipif(not SHARED.exists(), reason="lacks ../shared")
FIRST = {"site_malloc": 409600, "site_new": 65536, "site_calloc": 32768}
SECOND = {**FIRST, "site_malloc": 819200}
TOOLS = {
    "gperftools": ["LD_PRELOAD=libtcmalloc.so.4", "HEAPPROFILE=app"],
    "jemalloc": [
        "LD_PRELOAD=libjemalloc.so.2",
        "MALLOC_CONF=prof:true,lg_prof_sample:0,prof_accum:true,prof_prefix:app",
    ],
}


def program(*flags):
    return build("foreign_heap.cpp", *flags)


def dumps(tool, path=None):
    run("env", *TOOLS[tool], path or program())
    return sorted(Path().glob("app.*.heap"))[:2]


def sites(path, metric="live", *options):
    return named(Recording(path).by_leaf(metric, *options), "site_")


def total(path, metric, *options):
    return sum(folded(path, "--metric", metric, *options).values())


def saved(content, name="input"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def massif():
    words = ["valgrind", "-q", "--tool=massif", "--time-unit=ms", "--detailed-freq=2", program()]
    return cached(
        "massif", words, lambda path: run(*words[:3], f"--massif-out-file={path}", *words[3:])
    )


@pytest.mark.parametrize("tool", TOOLS)
def test_exact_dumps_have_the_programs_blocks_and_make_a_series(tool):
    first, second = dumps(tool)
    assert sites(first) == FIRST
    assert sites(first, "allocated") == {**FIRST, "site_freed": 1 << 20}
    assert sites(first, "live_count")["site_malloc"] == 100
    assert sites(second, "live", first) == SECOND
    assert sites(second, "live", first, "--base", "@1") == {"site_malloc": 409600}
    assert re.search(r"\+400 KiB.*site_malloc", proclens("report", second, first).stdout)
    assert Recording(first).json()["metric"] == "live"
    assert not Recording(first).incomplete


def test_dumps_of_two_runs_are_no_series():
    dumps("gperftools")[0].rename("kept")
    first, second = dumps("gperftools")
    Path("kept").rename(first)
    assert "of another run" in proclens("report", first, second).stdout


def test_samples_are_weighed_as_jeprof_does():
    run("env", TOOLS["jemalloc"][0], "MALLOC_CONF=prof:true,lg_prof_sample:16", program(), 100)
    path = max(Path().glob("jeprof.*.heap"))
    found = sites(path)["site_malloc"]
    assert found == pytest.approx(101 * 409600, rel=0.3)
    report = run("jeprof", "--text", "--show_bytes", program(), path).stdout
    theirs = re.search(r"^ *(\d+) .* site_malloc$", report, re.M)
    assert found == pytest.approx(int(theirs[1]), abs=4)
    assert "estimated" in proclens("report", path).stdout
    assert "unknown" in proclens("report", path, "--metric", "allocated").stdout


def test_only_the_right_build_gives_names():
    shutil.copy(program(), "app")
    path = dumps("gperftools", "./app")[0]
    below = Path("root", *Path.cwd().parts[1:])
    below.mkdir(parents=True)
    os.rename("app", below / "app")
    assert "app: it was not found" in " ".join(proclens("report", path).stdout.split())
    shutil.copy(program("-O1"), "app")
    assert "another build" in " ".join(proclens("report", path).stdout.split())
    assert all(leaf.startswith("app+0x") for leaf in Recording(path).by_leaf("live"))
    for options in ["--sysroot", "root"], ["--symbol-path", "root"], ["--symbol-path", below]:
        assert sites(path, "live", *options) == FIRST


def test_an_upload_opens_no_file_that_it_names():
    path = dumps("gperftools")[0]
    with serving(path, massif()) as server:
        server.send("POST", "recordings", path.read_bytes(), status=201, name="sent")
        answers = {
            entry["id"]: str(server.send("GET", f"recordings/{entry['id']}/overview"))
            for entry in server.send("GET", "recordings")
        }
    assert "foreign_heap+0x" in answers["sent"] and "site_" not in answers.pop("sent")
    assert len(answers) == 2 and all("site_malloc" in text for text in answers.values())


def test_a_pprof_file_without_symbols_is_looked_up_by_build_id():
    symbols, notes = run("nm", program()).stdout, run("readelf", "-n", program()).stdout
    address = int(re.search(r"(\w+) T site_new", symbols)[1], 16)
    right = re.search(r"Build ID: (\w+)", notes)[1]
    for build_id, name in (right, "site_new"), ("00" * 20, f"foreign_heap+{address:#x}"):
        strings = [b"", b"inuse_space", b"bytes", bytes(program()), build_id.encode()]
        mapping = zip(range(1, 7), [1, 0x501000, 0x502000, 0x1000, 3, 4])
        saved(
            field(1, field(1, 1) + field(2, 2))
            + b"".join(field(6, text) for text in strings)
            + field(3, b"".join(field(*pair) for pair in mapping))
            + field(4, field(1, 1) + field(2, 1) + field(3, 0x500000 + address))
            + sample(7, 1)
        )
        assert folded("input") == {(name,): 7}


@needs_samples
@pytest.mark.parametrize(
    "name, metrics",
    [
        ("cppbench.heap", ["live_count", "live"]),
        ("cppbench.growth", ["allocations", "allocated"]),
        ("gobench.heap", ["allocations", "allocated", "live_count", "live"]),
    ],
)
def test_totals_are_those_of_pprof(name, metrics):
    text = (SHARED / "pprof" / f"{name}.string").read_text().split("Locations")[0]
    rows = [map(int, row.split()) for row in re.findall(r"^ +([\d ]+):", text, re.M)]
    found = [total(SHARED / "pprof" / name, metric) for metric in metrics]
    assert found == [sum(column) for column in zip(*rows)]


def test_go_names_its_own_frames():
    saved(
        "heap profile: 1: 64 [2: 128] @ heap/2\n1: 64 [2: 128] @ 0x11 0x21 0x31\n"
        "#\t0x20\tmain.work+0x1\t/src/a.go:7\n#\t0x30\tmain.main+0x2\t\t/src/a.go:9\n\n# Sys = 1\n"
    )
    assert folded("input") == {("main.main", "main.work"): 64}


def test_massif_has_the_peak_a_series_and_a_timeline():
    assert sites(massif(), "peak") == {**FIRST, "site_freed": 1 << 20}
    assert Recording(massif()).json()["metric"] == "peak"
    assert Recording(massif()).json("--snapshot", "1")["metric"] == "live"
    text = massif().read_text()
    time, size = re.findall(r"time=(\d+)\nmem_heap_B=(\d+)", text)[-1]
    assert total(massif(), "live", "--at", f"{time}ms") == int(size)
    peak = re.search(r"\(peak\)", run("ms_print", massif()).stdout) and total(massif(), "peak")
    assert f"({peak:,}B) (heap allocation functions)" in run("ms_print", massif()).stdout


@needs_samples
@pytest.mark.parametrize("number", [0, 2, 3, 6])
def test_public_massif_files(number):
    path = SHARED / "massif" / f"massif.out.{number}"
    snapshots = json.loads(Path(f"{path}.json").read_text())["snapshots"]
    sizes = [snapshot["mem_heap"] for snapshot in snapshots if snapshot["heap_tree"]]
    assert total(path, "live") == sizes[-1]
    assert total(path, "live", "--snapshot", "1") == sizes[0]


def test_our_heap_dump_reads_back():
    heap(program())
    text = proclens("report", "heap.lens", "--format", "heap_dump").stdout
    again = proclens("report", "-", "--format", "heap_dump", input=text).stdout

    def stacks(dump):
        return Counter((tuple(s["f"]), s["l"]) for s in json.loads(dump)["stacks"].values())

    assert len(stacks(text)) >= 4 and stacks(again) == stacks(text)


def test_a_heap_dump_gets_names_from_a_maps_file():
    text, maps = dumps("gperftools")[0].read_text().split("MAPPED_LIBRARIES:\n")
    stacks = {
        f"{i:x}": {"l": int(size), "f": [int(word, 16) for word in stack.split()]}
        for i, (size, stack) in enumerate(re.findall(r"^ +\d+: +(\d+) .*@(.*)", text, re.M))
    }
    saved(json.dumps({"stacks": stacks}))
    assert sites("input", "live", "--maps", saved(maps, "maps")) == FIRST


EXTENDED = {
    "total_allocated": 4126,
    "num_allocs": 3,
    "num_stacks": 2,
    "allocs": {
        "ffffffffffff0000": {"l": 10, "f": 1, "s": "1"},
        "1000": {"l": 20, "f": 9, "s": "1"},
        "8000": {"l": 4096, "f": 6, "s": "2"},
    },
    "stacks": {"1": {"l": 30, "f": [2**64 - 2]}, "2": {"l": 4096, "f": [17, 2**64 - 2]}},
}


def test_an_extended_heap_dump_keeps_its_blocks():
    saved(json.dumps(EXTENDED))
    assert folded("input", "--metric", "live_count") == {("0xfffffffffffffffe",): 2}
    assert folded("input", "--profile", "mmap") == {("0xfffffffffffffffe", "0x11"): 4096}
    assert json.loads(proclens("report", "input", "--format", "heap_dump", "-x").stdout) == EXTENDED


def test_an_archive_is_a_series():
    Path("run").mkdir()
    source = [{"source_file_path": "/src/skia/a.cc", "line_number": 3}]
    saved(json.dumps({"/lib/é.so+0x10": {"name": "draw", "source_info": source}}), "run/syms.json")
    for count in 1, 2, 3:
        stamp = f"run/2014-07-02_04-49-{count}0-000000"
        mapping = dict(start=0x10000, end=0x1FFFF, prot_flags="rw--", mapped_file="/dev/ashmem/x")
        mapping.update(priv_dirty_bytes=4096 * count, priv_clean_bytes=0, resident_pages=[5, 128])
        mapping.update(shared_dirty_bytes=0, shared_clean_bytes=4096, mapped_offset=0)
        frames = [
            dict(address=0x5000 + offset, exec_file_rel_path="/lib/é.so", offset=offset)
            for offset in (0x10, 0x20)
        ]
        block = dict(start=0x10000, size=100, flags=1, resident_size=60)
        blocks = [{**block, "stack_trace": [0x5010, 0x5020]}] * count
        saved("", f"{stamp}.snapshot")
        saved(json.dumps([mapping]), f"{stamp}-mmap.json")
        saved(json.dumps(dict(allocations=blocks, stack_frames=frames)), f"{stamp}-nheap.json")
    assert folded("run") == {("é.so+0x20", "draw"): 300}
    assert total("run", "resident", "--base", "@1") == 120
    assert total("run", "rss", "--snapshot", "2", "--rules", "android") == 3 * 4096
    assert "skia" in proclens("report", "run", "--rules", "heuristic").stdout
    assert re.search(r"35.2 KiB/h.*draw", proclens("report", "run").stdout)
    proclens("report", "run", "-o", "run.lens")
    with serving("run.lens") as server:
        (entry,) = server.send("GET", "recordings")
        for answer in "overview", "timeline", "mappings", "allocations", "buckets":
            assert server.send("GET", f"recordings/{entry['id']}/{answer}")
    saved("[{]", f"{stamp}-mmap.json")
    assert "-mmap.json: byte 2: expected" in proclens("report", "run", status=1).stderr


def test_folded_stacks_read_back_and_take_a_unit():
    text = "a;b\\x3bc 3\na;d e 4\n"
    assert proclens("report", "-", "--format", "folded", input=text).stdout == text
    assert folded(saved("a 1.5\na 1\n"), "--unit", "ms") == {("a",): 2500000}
    assert Recording("input").json("--unit", "bytes")["unit"] == "bytes"


TEXT = "heap profile: 2: 9 [2: 9] @ heapprofile\n1: 4 [1: 4] @ 0x1\n1: 5 [1: 5] @ 0x2 0x3\n"
MASSIF = "desc: x\ncmd: a\ntime_unit: i\n" + 2 * (
    "snapshot=0\ntime=1\nmem_heap_B=9\nheap_tree=detailed\n"
    "n1: 9 (heap)\n n0: 9 0x1: a::f(int) const (a.c:1)\n"
)
SMALL = [TEXT + "MAPPED_LIBRARIES:\n", MASSIF, json.dumps(EXTENDED, indent=1), "a;b 1\na;c 22\n"]


@pytest.mark.parametrize("text", SMALL, ids=["text", "massif", "heap_dump", "folded"])
def test_files_as_they_are_saved_and_cut(text):
    expected = folded(saved(text))
    assert expected and not Recording("input").incomplete
    windows = "\ufeff\r\n" + text.replace("\n", "\r\n\r\n")
    assert folded(saved(gzip.compress(windows.encode()))) == expected
    cut = text[:-38] if text == MASSIF else text[:-4]
    assert Recording(saved(cut)).incomplete


@pytest.mark.parametrize(
    "text, message",
    [
        (TEXT.replace("1: 4 [", "1: x ["), "line 2: expected 'N: BYTES"),
        (MASSIF.replace("n0: 9", "n0: 10", 1), "line 9: expected no more bytes"),
        ('{"total_allocated": -1}', "byte 20: expected a whole number"),
        ('{"total_allocated": 1, "x": ' + "[" * 99, "nesting of at most 64"),
        ("a;b 1\na;c\na;d 1\n", "line 2: expected a stack"),
        ("a;b 1 2\na;c 3 4\n", "two values"),
    ],
)
def test_damage_is_named(text, message):
    assert message in proclens("report", saved(text), status=1).stderr
