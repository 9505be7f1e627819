"""The flame graph as a static picture, and in Chromium."""

import json
import os
from xml.etree import ElementTree

import lens
import pytest
from lens import Frame
from support import proclens
from web import run_story

SVG = "{http://www.w3.org/2000/svg}"
PARSE = Frame("parse", "src/parser.c", 12, "/bin/program")
STACKS = {("main", PARSE, "grow"): 300, ("main", PARSE): 200, ("main", "emit", "grow"): 250}
STACKS[("main",)] = 250
HOSTILE = ["</script><img src=x onerror=alert(1)>", "]]>", "a\tb\nc\udcff\ufffe", "&amp;\"'", "::"]
pytestmark = pytest.mark.usefixtures("folder")


def flame(stacks, *options, **contents):
    lens.write("a.lens", stacks, **contents)
    proclens("report", "a.lens", "--format", "flame", "-o", "a.svg", *options)
    return ElementTree.parse("a.svg").getroot()


def boxes(picture):
    """(title, row, left, width, fill), with left and width in per cent."""
    return sorted(
        (
            box.findtext(f"{SVG}title"),
            int(box.get("y")) // int(box.get("height")),
            float(box.get("x").rstrip("%")),
            float(box.get("width").rstrip("%")),
            box.find(f"{SVG}rect").get("fill"),
        )
        for box in picture.find(f"{SVG}svg[@id='graph']")
    )


def words(picture):
    return " ".join("".join(text.itertext()) for text in picture.iter(f"{SVG}text"))


def browse(*steps):
    """What the page shows at first, and after each step of tests/browser/flame.ts."""
    return run_story("flame", "a.svg", json.dumps(steps))


def test_the_static_picture():
    picture = flame(STACKS)
    assert [box[:4] for box in boxes(picture)] == [
        ("all (1000 B, 100.0%)", 0, 0, 100),
        ("emit (250 B, 25.0%)", 2, 50, 25),
        ("grow (250 B, 25.0%)", 3, 50, 25),
        ("grow (300 B, 30.0%)", 3, 0, 30),
        ("main (1000 B, 100.0%)", 1, 0, 100),
        ("parse (500 B, 50.0%)", 2, 0, 50),
    ]
    assert "heap peak: 1000 B" in words(picture) and "550 B 55.0% grow" in words(picture)


def test_narrow_frames_merge_and_totals_hold():
    stacks = {("main", f"f{i // 300}", f"g{i % 300}"): 1 for i in range(60000)}
    found = boxes(flame({**stacks, ("main", "large"): 140000}))
    row = [
        (title.split(" (")[0], left, width) for title, depth, left, width, _ in found if depth == 2
    ]
    assert row == [("large", 0, 70), ("smaller frames", 70, 30)]
    assert os.path.getsize("a.svg") < 100_000


def test_a_very_deep_stack_is_cut_but_names_its_leaf():
    picture = flame({(*["recurse"] * 50000, "leaf"): 8})
    assert int(picture.get("height")) < 20000
    assert ("smaller frames (100.0%)", 1001, 0, 100, None) in boxes(picture)
    assert "8 B 100.0% leaf" in words(picture)


def test_growth_and_shrinkage_do_not_cancel():
    lens.write("base.lens", {("main", "up"): 100, ("main", "down"): 400})
    found = boxes(flame({("main", "up"): 400, ("main", "down"): 100}, "--base", "base.lens"))
    shown = {title: (width, bytes.fromhex(fill[1:])) for title, _, _, width, fill in found}
    width, (red, _, blue) = shown["up (+300 B, 50.0%)"]
    assert width == 50 and red > blue + 50
    width, (red, _, blue) = shown["down (-300 B, 50.0%)"]
    assert width == 50 and blue > red + 50
    assert shown["main (0 B, 100.0%)"][0] == 100


@pytest.mark.parametrize("stacks, why", [({}, "is 0"), ({("a",): lens.UNKNOWN}, "not measured")])
def test_nothing_to_draw(stacks, why):
    picture = flame(stacks)
    assert boxes(picture) == [] and why in words(picture)


def test_the_largest_values_do_not_overflow():
    found = boxes(flame({(name, "leaf"): 2**63 - 1 for name in "abc"}))
    assert any(title.startswith("a (8.00 EiB") for title, *_ in found)


def test_notes_are_shown():
    notes = [(lens.INCOMPLETE, f"lost {i}") for i in range(9)] + [(lens.ESTIMATED, "sampled")]
    shown = words(flame(STACKS, notes=notes))
    assert "incomplete: lost 0" in shown and "estimated: sampled" in shown


@pytest.mark.once
def test_zoom_search_and_details_in_a_browser():
    flame(STACKS)
    start, hover, zoomed, reset, found, broken, site, cleared, resized = browse(
        ["hover", "parse"],
        ["click", "parse"],
        ["reset"],
        ["search", "pars|GROW|grow"],
        ["search", "(["],
        ["site", "grow"],
        ["press", "Escape"],
        ["resize", "700"],
    )
    whole = [["all", 98], ["main", 98], ["parse", 49], ["grow", 29], ["emit", 25], ["grow", 25]]
    assert start["boxes"] == reset["boxes"] == resized["boxes"] == whole
    assert hover["details"][:3] == [
        "parse",
        "500 B (50.0%), of which 200 B itself",
        "src/parser.c:12",
    ]
    assert zoomed["boxes"] == [["all", 98], ["main", 98], ["parse", 98], ["grow", 59]]
    assert (found["matched"], found["matches"]) == ("Matched: 75.0%", ["parse", "grow", "grow"])
    assert (broken["matched"], broken["matches"]) == ("Matched: 0.0%", [])
    assert (site["matched"], site["matches"]) == ("Matched: 55.0%", ["grow", "grow"])
    assert (cleared["matched"], cleared["matches"]) == ("", [])


@pytest.mark.once
def test_zooming_reveals_what_was_too_narrow():
    flame({("large",): 90000, **{(f"f{i}",): 100 for i in range(100)}, ("needle",): 1})
    start, zoomed, found = browse(["click", "smaller frames"], ["search", "needle"])
    assert len(start["boxes"]) == 3 and len(zoomed["boxes"]) == 101
    assert found["matched"] == "Matched: 0.001%"


@pytest.mark.once
def test_a_long_trunk_is_thin_until_it_is_clicked():
    trunk = [f"f{i}" for i in range(20)]
    flame({(*trunk, "left"): 2, (*trunk, "right"): 1})
    start, unfolded = browse(["click-nth", "5"])
    assert [name for name, _ in start["boxes"] if name] == ["all", "f18", "f19", "left", "right"]
    assert [name for name, _ in unfolded["boxes"]] == ["all", *trunk, "left", "right"]


@pytest.mark.once
def test_the_controls_stay_in_place_while_scrolling():
    flame({(name,) * 300: 1 for name in "ab"})
    start, scrolled = browse(["scroll", "400"])
    assert (scrolled["scrolled"], scrolled["searchTop"]) == (400, start["searchTop"])


def test_hostile_names_stay_text():
    stacks = {(Frame(name, name, 1, name),): 1 for name in HOSTILE}
    flame(stacks, command=HOSTILE, notes=[(lens.INCOMPLETE, name) for name in HOSTILE])
    start, hover = browse(["hover", "]]>"])
    assert len(start["boxes"]) == 1 + len(HOSTILE)
    assert {name for name, _ in start["boxes"]} > set(HOSTILE[:2])
    assert hover["details"][0] == "]]>" and hover["foreignElements"] == 0
