"""proclens for arm64, under qemu-user. `make test-arm64` builds it and runs these."""

import pytest
from pages_support import ROOT, pages, state
from support import BUILD, heap, proclens, run

EMULATED = ["qemu-aarch64", "-L", BUILD / "foreign/arm64-proclens", BUILD / "arm64/proclens"]


def test_pages_are_as_on_x86_64():
    with state(ROOT, "family", 3) as (pid, _):
        ours = pages(ROOT, "file,section,symbol", "rss", pid, "--tree")
        assert pages(EMULATED, "file,section,symbol", "rss", pid, "--tree") == ours


def test_a_snapshot_opens_on_x86_64(folder):
    with state(ROOT, "family", 2) as (pid, _):
        run(*EMULATED, "snapshot", pid, "-o", "theirs.lens")
        proclens("snapshot", pid, "-o", "ours.lens")
    theirs, ours = (
        proclens("report", f"{name}.lens", "--format", "folded") for name in ("theirs", "ours")
    )
    assert "hundred 100" in theirs.stdout and theirs.stdout == ours.stdout


@pytest.mark.parametrize("view", ["folded", "flame", "html"])
def test_the_heap_of_a_program_on_x86_64(folder, view):
    recording = heap("ls", "/", launcher=EMULATED, options=["--host", "exec:env"])
    assert sum(recording.stacks("allocations").values()) > 10
    words = ["report", recording.path, "--format", view]
    assert run(*EMULATED, *words).stdout == proclens(*words).stdout


@pytest.mark.parametrize(
    "command", [["waits", "--", "true"], ["files", "--", "true"], ["heap", "-p"]]
)
def test_what_is_not_ported_says_so(folder, command):
    with state(ROOT, "family", 1) as (pid, _):
        result = run(*EMULATED, *command, pid, status=None)
    assert result.returncode in (1, 125) and "only on x86-64" in result.stderr
