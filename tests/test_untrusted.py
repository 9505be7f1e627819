"""A program of another user cannot crash or hang proclens, nor make it write or show a file."""

import os
import re
import shutil
import stat
import struct
import tarfile
from pathlib import Path

import pytest
from support import (
    AS_NOBODY,
    NOBODY,
    PROCLENS,
    READER,
    ROOT,
    build,
    eventually,
    heap,
    needs_root,
    proclens,
    run,
    started,
)
from web import serving

pytestmark = [pytest.mark.usefixtures("folder"), needs_root]

# `make stress` asks for more.
SEEDS = range(int(os.environ.get("PROCLENS_SCRIBBLE_SEEDS", 1)))
REMOTE = "--host exec:env"
SECRET = "only root may read this\n"


def scribbler(scenario, seed=0):
    return [build("scribbler.c", f"-I{ROOT}/src", f"-I{ROOT}/include"), scenario, seed]


def survives(*arguments, statuses=(0, 1)):
    """It may fail, but with words of its own."""
    result = proclens(*arguments, status=None)
    assert result.returncode in statuses, result.stderr
    assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr, result.stderr
    assert "CRITICAL" not in result.stderr, result.stderr


def check_end(recorder):
    errors = recorder.communicate()[1]
    assert recorder.returncode == 7 and "CRITICAL" not in errors, errors
    survives("report", "out.lens", statuses=[0])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "scenario, options",
    [
        ("anywhere", ""),
        ("anywhere", "--sample 1k"),
        ("anywhere", REMOTE),
        ("beside_blocks", "--leaks"),
        ("forged_blocks", "--leaks"),
    ],
)
def test_it_writes_over_the_heap_state(scenario, options, seed):
    command = ["heap", "-o", "out.lens", *options.split(), "--", *AS_NOBODY]
    with started(PROCLENS, *command, *scribbler(scenario, seed)) as recorder:
        pid = int(recorder.stdout.readline())
        for way in "--blocks", "--leaks", f"--blocks {REMOTE}":
            survives("snapshot", "-o", "snapshot.lens", *way.split(), pid)
        check_end(recorder)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_writes_over_the_heap_state_during_scrapes(seed):
    command = ["heap", "-o", "out.lens", "--", *AS_NOBODY, *scribbler("anywhere", seed)]
    script = '{ sleep infinity | "$@" & } | head -n 1 >pid; exec "$0" serve'
    inside = ["unshare", "-pf", "--mount-proc", "sh", "-c", script, PROCLENS, PROCLENS, *command]
    with serving(launcher=inside, is_forked=True) as server:
        assert server.request("GET", "/metrics").status == 200
        for _ in range(3):
            path = f"/debug/pprof/heap?process={int(Path('pid').read_text())}"
            assert server.request("GET", path).status == 200


@pytest.mark.parametrize("seed", range(2 * len(SEEDS)))
def test_it_writes_over_the_lanes_of_files(seed):
    with started(PROCLENS, "files", "-o", "out.lens", "--", *scribbler("lanes", seed)) as recorder:
        assert recorder.stdout.readline()
        check_end(recorder)
    for view in "accesses", "trace", "trace_inputs":
        survives("report", "out.lens", "--format", view, statuses=[0])


@pytest.fixture
def vault(folder):
    """Root's own folder, which has to stay as it is."""
    path = folder / "vault"
    path.mkdir(0o700)
    for name in "canary", "out.lens", "out.lens.old", "out.lens-journal":
        (path / name).write_text(SECRET)

    def look():
        return {file: file.read_text() for file in path.iterdir()}, path.stat().st_mtime_ns

    before = look()
    yield path
    assert look() == before


SWAPS = {"link": "ln -sf $PWD/vault/canary {}", "fifo": "rm -f {0}; mkfifo {0}"}


@pytest.mark.parametrize("swap", SWAPS)
def test_it_swaps_the_names_of_the_recording(swap, vault):
    script = "; ".join(SWAPS[swap].format(f"heap.lens{end}") for end in ["", ".old", "-journal"])
    recording = heap(*AS_NOBODY, "sh", "-c", script)
    assert recording.stacks("allocated") and not Path("heap.lens").is_symlink()


def test_it_swaps_the_folder_of_the_recording(vault):
    Path("place").mkdir()
    command = ["--", *AS_NOBODY, "sh", "-c", "mv place moved; ln -s vault place"]
    assert "link" in proclens("heap", "-o", "place/out.lens", *command, status=125).stderr


def forged_journal(victim):
    """Once SQLite has played it back, it deletes the file that its end names."""
    magic, name = bytes.fromhex("d9d505f920a163d7"), bytes(victim)
    header = magic + struct.pack(">5I", 0, 0, 1, 512, 512)
    end = struct.pack(">I", 0) + name + struct.pack(">2I", len(name), sum(name)) + magic
    return header.ljust(512, b"\0") + end


@pytest.mark.parametrize("swap", [*SWAPS, "forgery"])
def test_it_swaps_the_journal_between_saves(swap, vault):
    def count_saves():
        errors = run(READER, "report", "out.lens", "--snapshot", 10**6, status=None).stderr
        return int(re.search(r"it has (\d+)|$", errors)[1] or 0)

    with started(*AS_NOBODY, "cat") as subject:
        series = ["snapshot", "--every", "20ms", "-o", "out.lens", subject.pid]
        with started(PROCLENS, *series, stderr=None) as recorder:
            eventually(Path("out.lens-journal").exists)
            if swap == "forgery":
                Path("new").write_bytes(forged_journal(vault / "canary"))
                os.chown("new", NOBODY, NOBODY)
            else:
                run("sh", "-c", SWAPS[swap].format("new"))
            os.rename("new", "out.lens-journal")
            saves = count_saves()
            eventually(lambda: count_saves() > saves + 3)
            recorder.terminate()
            assert recorder.wait() == 0


@pytest.mark.once
@pytest.mark.parametrize("swap", SWAPS)
def test_it_has_put_something_where_a_view_goes(swap, vault):
    run(*AS_NOBODY, "sh", "-c", SWAPS[swap].format("peak.svg"))
    result = proclens("heap", "--format", "flame", "-o", "peak.svg", "--", "true", status=125)
    assert "another user's" in result.stderr


@pytest.mark.once
@pytest.mark.parametrize("swap", SWAPS)
@pytest.mark.parametrize("recorder", ["heap --leaks", f"heap {REMOTE}", "waits", "files"])
def test_it_swaps_its_executable_and_its_library(recorder, swap, vault):
    shutil.copy("/bin/sh", "program")
    shutil.copy("/lib/x86_64-linux-gnu/libc.so.6", "libc.so.6")
    script = "; ".join(
        f"{SWAPS[swap].format('new')}; mv new {name}" for name in os.listdir(".") if name != "vault"
    )
    command = [*AS_NOBODY, "/lib64/ld-linux-x86-64.so.2", "--library-path", ".", "./program"]
    result = proclens(*recorder.split(), "-o", "out.lens", "--", *command, "-c", script)
    assert SECRET not in result.stderr + proclens("report", "out.lens").stdout


def test_an_archive_is_private_and_follows_no_link(vault):
    Path("data").mkdir()
    Path("data/canary").write_text("harmless")
    Path("secret").touch(0o600)
    script = "cat data/canary; test -e secret; mv data moved; ln -s vault data"
    proclens("files", "--format", "tar", "-o", "needs.tar", "--", *AS_NOBODY, "sh", "-c", script)
    assert stat.S_IMODE(os.stat("needs.tar").st_mode) == 0o600
    assert SECRET.encode() not in Path("needs.tar").read_bytes()
    with tarfile.open("needs.tar") as archive:
        assert str(Path("secret").absolute())[1:] in archive.getnames()


@pytest.mark.once
@pytest.mark.parametrize("taking", ["ln -s $PWD/vault", "mkfifo", "mkdir -m 777"])
def test_it_has_taken_our_folder_in_tmp(taking, vault, folder):
    script = f"""
        mount -t tmpfs none /var/tmp && mount -t tmpfs none /tmp || exit
        {' '.join(AS_NOBODY)} {taking} /tmp/proclens-0
        /proc/self/fd/3 heap -o /dev/null -- sh -c 'echo $LD_PRELOAD'
        find /tmp/proclens-0/ -mindepth 1 2>&- | cat
    """
    script = f"exec 3<{PROCLENS}\n{script}".replace("$PWD", "/proc/$$/cwd")
    lines = run("unshare", "--mount", "sh", "-c", script).stdout.splitlines()
    assert lines[0].startswith("/var/tmp/proclens-0/")
    assert not [line for line in lines[1:] if "libproclens" in line or "socket" in line]
