"""The recipes about memory, on programs whose right answers are known and on real ones."""

import os
import re
import shutil
import signal

import pytest
from recipes import follow
from support import (
    Recording,
    build,
    eventually,
    heap,
    proclens,
    proclens_as_ordinary_user,
    run,
    started,
)

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("folder")]
KIB, MIB = 1 << 10, 1 << 20
AMOUNT = r"([\d.]+ [KM]iB)"


def amount(pattern, text):
    number, unit = re.search(pattern.replace("AMOUNT", AMOUNT), text)[1].split()
    return float(number) * {"KiB": KIB, "MiB": MIB}[unit]


def about(value):
    return pytest.approx(value, rel=0.1)


def has_snapshot(number):
    return not proclens("report", "growth.lens", "--snapshot", number, status=None).returncode


def watch(recipe, grow):
    """The overview of a series that has a snapshot from before grow(), and one from after it."""
    series = recipe.start("snapshot")
    eventually(lambda: has_snapshot(1))
    grow()
    unfinished = next(number for number in range(2, 1000) if not has_snapshot(number))
    eventually(lambda: has_snapshot(unfinished + 1))
    series.send_signal(signal.SIGINT)
    overview, errors = series.communicate()
    assert series.returncode == 0, errors
    return overview


def serve(server):
    server.stdin.write("\n")
    assert server.stdout.readline() == "served\n"


def test_a_leak_a_cache_and_fragmentation_are_told_apart():
    shutil.copy(build("swelling.c"), "server")
    with follow("growing-rss", "Track it, and watch it grow") as recipe:
        server = recipe.start("heap")
        recipe.environment["PID"] = server.stdout.readline().strip()
        text = watch(recipe, lambda: serve(server))
        assert amount(r"AMOUNT \S+ is a leak, chiefly in parse_header", text) == about(6 * MIB)
        assert amount(r"AMOUNT \S+ is still reachable.* in render_page", text) == about(5.6 * MIB)
        assert amount(r"AMOUNT \S+ is fragmentation.* in open_session", text) == about(1.6 * MIB)
        assert "held by page_cache" in text
        lost = recipe.run("leaked").stdout
        assert "parse_header" in lost and "render_page" not in lost
        assert re.search(r"page_cache\n.*render_page", recipe.run("holders").stdout)
        assert "open_session" in recipe.run("holes").stdout


def test_the_keys_of_a_running_redis_are_no_leak():
    def ask(*words):
        return run("redis-cli", "-s", "socket", *words, status=None).stdout

    options = ["--port", 0, "--unixsocket", "socket", "--save", "", "--enable-debug-command", "yes"]
    with follow("growing-rss", "If it cannot be restarted") as recipe:
        with started(*recipe.as_user, "redis-server", *options) as redis:
            eventually(lambda: "PONG" in ask("ping"))
            recipe.environment["PID"] = str(redis.pid)
            assert "attached" in recipe.start("heap -p").stderr.readline()
            text = watch(recipe, lambda: ask("debug", "populate", 2000, "key", 4000))
    assert amount(r"growth: \+AMOUNT \S+ is still reachable", text) == about(8 * MIB)
    assert "is a leak" not in text


def indexer(index_kib, *flags):
    return build("indexer.c", f"-DINDEX_KIB={index_kib}", *flags)


@pytest.mark.parametrize("index_kib, status", [(3584, 3), (3072, 0)])
def test_a_rise_of_more_than_a_tenth_fails_and_is_explained(index_kib, status):
    with follow("heap-budget") as recipe:
        shutil.copy(indexer(2048), "app")
        recipe.run("-o main.lens")
        shutil.copy(indexer(index_kib), "app")
        verdict = recipe.run("10%", status=status).stderr.split("proclens: heap peak ")[1]
        assert verdict.splitlines() == (
            [
                "went from 10.0 MiB to 11.5 MiB: +1.50 MiB (+15.0%), "
                "which is above the limit of +10%",
                "proclens:     +1.50 MiB  build_index ← main",
            ]
            if status
            else [
                "went from 10.0 MiB to 11.0 MiB: +1.00 MiB (+10.0%), "
                "which is within the limit of +10%"
            ]
        )
        recipe.run("heap.html")
        assert os.path.getsize("heap.html")


def test_a_budget_is_never_passed_unmeasured_or_misread():
    heap(indexer(2048))
    check = ["heap", "-o", "new.lens", "--base", "heap.lens", "--fail-above"]
    static = indexer(1, "-static")
    assert "cannot be checked" in proclens(*check, "10%", "--", static, status=125).stderr
    assert "build_index" in proclens(*check, "1k", "--", indexer(3072), status=3).stderr
    report = ["report", "new.lens", "--fail-above"]
    assert "needs --base" in proclens(*report, "10%", status=2).stderr
    proclens(*report, "9.9 %", "--base", "heap.lens", status=3)
    for text in ["%", "-5%", "1e3%", "10%%", "nan%"]:
        assert "percentage" in proclens(*report, text, "--base", "heap.lens", status=2).stderr


def test_forty_workers():
    shutil.copy(build("prefork.c"), "server")
    with follow("forked-workers") as recipe:
        recipe.environment["PID"] = recipe.start("heap").stdout.readline().strip()
        text = recipe.run("pages").stdout
        assert amount("one more worker would cost about AMOUNT: of the 40 ", text) == about(2 * MIB)
        text = recipe.run("snapshot").stdout
        assert amount(r"What broke the sharing.*\n +AMOUNT .*load_routes", text) == about(MIB)
        assert 512 * KIB <= amount("copied, AMOUNT new", text) < 700 * KIB
        recipe.environment["WORKER"] = re.search(r"typical one \(pid (\d+)", text)[1]
        tree = recipe.run("copied").stdout
        assert amount("AMOUNT.*statistics", tree) == 256 * KIB and "load_templates" not in tree
        assert amount("AMOUNT.* work ", recipe.run("$WORKER").stdout) == about(512 * KIB)


PREFORKING_PYTHON = """
import gc, os, signal, sys
table = [[number] for number in range(50000)]
if sys.argv[1] == "frozen":
    gc.freeze()
for _ in range(3):
    if not os.fork():
        gc.collect()
        os.write(1, b"ready\\n")
        break
signal.pause()
"""


def test_pythons_collector_breaks_the_sharing_of_an_untracked_heap():
    *as_user, program = proclens_as_ordinary_user()
    copied = {}
    for way in ["frozen", "collected"]:
        with started(*as_user, "/usr/bin/python3", "-c", PREFORKING_PYTHON, way) as parent:
            assert [parent.stdout.readline() for _ in range(3)] == ["ready\n"] * 3
            run(*as_user, program, "snapshot", parent.pid, "--tree", "-o", f"{way}.lens")
            copied[way] = Recording(f"{way}.lens").json("--metric", "copied")["total"]
    assert copied["collected"] - copied["frozen"] > 50000 * 64


def test_children_that_called_exec_are_no_workers():
    script = "for i in 1 2 3; do sh -c 'echo; read line' <&3 & done 3<&0; wait"
    with started("sh", "-c", script) as parent:
        assert [parent.stdout.readline() for _ in range(3)] == ["\n"] * 3
        assert "worker" not in proclens("snapshot", parent.pid, "--tree", "-o", "s.lens").stdout
    assert Recording("s.lens").json("--metric", "copied")["total"] is None


def test_a_long_series_is_read_back_whole():
    with started("cat") as cat:
        cat.stdin.write("\n")
        cat.stdout.readline()
        series = ["--every", "10ms", "--count", 105, "-o", "s.lens"]
        overview = proclens("snapshot", cat.pid, *series).stdout
    assert "105 snapshots" in overview and overview == proclens("report", "s.lens").stdout


@pytest.mark.parametrize(
    "option", [["--unit", "ms"], ["--sysroot", "/"], ["--maps", "maps"], ["--cwd", "/"]]
)
def test_an_option_for_another_kind_of_file_is_refused(option):
    heap(indexer(2048))
    shutil.copy("/proc/self/maps", "maps")
    refusal = proclens("report", "heap.lens", *option, status=2).stderr
    assert f"{option[0]} applies to none of these files" in refusal
