"""The programs that the benchmarks run. Each function prepares one, and returns its command."""

import random
import subprocess

from measure import WORKLOADS, Command

# Fixed hash seeds make every run do the same work, so that counts can be compared.
ENVIRONMENT = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0"}


def compile_workload(name, folder):
    source = WORKLOADS / name
    program = folder / source.stem
    if not program.exists():
        compiler = "g++" if source.suffix == ".cpp" else "gcc"
        words = [compiler, "-O2", "-g", "-pthread", source, "-o", program]
        Command(words, folder / "compiler").output()
    return program


def python(folder):
    return ["/usr/bin/python3", WORKLOADS / "parse_library.py"]


def sqlite(folder):
    return ["sqlite3", ":memory:", f".read '{WORKLOADS / 'orders.sql'}'"]


def clang(folder):
    return ["clang++", "-O1", "-c", WORKLOADS / "uses_regex.cpp"]


def search_index(folder):
    return [compile_workload("search_index.cpp", folder)]


def malloc_threads(folder, threads, pairs):
    return [compile_workload("malloc_threads.c", folder), threads, pairs]


def perl(folder):
    return ["perl", WORKLOADS / "count_words.pl"]


def gcc(folder):
    # On uses_regex.cpp, heaptrack 1.4 itself runs out of memory.
    return ["g++", "-O1", "-c", WORKLOADS / "search_index.cpp"]


def live_blocks(folder):
    return [compile_workload("live_blocks.c", folder)]


def invented_history():
    """Input for git fast-import: 10,000 commits that each change one line in three of 200 files."""
    choose = random.Random(1)
    files = [[f"line {line} of file {file}\n" for line in range(100)] for file in range(200)]
    for commit in range(10_000):
        yield f"commit refs/heads/main\ncommitter A <a@example.org> {commit} +0000\ndata 0\n"
        for file in choose.sample(range(len(files)), 3):
            files[file][choose.randrange(100)] = f"changed by commit {commit}\n"
            text = "".join(files[file])
            yield f"M 644 inline {file % 10}/{file}.txt\ndata {len(text)}\n{text}\n"


def git(folder):
    command = ["git", f"--git-dir={folder / 'history.git'}"]
    subprocess.run([*command, "init", "--quiet", "--bare"], check=True)
    history = "".join(invented_history())
    subprocess.run([*command, "fast-import", "--quiet"], input=history, text=True, check=True)
    return [*command, "log", "--patch", "--stat", "main"]
