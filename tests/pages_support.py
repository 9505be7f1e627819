"""Starts programs in known states, and reads what `proclens pages` and the kernel say of them."""

import json
import os
import re
from contextlib import contextmanager
from pathlib import Path

from support import AS_NOBODY, PROCLENS, build, run, skip_unless_allowed, started, wait_until_asleep

PAGE = 4096
ROOT = [PROCLENS]


def states():
    return build("pages/states.c", "-ldl", "-Wl,-z,now")


def is_root(launcher):
    return os.geteuid() == 0 and AS_NOBODY[0] not in launcher


def same_user(launcher):
    return AS_NOBODY if AS_NOBODY[0] in launcher else []


@contextmanager
def state(launcher, *words, program=None, before=()):
    """Yields the pid and the printed facts of `states`, run by the user who runs `launcher`."""
    with started(*before, *same_user(launcher), program or states(), *words) as process:
        line = process.stdout.readline()
        assert line, process.stderr.read()
        wait_until_asleep(process.pid)
        if not before and words[0] in ("family", "kinds"):
            for child in (
                Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
            ):
                wait_until_asleep(child)
        yield process.pid, line.split()


@contextmanager
def own_namespace():
    """Yields the words that run a command where it sees only those that were run the same way."""
    skip_unless_allowed("unshare", "-pf", "--mount-proc", "true")
    with started("unshare", "-pf", "--mount-proc", "sh", "-c", "echo; exec cat") as outer:
        outer.stdout.readline()
        first = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        yield ["nsenter", "--target", first, "--pid", "--mount"]


def flatten(node, path=()):
    yield path, node["total"]
    for child in node["children"]:
        yield from flatten(child, (*path, child["name"]))


def pages(launcher, by, metric, *words):
    """Each node's total by its path, with () for the root and None for unknown."""
    result = run(*launcher, "pages", "--by", by, "--metric", metric, "--format", "json", *words)
    return dict(flatten(json.loads(result.stdout)["root"]))


def by_start(totals):
    """The rows of --by mapping, by the address as maps prints it."""
    return {path[0].split("-")[0]: value for path, value in totals.items() if len(path) == 1}


def smaps(pid):
    """{start: {field: bytes}}"""
    mappings = {}
    for line in Path(f"/proc/{pid}/smaps").read_text(errors="replace").split("\n"):
        if heading := re.match("([0-9a-f]+)-", line):
            fields = mappings[f"{int(heading[1], 16):x}"] = {}
        elif line.endswith(" kB"):
            fields[line.split(":")[0]] = 1024 * int(line.split()[1])
    return mappings


def kernel_figures(pid, *fields):
    """The mappings in which these fields add up to something."""
    sums = {start: sum(each[field] for field in fields) for start, each in smaps(pid).items()}
    return {start: value for start, value in sums.items() if value}
