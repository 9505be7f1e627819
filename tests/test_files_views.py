"""Reading what `proclens files` recorded."""

import csv
import gzip
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from files import Files, create, files
from support import PROCLENS, folded, heap, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

HERE = ("--root-dir", ".")
PLAIN_NAMES = ["a b", "com,ma", "ha#sh", "dol$lar", "co:lon", "日本語", "bad\udcff", "per%cent"]
AWKWARD_NAMES = ['dou"ble', "sin'gle", "new\nline", "semi;colon", "e=qual", "back\\slash"]
NAMES = PLAIN_NAMES + AWKWARD_NAMES


def shell(script, name=None, **options):
    recording = files("sh", "-c", script, **options)
    return Files(shutil.move(recording.path, name)) if name else recording


def rows(text):
    """The rows of `top` or of the overview, as {path: count}."""
    found = re.findall(r"^ +\S+ \S*B +([-+]?\d+)  (.*)$", text, re.MULTILINE)
    return {path: int(count) for count, path in found}


def unescape(text):
    raw = text.encode(errors="surrogateescape")
    return os.fsdecode(re.sub(rb"\\x([0-9a-f]{2})", lambda x: bytes.fromhex(x[1].decode()), raw))


def test_a_file_counts_once_however_many_read_it():
    create("shared", "other")
    first = shell("for i in 1 2 3 4 5; do cat shared; done", "first.lens")
    second = shell("cat shared other", "second.lens")
    assert first.stacks("size", *HERE) == {("shared",): 4}
    assert first.stacks("count", *HERE, "--process", "cat") == {("shared",): 1}
    assert first.stacks("size", second.path, *HERE) == {("shared",): 4, ("other",): 4}
    assert first.report("--who", "/shared$").count(" cat shared\n") == 5


def test_programs_get_every_path_even_without_bytes():
    create("full/a", "full/b", text="")
    recording = shell("cat full/a full/b /proc/version")
    (full,) = recording.json(*HERE)["root"]["children"]
    assert [child["name"] for child in full["children"]] == ["a", "b"]
    paths = recording.paths("inputs")
    assert paths == sorted(paths, key=os.fsencode) and "/proc/version" in paths
    assert {"/" + "/".join(path) for path in recording.stacks("count")} == set(paths)
    table = csv.DictReader(io.StringIO(recording.report("--format", "csv")))
    assert {row["name"] for row in table} == set(paths)


def test_people_get_one_row_for_a_full_directory_and_for_proc():
    create("full/a", "full/deep/b", "part/a", "part/b", "part/unread.pyc")
    recording = shell("cat full/a full/deep/b part/a part/b /proc/version /proc/uptime")

    def top(*options):
        return rows(recording.report("--format", "top", "--limit", "0", *options))

    assert top(*HERE) == {"full/": 2, "part/a": 1, "part/b": 1}
    assert top(*HERE, "-b", r"\.pyc$", "-b", r"\.lens$") == {"./": 4}
    assert top(*HERE, "--ignore", "deep|part") == {"full/a": 1}
    assert len(top(*HERE, "--expand")) == 4
    assert top("--root-dir", "full") == {"./": 2}
    assert [path for path in top() if path.startswith("/proc")] == ["/proc/"]
    assert top("--focus", "^/proc/[uv]") == {"/proc/version": 1, "/proc/uptime": 1}
    tree = recording.report("--format", "tree", *HERE)
    assert "full/" in tree and " deep" not in tree


def test_a_variable_stands_for_whole_components():
    create("foo/a", "foo/inner/b", "foobar/c")
    recording = shell("cat foo/a foo/inner/b foobar/c")
    variables = ("-V", f"FOO={os.getcwd()}/foo/", "-V", "<(IN)=foo/inner")
    expected = ["$FOO/a", os.path.abspath("foobar/c"), "<(IN)/b"]
    assert recording.paths("inputs", "--focus", "/foo", *variables) == expected
    assert set(recording.stacks("count", *HERE, *variables)) == {
        ("$FOO", "a"),
        ("<(IN)", "b"),
        ("foobar", "c"),
    }


def test_the_root_directory_may_be_a_link_but_has_to_exist():
    create("real/a")
    os.symlink("real", "link")
    recording = shell("cat link/a")
    assert recording.paths("inputs", "--root-dir", "link") == ["a"]
    assert "misspelt" in proclens("report", recording.path, "--root-dir=misspelt", status=2).stderr


def test_patterns_match_the_whole_path():
    create("src/a.c", "src/b.h", "other/a.c")
    recording = shell("cat src/* other/*")
    assert recording.local("inputs", "--focus", r"^/.*/src/a\.c$") == {"src/a.c"}
    assert recording.local("inputs", "--ignore", "^src", "--ignore", "r/a") == {
        "src/a.c",
        "src/b.h",
    }


def test_a_base_is_subtracted():
    create("kept", "dropped", "added")
    shell("cat kept dropped", "old.lens")
    recording = shell("cat kept added")
    options = ("--base", "old.lens")
    assert recording.stacks("count", *options) == {
        (*Path.cwd().parts[1:], "added"): 1,
        (*Path.cwd().parts[1:], "dropped"): -1,
    }
    assert recording.paths("inputs", *options) == [os.path.abspath("added")]


def test_the_check_for_ci_names_reads_and_writes_outside():
    create("inside/a", "outside/empty", text="")
    allowed = ["--allow=inside", "--allow=/usr", "--allow=/etc", "--allow=/lib", "--allow=/bin"]
    shell("cat inside/a >inside/b", options=allowed)
    result = shell("cat outside/empty; echo >outside/new", options=allowed, status=3)
    assert re.search(r"/outside/empty: cat \(pid \d+\) .*read", result.stderr)
    assert re.search(r"/outside/new: sh \(pid \d+\) .*created", result.stderr)
    assert "count is 2" in result.stderr
    result.report(*HERE, "--fail-above", "0", status=3)
    result.report(*HERE, "--fail-above", "0", "--metric", "size")
    result.report(*HERE, "--fail-above", "1", "--profile", "inputs,outputs", status=3)
    shell("cat outside/empty; exit 7", options=allowed, status=7)


def test_who_lists_each_process_with_what_it_did():
    recording = shell("echo >made; cat made; mv made moved; test -e absent; true")
    text = recording.report("--who", "/(made|absent)$", *HERE)
    assert re.fullmatch(
        r"absent  \(missing\)\n.*sh -c.*\n"
        r"made  \(.*scratch.*\)\n.*created.*sh -c.*\n"
        r".*read.* cat made\n.*moved away.* mv made moved\n",
        text,
    )
    pid = re.search(r"pid (\d+)  cat", text)[1]
    assert recording.report("--process", pid, "--format", "accesses", *HERE).count("pid") == 1


def test_the_overview_fits_a_screen_and_leads_with_the_project():
    create(*(f"src/{number}" for number in range(20)), "src/unread")
    recording = shell("cat src/[0-9]* >out; test -e absent; true", env={"PATH": os.defpath})
    lines = recording.stderr.splitlines()
    assert len(lines) <= 24 and lines[1].startswith("complete")
    assert lines[-1].startswith("next: proclens report files.lens")
    assert next(iter(rows(recording.stderr))).startswith("src/")
    assert rows(recording.stderr)["out"] == 1
    assert "total 22, non-existent 1, interesting 21 (160 B)" in recording.report(*HERE)


def test_trace_inputs_has_the_tree_of_processes():
    create("read", "probed")
    script = "test -e probed; test -e absent; sh -c 'cat read; true'; ls -d .; true"
    (trace,) = json.loads(shell(script).report("--format", "trace_inputs", *HERE))
    root = trace["root"]
    assert set(root) == {"children", "command", "executable", "files", "initial_cwd", "pid"}
    assert (root["command"], root["initial_cwd"]) == (["sh", "-c", script], os.getcwd())
    assert root["files"] == [{"path": "absent", "size": -1}, {"path": "probed", "size": 0}]
    inner, listing = root["children"]
    (cat,) = inner["children"]
    assert cat["files"] == [{"path": "read", "size": 4}] and cat["children"] == []
    assert cat["executable"] == os.path.realpath(shutil.which("cat"))
    assert listing["command"][0] == "ls" and listing["files"] == []


def test_the_trace_has_a_slice_for_each_program():
    events = json.loads(shell("sleep 0.05; exit 2", status=2).report("--format", "trace"))
    events = events["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    first, sleep = slices[0], slices[-1]
    assert (first["name"], first["args"]["ending"]) == ("sh", "exit status 2")
    assert sleep["args"]["command"] == "sleep 0.05" and sleep["dur"] >= 50_000
    assert first["ts"] < sleep["ts"] < sleep["ts"] + sleep["dur"] <= first["ts"] + first["dur"]
    arrow = [(event["ph"], event["pid"]) for event in events if "id" in event]
    assert arrow == [("s", first["pid"]), ("f", sleep["pid"])]


def test_names_are_intact_in_every_format():
    create(*NAMES, "unread")
    recording = files("cat", *NAMES)

    def raw(*options):
        return subprocess.check_output([PROCLENS, "report", recording.path, *HERE, *options])

    def view(name):
        return os.fsdecode(raw("--format", name))

    names = set(NAMES)
    assert set(os.fsdecode(raw("-0")).split("\0")[:-1]) == names
    assert {row["name"] for row in csv.DictReader(io.StringIO(view("csv")))} == names
    assert {unescape(line) for line in view("paths").splitlines()} == names
    assert {unescape(name) for (name,) in folded(recording.path, *HERE)} == names
    assert {unescape(name) for name in rows(view("top"))} == names
    assert {unescape(node["name"]) for node in recording.json(*HERE)["root"]["children"]} == names
    root = json.loads(view("trace_inputs"))[0]["root"]
    assert {unescape(file["path"]) for file in root["files"]} == names
    assert json.loads(view("trace"))["traceEvents"]
    drawn = "".join(ElementTree.fromstring(raw("--format", "flame")).itertext())
    profile = os.fsdecode(gzip.decompress(raw("--format", "pprof")))
    for text in view("tree"), view("accesses"), drawn, profile:
        assert [name for name in NAMES if name not in unescape(text)] == []
    assert "-0 keeps it" in proclens("report", recording.path, "--format", "paths").stderr


BUILDS = {
    "make": ("Makefile", "out:\n\techo >>out\n-include out.d\n"),
    "ninja": ("build.ninja", "rule r\n command = echo >>out\n depfile = out.d\nbuild out: r\n"),
}


def reruns(tool):
    before = Path("out").read_bytes()
    run(tool)
    return Path("out").read_bytes() != before


def set_up_build(tool, names):
    """Returns the warnings about the depfile."""
    create(*names, "unread")
    for name in names:
        os.utime(name, (1, 1))
    Path(BUILDS[tool][0]).write_text(BUILDS[tool][1])
    recording = files("sh", "-c", 'cat "$@" /proc/version >out', "sh", *names)
    warnings = proclens("report", recording.path, "-o", "out.d").stderr
    run(tool)
    return warnings


def each_triggers(tool, names):
    for name in names:
        os.utime(name, (2**31 - 1,) * 2)
        assert reruns(tool), name
        os.utime(name, (1, 1))
        assert not reruns(tool), name


@pytest.mark.parametrize("tool", BUILDS)
def test_build_tools_follow_the_depfile(tool):
    assert set_up_build(tool, PLAIN_NAMES) == ""
    os.utime("unread", (2**31 - 1,) * 2)
    assert not reruns(tool)
    each_triggers(tool, PLAIN_NAMES)
    os.remove("co:lon")
    assert reruns(tool)


@pytest.mark.parametrize("tool", BUILDS)
def test_a_name_that_a_depfile_cannot_hold_is_named_and_never_missed(tool):
    warnings = unescape(set_up_build(tool, AWKWARD_NAMES))
    assert [name for name in AWKWARD_NAMES if name not in warnings] == []
    if tool == "make":
        each_triggers(tool, AWKWARD_NAMES)
    else:
        os.utime("new\nline", (2**31 - 1,) * 2)
        assert reruns(tool)


def test_a_depfile_needs_a_target_that_it_can_hold():
    create("in")
    recording = shell("cat in")
    assert recording.report("--target", "a b", *HERE) == "a\\ b: \\\n in\nin:\n"
    for options in ("--format", "depfile"), ("--target", "a\nb"):
        result = proclens("report", recording.path, "-o", "out.d", *options, status=1)
        assert "--target NAME" in result.stderr and not os.path.exists("out.d")


@pytest.mark.parametrize(
    "options, message",
    [
        (["-V", "FOO"], "NAME=DIR"),
        (["-b", "("], "not a regular expression"),
        (["-0", "--format", "json"], "goes with --format paths"),
        (["--profile", "inputs,heap"], "profile"),
        (["--format", "paths", "--hide", "x"], "--hide does not apply"),
    ],
)
def test_bad_usage_is_refused_before_the_command_runs(options, message):
    result = proclens("files", *options, "--", "touch", "ran", status=None)
    assert result.returncode in (2, 125) and message in result.stderr
    assert not os.path.exists("ran")


def test_options_for_files_are_refused_for_a_heap():
    result = proclens("report", heap("true").path, "--format", "paths", status=2)
    assert "proclens files" in result.stderr
