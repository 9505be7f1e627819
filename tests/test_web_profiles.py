"""The answers about a profile, against the command line's, and their views in a browser."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lens
import pytest
from lens import Frame
from support import PROCLENS, folded, timing_bound
from web import HOSTILE, browse, serving

pytestmark = pytest.mark.usefixtures("folder")

ONE = "recordings/_1"
ODD = "odd\udcff"


def record(name="a.lens", leak=600):
    source = str(Path("app.c").resolve())
    Path(source).write_bytes(b"".join(b"text %d\r\n" % line for line in range(1, 41)))
    main, again = Frame("main", source, 3), Frame("parse", source, 30)
    parse = Frame("parse", source, 10, "/lib/libparse.so")
    stacks = {
        (main, parse, "leak"): (leak, 1),
        (main, parse, again, again, "leak"): (100, 2),
        (main, parse): (50, 3),
        (main, HOSTILE): (249, 4),
        (main, ODD, "tiny"): (1, 90),
    }
    notes = [(lens.INCOMPLETE, "some stacks were lost")]
    return lens.write(name, stacks, metrics=("peak", "allocations"), notes=notes)


def boxes(answer):
    """Each box's path, zoom and index."""
    path = []
    for index, (depth, row) in enumerate(zip(answer["depths"], answer["frame_rows"])):
        path[depth:] = [answer["frames"][row]]
        names = tuple(frame["name"].replace("\\xff", "\udcff") for frame in path[1:])
        yield names, "".join(frame["key"] for frame in path[1:]), index


def stacks_of(answer):
    selves = answer.get("selves", answer["owns"])
    return {path: selves[index] for path, _, index in boxes(answer) if selves[index]}


def totals(rows):
    return {row["name"]: row["total"] for row in rows}


def test_flame_and_tree_agree_with_the_command_line_in_both_directions():
    with serving(record(), record("b.lens", leak=900)) as server:
        for options, words in [
            ({}, []),
            ({"metric": "allocations"}, ["--metric=allocations"]),
            ({"focus": "leak", "hide": "parse"}, ["--focus=leak", "--hide=parse"]),
            ({"ignore": ["leak", "tiny"]}, ["--ignore=leak", "--ignore=tiny"]),
            ({"base": "_2"}, ["--base=b.lens"]),
        ]:
            expected = folded("a.lens", *words)
            inverted = {path[::-1]: value for path, value in expected.items()}
            assert stacks_of(server.get(f"{ONE}/flame", **options)) == expected
            assert stacks_of(server.get(f"{ONE}/flame", inverted=1, **options)) == inverted
        assert server.get(f"{ONE}/tree")["weights"][:3] == [1000, 1000, 750]
        about = server.get(ONE)
        assert (about["profile"], about["metric"], about["incomplete"]) == ("heap", "peak", True)
        assert [metric["name"] for metric in about["profiles"][0]["metrics"]] == [
            "peak",
            "allocations",
        ]
        for bad in [{"pixels": 0}, {"zoom": "x"}, {"metric": "no"}, {"focus": "("}, {"what": 1}]:
            assert server.get(f"{ONE}/flame", status=400, **bad)["error"]


def test_a_search_covers_what_is_pruned_and_a_zoom_outlives_the_server():
    with serving(record()) as server:
        coarse = server.get(f"{ONE}/flame", pixels=10, search="tin.")
        leading = {path for path, _, index in boxes(coarse) if coarse["leads"][index]}
        assert coarse["matched"] == 1 and leading == {(), ("main",)}
        assert "tiny" not in [frame["name"] for frame in coarse["frames"]]
        assert server.get(f"{ONE}/flame", search="parse", inverted=1)["matched"] == 750
        zooms = {path: zoom for path, zoom, _ in boxes(server.get(f"{ONE}/flame"))}
    with serving("a.lens") as server:
        zoomed = server.get(f"{ONE}/flame", pixels=10, zoom=zooms["main", ODD])
        assert stacks_of(zoomed) == {("main", ODD, "tiny"): 1}
        lost = server.get(f"{ONE}/flame", zoom=zooms["main", ODD], ignore="tiny")
        assert lost["weights"][:3] == [999, 999, 750]


def test_functions_count_a_recursive_path_once():
    with serving(record()) as server:
        top = server.get(f"{ONE}/top", limit=1)
        assert totals(top["functions"]) == {"leak": 700, "main": 1000} and top["count"] == 6
        assert totals(server.get(f"{ONE}/top", search="<img")["functions"]) == {HOSTILE: 249}
        calls = server.get(f"{ONE}/function", function="parse")
        assert (calls["function"]["total"], calls["function"]["self"]) == (750, 50)
        assert totals(calls["callers"]) == {"main": 750, "parse": 100}
        assert totals(calls["callees"]) == {"leak": 700, "parse": 100}
        assert totals(server.get(f"{ONE}/function", function="odd\\xff")["callees"]) == {"tiny": 1}
        assert server.get(f"{ONE}/function", function="absent")["function"] is None
        (file,) = server.get(f"{ONE}/source", function="parse")["files"]
        assert [line["line"] for line in file["lines"]] == [*range(6, 15), *range(26, 35)]
        assert {line["text"]: line["total"] for line in file["lines"] if line["total"]} == {
            "text 10": 750,
            "text 30": 100,
        }


def test_only_source_files_of_a_trusted_recording_are_read():
    Path("plain.c").write_text("words\n")
    Path("notes.txt").write_text("words\n")
    Path("link.c").symlink_to("notes.txt")
    os.mkfifo("fifo.c")
    with open("huge.c", "w") as huge:
        huge.truncate(17 << 20)
    names = ["plain.c", "notes.txt", "link.c", "fifo.c", "huge.c", "absent.c"]
    paths = [*(f"{Path.cwd()}/{name}" for name in names), "plain.c"]
    lens.write("a.lens", {(Frame("f", path, 1),): 5 for path in paths})
    with serving("a.lens") as server:
        upload = server.send("POST", "recordings", Path("a.lens").read_bytes(), 201, name="u.lens")
        for recording, readable in [("_1", paths[:1]), (upload["id"], [])]:
            files = server.get(f"recordings/{recording}/source", function="f")["files"]
            assert [file["lines"][0]["total"] for file in files] == [5] * len(paths)
            assert [file["file"] for file in files if file["lines"][0]["text"]] == readable
            assert [file["file"] for file in files if not file["why_no_text"]] == readable


def test_many_clients_ask_for_more_views_than_are_kept():
    with serving(record()) as server, ThreadPoolExecutor(20) as pool:

        def ask(number):
            return server.get(f"{ONE}/top", ignore=["leak", f"unused{number // 2}"])["total"]

        assert Counter(pool.map(ask, range(300))) == {300: 300}


def test_an_inverted_tree_is_the_same_whatever_was_asked_before():
    with serving(record(), record("b.lens")) as server:
        whole = server.get(f"{ONE}/flame", inverted=1, search="main")
        key = whole["frames"][whole["frame_rows"][1]]["key"]
        server.get("recordings/_2/flame", inverted=1, pixels=1)
        zoomed = server.get("recordings/_2/flame", inverted=1, zoom=key, search="leak", pixels=2)
        for name, expected, options in [
            ("_2", whole, {"search": "main"}),
            ("_1", zoomed, {"zoom": key, "search": "leak", "pixels": 2}),
        ]:
            again = server.get(f"recordings/{name}/flame", inverted=1, **options)
            for column in ["depths", "weights", "owns", "leads"]:
                assert again[column] == expected[column]


def test_a_graph_without_graphviz_says_what_to_install():
    with serving(record(), launcher=("env", "PATH=/nowhere", PROCLENS)) as server:
        assert "package graphviz" in server.get(f"{ONE}/graph", status=422)["error"]


@pytest.mark.once
@timing_bound
def test_the_views_of_a_profile_in_a_browser():
    with serving(record(), record("b.lens", leak=900)) as server:
        seen = browse("profiles", server.url, hostile=HOSTILE)
    assert seen["zoomed"].startswith("750 B (75.0%)") and seen["restored"] == seen["zoomed"]
    assert seen["matches"] == "Matches: 700 B (70.0%)"
    assert HOSTILE in seen["tooltip"] and "249 B" in seen["tooltip"]
    assert seen["focused"] == "249 B"
    assert seen["costly"] == [["750 B", "10", "text 10"], ["100 B", "30", "text 30"]]
    assert seen["difference"].startswith("-300 B")
    assert seen["caveats"] == ["incomplete: some stacks were lost"] * 4
