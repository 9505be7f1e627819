"""Merging 1,000 recordings beside 100: about ten times the time, and the same memory."""

import os
import sys

from measure import PROCLENS, Command, best_times
from table import Row, mebibytes, seconds

FEW, MANY = 100, 1000
JOBS = {"view": ["--format", "folded"], "save": ["-o", "merge.lens"]}


def make_fleets(folder):
    """Links to one recording of Python's start, so that the merged tree is the same for both."""
    words = [PROCLENS, "heap", "-o", "one.lens", "--", sys.executable, "-c", "import json"]
    Command(words, folder / "recorded").times()
    for count in [FEW, MANY]:
        (folder / str(count)).mkdir()
        for i in range(count):
            os.link(folder / "recorded/one.lens", folder / f"{count}/{i}.lens")


def rows(selection, folder):
    names = [f"fleet/{job}/{measure}" for job in JOBS for measure in ["time", "memory"]]
    if any(name in selection for name in names):
        make_fleets(folder)
    remark = f"{MANY:,} recordings; peer: {FEW}"
    for job, options in JOBS.items():
        many, few = (
            Command([PROCLENS, "report", folder / str(count), *options], folder / "out")
            for count in [MANY, FEW]
        )
        if (name := f"fleet/{job}/time") in selection:
            ours, peer = best_times(many, few)
            yield Row(name, ours.wall, peer.wall, seconds, 1.1 * MANY / FEW, remark=remark)
        if (name := f"fleet/{job}/memory") in selection:
            yield Row(name, many.peak_memory(), few.peak_memory(), mebibytes, 1.25, remark=remark)
