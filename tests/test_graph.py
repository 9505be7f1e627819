"""Call graphs, as their SVG gives them."""

import os
from pathlib import Path
from xml.etree import ElementTree

import lens
import pytest
from lens import Frame
from support import proclens, started

pytestmark = pytest.mark.usefixtures("folder")


class Graph:
    def __init__(self, recording, *options):
        svg = proclens("report", recording, "--format", "graph", *options).stdout
        self.root = ElementTree.fromstring(svg)
        self.heading = "\n".join(text.text for text in self.root.findall("{*}text"))
        self.names = [box[0].text for box in self.groups("box")]
        self.boxes = {box[0].text: box for box in self.groups("box")}
        self.edges = {edge[0].text: edge for edge in self.groups("edge")}

    def groups(self, kind):
        return self.root.findall(f".//{{*}}g[@class='{kind}']")

    def words(self, name):
        return [text.text for text in self.boxes[name].findall("{*}text")]

    def amounts(self):
        return {name: edge.find("{*}text").text for name, edge in self.edges.items()}

    def shape(self, name, attribute):
        return (self.boxes | self.edges)[name][1].get(attribute)


def test_a_function_is_one_box_and_sizes_follow_cost():
    stacks = {("main", "a", "leaf"): 800, ("main", "b", "leaf"): 100, ("main", "b"): 100}
    graph = Graph(lens.write("a.lens", stacks))
    assert graph.amounts() == {
        "main → a": "800 B",
        "main → b": "200 B",
        "a → leaf": "800 B",
        "b → leaf": "100 B",
    }
    assert graph.words("b") == ["b", "self 100 B 10.0%", "total 200 B 20.0%"]
    assert int(graph.shape("leaf", "height")) > int(graph.shape("a", "height"))
    assert int(graph.shape("main", "y")) < int(graph.shape("leaf", "y"))
    widths = [int(graph.shape(edge, "stroke-width")) for edge in ("a → leaf", "b → leaf")]
    assert widths[0] > widths[1]


def test_the_limit_drops_links_of_a_chain_and_dashes_the_edge():
    stacks = {("main", "x", "y", "far"): 60, ("main", "near"): 40}
    graph = Graph(lens.write("a.lens", stacks), "--limit", 3)
    assert sorted(graph.names) == ["far", "main", "near"] and "3 of 5" in graph.heading
    assert graph.shape("main → far", "stroke-dasharray")
    assert not graph.shape("main → near", "stroke-dasharray")


def test_a_large_profile_is_pruned():
    stacks = {("main", f"f{i}"): 1 + 1000 * (i < 5) for i in range(300)}
    assert sorted(Graph(lens.write("a.lens", stacks)).names) == [
        *(f"f{i}" for i in range(5)),
        "main",
    ]


def test_recursion_counts_once():
    graph = Graph(lens.write("a.lens", {("a", "b") * 2500: 10}))
    assert graph.amounts() == {"a → b": "10 B", "b → a": "10 B"}
    assert graph.words("a") == ["a", "10 B 100.0%", "recursive"]


def test_changes_that_cancel_are_both_drawn():
    lens.write("old.lens", {("main", "a"): 50, ("main", "b"): 20})
    lens.write("new.lens", {("main", "a"): 20, ("main", "b"): 50})
    graph = Graph("new.lens", "--base", "old.lens")
    assert graph.amounts() == {"main → a": "-30 B", "main → b": "+30 B"}
    assert graph.shape("a", "fill") != graph.shape("b", "fill")


def test_notes_unknown_values_and_an_empty_profile():
    lens.write("a.lens", {("a",): lens.UNKNOWN, ("b",): 1}, notes=[(lens.INCOMPLETE, "why")])
    graph = Graph("a.lens")
    assert "incomplete: why" in graph.heading and "self unknown" in graph.words("a")
    assert "Nothing to draw" in Graph(lens.write("empty.lens", {})).heading


def test_names_stay_text():
    names = ['"]; a -> b', "<script>x</script>", "&bad; \\N", "\x1b\udcff"]
    graph = Graph(lens.write("a.lens", {(Frame(name, name, 1),): 1 for name in names}))
    assert set(graph.names) == {*names[:3], "\\x1b\\xff"}
    assert not graph.root.findall(".//{*}script")


def test_files_of_one_name_stay_apart():
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "same").write_text("text")
    proclens("files", "-o", "a.lens", "--", "cat", "a/same", "b/same")
    assert Graph("a.lens", "--focus", "same$").names.count("same") == 2


@pytest.mark.parametrize("command", ["pages", "snapshot"])
def test_memory_by_page(command):
    with started("cat") as process:
        print("ready", file=process.stdin)
        process.stdout.readline()
        proclens(command, process.pid, "-o", "a.lens")
    assert any("libc.so" in edge for edge in Graph("a.lens").edges)


def test_without_graphviz_the_package_is_named():
    lens.write("a.lens", {("a",): 1})
    bare = {**os.environ, "PATH": "/nonexistent"}
    result = proclens("report", "a.lens", "--format", "graph", env=bare, status=1)
    assert "package graphviz" in result.stderr and not result.stdout
