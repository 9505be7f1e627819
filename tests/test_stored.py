"""Recordings that earlier releases made still open, and give the same figures.

NAME.txt has each view of NAME.lens, after the command that gives it. If a view changes on purpose,
PROCLENS_REWRITE_STORED=1 writes those anew. The recordings themselves never change.
"""

import hashlib
import os
import sqlite3
from contextlib import closing

import pytest
from support import PROCLENS, READER, ROOT, run
from web import serving

STORED = ROOT / "tests/recordings"
RECORDINGS = sorted(STORED.glob("*/*.lens"))
PROMPT = "$ proclens "
FOLDED = "--lines --format folded"
# What is in typed lists, by the name of the recording.
TIMELINE = [f"report --at {time}ms --format folded" for time in (25, 75, 100)]
TABLES = {
    **dict.fromkeys(["heap", "sampled", "remote"], TIMELINE),
    "merge": ["report --by-machine --format folded"],
    "series": ["maps --format csv", "report --format heap_dump --blocks"],
    "files": ["report --format accesses", "report --format trace_inputs"],
    "waits-exact": ["report --threads --format json"],
    "waits-sampled": ["report --threads --format json"],
    "imported": ["report --goroutines --format json"],
}
# A longer view is stored as its size and its digest.
LONGEST_VIEW = 8192


def list_views(about, name):
    """Each metric at the usual snapshot, and each snapshot by the first metric."""
    views = ["report --format json", *TABLES.get(name, [])]
    numbers = range(1, len(about["snapshots"]) + 1) if about["snapshots"][1:] else []
    for profile in about["profiles"]:
        metrics = [metric["name"] for metric in profile["metrics"]]
        for choice in metrics + [f"{metrics[0]} --snapshot {number}" for number in numbers]:
            views.append(f"report --profile {profile['name']} --metric {choice} {FOLDED}")
    return views


def show(path, view):
    text = run(READER, *view.split(), path.name, cwd=path.parent).stdout
    if len(text) > LONGEST_VIEW:
        text = f"{len(text)} characters, SHA-256 {hashlib.sha256(text.encode()).hexdigest()}\n"
    return f"{PROMPT}{view}\n{text}"


@pytest.mark.once
@pytest.mark.usefixtures("folder")
def test_every_view_is_as_it_was():
    with serving(*RECORDINGS) as server:
        abouts = [server.get(f"recordings/_{i + 1}") for i in range(len(RECORDINGS))]
    assert abouts
    for path, about in zip(RECORDINGS, abouts):
        text = "".join(show(path, view) for view in list_views(about, path.stem))
        if os.environ.get("PROCLENS_REWRITE_STORED"):
            path.with_suffix(".txt").write_text(text)
        assert text == path.with_suffix(".txt").read_text(), path


def test_each_has_an_overview():
    for path in RECORDINGS:
        assert run(PROCLENS, "report", path).stdout


def test_two_add_up_as_they_did(folder):
    run(PROCLENS, "report", STORED / "v1/heap.lens", STORED / "v1/remote.lens", "-o", "new.lens")
    view = f"report {FOLDED}"
    assert show(folder / "new.lens", view) == show(STORED / "v1/merge.lens", view)


def test_they_have_every_kind_of_chunk():
    kinds = set()
    for path in RECORDINGS:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
            kinds |= {kind for kind, in database.execute("SELECT kind FROM chunks")}
    assert kinds == {0, 1, 2}
