"""The process table, and the table writer that it shares with stats, maps and doctor."""

import csv
import os
from pathlib import Path

import pytest
from machine import (
    MIB,
    PUBLIC,
    alone,
    at_width,
    expected,
    kernel_thread,
    kernel_total,
    needs_public_files,
    refusal,
    rows,
    subject,
    subject_program,
    unshare,
    with_files,
)
from support import PROCLENS, needs_root, proclens, proclens_as_ordinary_user, run, timing_bound

pytestmark = pytest.mark.usefixtures("folder")


def pids(*command):
    return [row["pid"] for row in rows(*command)]


def test_a_row_agrees_with_the_kernel(launcher):
    with subject("scattered", "two words", launcher=launcher) as process:
        (row,) = rows(*launcher, "ps", process.pid)
        assert row["rss"] == kernel_total(process.pid, "Rss")
        assert row["swap"] == kernel_total(process.pid, "Swap")
        assert row["user"] == Path(f"/proc/{process.pid}").owner()
    assert 0 < row["uss"] < row["pss"] < row["rss"] < row["vm"]
    assert (row["pid"], row["parent_pid"], row["threads"]) == (process.pid, os.getpid(), 1)
    assert (row["name"], row["command"]) == ("subject", f"{subject_program()} scattered two words")


def test_shared_memory_is_split(launcher):
    with subject("family", launcher=launcher) as process:
        family = rows(*launcher, "ps", "--tree", "-p", process.pid, "--sort", "+uss")
    assert [row["name"] for row in family] == ["subject", "child", "grandchild", "grandchild"]
    for own, row in zip([0, 8, 16, 24], family):
        assert row["uss"] == pytest.approx(own * MIB, abs=MIB)
        assert row["pss"] == pytest.approx((own + 32 / 4) * MIB, abs=MIB)
        assert row["rss"] == pytest.approx((own + 32) * MIB, abs=3 * MIB)


def test_sorting_and_filtering():
    with alone("family") as there:
        ps = [*there, "ps"]
        everything = rows(*ps)
        assert {row["name"] for row in everything} == {"subject", "child", "grandchild", "proclens"}
        assert [row["rss"] for row in everything] == sorted(
            (row["rss"] for row in everything), reverse=True
        )
        assert pids(*ps, "FAMILY") == [4, 3, 2, 1]
        assert pids(*ps, "grand", "1", "3", "--sort", "pid") == [1, 3, 4]
        assert pids(*ps, "3", "--tree", "--sort", "-pid") == [4, 3]
        assert pids(*ps, "child", "--sort", "name", "--limit", "1") == [2]
        assert "[3 more" in run(*ps, "family", "--limit", "1").stdout
        assert "no such process" in refusal(*ps, "only in its own command")


@pytest.mark.parametrize(
    "name, shown", [("a) S 1\n(", "a) S 1\\x0a("), ('\x1b[2J=,"', '\\x1b[2J=,"'), ("漢字", "漢字")]
)
def test_odd_names(name, shown):
    with subject("named", name) as process:
        (row,) = rows(PROCLENS, "ps", process.pid)
        (record,) = csv.DictReader(proclens("ps", process.pid, "--format=csv").stdout.splitlines())
        _, line = proclens("ps", process.pid).stdout.splitlines()
    assert (row["name"], row["parent_pid"]) == (name, os.getpid())
    assert record["name"] == shown and list(record) == list(row)
    assert f"  {shown}  " in line and "\x1b" not in line


@pytest.mark.parametrize("width", [30, 50, 80, 160])
def test_text_fits(width):
    with subject("named", "x" * 15, "long " * 60) as process:
        lines = proclens("ps", process.pid, **at_width(width)).stdout.splitlines()
    assert len(lines[1]) == max(map(len, lines)) == width
    assert lines[1].split()[0] == str(process.pid) and lines[1].endswith("…")
    assert ("threads" in lines[0]) == (width == 160) != ("threads" in "".join(lines[2:]))


def test_a_dead_main_thread(launcher):
    with subject("lost-main", launcher=launcher) as process:
        (worker,) = set(os.listdir(f"/proc/{process.pid}/task")) - {str(process.pid)}
        (row,) = rows(*launcher, "ps", process.pid)
        assert pids(*launcher, "ps", worker) == [process.pid]
    assert row["name"] == "subject" and row["command"].endswith("lost-main")
    assert row["uss"] == pytest.approx(32 * MIB, abs=MIB)


def test_a_zombie_has_no_memory():
    with subject("zombie") as process:
        (row,) = rows(PROCLENS, "ps", process.address)
        assert "[subject] (zombie)" in proclens("ps", process.address).stdout
    assert (row["state"], row["rss"], row["pss"], row["command"]) == ("Z", 0, 0, "")


@timing_bound
def test_processes_that_exit_in_mid_scan():
    with alone("churn") as there:
        seen = [row for _ in range(40) for row in rows(*there, "ps")]
    assert {"big", "subject"} <= {row["name"] for row in seen}
    assert all(row["rss"] < 4 * MIB for row in seen if row["name"] == "small")
    assert all(row["pss"] is not None and row["pid"] > 0 for row in seen)


@needs_root
def test_kernel_threads_come_with_all():
    """A kernel thread's folder is put in place of a process's, in a namespace that has none."""
    script = f"""mkdir thread; mount --bind /proc/{kernel_thread()} thread; mount -t proc proc /proc
        sleep 60 & mount --bind thread /proc/$!; exec "$@" """
    words = [*unshare("--pid", "--fork", "--mount"), "sh", "-ec", script, "sh", PROCLENS, "ps"]
    assert [row["name"] for row in rows(*words)] == ["proclens"]
    os.rmdir("thread")
    _, thread = rows(*words, "--all")
    assert (thread["name"], thread["command"], thread["pss"]) == ("kthreadd", "", 0)


@needs_root
def test_what_is_not_ours_is_unknown():
    with subject("named", "root's") as process:
        words = [*proclens_as_ordinary_user(), "ps", process.pid]
        (row,) = rows(*words)
        (record,) = csv.DictReader(run(*words, "--format", "csv").stdout.splitlines())
        text = run(*words).stdout
    assert row["pss"] is row["uss"] is None and row["rss"] > 0
    assert record["pss"] == "" and "  ?  " in text and "need root" in text


@needs_public_files
@pytest.mark.parametrize("name", ["prometheus/stat_parens", "jc/pid_stat_w_space_and_nl_in_comm"])
def test_public_stat_files(name):
    with subject() as process:
        words = with_files({f"/proc/{process.pid}/stat": PUBLIC / name})
        (row,) = rows(*words, PROCLENS, "ps", process.pid)
    assert row["name"] == expected(name)["comm"] and row["threads"] == 1


@pytest.mark.parametrize(
    "words, status, message",
    [
        (["99999999"], 1, "no such process: 99999999"),
        (["9" * 30], 1, "no such process"),
        (["--sort", "psss"], 2, "did you mean 'pss'"),
        (["--format", "flame"], 2, "text, json, csv"),
        (["--limit", "few"], 2, "not a number"),
    ],
)
def test_bad_input(words, status, message):
    assert message in refusal(PROCLENS, "ps", *words, status=status)


@pytest.mark.parametrize("command", ["ps", "stats", "maps", "doctor"])
def test_help_fits_and_offers_only_what_applies(command):
    text = proclens(command, "--help").stdout
    assert max(map(len, text.splitlines())) <= 80 and "flame" not in text
