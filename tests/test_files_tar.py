"""`--format tar` has all that a command needs: it runs again with the archive as its root."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest
from files import create, files
from support import proclens, run, skip_unless_allowed

pytestmark = pytest.mark.usefixtures("folder")

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"}
AS_ROOT = [] if os.geteuid() == 0 else ["--map-root-user"]


def pack(recording, *options):
    """Returns the members by absolute path, and the warnings."""
    result = proclens("report", recording.path, "-o", "needs.tar", *options)
    with tarfile.open("needs.tar") as archive:
        return {"/" + member.name: member for member in archive}, result.stderr


def run_packed(*command):
    """Records a command, and returns what it printed then and in the unpacked archive."""
    skip_unless_allowed("unshare", *AS_ROOT, "--root=/", "true")
    recording = files(*command, env=ENVIRONMENT)
    members, warnings = pack(recording)
    assert warnings == ""
    os.mkdir("root")
    without_devices = [] if os.geteuid() == 0 else ["--exclude=dev/*"]
    run("tar", "-xf", "needs.tar", "-C", "root", *without_devices)
    inside = [shutil.which("unshare"), *AS_ROOT, "--root=root", f"--wd={os.getcwd()}"]
    assert run(*inside, *command, env=ENVIRONMENT).stdout == recording.stdout
    return recording.stdout, members


def test_python_with_a_c_extension_runs_in_the_archive():
    script = "import sqlite3\nprint(*sqlite3.connect(':memory:').execute('SELECT 6 * 7'))\n"
    create("script.py", text=script)
    printed, members = run_packed("/usr/bin/python3", "script.py")
    assert printed == "(42,)\n"
    assert any("/_sqlite3." in name and name.endswith(".so") for name in members)
    assert not any("/asyncio/" in name for name in members)


def test_gcc_runs_in_the_archive():
    create("include/answer.h", text="#define ANSWER 42\n")
    source = '#include <stdio.h>\n#include "answer.h"\nint main() { printf("%d\\n", ANSWER); }\n'
    create("main.c", text=source)
    os.mkdir("out")
    _, members = run_packed("/usr/bin/gcc", "-Iinclude", "main.c", "-o", "out/main")
    assert os.path.abspath("out/main") not in members
    assert run("root" + os.path.abspath("out/main")).stdout == "42\n"
    assert members["/tmp"].mode == os.stat("/tmp").st_mode & 0o7777


def test_what_was_only_probed_listed_or_passed_through_is_there():
    create("flag", "real/file", "passed/unused", "unused")
    os.mkdir("empty")
    os.symlink("real", "link")
    script = "test -f flag && ls empty && cat link/file passed/../real/file && ! test -e absent"
    printed, members = run_packed("/bin/sh", "-c", script)
    assert printed == "old\nold\n"
    assert members[os.path.abspath("link")].linkname == "real"
    assert not any(name.endswith("/unused") for name in members)


def test_names_modes_and_content_are_kept():
    names = ["a b", 'q"uo,te', "new\nline", "日本語", "bad\udcff", "long" * 60]
    create(*names)
    os.chmod("a b", 0o640)
    members, warnings = pack(files("cat", *names), "--root-dir", ".")
    assert {name for name, member in members.items() if member.isfile()} == {
        os.path.abspath(name) for name in names
    }
    assert (members[os.path.abspath("a b")].mode, warnings) == (0o640, "")
    with tarfile.open("needs.tar") as archive:
        assert archive.extractfile(os.path.abspath("bad\udcff")[1:]).read() == b"old\n"


def test_a_file_that_changed_or_went_is_named():
    create("same", "edited", "gone", "rewritten")
    recording = files("sh", "-c", "cat same edited gone rewritten; echo new >rewritten")
    while os.stat("edited").st_ctime_ns <= os.stat(recording.path).st_ctime_ns:
        Path("edited").write_text("new\n")
    os.remove("gone")
    members, warnings = pack(recording)
    assert "/edited has changed" in warnings and "/rewritten has changed" in warnings
    assert "/gone is not in the archive" in warnings
    assert "/same" not in warnings and os.path.abspath("same") in members
