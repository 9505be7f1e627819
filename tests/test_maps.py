"""The table of mappings, and how a process is chosen."""

import csv
import os
from pathlib import Path

import pytest
from machine import MIB, alone, at_width, kernel_thread, kernel_total, refusal, rows, subject
from support import (
    PROCLENS,
    cpu_seconds_below,
    heap,
    needs_root,
    proclens,
    proclens_as_ordinary_user,
    run,
)

THROUGH_AGENT = True

pytestmark = pytest.mark.usefixtures("folder")


def at(mappings, address):
    (mapping,) = (each for each in mappings if each["start"] == address)
    return mapping


def test_resident_pages(launcher):
    with subject("scattered", launcher=launcher) as process:
        mappings = rows(*launcher, "maps", process.pid)
        text = run(*launcher, "maps", process.pid, **at_width(80)).stdout
        table = run(*launcher, "maps", process.pid, "--format", "csv").stdout
        assert sum(each["rss"] for each in mappings) == kernel_total(process.pid, "Rss")
    mapping = at(mappings, process.address)
    assert mapping["resident_runs"] == [[0, 4], [10, 1], [47, 1]]
    assert mapping["rss"] == mapping["private_dirty"] == 6 * 4096
    assert (mapping["size"], mapping["protection"], mapping["name"]) == (48 * 4096, "rw-p", "")
    for each in mappings:
        assert sum(count for _, count in each["resident_runs"]) * each["page_size"] == each["rss"]
    (line,) = (line for line in text.splitlines() if f"{process.address:x}" in line)
    assert line.endswith("█·░········░  [anon]") and max(map(len, text.splitlines())) <= 80
    starts = [int(record["start"], 16) for record in csv.DictReader(table.splitlines())]
    assert starts == [each["start"] for each in mappings] == sorted(starts)


def test_a_tebibyte_with_one_page(launcher):
    with subject("sparse", launcher=launcher) as process:
        with cpu_seconds_below(1):
            mappings = rows(*launcher, "maps", process.pid, "--sort", "size", "--limit", "1")
    assert at(mappings, process.address)["resident_runs"] == [[MIB * MIB // 2 // 4096, 1]]


def test_fifty_thousand_mappings():
    with subject("many") as process:
        mappings = rows(PROCLENS, "maps", process.pid)
        assert len(mappings) == Path(f"/proc/{process.pid}/maps").read_text().count("\n") > 50000


def test_odd_paths(launcher, folder):
    kept = ["two  spaces ", "new\nline", "alive (deleted)", "back\\012slash"]
    with subject("files", *kept, "gone", launcher=launcher) as process:
        os.unlink("gone")
        names = {each["name"]: each["deleted"] for each in rows(*launcher, "maps", process.pid)}
        text = run(*launcher, "maps", process.pid).stdout
    assert [names[f"{folder}/{name}"] for name in kept] == [False] * len(kept)
    assert names[f"{folder}/gone"] and names["/memfd:a b"] and "/SYSV00000000" in names
    assert "/new\\x0aline\n" in text and "/gone (deleted)\n" in text


def test_a_dead_main_thread(launcher):
    with subject("lost-main", launcher=launcher) as process:
        mapping = at(rows(*launcher, "maps", process.pid), process.address)
    assert mapping["resident_runs"] == [[0, 32 * MIB // 4096]]


def test_choosing_by_name():
    with alone("family") as there:
        assert "[stack]" in run(*there, "maps", "child").stdout
        assert "[stack]" in run(*there, "maps", "-p", "child").stdout
        ambiguous = refusal(*there, "maps", "grandchild")
        assert "ambiguous" in ambiguous and ambiguous.endswith("3, 4")
        assert "none is named 'chil'" in refusal(*there, "maps", "chil")
        assert "none is named" in refusal(*there, "maps", "proclens")


def test_a_saved_smaps_has_the_same_rows_without_pages():
    with subject("scattered") as process:
        Path("saved").write_bytes(Path(f"/proc/{process.pid}/smaps").read_bytes())
        live = at(rows(PROCLENS, "maps", process.pid), process.address)
    assert at(rows(PROCLENS, "maps", "saved"), process.address) == {**live, "resident_runs": None}
    assert "that snapshot" in refusal(PROCLENS, "maps", "saved", "--snapshot", "2", status=2)


def test_the_mappings_of_a_snapshot(launcher):
    with subject("scattered", launcher=launcher) as first, subject(launcher=launcher) as second:
        series = ["--every", "10ms", "--count", "2", "-o", "a.lens"]
        run(*launcher, "snapshot", first.pid, second.pid, *series)
        live = at(rows(*launcher, "maps", first.pid), first.address)
    for moment in [[], ["--snapshot", "1"]]:
        stored = rows(PROCLENS, "maps", "a.lens", "--process", first.pid, *moment)
        assert at(stored, first.address) == live
    assert "2 processes" in refusal(PROCLENS, "maps", "a.lens", status=2)


def test_a_recording_without_mappings():
    assert "has no mappings" in refusal(PROCLENS, "maps", heap("true").path)


@needs_root
def test_a_process_that_is_not_ours():
    with subject() as process:
        line = refusal(*proclens_as_ordinary_user(), "maps", process.pid)
    assert f"process {process.pid} (subject) belongs to another user" in line and "sudo" in line


def test_a_zombie():
    with subject("zombie") as process:
        assert "zombie" in refusal(PROCLENS, "maps", process.address)


def test_a_kernel_thread():
    assert "is a kernel thread" in refusal(PROCLENS, "maps", kernel_thread())


@pytest.mark.parametrize(
    "words, status, message",
    [
        ([], 2, "one process"),
        (["99999999"], 1, "no such process"),
        (["absent.lens"], 1, "cannot open absent.lens"),
        (["1", "--snapshot", "1"], 2, "within a recording"),
        (["1", "--sort", "colour"], 2, "unknown column"),
    ],
)
def test_bad_input(words, status, message):
    assert message in refusal(PROCLENS, "maps", *words, status=status)


def test_the_totals_follow_the_table():
    with subject("sparse") as process:
        last = proclens("maps", process.pid, "--limit", "1").stdout.splitlines()[-1]
    assert " mappings: size 1.00 TiB, rss " in last
