"""Runs tests/programs/growing.c under the heap profiler, for snapshots to be taken of it."""

from contextlib import contextmanager
from types import SimpleNamespace

from support import build, heap_command, started

MIB = 1 << 20


@contextmanager
def growing(tracked=True):
    program = build("growing.c", "-fno-builtin")
    with started(*(heap_command(program) if tracked else [program])) as process:
        pid, table, arena, caller = (int(word, 0) for word in process.stdout.readline().split())

        def tell(letter, wait=True):
            process.stdin.write(letter + "\n")
            assert not wait or process.stdout.readline() == "done\n"

        yield SimpleNamespace(pid=pid, table=table, arena=arena, caller=caller, tell=tell)
