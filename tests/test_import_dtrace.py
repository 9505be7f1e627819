"""Logs of the D script of trace_inputs. No public one is known, so these are our own."""

from pathlib import Path

import pytest
from files import Files
from support import proclens

pytestmark = pytest.mark.usefixtures("folder")

LOG = r"""0 50 dtrace_BEGIN("/tmp/thunk.py")
1 51 proc_start(50, "Python", 1)
2 52 proc_start(51, "Python", 2)
3 52 execve("/bin/sh", [3, sh\001-c\001echo \"hi\"\0])
4 52 chdir("sub")
5 53 proc_start(52, "sh", 3)
6 53 open_nocancel("a "b", c", 0x0, 0x1B6)
7 53 open("out.tmp", 0x601, 0x1B6)
8 53 rename("out.tmp", "../out")
9 53 open("dir", 0x1100004, 0x0)
10 53 open("/.vol/1/2", 0x0, 0x0)
11 53 proc_exit(2)
12 60 proc_start(50, "Python", 3)
13 60 open("/other", 0x0, 0x0)
14 60 proc_exit(2)
15 52 proc_exit(1)
16 51 proc_exit(0)
17 50 ftruncate()
"""


def saved(text):
    Path("log").write_text(text)
    return Files("log")


@pytest.mark.parametrize("order", [list, reversed])
def test_one_tree_whatever_the_order_of_lines(order):
    log = saved("\n".join(order(LOG.splitlines())))
    options = "--cwd", "/w", "--root-pid", "52"
    assert log.paths("inputs", *options) == ["/bin/sh", '/w/sub/a "b", c']
    assert log.paths("outputs", *options) == ["/w/out"]
    assert log.paths("scratch", *options) == ["/w/sub/out.tmp"]
    assert log.paths("listed", *options) == ["/w/sub/dir"]
    assert "/other" in log.paths("inputs")
    assert log.doubts == ""


@pytest.mark.parametrize(
    "text, cause",
    [
        (LOG + "dtrace: 12 drops on CPU 1\n", "dropped events"),
        (LOG.replace('chdir("sub")', 'chdir("su'), "1 damaged line: line 5 of log"),
        (LOG[: LOG.index("15 52")], "the log ends while"),
    ],
)
def test_what_makes_it_incomplete(text, cause):
    assert cause in saved(text).doubts


def test_arguments_that_end_in_half_an_escape():
    saved(LOG.replace(r"hi\"\0]", r"hi\\0]"))
    result = proclens("report", "log")
    assert "line 4" in result.stdout and "GLib" not in result.stderr
