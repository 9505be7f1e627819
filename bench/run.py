"""Measures proclens beside its peers, and prints each ratio with its target.

Rows are named MODULE/WORKLOAD/MEASURE. With no NAME, all of them run. A NAME is one or more of
those parts: `heap`, `python`, `time`, `sqlite/memory`.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

import attach
import files
import fleet
import go
import heap
import hosts
import live
import leaks
import pages
import scale
import snapshot
import waits
import web
from measure import PROCLENS, CommandFailed
from table import Selection, print_table

# Each has rows(selection, folder), which yields a table.Row for each row that is selected.
MODULES = [heap, snapshot, leaks, pages, files, go, waits, web, live, attach, hosts, fleet, scale]


def measure_rows(selection):
    for module in MODULES:
        with tempfile.TemporaryDirectory(prefix="proclens-bench-") as folder:
            yield from module.rows(selection, Path(folder))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = parser.parse_args().names
    if not PROCLENS.exists():
        sys.exit(f"{PROCLENS} is missing: run make")
    print(f"Linux {platform.release()}, {platform.machine()}, {len(os.sched_getaffinity(0))} cores")
    try:
        if not print_table(measure_rows(Selection(names))):
            parser.error(f"no row is named {' or '.join(names)}")
    except CommandFailed as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
