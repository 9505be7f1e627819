"""The wrappers that stand in for glibc's functions answer as those do."""

import os
import sys
from pathlib import Path

from files import files_command
from support import PROGRAMS, run


def test_paths_streams_and_listings_are_as_without_us(folder):
    place = Path("place")
    for parent in (place, place / "folder"):
        (parent / "folder").mkdir(parents=True, exist_ok=True)
        (parent / "file").touch()
        targets = {"to-folder": (parent / "folder").resolve(), "to-file": "./file"}
        for name, target in {**targets, "broken": "absent", "loop": "loop"}.items():
            os.symlink(target, parent / name)
    # More entries than one call of getdents gives.
    for number in range(1500):
        (place / "folder/folder" / f"a-rather-long-name-{number}").touch()
    command = ["env", "-C", place, sys.executable, PROGRAMS / "files/same_answers.py"]
    expected = run(*command).stdout
    assert expected.count("\n") > 1000
    assert run(*files_command(*command)).stdout == expected
