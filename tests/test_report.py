"""`report`, on recordings of a program whose heap is known."""

import csv
import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest

import lens
from support import PROCLENS, build, folded, proclens, run, timing_bound

pytestmark = pytest.mark.usefixtures("folder")


def record(name, *arguments):
    return proclens("heap", "-o", name, "--", build("views.c", "-O0"), *arguments)


@pytest.fixture
def app(folder):
    record("app.lens")
    return "app.lens"


def from_main(*words):
    return {";".join(path[path.index("main") :]): value for path, value in folded(*words).items()}


def on_terminal(*words, columns=80, **variables):
    """The status, and all that reached a terminal."""
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    process = subprocess.Popen(
        [PROCLENS, *words], stdout=terminal, stderr=terminal, env=environment
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # EIO is how a terminal says that its last writer has left.
        while chunk := os.read(screen, 65536):
            shown += chunk
    os.close(screen)
    return process.wait(), shown.decode()


@pytest.mark.parametrize(
    "options, expected",
    [
        ([], {"main;load_index;xmalloc": 30000, "main;render_page;xmalloc": 40000}),
        (["--metric", "live"], {"main;load_index;xmalloc": 30000}),
        (["--focus", "render"], {"main;render_page;xmalloc": 40000}),
        (["--ignore", "render", "--ignore", "load"], {}),
        (["--focus", r"views\.c$", "--hide", "load|render"], {"main;xmalloc": 70000}),
        (["--process", "views", "--ignore", "load"], {"main;render_page;xmalloc": 40000}),
        (["--snapshot", "1", "--base", "@1"], {}),
        (["app.lens", "--metric", "live"], {"main;load_index;xmalloc": 60000}),
    ],
)
def test_view_options(app, options, expected):
    assert from_main(app, *options) == expected


@pytest.mark.parametrize("name, base", [("b.lens", "b.lens@1"), ("b@2", "b@2")])
def test_a_base_is_subtracted(app, name, base):
    record(name, 500)
    assert from_main(app, "--base", base) == {"main;load_index;xmalloc": -500}
    assert "+500 B" in proclens("report", name, "--base", app, "--fail-above", 499, status=3).stdout


def test_a_budget_blames_the_profile_that_the_rules_chose():
    for name, size in [("old", 100), ("new", 700)]:
        rss = {1: lens.text("rss"), 4: lens.column([size])}
        maps = {1: lens.text("maps"), 5: lens.column([1]), 6: lens.entries([rss])}
        lens.write(name, {("owner",): 5}, extra=lens.batch(lens.PROFILES, 1, [maps]))
    Path("one.rules").write_text("[{'name': 'All'}]")
    options = ["--base", "old", "--rules", "one.rules", "--fail-above", "10%"]
    said = proclens("report", "new", *options, status=3).stderr
    assert "maps rss went from" in said and "+600 B  owner" in said


def test_lines_tell_call_sites_apart(app):
    stacks = folded(app, "--lines", "--metric", "live", "--hide", "xmalloc")
    assert {path[-1]: value for path, value in stacks.items()} == {
        "load_index (views.c:18)": 20000,
        "load_index (views.c:19)": 10000,
    }


@timing_bound
def test_a_moment_of_the_run(folder):
    script = "import time; block = bytearray(50_000_000); time.sleep(2); del block"
    proclens("heap", "-o", "run.lens", "--", "/usr/bin/python3", "-c", script)
    levels = [sum(folded("run.lens", "--at", time).values()) for time in ("0s", "1.9s")]
    assert levels[0] < 10_000_000 and 50_000_000 < levels[1] < 60_000_000


def test_json_and_csv(app):
    view = json.loads(proclens("report", app, "--format", "json").stdout)
    expected = dict(profile="heap", metric="peak", unit="bytes", total=70000, incomplete=False)
    assert view.items() >= expected.items()
    assert list(view["root"]) == ["name", "self", "total", "children"]
    rows = csv.DictReader(proclens("report", app, "--format", "csv").stdout.splitlines())
    figures = {row["name"]: (row["self"], row["total"]) for row in rows}
    assert (figures["xmalloc"], figures["load_index"]) == (("70000", "70000"), ("0", "30000"))


def test_what_was_not_measured_is_unknown(app):
    options = ["report", app, "--metric", "resident"]
    assert json.loads(proclens(*options, "--format", "json").stdout)["total"] is None
    result = proclens(*options, "--format", "folded")
    assert result.stdout == "" and "unknown" in result.stderr
    assert "not measured" in proclens(*options, "--fail-above", "1G", status=1).stderr


@pytest.mark.parametrize("name", ["top", "tree", "csv", "folded"])
def test_an_incomplete_recording_says_so(name):
    proclens("heap", "-o", "static.lens", "--", build("views.c", "-static", name="static"))
    result = proclens("report", "static.lens", "--format", name)
    said = result.stdout if name in ("top", "tree") else result.stderr
    assert re.search("incomplete: .*static", said)


@pytest.mark.parametrize("limit, status", [("70000", 0), ("69999", 3), ("1 MiB", 0), ("60k", 3)])
def test_a_budget(app, limit, status):
    result = proclens("report", app, "--fail-above", limit, status=status)
    assert "xmalloc" in result.stdout
    assert ("above the limit" in result.stderr) == (status == 3)


def test_the_overview_is_the_summary_and_its_next_command_works():
    summary = record("-my app.lens").stderr
    assert proclens("report", "--", "-my app.lens").stdout == summary
    assert re.search(r"At the peak\n.*57.1%  render_page  views.c:24 ← main\n", summary)
    assert re.search(r"Never freed\n.*load_index", summary)
    assert re.search(r"Most calls\n +100 .*parse_words", summary)
    assert re.search(r"Block sizes +≤8 B.*≤64 KiB\n +calls +97.1%", summary)
    assert "xmalloc" not in summary
    proclens(*shlex.split(summary.splitlines()[-1])[2:])
    assert "render_page" in Path("peak.svg").read_text()


@pytest.mark.parametrize("options", [[], ["--format", "top"], ["--format", "tree"]])
def test_text_suits_the_terminal(app, options):
    assert "\033[" in on_terminal("report", app, *options)[1]
    assert "\033" not in proclens("report", app, *options).stdout
    _, plain = on_terminal("report", app, *options, columns=50, NO_COLOR="1")
    assert "\033" not in plain
    assert max(len(line) for line in plain.splitlines() if not line.startswith("next")) <= 50


def test_binary_is_not_written_to_a_terminal(app):
    status, shown = on_terminal("report", app, "--format", "pprof")
    assert status == 2 and "-o FILE" in shown


def test_the_name_of_the_output_chooses_the_format(app):
    Path("view.json").write_text("x" * 100000)
    assert proclens("report", app, "-o", "view.json").stdout == ""
    assert json.loads(Path("view.json").read_text())["total"] == 70000
    proclens("report", app, "-o", "view.json", "--format", "csv")
    assert Path("view.json").read_text().startswith("name,self")


def test_an_input_is_never_overwritten(app):
    shutil.copy(app, "base.lens")
    os.symlink(app, "link")
    before = Path(app).read_bytes()
    for output in (app, "link", "base.lens"):
        proclens("report", app, "--base", "base.lens@1", "--format", "csv", "-o", output, status=2)
        assert Path(output).read_bytes() == before


def test_a_failure_leaves_files_as_they_were(app):
    Path("old.csv").write_text("earlier")
    for output in ("old.csv", "new.csv"):
        proclens("report", app, "--metric", "typo", "-o", output, status=2)
    assert sorted(os.listdir()) == [app, "old.csv"]
    assert Path("old.csv").read_text() == "earlier"


def test_a_full_disk_fails_and_a_closed_pipe_does_not(app):
    result = run("sh", "-c", 'exec "$@" >/dev/full', "sh", PROCLENS, "report", app, status=1)
    assert "No space left" in result.stderr
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([PROCLENS, "report", app], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    "options, status, message",
    [
        (["--metric", "leak"], 2, "did you mean 'peak'"),
        (["--profile", "cpu"], 2, "choose from heap, mmap, sizes"),
        (["--snapshot", "0"], 2, "numbered from 1"),
        (["--snapshot", "9"], 2, "no snapshot 9"),
        (["--process", "1"], 2, "no process"),
        (["--at", "5h"], 2, "ends at"),
        (["--fail-above", "lots"], 2, "lots"),
        (["--limit", "3", "--format", "json"], 2, "always whole"),
        (["--base", "gone.lens"], 1, "gone.lens"),
        (["-o", "missing/view.csv"], 1, "missing/view.csv"),
        (["/proc/sys"], 1, "directory"),
        (["/bin/sh"], 1, "not a proclens recording"),
        (["new\nline"], 1, "new\\x0aline"),
    ],
)
def test_bad_input_gets_one_line(app, options, status, message):
    result = proclens("report", app, *options, status=status)
    (line,) = result.stderr.splitlines()
    assert line.startswith("proclens: ") and message in line and result.stdout == ""
