"""The index that trace_inputs writes for -l, with its logs beside it."""

import json
import os
from pathlib import Path

import pytest
import test_import_dtrace as dtrace
import test_import_etw as etw
from files import Files
from support import proclens

pytestmark = pytest.mark.usefixtures("folder")


def index(*traces, path="run", **fields):
    usual = {"cmd": ["/bin/sh"], "cwd": "/w", "pid": 1, "trace": "default", "output": None}
    Path(path).write_text(json.dumps({**fields, "traces": [usual | trace for trace in traces]}))
    return Files(path)


def test_each_strace_trace_has_its_own_directory():
    Path("run.one.7").write_text('chdir("sub") = 0\nvfork() = 8\n')
    Path("run.one.8").write_text('open("a", O_RDONLY) = 3\n')
    Path("run.two.9").write_text('open("b", O_RDONLY) = 3\n')
    log = index({"trace": "one"}, {"trace": "two", "cwd": "/v"})
    assert log.paths("inputs") == ["/v/b", "/w/sub/a"]


def test_dtrace_has_only_what_the_launcher_started():
    Path("run.log").write_text(dtrace.LOG)
    assert index({"pid": 51}).paths("inputs") == ["/bin/sh", '/w/sub/a "b", c']


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_etw_from_either_side_file(suffix):
    events = etw.header() + etw.EVENTS
    rows = [[*event[:3], "0x1", "0", "0", *map(str, event[3:])] for event in events]
    Path(f"run.{suffix}").write_text(etw.as_csv(events) if suffix == "csv" else json.dumps(rows))
    log = index({"pid": 100, "cwd": "C:\\src"}, format="csv")
    assert log.paths("inputs", *etw.OPTIONS[:2]) == etw.INPUTS
    assert log.doubts == ""


def test_it_cannot_lead_to_files_elsewhere():
    os.makedirs("given/run.x")
    Path("secret.7").write_text('open("/secret", O_RDONLY) = 3\n')
    index({"trace": "x/../../secret"}, path="given/run")
    assert "not beside the index" in proclens("report", "given/run", status=1).stderr
    os.symlink("../secret.7", "given/run.default.7")
    index({}, path="given/run")
    assert "not a regular file" in proclens("report", "given/run", status=1).stderr


@pytest.mark.parametrize(
    "text, message",
    [('{"traces": [', "line 1"), ('{"traces": []}', "no trace"), ('{"traces": [1]}', "lacks")],
)
def test_a_bad_index_is_refused(text, message):
    Path("run").write_text(text)
    assert message in proclens("report", "run", status=1).stderr
