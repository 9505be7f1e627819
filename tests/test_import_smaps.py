"""report and maps on saved smaps, smaps_rollup and maps files."""

import json
import os
from pathlib import Path

import pytest
from machine import (
    PUBLIC,
    at_width,
    expected,
    kernel_total,
    needs_public_files,
    refusal,
    rows,
    subject,
)
from support import PROCLENS, folded, heap, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

# From a machine with 16 KiB pages, and with fields that no kernel has yet.
SMAPS = """\
4000-14000 r-xp 00000000 fe:00 12                         /lib/a b.so
KernelPageSize:       16 kB
Rss:                  48 kB
Pss:                  24 kB
Pss_Anon:             24 kB
Pss_Dirty:            24 kB
Swap:                  0 kB
Colour:            mauve
14000-18000 rw-p 00010000 fe:00 12                        /lib/a b.so
Rss:                  16 kB
Pss:                  16 kB
Swap:                  0 kB
20000-40000 rw-p 00000000 00:00 0
Rss:                  96 kB
Pss:                  96 kB
Swap:                 32 kB
SwapPss:              32 kB
"""
RSS = {("/lib/a b.so",): 64 * 1024, ("[anon]",): 96 * 1024}


def saved(content, name="saved"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def total(path, metric):
    return rows(PROCLENS, "report", path, "--metric", metric)["total"]


@needs_public_files
@pytest.mark.parametrize(
    "name",
    [
        "android/smaps",
        "android/smaps_short",
        "prometheus/smaps",
        "prometheus/smaps_rollup",
        "jc/pid_smaps",
    ],
)
def test_public_files(name):
    answers, mappings = expected(name), rows(PROCLENS, "maps", PUBLIC / name)
    assert "Pss" in answers and len(mappings) == answers.pop("vmas", len(mappings))
    for field, value in answers.items():
        column = field.removesuffix("[per vma]").lower()
        if field.endswith("[per vma]"):
            assert [mapping[column] for mapping in mappings] == value
        elif column in mappings[0]:
            assert total(PUBLIC / name, "vm" if column == "size" else column) == value


@needs_public_files
def test_a_maps_file_has_sizes_and_nothing_else():
    path = PUBLIC / "android/maps_short"
    assert rows(PROCLENS, "report", path)["total"] == total(PUBLIC / "android/smaps_short", "vm")
    assert total(path, "rss") is None
    assert "sizes only" in proclens("report", path).stdout


def test_unknown_fields_and_larger_pages():
    assert folded(saved(SMAPS)) == RSS
    assert (total("saved", "pss"), total("saved", "swap")) == (136 * 1024, 32 * 1024)
    assert total("saved", "private_dirty") is None
    assert {mapping["page_size"] for mapping in rows(PROCLENS, "maps", "saved")} == {16384}


@pytest.mark.parametrize(
    "content",
    [
        SMAPS.replace("\n", "\r\n"),
        SMAPS.replace("\n", "\r\r\n"),
        SMAPS.replace("\n", "\r"),
        SMAPS.replace("\n", " \n\n  "),
        "\n\n" + SMAPS.rstrip(),
        SMAPS.encode("utf-8-sig"),
        SMAPS.replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["crlf", "old-adb", "cr", "blanks", "ends", "bom", "powershell"],
)
def test_the_way_it_was_saved_does_not_matter(content):
    assert folded(saved(content)) == RSS


def test_pipes():
    for name in ["-", "/dev/stdin"]:
        result = proclens("report", name, "--format", "json", input=SMAPS)
        assert json.loads(result.stdout)["total"] == sum(RSS.values())
    slow = '"$0" report <(sleep 1.2; head -c 9 saved; sleep 0.1; tail -c +10 saved) --format json'
    saved(SMAPS)
    assert json.loads(run("bash", "-c", slow, PROCLENS).stdout)["total"] == sum(RSS.values())
    with open(heap("true").path) as recording:
        assert "file's name" in proclens("report", "-", stdin=recording, status=1).stderr


def test_the_kernels_own_files(launcher):
    with subject("scattered", launcher=launcher) as process:
        for name in ["smaps", "smaps_rollup"]:
            view = rows(*launcher, "report", f"/proc/{process.pid}/{name}")
            assert view["total"] == kernel_total(process.pid, "Rss")
        assert total(f"/proc/{process.pid}/smaps_rollup", "vm") is None


def test_overview():
    lines = proclens("report", saved(SMAPS), **at_width(80)).stdout.splitlines()
    assert lines[0] == "maps rss: 160 KiB  saved" and max(map(len, lines)) <= 80
    assert [line.split("  ")[-1] for line in lines[3:6]] == ["total", "[anon]", "/lib/a b.so"]
    assert lines[-1].startswith("next: proclens report saved ")
    assert "160 KiB" in proclens(*lines[-1].split()[2:]).stdout


def test_two_files_compare_and_add_up():
    before, after = saved(SMAPS, "before"), saved(SMAPS.replace("96 kB", "128 kB"), "after")
    assert folded(after, "--base", before) == {("[anon]",): 32 * 1024}
    assert folded(saved(SMAPS * 2)) == folded(before, before)
    assert "several processes" in proclens("report", "saved").stdout


@pytest.mark.parametrize(
    "content",
    [SMAPS, SMAPS.replace("KernelPageSize", "Other"), SMAPS.splitlines()[0], SMAPS * 2],
    ids=["smaps", "no-page-size", "maps", "two-processes"],
)
def test_it_can_be_kept_as_a_recording(content):
    proclens("report", saved(content), "-o", "kept.lens")
    assert rows(PROCLENS, "maps", "kept.lens") == rows(PROCLENS, "maps", "saved") != []


def test_a_file_that_is_cut_short_says_so():
    view = rows(PROCLENS, "report", saved(SMAPS[: SMAPS.index("Rss:                  96")]))
    assert (view["total"], view["incomplete"]) == (64 * 1024, True)
    assert "cut short" in proclens("maps", "saved").stderr


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("4000-14000 r-xp", "4000-14000", "line 1: neither a mapping"),
        ("48 kB", "4x kB", "line 3: Rss is not a whole number of kB"),
        ("48 kB", "48 MB", "line 3: Rss"),
        ("48 kB", "-48 kB", "line 3: Rss"),
        ("48 kB", "9" * 19 + " kB", "line 3: Rss"),
        ("14000-18000", "18000-14000", "line 9: neither"),
        ("20000-40000 rw-p 00000000 00:00 0", "", "line 14: a second Rss"),
    ],
)
def test_a_damaged_line_is_named(old, new, message):
    line = refusal(PROCLENS, "report", saved(SMAPS.replace(old, new)))
    assert line.startswith(f"proclens: saved: {message}")


def test_what_is_no_smaps_is_refused_without_reading_it_all():
    assert "nor an smaps" in refusal(PROCLENS, "report", "/dev/zero")
    assert "is empty" in refusal(PROCLENS, "report", os.devnull)
