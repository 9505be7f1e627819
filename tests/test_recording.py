"""The .lens file as a user meets it. tests/unit/recording_*.c go into the details."""

import json
import os
import shutil
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

import lens
import pytest
from lens import batch, column, integer, text
from support import PROCLENS, folded, proclens, run

STACKS = {("main", "parse"): 300, ("main",): 5}
pytestmark = pytest.mark.usefixtures("folder")


def assert_refused(path, cause):
    result = proclens("report", path, status=1)
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert path in line and cause in line


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def as_user(*arguments, **options):
    """Runs a copy of proclens without root, which could write anywhere."""
    copy = shutil.copy(PROCLENS, "proclens")
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    return run(Path(copy).resolve(), *arguments, **user, **options)


def test_a_file_written_from_the_documentation_opens():
    assert folded(lens.write("a.lens", STACKS)) == STACKS


def test_a_recording_is_one_small_private_database():
    proclens("heap", "-o", "a.lens", "--", "true", umask=0)
    assert os.listdir() == ["a.lens"]
    assert stat.S_IMODE(os.stat("a.lens").st_mode) == 0o600
    assert os.path.getsize("a.lens") <= 2048
    with closing(sqlite3.connect("a.lens")) as database:
        assert database.execute("PRAGMA application_id").fetchone() == (0x4C454E53,)
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_what_a_later_release_adds_is_stepped_over():
    new_list = batch(99, 0, [{1: text("new")}])
    new_field = batch(lens.NOTES, 0, [{2: integer(-1), 3: text("hello"), 40: integer(7)}])
    save = lens.zstd(lens.content(STACKS) + new_list + new_field)
    assert folded(lens.write_chunks("a.lens", [(9, b"new kind"), (1, save)])) == STACKS


def test_an_unfinished_file_is_incomplete():
    lens.write_chunks("a.lens", [(0, lens.zstd(lens.content(STACKS)))])
    report = json.loads(proclens("report", "a.lens", "--format", "json").stdout)
    assert report["incomplete"] and report["total"] == 305


@pytest.mark.parametrize(
    "script, cause",
    [
        ("PRAGMA user_version = 2", "newer"),
        ("PRAGMA application_id = 7", "not a"),
        ("UPDATE chunks SET kind = 0", "damaged"),
        ("UPDATE chunks SET data = NULL", "damaged"),
        ("DELETE FROM chunks", "damaged"),
        (
            "DROP TABLE chunks; CREATE VIEW chunks(id, kind, checksum, data) AS WITH RECURSIVE"
            " ever(n) AS (SELECT 1 UNION ALL SELECT n FROM ever) SELECT n, n, n, n FROM ever",
            "damaged",
        ),
    ],
)
def test_a_changed_database_is_refused(script, cause):
    execute(lens.write("a.lens", STACKS), script)
    assert_refused("a.lens", cause)


FORGERIES = {
    "frame kind": (batch(lens.FRAMES, 3, [{1: integer(99)}]), "newer"),
    "string index": (batch(lens.FRAMES, 3, [{2: integer(99)}]), "name of frame 3"),
    "inlined into nothing": (batch(lens.FRAMES, 3, [{8: lens.uint(4)}]), "damaged"),
    "gap in a list": (batch(lens.FRAMES, 9, [{4: integer(1)}]), "damaged"),
    "frame replaced": (batch(lens.FRAMES, 1, [{4: integer(1)}]), "damaged"),
    "image index": (batch(lens.NOTES, 0, [{2: integer(1)}]), "image of note 0"),
    "uneven tree": (batch(lens.TREES, 1, [{1: column([1, 1]), 2: column([1])}]), "tree 1"),
    "absent long column": (batch(lens.TREES, 1, [{1: bytes([1, 0, 0])}]), "damaged"),
    "huge count": (bytes([lens.IMAGES, 1]) + lens.uint(2**30) + b"\0", "damaged"),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_with_right_checksums_is_refused(name):
    extra, cause = FORGERIES[name]
    assert_refused(lens.write("a.lens", STACKS, extra), cause)


def test_what_is_no_recording_is_refused():
    whole = Path(lens.write("whole.lens", STACKS)).read_bytes()
    Path("cut.lens").write_bytes(whole[:-1])
    Path("empty.lens").touch()
    os.mkdir("folder.lens")
    os.mkfifo("pipe.lens")
    assert_refused("cut.lens", "cut short")
    assert_refused("empty.lens", "empty")
    assert_refused("folder.lens", "directory")
    assert_refused("pipe.lens", "pipe")
    assert_refused("absent.lens", "No such file")


def test_an_unreadable_file_is_named():
    os.chmod(lens.write("a.lens", STACKS), 0)
    message = as_user("report", "a.lens", status=1).stderr
    assert "a.lens" in message and "Permission denied" in message


DIE_IN_MID_SAVE = """
import os, sqlite3
database = sqlite3.connect("locked/a.lens")
database.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = 1")
database.execute("UPDATE chunks SET data = randomblob(500000)")
database.execute("INSERT INTO chunks VALUES(NULL, 0, 0, randomblob(500000))")
os._exit(0)
"""


def test_a_half_written_save_is_undone_without_writing():
    os.mkdir("locked")
    os.chmod(lens.write("locked/a.lens", STACKS), 0o644)
    run(sys.executable, "-c", DIE_IN_MID_SAVE)
    before = {path: path.read_bytes() for path in Path("locked").iterdir()}
    assert len(before) == 2 and os.path.getsize("locked/a.lens") > 500000
    os.chmod("locked", 0o555)
    assert "main;parse 300" in as_user("report", "locked/a.lens", "--format", "folded").stdout
    os.chmod("locked", 0o755)
    assert {path: path.read_bytes() for path in Path("locked").iterdir()} == before


def test_a_full_disk_is_named():
    private = ["unshare", "--map-root-user", "--mount"]
    if run(*private, "mount", "-t", "tmpfs", "none", ".", status=None).returncode:
        pytest.skip("cannot mount a small file system")
    os.mkdir("small")
    script = """mount -t tmpfs -o size=4k none small && echo >small/filler &&
                { "$0" heap -o small/a.lens -- true; echo $?; ls -A small; }"""
    result = run(*private, "sh", "-c", script, PROCLENS)
    assert result.stdout.split() == ["125", "filler"]
    assert "small/a.lens: No space left on device" in result.stderr
