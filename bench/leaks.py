"""`--leaks`: a whole run beside valgrind's, and the pause of a scan beside a bare fork."""

import statistics

import programs
from measure import PROCLENS, Command, best_times
from snapshot import ROUNDS, ask, running_meter
from table import Row, milliseconds


def whole_run(folder):
    program = programs.sqlite(folder)
    ours, peer = best_times(
        Command([PROCLENS, "heap", "--leaks", "--", *program], folder / "ours"),
        Command(["valgrind", "--leak-check=full", *program], folder / "peer"),
    )
    remark = "peer: valgrind --leak-check=full"
    return Row("leaks/sqlite/time", ours.wall, peer.wall, milliseconds, 0.1, remark=remark)


def pause(folder):
    with running_meter(folder, "fork") as (meter, pid):
        scan = Command([PROCLENS, "snapshot", "--leaks", pid], folder / "scan")
        pauses = []
        for _ in range(ROUNDS):
            ask(meter)
            whole = scan.times().wall
            longest, fork = ask(meter)
            pauses.append(longest)
    remark = f"peer: a bare fork; the whole command takes {milliseconds(whole)}"
    return Row("leaks/heap/pause", statistics.median(pauses), fork, milliseconds, 2, remark=remark)


def rows(selection, folder):
    for name, measure in [("leaks/sqlite/time", whole_run), ("leaks/heap/pause", pause)]:
        if name in selection:
            yield measure(folder)
