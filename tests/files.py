"""What the tests of `proclens files` share."""

import io
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from lens import IMAGES
from support import PROCLENS, Recording, build, proclens, run

PROFILES = ["inputs", "outputs", "scratch", "probed", "missing", "listed", "executed"]
RECORDING = "files.lens"

# The wrappers load into a dynamic program. A static one is seen through ptrace alone.
LINKING = {"dynamic": [], "static": ["-static"]}
both_ways = pytest.mark.parametrize("linking", LINKING)


def program(name, linking="dynamic"):
    return build(f"files/{name}.c", *LINKING[linking])


def create(*names, text="old\n"):
    """Makes files, and the folders above them, that any user can change."""
    for name in map(Path, names):
        for parent in reversed(name.parents[:-1]):
            parent.mkdir(exist_ok=True)
            parent.chmod(0o777)
        name.write_text(text, errors="surrogateescape")
        name.chmod(0o777)


def read_uint(stream):
    (byte,) = stream.read(1)
    return byte if byte < 0x80 else byte & 0x7F | read_uint(stream) << 7


def stored_integers(path, wanted_list, wanted_field):
    """One field of one of a recording's lists, as docs/format.md lays it out. None is negative."""
    with closing(sqlite3.connect(path)) as database:
        packed = b"".join(data for (data,) in database.execute("SELECT data FROM chunks"))
    content = subprocess.check_output(["zstd", "-d"], input=packed)
    stream = io.BytesIO(content)
    while stream.tell() < len(content):
        list_id, _, count = (read_uint(stream) for _ in range(3))
        fields = {}
        while field := read_uint(stream):
            fields[field] = stream.read(read_uint(stream))
        if list_id == wanted_list:
            # A field that is 0 throughout is left out.
            values = io.BytesIO(fields.get(wanted_field, bytes(count)))
            yield from (read_uint(values) // 2 for _ in range(count))


class Files(Recording):
    def report(self, *options, **run_options):
        return proclens("report", self.path, *options, **run_options).stdout

    def paths(self, profile, *options):
        view = ["--profile", profile, "--format", "paths", "-0", *options]
        reader = PROCLENS if options else self.reader_for("paths")
        return run(reader, "report", self.path, *view).stdout.split("\0")[:-1]

    def local(self, profile, *options):
        """The paths below the current folder, relative to it."""
        here = os.getcwd() + "/"
        paths = self.paths(profile, *options)
        return {path.removeprefix(here) for path in paths if path.startswith(here)}

    def expect(self, **expected):
        """The recording is complete, and has just these paths below the current folder.

        A profile that is not named has to be empty, and one that is given as None is not checked.
        """
        wanted = {profile: expected.get(profile, ()) for profile in PROFILES}
        wanted = {profile: set(paths) for profile, paths in wanted.items() if paths is not None}
        assert {profile: self.local(profile) for profile in wanted} == wanted
        assert self.doubts == ""

    @property
    def doubts(self):
        """Why the recording is incomplete."""
        view = self.json()
        causes = [note["text"] for note in view["notes"] if note["kind"] == "incomplete"]
        assert view["incomplete"] == bool(causes)
        return "\n".join(causes)

    @property
    def parents(self):
        """{pid: its parent's pid}"""
        pids, parents = (stored_integers(self.path, IMAGES, field) for field in (2, 3))
        return dict(zip(pids, parents))


def files_command(*command, launcher=(PROCLENS,), options=()):
    return [*launcher, "files", "-o", RECORDING, *options, "--", *command]


def files(*command, launcher=(PROCLENS,), options=(), **run_options):
    """Records a command into files.lens in the current folder."""
    result = run(*files_command(*command, launcher=launcher, options=options), **run_options)
    return Files(RECORDING, result.stdout, result.stderr)
