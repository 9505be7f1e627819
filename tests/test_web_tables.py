"""The overview, timeline, buckets and tables of a served recording, against the command line."""

import json
import signal
from pathlib import Path

import lens
import pytest
from growing import growing
from support import ROOT, build, eventually, proclens, timing_bound
from waits import waits
from web import HOSTILE, browse, serving

pytestmark = pytest.mark.usefixtures("folder")

KIB = 1 << 10
GO_TRACE = ROOT.parent / "shared/data/go/sqlprof_go1.23.3.trace"
SCRIPT = 'cat "$0" > copy; (cat copy; false); exit 0'


def reported(path, *options):
    return json.loads(proclens("report", path, *options, "--format", "json").stdout)


def totals_by_snapshot(*options):
    return [reported("series.lens", "--snapshot", n, *options)["total"] for n in range(1, 7)]


def by(field, rows):
    return {row[field]: row for row in rows}


def record_series():
    """It starts after the jump, so that the site's largest caller is not the one that leaks."""
    with growing() as program:
        program.tell("g", wait=False)
        resident = ["--profile", "heap", "--metric", "resident", "--format", "folded"]
        whole = f"jump;fill {64 << 20}\n"
        eventually(lambda: whole in proclens("snapshot", program.pid, *resident).stdout)
        options = ["--every", "50ms", "--count", "6", "-o", "series.lens"]
        return proclens("snapshot", program.pid, *options).stdout


def record_files():
    Path(HOSTILE).write_text("12345")
    proclens("files", "-o", "files.lens", "--", "sh", "-c", SCRIPT, HOSTILE)


def record_cycle():
    waits(
        "--", build("waits/overview.c"), "cycle", "200", mode="sample", status=128 + signal.SIGALRM
    )


def record_phases():
    proclens("heap", "-o", "heap.lens", "--", build("phases.c", "-fno-builtin"))


def test_a_series_blames_the_caller_that_grew():
    text = record_series()
    assert "← leak" in text.split("What grew")[1].split("\n\n")[0], text
    with serving("series.lens") as server:
        grew = server.get("recordings/_1/overview")["sections"][0]
        assert grew["base_snapshot"] == 1 and grew["rows"][0]["detail"].startswith(" ← leak")

        timeline = server.get("recordings/_1/timeline")
        assert [moment["snapshot"] for moment in timeline["moments"]] == [1, 2, 3, 4, 5, 6]
        totals = [sum(values) for values in zip(*(site["series"] for site in timeline["sites"]))]
        assert totals == totals_by_snapshot()
        leak = server.get("recordings/_1/timeline", metric="live", focus="^leak$")["sites"]
        expected = totals_by_snapshot("--metric", "live", "--focus", "^leak$")
        assert [site["series"] for site in leak] == [expected, [0] * 6]
        hidden = server.get("recordings/_1/timeline", metric="live", hide="^fill$")["sites"]
        assert hidden[0]["name"] == "jump"

        buckets = by("name", server.get("recordings/_1/buckets", snapshot=2)["buckets"])
        tree = reported("series.lens", "--rules", "linux", "--snapshot", "2")["root"]
        heap = by("name", tree["children"])["Heap"]
        assert (buckets["Heap"]["total"], buckets["Heap"]["series"]) == (
            heap["total"],
            heap["series"],
        )

        mappings = server.get("recordings/_1/mappings", snapshot=2)["mappings"]
        maps = proclens("maps", "series.lens", "--snapshot", "2", "--format", "json").stdout
        assert {(int(row["start"], 16), row["rss"]) for row in mappings} == {
            (row["start"], row["rss"]) for row in json.loads(maps)
        }
        server.get("recordings/_1/mappings", status=400, snapshot=7)
        server.get("recordings/_1/timeline", status=400, focus="(")
        server.get("recordings/_1/processes", status=400)


def test_a_heap_is_followed_through_its_processes():
    record_phases()
    with serving("heap.lens") as server:
        timeline = server.get("recordings/_1/timeline")
        sites = {name: site["series"] for name, site in by("name", timeline["sites"]).items()}
        peaks = [max(sites[name]) for name in ["early", "child", "late"]]
        assert peaks == [4096 * KIB, 2048 * KIB, 1000 * KIB]
        last = sites["late"].index(1000 * KIB)
        assert sites["early"][last] == sites["child"][last] == 0

        totals = [sum(values) for values in zip(*sites.values())]
        assert server.get("recordings/_1/buckets")["buckets"][0]["series"] == totals
        for at in [sites["child"].index(2048 * KIB), last]:
            time = f"{timeline['moments'][at]['time']}ns"
            assert reported("heap.lens", "--at", time)["total"] == totals[at]

        stacks = server.get("recordings/_1/allocations", metric="allocations", limit=1)
        (row,) = stacks["rows"]
        assert (row["total"], row["size"], row["count"]) == (1000 * KIB, 100 * KIB, 10)
        assert [stacks["frames"][index]["name"] for index in row["stack"][:2]] == ["late", "main"]
        assert stacks["stack_count"] == 3
        sizes = server.get("recordings/_1/sizes")["rows"]
        assert [(row["size"] // KIB, row["count"]) for row in sizes] == [
            (100, 10),
            (2048, 1),
            (4096, 1),
        ]
        sections = by("title", server.get("recordings/_1/overview")["sections"])
        assert [row["name"] for row in sections["At the peak"]["rows"]] == ["early", "child"]
        assert len(sections["Processes"]["rows"]) == 2


def test_each_process_has_its_files():
    record_files()
    with serving("files.lens") as server:
        processes = server.get("recordings/_1/processes")
        assert [(row["name"], row["depth"], row["has_failed"]) for row in processes] == [
            ("sh", 0, False),
            ("cat", 1, False),
            ("sh", 1, True),
            ("cat", 2, False),
        ]
        files = by("path", server.get("recordings/_1/files", number=processes[1]["number"]))
        assert (files[HOSTILE]["size"], files[HOSTILE]["profiles"]) == (5, ["inputs"])
        touching = server.get("recordings/_1/processes", focus="onerror")
        assert [row["paths"] for row in touching] == [0, 1, 0, 0]
        server.get("recordings/_1/files", status=404, number=5)
        sections = by("title", server.get("recordings/_1/overview")["sections"])
        assert sections["Outputs"]["rows"][0]["values"] == [5, 1]


def test_a_deadlock_leads_and_its_threads_have_their_stacks():
    record_cycle()
    with serving("waits.lens") as server:
        deadlock = server.get("recordings/_1/overview")["sections"][0]
        threads = server.get("recordings/_1/threads")
    first, second = by("name", threads)["first"], by("name", threads)["second"]
    assert deadlock["title"] == "Deadlock"
    assert {row["thread"] for row in deadlock["rows"]} == {first["tid"], second["tid"]}
    assert first["holder"] == second["tid"] and "cross" in by("name", first["frames"])
    for thread in threads:
        del thread["wait"], thread["frames"]
    assert threads == reported("waits.lens", "--threads")


def test_a_go_trace_has_its_goroutines():
    if not GO_TRACE.exists():
        pytest.skip("../shared has no Go traces")
    with serving(GO_TRACE) as server:
        assert server.get("recordings/_1/goroutines") == reported(GO_TRACE, "--goroutines")
        assert (
            server.get("recordings/_1/overview")["sections"][0]["rows"][0]["name"]
            == "main.runSleep"
        )


def test_pages_and_a_saved_smaps_have_overviews():
    with growing(tracked=False) as program:
        proclens("pages", program.pid, "-o", "pages.lens")
        Path("smaps").write_text(Path(f"/proc/{program.pid}/smaps").read_text())
    with serving("pages.lens", "smaps") as server:
        pages, maps = (server.get(f"recordings/_{n}/overview")["sections"][0] for n in [1, 2])
    assert pages["rows"][0]["values"][0] == reported("pages.lens", "--metric", "rss")["total"]
    assert maps["rows"][0]["values"][1] == reported("smaps")["total"]


@pytest.mark.once
@timing_bound
def test_the_story_in_a_browser():
    record_series()
    record_phases()
    record_files()
    record_cycle()
    lens.write(
        "odd.lens", {("main", HOSTILE): (300, 300, 3)}, metrics=("peak", "allocated", "allocations")
    )
    for name in ["series", "heap", "files"]:
        proclens("report", f"{name}.lens", "--format", "html", "-o", f"{name}.html")
    with serving("series.lens", "heap.lens", "files.lens", "waits.lens", "odd.lens") as server:
        seen = browse("tables", server.url, hostile=HOSTILE, folder=Path.cwd().as_uri())
    assert "base_snapshot=1" in seen["blamed"] and "focus=" in seen["blamed"]
    assert seen["dragged"] == "base_snapshot=1&snapshot=6"
    assert seen["keyed"] == "base_snapshot=2&snapshot=4"
    assert seen["back"] == seen["dragged"]
    assert seen["picked"].startswith("at=")
    assert "rules" not in seen["afterBuckets"]
    assert "cross" in seen["stack"]
    assert seen["sideways"] == []
