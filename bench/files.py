"""`proclens files` beside strace, and `report` on strace's logs."""

from dataclasses import dataclass
from typing import Callable

from measure import PROCLENS, WORKLOADS, Command, best_times
from table import Row, mebibytes, seconds

STRACE = ["strace", "-f", "--seccomp-bpf", "-e", "trace=%file,%process", "-o", "strace.log"]
SHELL_LOOP = "for i in $(seq 200); do echo $i >file; cat file; rm file; done"


def source_tree(folder):
    """20,000 small files, in 400 directories."""
    tree = folder / "tree"
    if not tree.exists():
        for number in range(400):
            directory = tree / f"package-{number // 20}" / f"module-{number % 20}"
            directory.mkdir(parents=True)
            for file in range(50):
                (directory / f"source-{file}.c").write_text(f"int value = {file};\n")
    return tree


def du(folder):
    return ["du", "-s", source_tree(folder)]


def git_status(folder):
    git = ["git", f"--git-dir={folder / 'tree.git'}", f"--work-tree={source_tree(folder)}"]
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    for step in (["init"], ["add", "--all"], [*author, "commit", "--message=all"]):
        Command([*git, *step], folder / "setup").output()
    return [*git, "status"]


def python_imports(folder):
    return ["/usr/bin/python3", WORKLOADS / "import_modules.py"]


def configure(folder):
    return ["sh", WORKLOADS / "configure.sh"]


def shell_loop(folder):
    return ["sh", "-c", SHELL_LOOP]


def tree_reader(folder, source, *compiler):
    program = folder / source.replace(".", "-")
    environment = {"GOCACHE": str(folder / "go-cache"), "GOPROXY": "off"}
    Command([*compiler, "-o", program, WORKLOADS / source], folder / "setup", environment).output()
    return [program, source_tree(folder)]


def static(folder):
    return tree_reader(folder, "read_tree.c", "gcc", "-O2", "-static")


def go(folder):
    return tree_reader(folder, "read_tree.go", "go", "build")


@dataclass
class Workload:
    name: str
    prepare: Callable
    target: float  # of the time that strace adds


WORKLOADS_BESIDE_STRACE = [
    Workload("du", du, 1 / 8),
    Workload("git-status", git_status, 1 / 8),
    Workload("python-imports", python_imports, 1 / 8),
    Workload("configure", configure, 1 / 3),
    Workload("shell-loop", shell_loop, 1 / 3),
    Workload("static", static, 1),
    Workload("go", go, 1),
]


def three_ways(words, folder):
    """The command alone, under proclens and under strace."""
    ways = {"plain": [], "ours": [PROCLENS, "files", "--"], "peer": STRACE}
    return [Command([*prefix, *words], folder / way) for way, prefix in ways.items()]


def wall_times(*commands):
    return [times.wall for times in best_times(*commands)]


def added_time_row(name, workload, folder):
    plain, ours, peer = wall_times(*three_ways(workload.prepare(folder), folder))
    remark = f"added to {seconds(plain)}"
    return Row(name, ours - plain, peer - plain, seconds, workload.target, remark=remark)


def build_row(name, folder):
    cmake = ["cmake", "-G", "Unix Makefiles", "-S", WORKLOADS / "project", "-B", "."]
    Command(cmake, folder / "build").output()
    make = ["make", "-C", folder / "build"]
    commands = three_ways([*make, "-j2"], folder)
    rounds = []
    for _ in range(3):
        rounds.append([])
        for command in commands:
            Command([*make, "clean"], folder / "setup").output()
            rounds[-1].append(command.times().wall)
    plain, ours, peer = map(min, zip(*rounds))
    remark = f"peer: the plain build; strace: {seconds(peer)}"
    return Row(name, ours, plain, seconds, 1.10, 1.05, remark)


def log_of_du(folder, passes):
    """A command that makes strace write a log, and one that reads it. Passes add only lines."""
    loop = f'for pass in $(seq {passes}); do du -s "$0"; done'
    # Without -y the log does not say which folders the descriptors of du stand for.
    words = [*STRACE, "-y", "sh", "-c", loop, source_tree(folder)]
    writer = Command(words, folder / f"log-{passes}")
    return writer, Command([PROCLENS, "report", writer.folder / "strace.log"], folder / "reader")


def log_time_row(name, folder):
    written, read = wall_times(*log_of_du(folder, 2))
    return Row(name, read, written, seconds, 1 / 20, remark="peer: strace writing it")


def log_memory_row(name, folder):
    peaks = []
    for passes in (5, 1):
        writer, reader = log_of_du(folder, passes)
        writer.output()
        # The reader ends too soon for its memory to be sampled.
        timed = Command(["time", "-f%M", "-opeak", *reader.words], reader.folder)
        timed.output()
        peaks.append(int((timed.folder / "peak").read_text()) * 1024)
    return Row(name, *peaks, mebibytes, 1.25, remark="peer: the same paths in 1/5 of the lines")


OTHER_ROWS = {
    "files/build/time": build_row,
    "files/strace-log/time": log_time_row,
    "files/strace-log/memory": log_memory_row,
}


def rows(selection, folder):
    for workload in WORKLOADS_BESIDE_STRACE:
        name = f"files/{workload.name}/time"
        if name in selection:
            yield added_time_row(name, workload, folder)
    yield from (row(name, folder) for name, row in OTHER_ROWS.items() if name in selection)
