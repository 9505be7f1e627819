"""What the end-to-end tests share. PROCLENS_BUILD names the build folder under test."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("PROCLENS_BUILD", ROOT / "build")).resolve()
PROCLENS = BUILD / "proclens"
PROGRAMS = ROOT / "tests" / "programs"


def run(*command, status=0, timeout=120, **options):
    """Runs a command, checks its exit status unless that is None, and returns the result."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=timeout,
        **options,
    )
    assert status is None or result.returncode == status, result.stderr
    return result


def proclens(*arguments, **options):
    return run(PROCLENS, *arguments, **options)


def folded(recording, *options):
    """A view as {(root, ..., leaf): value}."""
    lines = proclens("report", recording, "--format", "folded", *options).stdout.split("\n")[:-1]
    pairs = (line.rsplit(" ", 1) for line in lines)
    return {tuple(path.split(";")): int(value) for path, value in pairs}
