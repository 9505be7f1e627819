"""Logs of strace: real ones beside a live recording, public ones, and lines of our own."""

import os
import shutil
from pathlib import Path

import pytest
from files import PROFILES, Files, create, files
from support import PROCLENS, ROOT, proclens, run

pytestmark = pytest.mark.usefixtures("folder")

PUBLIC = ROOT.parent / "shared" / "data" / "strace"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason=f"{PUBLIC} is absent")

START = 'execve("/bin/sh", ["sh"], 0x7ffc /* 3 vars */) = 0'


def saved(text, name="log"):
    Path(name).write_text(text.replace("START", START), errors="surrogateescape")
    return Files(name)


def inputs(log, *options):
    return set(log.paths("inputs", "--cwd", "/w", *options)) - {"/bin/sh"}


def notes(log, *options):
    return "\n".join(note["text"] for note in log.json(*options)["notes"])


SCRIPT = """
cat read 'we"ird, <na>me) = 3' absent
printf no-newline >&2
echo new >made; mv made moved; cat moved
(cd sub && cat inner && ls . && cd deep && cat ../../other) & wait
mkdir dist.tmp; echo x >dist.tmp/a; mv dist.tmp dist
echo more >>changed; rm gone; test -e looked; find tree -name x
/usr/bin/python3 -Sc 'import os, threading
def work():
    os.chdir("sub")
thread = threading.Thread(target=work); thread.start(); thread.join()
open("by-thread").close()
threading.Thread(target=os.execv, args=("/bin/cat", ["cat", "after-exec"])).start()'
"""
NAMES = ["read", 'we"ird, <na>me) = 3', "sub/inner", "sub/deep/x", "other", "changed", "gone"]
NAMES += ["looked", "tree/a/b/c", "sub/by-thread", "sub/after-exec"]


def in_fresh_tree(folder, action):
    shutil.rmtree(folder / "work", ignore_errors=True)
    (folder / "work").mkdir()
    os.chdir(folder / "work")
    create(*NAMES)
    log = action(["sh", "-c", SCRIPT])
    assert log.doubts == ""
    return {profile: log.local(profile) for profile in PROFILES}


@pytest.mark.parametrize(
    "options",
    [
        "-f -o ../log",
        "-f -o ../log -tt -T -yy -x -i -qq",
        "-f -o ../log --seccomp-bpf -y -r -e trace=%file,%process",
        "-ff -o ../log -ttt",
        "-f",
        "-f -q -t -y -e trace=%file,%process",
    ],
)
def test_a_real_log_agrees_with_a_live_recording(folder, options):
    def trace(command):
        result = run("strace", *options.split(), *command)
        if "-o" not in options:
            saved(result.stderr, "../log")
        return Files("../log")

    live = in_fresh_tree(folder, lambda command: files(*command))
    assert {"read", "other", "sub/by-thread", "sub/after-exec"} <= live["inputs"]
    assert in_fresh_tree(folder, trace) == live


def test_local_adds_links_loaders_and_sizes():
    create("real/file")
    os.symlink("real", "link")
    run("strace", "-f", "-o", "log", "cat", "link/file")
    log = Files("log")
    assert log.local("inputs") == {"link/file"}
    assert log.local("inputs", "--local") == {"link", "real/file"}
    assert any("/ld-" in path for path in log.paths("inputs", "--local"))
    assert log.json("--local", "--metric", "size", "--focus", "real/file")["total"] == 4


@needs_public
def test_a_public_build_by_folder_prefix_and_operands():
    family = PUBLIC / "tracecode/patchelf-ff"
    log = Files(family)
    assert set((PUBLIC / "tracecode/expected_srcs").read_text().split()) <= set(log.paths("inputs"))
    assert (PUBLIC / "tracecode/expected_tgts").read_text() in log.paths("outputs")
    assert log.doubts == ""
    for operands in [family / "t"], sorted(family.iterdir(), reverse=True):
        listing = proclens("report", *operands, "--format", "paths").stdout
        assert listing.splitlines() == log.paths("inputs")


@needs_public
@pytest.mark.parametrize(
    "name, cause",
    [
        ("tokio-uring/strace.log", "io_uring"),
        ("tracecode/t.2461545", "1 damaged line: line 6 of"),
        ("tracecode/trace.1", "needs -f"),
        ("tracecode/cp-trace.1", "not their opens"),
        ("lnav/logfile_strace_log.0", "the log ends while"),
    ],
)
def test_public_logs_that_are_incomplete(name, cause):
    assert cause in Files(PUBLIC / name).doubts


def test_children_speak_before_their_forks_return():
    log = saved(
        """10 START
10 fork() = 11
10 chdir("a") = 0
11 chdir("b") = 0
10 vfork( <unfinished ...>
11 vfork( <unfinished ...>
13 open("of-b", O_RDONLY) = 3
12 open("of-a", O_RDONLY <unfinished ...>
13 +++ exited with 0 +++
12 <... open resumed> ) = 3
11 <... vfork resumed>) = 13
10 <... vfork resumed> ) = 12
10 fork() = 13
13 open("reused", O_RDONLY) = 3
"""
    )
    assert inputs(log) == {"/w/a/of-a", "/w/b/of-b", "/w/a/reused"}
    assert inputs(log, "--root-pid", "11") == {"/w/b/of-b"}
    assert "no process with pid 9" in proclens("report", "log", "--root-pid", "9", status=1).stderr


def test_directories_and_descriptors_are_shared_as_clone_says():
    log = saved(
        """10 START
10 clone(child_stack=NULL, flags=CLONE_FS|SIGCHLD) = 11
10 clone3({flags=CLONE_FILES, exit_signal=SIGCHLD}, 88) = 12
11 chdir("shared") = 0
12 openat(AT_FDCWD, "d", O_RDONLY|O_PATH|O_CLOEXEC) = 3
10 open("one", O_RDONLY) = 4
10 openat(3, "two", O_RDONLY) = 5
10 dup2(3, 7) = 7
10 rename("/w/d", "/w/e") = 0
10 START
10 fchdir(7) = 0
10 open("three", O_WRONLY|O_CREAT|O_TRUNC, 0666) = 8
10 openat(3, "closed-on-exec", O_RDONLY) = 9
"""
    )
    assert {"/w/shared/one", "/w/d/two"} <= inputs(log)
    assert "/w/e/three" in log.paths("outputs", "--cwd", "/w")
    assert not any("closed" in path for path in inputs(log))
    assert "a directory that the log does not name" in log.doubts


def test_stderr_with_other_output_and_a_survivor():
    log = saved(
        """START
open("a", O_RDONLYa warning
and more (of it)
) = 3
checking... open("b", O_RDONLY) = 3
clone(child_stack=NULL, flags=SIGCHLDstrace: Process 21 attached
, child_tidptr=0x7f) = 21
[pid    21] chdir("sub") = 0
yes[pid    20] open("c", O_RDONLY) = 3
[ Process PID=21 runs in 32 bit mode. ]
[pid    20] +++ exited with 0 +++
open("d\\303\\251\\x41\\n", O_RDONLY|O_LARGEFILE) = 3
frobnicate(1, 2) = 0
+++ killed by SIGKILL +++
"""
    )
    assert inputs(log) == {"/w/a", "/w/b", "/w/c", "/w/sub/déA\n"}
    assert inputs(log, "--process", "20") == {"/w/a", "/w/b", "/w/c"}
    assert log.doubts == ""


def test_files_without_times_follow_the_forks_though_pids_wrap():
    saved('START\nchdir("a") = 0\nvfork() = 5\nopen("made", O_RDONLY) = 3\n', "t.900")
    saved('creat("made", 0666) = 3\nopen("source", O_RDONLY) = 4\n', "t.5")
    assert inputs(Files("t")) == {"/w/a/source"}
    os.remove("t.5")
    assert "no line of this process" in Files("t.900").doubts


def test_files_are_merged_by_time_across_midnight():
    saved('23:59:58.0 START\n23:59:59.0 fork() = 6\n00:00:01.0 creat("x", 0666) = 3\n', "t.5")
    saved('00:00:02.0 open("x", O_RDONLY) = 3\n00:00:03.0 open("y", O_RDONLY) = 3\n', "t.6")
    assert inputs(Files(".")) == {"/w/y"}


@pytest.mark.parametrize(
    "line, cause",
    [
        ('open("/a/very/lo"..., O_RDONLY) = 3', "cut a path short"),
        ("open(0x7ffd1000, O_RDONLY) = 3", "a pointer in place of a path"),
        ('openat(9, "a", O_RDONLY) = 3', "does not name"),
        ("io_uring_setup(8, {flags=0}) = 3", "io_uring"),
        ("syscall_0x1c4(0xffffff9c, 0x55, 0) = 0", "not known"),
        ('open("/cut', "1 damaged line: line 2 of log"),
        ('open("/a", O_RDONLY) = -1 ENO', "1 damaged line: line 2 of log"),
        ("<... open resumed>) = 3", "1 damaged line: line 2 of log"),
        ("\0\xff\nnonsense", "2 damaged lines: line 2 of log, line 3 of log"),
    ],
)
def test_what_makes_it_incomplete(line, cause):
    assert cause in saved(f"7 START\n7 {line}").doubts


@pytest.mark.parametrize(
    "evidence",
    ['getcwd("/told", 4096) = 6', 'faccessat(AT_FDCWD</told>, "/etc", R_OK) = 0'],
)
def test_the_log_tells_its_directory_later(evidence):
    log = saved(f'START\nopen("a", O_RDONLY) = 3\n{evidence}\n')
    assert "/told/a" in log.paths("inputs")
    assert "assumed" not in notes(log)


def test_the_directory_comes_from_pwd_or_is_assumed(folder):
    log = saved('execve("/bin/sh", ["sh"], ["A=1", "PWD=/told"]) = 0\nopen("a", O_RDONLY) = 3\n')
    assert "/told/a" in log.paths("inputs")
    log = saved('START\nopen("a", O_RDONLY) = 3\n')
    assert f"{folder} is assumed" in notes(log)
    assert "assumed" not in notes(log, "--cwd", "/w")


def test_opening_a_directory_lists_it_only_where_the_log_cannot_show_more():
    opens = 'open("/a", O_RDONLY|O_DIRECTORY) = 3\nopen("/b", O_RDONLY|O_DIRECTORY) = 4\n'
    assert saved(opens).paths("listed") == ["/a", "/b"]
    whole = f"mmap(NULL, 1) = 0x7f00\nclose(3) = 0\n{opens}getdents64(4, 0x55, 32768) = 48\n"
    assert saved(whole).paths("listed") == ["/b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_way_it_was_saved_does_not_matter(encoding):
    lines = [f'7 open("/é{number}", O_RDONLY) = 3' for number in range(3000)]
    Path("log").write_bytes("\r\n\r\n".join(["", *lines, ""]).encode(encoding))
    assert len(inputs(Files("log"))) == 3000
    assert Files("log").doubts == ""


def test_a_pipe_of_many_lines_takes_no_more_memory_than_one_of_few():
    def peak(count):
        line = '7 open("/a", O_RDONLY) = 3'
        script = f"yes '{line}' | head -n {count} | time -f%M -opeak $0 report - --format paths"
        environment = {**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"}
        assert run("sh", "-c", script, PROCLENS, env=environment).stdout == "/a\n"
        return int(Path("peak").read_text())

    assert peak(500_000) < peak(50_000) + 2048
