"""Windows kernel traces as tracerpt writes them. No public one is known, so these are our own."""

from pathlib import Path

import pytest
from files import Files
from support import proclens

pytestmark = pytest.mark.usefixtures("folder")

HEADING = (
    "Event Name, Type, Event ID, Version, Channel, Level, Opcode, Task, Keyword, PID, TID, "
    "Processor Number, Instance ID, Parent Instance ID, Activity ID, Related Activity ID, "
    "Clock-Time, Kernel(ms), User(ms), User Data"
)
VOLUME = r"\Device\HarddiskVolume2"
OPTIONS = "--drive", f"C:={VOLUME}", "--root-pid", "200"
OPEN, OVERWRITE = 0x1000060, 0x5000060


def header(lost=0):
    return [("EventTrace", "Header", 4, *[0] * 11, lost, *[0] * 8, '"NT Kernel Logger"', '"a.etl"')]


def start(parent, pid, image, command):
    data = "0xFFFF01", hex(pid), hex(parent), 1, 259, "0x1", r"\\PC\me"
    return [
        ("Process", "Start", parent, *data, f'"{image}"', f'"{command}"'),
        ("Thread", "Start", parent, hex(pid), hex(pid + 1)),
    ]


def end(pid):
    return [("Process", "End", pid, "0xFFFF01", hex(pid), "0x0", 1, 0)]


def create(pid, path, options=OPEN, then=("Cleanup",)):
    common = "0xFFFF02", hex(pid + 1), "0xFFFFFA8001234560"
    opening = ("FileIo", "Create", 0xFFFFFFFF, *common, options, 0, 7, f'"{VOLUME}{path}"')
    return [opening, *(("FileIo", kind, 0xFFFFFFFF, *common, "0x0") for kind in then)]


EVENTS = [
    *start(100, 200, "tool.exe", r'"C:\bin\tool.exe" "a, b" -D"x", "y"'),
    *create(200, r"\src\é, b.c"),
    *create(200, r"\SRC\É, B.C"),
    *create(200, r"\src\absent.h", then=()),
    *create(200, r"\src", then=("DirEnum", "Cleanup")),
    *create(200, r"\$Extend\$ObjId"),
    *create(200, r"\bin\child.exe"),
    *start(200, 300, "child.exe", "child"),
    *create(300, r"\out\a.obj", OVERWRITE),
    *create(300, r"\out\tmp", OVERWRITE, then=("Delete", "Cleanup")),
    *end(300),
    *start(4, 300, "stranger.exe", "stranger"),
    *create(300, r"\unrelated"),
    *end(200),
]
INPUTS = ["/C:/bin/child.exe", "/C:/bin/tool.exe", "/C:/src/é, b.c"]


def as_csv(events):
    rows = [HEADING]
    for number, (name, kind, pid, *data) in enumerate(events):
        cells = [name, kind, 0, 2, 0, 0, 0, 0, "0x0", f"0x{pid:08X}", "0x1", 0, "", "", "{0}", ""]
        cells += [129_900_000_000_000_000 + number, 0, 0, *data]
        rows.append(",".join(f"{cell:>12}" for cell in cells))
    return "\r\n".join(rows) + "\r\n"


def saved(text, encoding="utf-8"):
    Path("log").write_bytes(text.encode(encoding))
    return Files("log")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_tree_of_a_machine(encoding):
    log = saved(as_csv(header() + EVENTS), encoding)
    assert log.paths("inputs", *OPTIONS) == INPUTS
    assert log.paths("executed", *OPTIONS) == INPUTS[:2]
    assert log.paths("outputs", *OPTIONS) == ["/C:/out/a.obj"]
    assert log.paths("scratch", *OPTIONS) == ["/C:/out/tmp"]
    assert log.paths("missing", *OPTIONS) == ["/C:/src/absent.h"]
    assert log.paths("listed", *OPTIONS) == ["/C:/src"]
    assert not log.json(*OPTIONS)["incomplete"]


def test_without_options_it_shows_all_and_names_them():
    log = saved(as_csv(header() + EVENTS))
    assert "/Device/HarddiskVolume2/unrelated" in log.paths("inputs")
    hints = " ".join(note["text"] for note in log.json()["notes"])
    assert "--drive" in hints and "--root-pid" in hints
    assert "is not like" in proclens("report", "log", "--drive", "C", status=2).stderr


@pytest.mark.parametrize(
    "text, cause",
    [
        (as_csv(header(lost=7) + EVENTS), "lost 7 events"),
        (as_csv(header() + EVENTS[:3])[:-9], "1 damaged line: line 5 of log"),
        (as_csv(EVENTS[:2] + create(200, r"\a", then=("Rename", "Cleanup"))), "new name"),
        (as_csv(start(1, 2, '""a.exe""', "a")), "1 damaged line: line 2 of log"),
    ],
    ids=["lost", "cut", "renamed", "quoted-again"],
)
def test_what_makes_it_incomplete(text, cause):
    assert cause in saved(text).doubts
