"""--rules on real processes."""

import gzip
import json
import re

import pytest
from growing import MIB, growing
from support import ROOT, build, folded, heap, proclens

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def snapshot():
    with growing() as program:
        proclens("snapshot", program.pid, "-o", "one.lens")
    return "one.lens"


@pytest.mark.parametrize("name", ["linux", "android"])
def test_built_in_rules_lose_nothing(snapshot, name):
    for profile in [], ["--profile", "heap"], ["--profile", "rss"]:
        whole = folded(snapshot, *(profile or ["--profile", "maps"]))
        buckets = folded(snapshot, "--rules", name, *profile)
        assert sum(buckets.values()) == sum(whole.values())
    assert folded(snapshot, "--rules", name)["Total", "Stacks"] > 0


def test_rules_choose_the_profile_that_they_are_about(snapshot, folder):
    (folder / "maps.py").write_text(
        "[{'name': 'Mine', 'mmap_file': '/growing$', 'mmap_prot': 'r-x'},"
        " {'name': 'Anonymous', 'mmap_file': '^$'}]"
    )
    (folder / "stacks.json").write_text(json.dumps([{"name": "Table", "stacktrace": "load_t"}]))
    mappings = folded(snapshot, "--rules", "maps.py")
    assert 0 < mappings["Total", "Mine"] < MIB and mappings["Total", "Anonymous"] >= 3 * MIB
    assert folded(snapshot, "--rules", "stacks.json")["Total", "Table"] == 3 * MIB
    wrong = proclens("report", snapshot, "--rules", "maps.py", "--profile", "heap", status=2)
    assert "about mappings" in wrong.stderr


@pytest.mark.parametrize("name", ["top", "tree", "json", "csv", "folded", "pprof", "flame"])
def test_every_format_shows_buckets(snapshot, folder, name):
    proclens("report", snapshot, "--rules", "linux", "--format", name, "-o", "view")
    data = (folder / "view").read_bytes()
    assert b"Libraries" in (gzip.decompress(data) if name == "pprof" else data)


def test_the_heuristic_finds_the_source_directory():
    recording = heap(build("growing.c", "-fno-builtin"), input="")
    buckets = folded(recording.path, "--rules", "heuristic")
    assert buckets["Total", f"{ROOT}/tests/programs/"] >= 3 * MIB


def test_the_manuals_example_works(snapshot, folder):
    (folder / "example").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/rules.md").read_text(), re.S)[1]
    )
    assert folded(snapshot, "--rules", "example")["Total", "Libraries", "Code"] > 0


def test_mistakes_are_found_before_the_command_runs(folder):
    (folder / "bad.py").write_bytes("[\r\n  {'name': 'a', 'stack': 'b'}]".encode("utf-16"))
    result = proclens("heap", "--rules", "bad.py", "--", "touch", "ran", status=125)
    assert result.stderr.startswith("proclens: bad.py:2:17: unknown key 'stack'")
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    "rules, status, message",
    [
        ("linx", 2, "linux, android, heuristic"),
        ("absent.py", 1, "No such file"),
        (".", 1, "Is a directory"),
        ("/dev/zero", 2, "too large"),
    ],
)
def test_rules_that_cannot_be_read(rules, status, message):
    assert message in proclens("report", "any.lens", "--rules", rules, status=status).stderr


def test_pages_need_mappings_in_their_paths():
    with growing(tracked=False) as program:
        command = ["pages", program.pid, "--rules", "linux", "--format", "folded"]
        assert "Total;Libraries;Code " in proclens(*command).stdout
        assert "--by" in proclens(*command, "--by", "process", status=2).stderr
