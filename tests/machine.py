"""What the tests of ps, stats, maps, doctor and saved smaps files share."""

import csv
import json
import os
import shlex
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import AS_NOBODY, PROCLENS, ROOT, build, run, skip_unless_allowed, started

MIB = 1 << 20
PUBLIC = ROOT.parent / "shared" / "data" / "proc"
needs_public_files = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"needs {PUBLIC}")


def expected(name):
    """The right answers for a public file, as {field: text}, with sizes in bytes."""
    with open(PUBLIC / "expected.tsv") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["file"] == name]
    return {row["field"]: in_bytes(row["value"], row["unit"]) for row in rows}


def in_bytes(value, unit):
    if unit.startswith("text"):
        return value.replace("\\n", "\n")
    numbers = [int(part) * (1024 if unit == "kB" else 1) for part in value.split(",")]
    return numbers if len(numbers) > 1 else numbers[0]


def subject_program():
    return build("machine/subject.c")


@contextmanager
def subject(*state, launcher=(PROCLENS,), prefix=()):
    """A process in that state, of the launcher's user. `address` is the number that it printed."""
    user = AS_NOBODY if launcher[0] == AS_NOBODY[0] else []
    with started(*prefix, *user, subject_program(), *state) as process:
        process.address = int(process.stdout.readline() or pytest.fail(process.stderr.read()))
        yield process


def unshare(*options):
    words = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *options]
    skip_unless_allowed(*words, "true")
    return words


@contextmanager
def alone(*state):
    """The words that start proclens on a machine whose only program is the subject, as pid 1."""
    with subject(*state, prefix=unshare("--pid", "--kill-child", "--mount-proc")) as outer:
        inner = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
        user = [] if os.geteuid() == 0 else ["--user", "--preserve-credentials"]
        yield ["nsenter", "--target", inner, *user, "--pid", "--mount", PROCLENS]


def with_files(replacements):
    """The words that start a command for which each {path: file} stands in."""
    mounts = [
        shlex.join(["mount", "--bind", str(file), str(path)]) for path, file in replacements.items()
    ]
    return [*unshare("--mount"), "sh", "-ec", "; ".join([*mounts, 'exec "$@"']), "sh"]


def rows(*command, **options):
    return json.loads(run(*command, "--format", "json", **options).stdout)


def at_width(columns):
    return {"env": {**os.environ, "COLUMNS": str(columns)}}


def refusal(*command, status=1):
    """The one line that a command fails with."""
    result = run(*command, status=status)
    (line,) = result.stderr.splitlines()
    assert line.startswith("proclens: ") and result.stdout == ""
    return line


def kernel_total(pid, *fields):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) * 1024 for line in lines if line.split(":")[0] in fields)


def kernel_thread():
    name = Path("/proc/2/comm")
    if not name.exists() or name.read_text() != "kthreadd\n":
        pytest.skip("needs the first PID namespace, where kernel threads show")
    return 2
